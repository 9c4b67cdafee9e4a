from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy import permissions


class PlannerConfig(AppConfig):
    name = "planner"
    verbose_name = _("Planner")

    def ready(self) -> None:
        from planner.permissions import USE, readable
        from workflows.pages import designer

        permissions.register(USE, _("Use the assistant, and plan, publish and run workflows of one's own"))
        designer.readers[USE] = readable
        import_module("planner.adoption")
