from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform import navigation


class InboxConfig(AppConfig):
    name = "workflows.inbox"
    verbose_name = _("Inbox")

    def ready(self) -> None:
        from workflows.inbox import items

        navigation.register(items.sections)
