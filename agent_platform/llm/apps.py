from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy import permissions


class LlmConfig(AppConfig):
    name = "agent_platform.llm"
    verbose_name = _("Models")

    def ready(self) -> None:
        import_module("agent_platform.llm.metrics")
        import_module("agent_platform.llm.receivers")
        permissions.register_area("agent:model", _("models"))
        permissions.register_area("agent:usage", _("model usage"), ["query"])
        permissions.register_area("agent:model-price", _("model prices"))
        permissions.register_area("agent:quota", _("quotas"))
