from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy import permissions


class InterfacesConfig(AppConfig):
    name = "tools.interfaces"
    verbose_name = _("Interfaces")

    def ready(self) -> None:
        permissions.register_area("agent:interface", _("data interfaces"))
        permissions.register("agent:interface:read", _("Call read-only data interfaces"))
        permissions.register("agent:interface:invoke", _("Call any data interface"))
        permissions.register("agent:mail:send", _("Send mail"))
