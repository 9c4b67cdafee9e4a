from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy import permissions


class KnowledgeConfig(AppConfig):
    name = "tools.knowledge"
    verbose_name = _("Knowledge")

    def ready(self) -> None:
        import_module("tools.knowledge.tasks")
        permissions.register_area("agent:knowledge", _("knowledge bases and their documents"))
