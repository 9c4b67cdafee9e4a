from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform import navigation
from agent_platform.tenancy import permissions


class RecordsConfig(AppConfig):
    name = "tools.records"
    verbose_name = _("Tables and forms")

    def ready(self) -> None:
        from tools.records.forms import access, menus, publishing

        permissions.register_area("agent:form", _("forms"))
        permissions.register(publishing.PERMISSION, _("Publish forms"))
        permissions.register_area("agent:menu", _("menus"))
        permissions.register_source(access.catalogue)
        navigation.register(menus.sections)
