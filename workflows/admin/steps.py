"""The admin's read-only pages for the steps of runs."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform import surrogates
from agent_platform.guards import jsontext
from agent_platform.guards.moderation import moderate_json
from workflows.admin.base import RecordAdmin
from workflows.admin.display import badge
from workflows.executions import stop_reasons, visibility
from workflows.executions.serializers import StepView
from workflows.executions.visibility import Viewer
from workflows.interpreter.entries import EntryKind
from workflows.models import Step

STATUS_LABELS = {
    "RUNNING": _("Unfinished"),
    "SUCCESS": _("Succeeded"),
    "FAILURE": _("Failed"),
    "SKIPPED": _("Skipped"),
}


def step_badge(step: Step) -> str:
    if verdict := stop_reasons.verdict_of(step):
        return badge(verdict, stop_reasons.VERDICT_LABELS[verdict])
    return badge(step.status, STATUS_LABELS[step.status])


@admin.register(Step)
class StepAdmin(RecordAdmin):
    """A step's own page. Steps are listed only within their execution."""

    fields = [
        ("status_badge", "execution", "attempt"),
        ("node_name", "node_type", "tool_id"),
        ("begin_time", "end_time", "tokens"),
    ]
    compressed_fields = False
    change_form_outer_after_template = "admin/workflows/step.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Step]:
        readable = visibility.readable(self.identity(request))
        return super().get_queryset(request).filter(execution__in=readable, kind=EntryKind.STEP.value)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("admin:workflows_execution_changelist")

    @admin.display(description=_("status"))
    def status_badge(self, step: Step) -> str:
        return step_badge(step)

    @admin.display(description=_("tokens"))
    def tokens(self, step: Step) -> str:
        usage = (step.detail or {}).get("usage", {})
        if usage.get("source") == "ESTIMATED":
            return gettext("%(count)d, estimated") % {"count": usage["total_tokens"]}
        return str(usage.get("total_tokens", 0))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        viewer = Viewer(self.identity(request), context["original"].execution)
        step = context["step"] = StepView.of(viewer, context["original"])
        values = {_("Input"): step.input, _("Output"): step.output, _("Answer"): moderate_json(step.answer)}
        texts = {title: jsontext.indented(value) for title, value in values.items() if value is not None}
        context["texts"] = {
            **texts,
            _("Route"): step.route,
            _("Logs"): surrogates.escape("\n".join(step.logs)),
        }
        return super().render_change_form(request, context, *args, **kwargs)
