from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from tools import registry


class ToolsConfig(AppConfig):
    name = "tools"
    verbose_name = _("Tools")

    def ready(self) -> None:
        registry.discover()
