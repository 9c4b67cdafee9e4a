from django.apps import AppConfig
from django.core.checks import register
from django.db.backends.signals import connection_created
from django.utils.translation import gettext

from agent_platform import collector, i18n
from agent_platform.backups import guard
from agent_platform.checks import misspelt_settings
from agent_platform.discovery import discover


class PlatformConfig(AppConfig):
    name = "agent_platform"

    def ready(self) -> None:
        i18n.translate_with(gettext)
        register(misspelt_settings)
        connection_created.connect(guard.admit)
        discover("resources")
        collector.tune()
