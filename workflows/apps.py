from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.core.checks import register
from django.utils.translation import gettext_lazy as _

from agent_platform import navigation
from agent_platform.checks import webhook_settings
from agent_platform.discovery import discover
from agent_platform.tenancy import permissions


class WorkflowsConfig(AppConfig):
    name = "workflows"
    verbose_name = _("Workflows")

    def ready(self) -> None:
        from workflows.dsl import templates
        from workflows.pages import designer, runs, start

        templates.max_bytes = lambda: settings.AGENT_MAX_VALUE_BYTES
        for name, label in {
            "query": _("See workflows and every run"),
            "create": _("Create workflows"),
            "update": _("Edit drafts"),
            "delete": _("Delete workflows"),
            "publish": _("Publish, disable and roll back workflows"),
            "run": _("Run and retry workflows, and send them events"),
            "cancel": _("Cancel runs, settle steps in doubt, and reassign gates and approvals"),
        }.items():
            permissions.register(f"agent:workflow:{name}", label)
        for module in "nodes", "rules", "triggers", "panels", "receivers", "tasks":
            discover(module)
        import_module("workflows.executions.approvals")
        import_module("workflows.executions.reassignment")
        import_module("workflows.metrics")
        register(webhook_settings)
        navigation.register(designer.sections)
        navigation.register(start.sections)
        navigation.register(runs.sections)
