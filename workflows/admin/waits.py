from typing import Any

from django.contrib import admin
from django.db.models import BooleanField, ExpressionWrapper, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action
from unfold.enums import ActionVariant

from agent_platform.db.collation import Alphabetical
from agent_platform.guards.moderation import moderate
from agent_platform.i18n import joined
from agent_platform.text import shorten
from tools.approvals.admin.forms import ReassignForm
from workflows.admin.base import RecordAdmin, posted
from workflows.admin.display import badge
from workflows.executions import operations as executions
from workflows.executions import reassignment, visibility
from workflows.interpreter.entries import WaitKind
from workflows.models import Wait


class WaitStatusFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[Any]:
        self.identity = model_admin.identity(request)
        return [("mine", _("For me to answer")), ("open", _("Open")), ("closed", _("Closed"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Wait]) -> QuerySet[Wait]:
        if self.value() == "mine":
            return queryset.filter(pk__in=executions.todo(self.identity))
        return queryset.filter(closed_seq__isnull=self.value() == "open") if self.value() else queryset


@admin.register(Wait)
class WaitAdmin(RecordAdmin):
    list_display = ["path", "execution", "kind", "status_badge", "excerpt", "due_at", "create_time"]
    list_filter = [WaitStatusFilter, "kind"]
    list_select_related = ["execution"]
    search_fields = ["execution__workflow_code", "node_id"]
    fields = ["status_badge", "execution", "kind", "name", "question", "asked", "due_at", "create_time"]
    change_form_outer_after_template = "admin/workflows/wait.html"
    actions_detail = ["answer", "reassign"]
    empty_hint = _("A run that stops for a person, a timer or an event appears here.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Wait]:
        readable = visibility.readable_waits(self.identity(request))
        # Whoever may reassign a wait finds it here, without its question.
        listed = readable | visibility.REASSIGNABLE if self.can(request, "cancel") else readable
        waits = super().get_queryset(request).filter(listed)
        waits = waits.annotate(readable=ExpressionWrapper(readable, BooleanField()))
        return waits.select_related("execution").defer("terms", "manifest", "execution__variable_snapshot")

    @admin.display(description=_("status"))
    def status_badge(self, wait: Wait) -> str:
        return badge("OPEN", _("Open")) if wait.closed_seq is None else badge("CLOSED", _("Closed"))

    @admin.display(description=_("message"))
    def excerpt(self, wait: Wait) -> str:
        return shorten(self.question(wait), 40)

    @admin.display(description=_("name"))
    def name(self, wait: Wait) -> str:
        return moderate(wait.node_name)

    @admin.display(description=_("message"))
    def question(self, wait: Any) -> str:
        return moderate(wait.shown_message) if wait.readable else "-"

    @admin.display(description=_("assignees"))
    def asked(self, wait: Wait) -> str:
        return joined(wait.assignees.order_by(Alphabetical("username"))) or "-"

    def offered_actions(self, request: HttpRequest, row: Wait) -> set[str]:
        answerable = row.kind in (WaitKind.CONFIRM, WaitKind.IN_DOUBT)
        mine = executions.todo(self.identity(request)).filter(pk=row.pk)
        offered = {"answer"} if answerable and mine.exists() else set()
        reassignable = row.kind in (WaitKind.CONFIRM, WaitKind.APPROVAL) and row.closed_seq is None
        return offered | {"reassign"} if reassignable else offered

    def has_cancel_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.can(request, "cancel")

    @action(description=_("Reassign"), permissions=["cancel"], icon="person_add")
    def reassign(self, request: HttpRequest, object_id: str) -> HttpResponse:
        wait = self.get_object(request, object_id)
        if wait.kind == WaitKind.APPROVAL:
            return redirect("admin:approvals_instance_reassign", wait.terms["instanceId"])
        return self.confirmation_page(
            request,
            wait,
            lambda values: reassignment.reassign(
                self.identity(request), wait.execution_id, wait.pk, values["assignees"], values["comment"]
            ),
            form=ReassignForm(posted(request)),
            title=gettext("Reassign %(name)s") % {"name": self.name(wait)},
            text=gettext("Those you name are asked instead. The run keeps a record of who reassigned it."),
            button=gettext("Reassign"),
        )

    @action(description=_("Answer"), permissions=["view"], icon="reply", variant=ActionVariant.PRIMARY)
    def answer(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return redirect("inbox:wait", self.get_object(request, object_id).pk)
