from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action

from agent_platform.api.schemas import PageQuery
from agent_platform.guards import jsontext
from agent_platform.guards.moderation import moderate
from workflows.admin.base import manifest_of, posted
from workflows.admin.display import badge, link
from workflows.admin.execution_lists import PeriodFilter, RunListAdmin
from workflows.admin.forms import CancelForm
from workflows.admin.steps import step_badge
from workflows.analysis import versions
from workflows.engine import transitions
from workflows.engine.leftover_changes import leftovers_of
from workflows.executions import operations as executions
from workflows.executions import queueing, receipts, serializers, stop_reasons, visibility
from workflows.executions.visibility import Viewer
from workflows.interpreter.entries import BUSY, ENDED, RETRIABLE, Status
from workflows.models import Execution, Step

STEPS_A_PAGE = 50
WAITS_SHOWN = 20
WRITES_A_PAGE = 200


class WorkflowFilter(admin.AllValuesFieldListFilter):
    """A filter that takes its codes from the definitions. Django's own would read every run."""

    def __init__(
        self, field: Any, request: HttpRequest, params: Any, model: Any, model_admin: Any, field_path: str
    ) -> None:
        super().__init__(field, request, params, model, model_admin, field_path)
        ran = visibility.definitions_run(model_admin.identity(request))
        self.lookup_choices = ran.order_by("code").values_list("code", flat=True).distinct()


@admin.register(Execution)
class ExecutionAdmin(RunListAdmin):
    list_display = [
        "__str__",
        "workflow_version",
        "status_badge",
        "runs_as",
        "total_tokens",
        "begin_time",
        "end_time",
        "canvas",
    ]
    list_filter = ["status", ("workflow_code", WorkflowFilter), "headless", "begin_time", PeriodFilter]
    list_select_related = ["user"]
    search_fields = ["workflow_code", "user__username", "deleted_user_name", "id__exact"]
    fields = [("status_badge", "definition", "runs_as"), ("begin_time", "end_time", "total_tokens")]
    compressed_fields = False
    actions_detail = ["watch", "retry", "cancel"]
    change_form_outer_after_template = "admin/workflows/execution.html"
    empty_hint = _("Open a published definition and press Run.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Execution]:
        return visibility.visible(self.identity(request))

    @admin.display(description=_("status"), ordering="status")
    def status_badge(self, execution: Execution) -> str:
        return badge("PARTLY_UNDONE" if execution.partly_undone else execution.status, execution.status_label)

    @admin.display(description=_("runs as"), ordering="user")
    def runs_as(self, execution: Execution) -> str:
        return str(execution.user or execution.former_user or "-")

    @admin.display(description="")
    def canvas(self, execution: Execution) -> str:
        return link(reverse("run", args=[execution.pk]), gettext("Open the run view"))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        execution = context["original"]
        viewer = Viewer(self.identity(request), execution)
        trace = serializers.trace(execution).defer("input", "writes")
        page = Paginator(trace, STEPS_A_PAGE).get_page(request.GET.get("page"))
        open_waits = viewer.waits.filter(closed_seq=None).defer("terms", "manifest").order_by("seq")
        waits = list(open_waits[:WAITS_SHOWN])
        mine = executions.todo(viewer.identity).filter(pk__in=[wait.pk for wait in waits])
        context |= {
            "restricted": viewer.restricted,
            "error": viewer.error(execution.error_code, execution.error_msg),
            "stop_reason": stop_reasons.of_run(viewer),
            "leftovers": None if viewer.restricted else leftovers_of(execution),
            "busy": execution.status in BUSY,
            "held": executions.held_reason(execution) if transitions.is_held(execution) else None,
            "queue": queueing.queue_of(viewer),
            "waits": [(wait, moderate(wait.shown_message)) for wait in waits],
            "reassignments": serializers.ReassignmentView.all_of(execution),
            "wait_count": open_waits.count(),
            "mine": set(mine.values_list("pk", flat=True)),
            "page": page,
            "page_numbers": page.paginator.get_elided_page_range(page.number),
            **_receipt(request, viewer),
            "steps": [(step, step_badge(step), _error(viewer, step)) for step in page],
        }
        # Without a snapshot the state takes a reading of the whole journal, so it waits to be asked for.
        if not viewer.restricted and (execution.variable_snapshot is not None or "state" in request.GET):
            context["state"] = jsontext.indented(serializers.state_of(execution))
        return super().render_change_form(request, context, *args, **kwargs)

    def has_cancel_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.can(request, "cancel")

    def offered_actions(self, request: HttpRequest, row: Execution) -> set[str]:
        offered = {"watch"}
        if row.status in RETRIABLE and not Viewer(self.identity(request), row).restricted:
            offered.add("retry")
        if row.status == Status.FAILED or not (row.status in ENDED or row.cancelled or row.undoing):
            offered.add("cancel")
        return offered

    @action(description=_("Open the run view"), icon="account_tree")
    def watch(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return redirect("run", self.get_object(request, object_id).pk)

    @action(description=_("Cancel the run"), permissions=["cancel"], icon="stop_circle")
    def cancel(self, request: HttpRequest, object_id: str) -> HttpResponse:
        execution, identity = self.get_object(request, object_id), self.identity(request)

        def cancel(values: dict[str, Any]) -> Execution | None:
            executions.cancel(
                identity, execution.pk, compensate=values["compensate"], reason=values["reason"]
            )
            # Someone who saw it only because it waited for people no longer does.
            return visibility.visible(identity).filter(pk=execution.pk).first()

        return self.confirmation_page(
            request,
            execution,
            cancel,
            form=CancelForm(posted(request)),
            template="cancel",
            page_context=lambda: _receipt(request, Viewer(identity, execution)),
            title=gettext("Cancel %(name)s") % {"name": execution},
            text=gettext("This ends the failed run for good: it can no longer be retried.")
            if execution.status == Status.FAILED
            else gettext("No later step starts, its open waits close, and it cannot be resumed."),
            button=gettext("Cancel the run"),
            variant="danger",
        )

    @action(description=_("Retry"), permissions=["run"], icon="replay")
    def retry(self, request: HttpRequest, object_id: str) -> HttpResponse:
        identity = self.identity(request)
        execution = visibility.get_readable(identity, self.get_object(request, object_id).pk)
        return self.confirmation_page(
            request,
            execution,
            lambda values: executions.retry(identity, execution.pk, values["plan_hash"]),
            page_context=lambda: {
                "manifest": manifest_of(lambda: versions.preview_of(execution, identity, renewed=True))
            },
            title=gettext("Retry %(name)s") % {"name": execution},
            text=gettext(
                "It goes on from the step that failed, and keeps all finished work. Below is the whole "
                "workflow, with the forms, interfaces and all else that it uses as they are now."
            ),
            button=gettext("Retry"),
        )


def _error(viewer: Viewer, step: Step) -> str | None:
    error = (step.detail or {}).get("error", {})
    return viewer.error(error.get("code"), error.get("message"))


def _receipt(request: HttpRequest, viewer: Viewer) -> dict[str, Any]:
    if viewer.restricted:
        return {}

    def read(number: int) -> receipts.Receipt:
        return receipts.receipt(viewer.execution, PageQuery(page_no=number, page_size=WRITES_A_PAGE))

    first = read(1)
    page = Paginator(range(first.total), WRITES_A_PAGE).get_page(request.GET.get("writes"))
    return {"receipt": first if page.number == 1 else read(page.number), "receipt_page": page}
