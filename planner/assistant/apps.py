from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform import navigation
from agent_platform.tenancy import permissions


class AssistantConfig(AppConfig):
    name = "planner.assistant"
    verbose_name = _("Assistant")

    def ready(self) -> None:
        from planner.assistant import page

        navigation.register(page.sections)
        permissions.register_area("agent:def", _("agents"))
        permissions.register("agent:def:publish", _("Publish and disable agents"))
        permissions.register_area("agent:prompt-template", _("prompt templates and their cases"))
        permissions.register("agent:conversation:query", _("See who has chatted and when, but not the text"))
        permissions.register("agent:conversation:delete", _("Delete any member's conversations"))
