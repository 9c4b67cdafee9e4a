from django.apps import AppConfig
from django.db.models.signals import pre_migrate
from django.utils.translation import gettext_lazy as _

from agent_platform.db.charset import require_unicode
from agent_platform.tenancy import permissions


class TenancyConfig(AppConfig):
    name = "agent_platform.tenancy"
    verbose_name = _("Organisation")

    def ready(self) -> None:
        pre_migrate.connect(require_unicode, self)
        permissions.register_area("agent:member", _("members"))
        permissions.register_area("agent:role", _("roles"))
        permissions.register_area("agent:token", _("API tokens"), ["query", "create", "delete"])
        permissions.register_area("agent:secret", _("secrets"))
        permissions.register_area("agent:config", _("the switch"), ["query", "update"])
