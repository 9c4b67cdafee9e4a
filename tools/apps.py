from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform.discovery import discover
from agent_platform.tenancy import permissions


class ToolsConfig(AppConfig):
    name = "tools"
    verbose_name = _("Tools")

    def ready(self) -> None:
        permissions.register("agent:http:get", _("Read from web addresses"))
        permissions.register("agent:http:request", _("Send requests to web addresses"))
        discover("toolset")
