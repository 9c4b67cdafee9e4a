from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy import permissions


class ApprovalsConfig(AppConfig):
    name = "tools.approvals"
    verbose_name = _("Approvals")

    def ready(self) -> None:
        import_module("tools.approvals.receivers")
        import_module("tools.approvals.row_pages")
        permissions.register("agent:process:query", _("See approval processes and every approval"))
        permissions.register("agent:process:create", _("Deploy approval processes"))
