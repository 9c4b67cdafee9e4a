from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform.discovery import discover
from agent_platform.tenancy import permissions


class ToolsConfig(AppConfig):
    name = "tools"
    verbose_name = _("Tools")

    def ready(self) -> None:
        from tools.custom.source import own_permissions  # The import registers the source too.

        permissions.register("agent:http:get", _("Read from web addresses"))
        permissions.register("agent:http:request", _("Send requests to web addresses"))
        permissions.register("agent:tool:query", _("View tools and the audit of their overrides"))
        permissions.register("agent:tool:update", _("Override built-in tools"))
        permissions.register("agent:tool:diagnose", _("See why a member cannot call a tool"))
        permissions.register_area("agent:tool-def", _("custom tools"))
        permissions.register_source(own_permissions)
        discover("toolset")
