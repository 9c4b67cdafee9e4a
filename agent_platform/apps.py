from django.apps import AppConfig
from django.utils.translation import gettext

from agent_platform import i18n


class PlatformConfig(AppConfig):
    name = "agent_platform"

    def ready(self) -> None:
        i18n.translate_with(gettext)
