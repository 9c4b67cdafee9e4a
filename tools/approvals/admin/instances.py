from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline
from unfold.decorators import action, display

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.guards.moderation import moderate, moderate_json
from agent_platform.i18n import joined
from agent_platform.stored_text import translated
from agent_platform.tenancy.admin_base import TenantAdmin, identity_of, tenant_id_of
from tools.approvals import facts, instances, subjects
from tools.approvals.admin.forms import ReassignTaskForm
from tools.approvals.models import Instance, Task

COLOURS = {
    "RUNNING": "warning",
    "APPROVED": "success",
    "REJECTED": "danger",
    "FAILED": "danger",
    "CANCELLED": "",
}


class Tasks(TabularInline):
    model = Task
    verbose_name_plural = _("decisions")
    fields = ["step_name", "username", "status", "remark", "end_time"]
    readonly_fields = ["remark"]
    hide_title = True

    @admin.display(description=_("comment"))
    def remark(self, task: Task) -> str:
        if task.status != Task.Status.REASSIGNED:
            return moderate(task.comment)
        names = {"by": task.reassigned_by, "names": joined(task.reassigned_to)}
        return gettext("%(by)s reassigned it to %(names)s.") % names + f" {moderate(task.comment)}"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Task]:
        return Task.rows.of(tenant_id_of(request)).order_by("pk")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # To whoever may see the approval.


@admin.register(Instance)
class InstanceAdmin(TenantAdmin):
    area = "agent:process"
    read_only = True
    list_display = ["__str__", "status_badge", "at_step", "subject", "started_by", "create_time", "end_time"]
    list_filter = ["status", "process", "create_time"]
    search_fields = ["process__key", "process__form_code", "started_by", "data_id__exact"]
    ordering = ["-pk"]
    inlines = [Tasks]
    change_form_outer_after_template = "admin/approvals/instance.html"
    actions_detail = ["reassign"]
    actions_detail_hide_default = True
    empty_hint = _(
        "A workflow's approval step starts one, and so does a new row of a form that has a process."
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Instance]:
        rows = super().get_queryset(request).select_related("process").prefetch_related("form", "table")
        return rows.defer("form_vars", "manifest")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """Compare the listed approvals with their rows all at once."""
        listing = super().get_changelist_instance(request)
        of_rows = {each.pk: each for each in listing.result_list if each.data_id is not None}
        with_values = self.get_queryset(request).defer(None).defer("manifest").filter(pk__in=of_rows)
        for pk, warning in subjects.warnings(with_values).items():
            vars(of_rows[pk])["warning"] = warning
        return listing

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [
            "status",
            *(["why"] if obj.reason else []),
            *["process", "at_step", "subject", "started_by", "create_time", "end_time", "values"],
        ]

    def has_reassign_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        identity = identity_of(request)
        return identity is not None and identity.can(instances.REASSIGN)

    def get_actions_detail(self, request: HttpRequest, object_id: Any) -> list[Any]:
        running = self.get_object(request, object_id).status == Instance.Status.RUNNING
        return super().get_actions_detail(request, object_id) if running else []

    @action(description=_("Reassign"), permissions=["reassign"], icon="person_add")
    def reassign(self, request: HttpRequest, object_id: str) -> HttpResponse:
        instance, status = self.get_object(request, object_id), 200
        form = ReassignTaskForm(instance, request.POST if request.method == "POST" else None)
        if form.is_valid():
            values = form.cleaned_data
            try:
                instances.reassign(
                    self.identity(request), values["task"].pk, values["assignees"], values["comment"]
                )
            except PlatformError as error:
                form.add_error(None, error.message)
                status = error.status
            else:
                messages.success(request, gettext("Reassigned"))
                if self.has_view_permission(request):
                    return redirect("admin:approvals_instance_change", instance.pk)
                return redirect("admin:index")
        title = gettext("Reassign %(name)s") % {"name": instance}
        context = {**self.admin_site.each_context(request), "opts": self.opts, "title": title, "form": form}
        return TemplateResponse(request, "admin/approvals/reassign.html", context, status=status)

    @display(description=_("status"), ordering="status", label=COLOURS)
    def status_badge(self, instance: Instance) -> tuple[str, str]:
        return instance.status, instance.get_status_display()

    @admin.display(description=_("reason"))
    def why(self, instance: Instance) -> str:
        return translated(instance.reason)

    @admin.display(description=_("step"))
    def at_step(self, instance: Instance) -> str:
        return f"{instance.current_step['name']} ({instance.step + 1}/{len(instance.process.steps)})"

    @admin.display(description=_("for"))
    def subject(self, instance: Instance) -> str:
        if instance.execution_id is None:
            row, listed = subjects.name_of(instance), vars(instance).get("warning")
            warning = subjects.warnings([instance]).get(instance.pk) if listed is None else listed
            return format_html("{}<br><strong>{}</strong>", row, warning) if warning else row
        url = reverse("admin:workflows_execution_change", args=[instance.execution_id])
        text = gettext("Run %(id)s, at %(path)s") % {"id": instance.execution_id, "path": instance.path}
        return format_html('<a class="text-link" href="{}">{}</a>', url, text)

    @admin.display(description=_("values"))
    def values(self, instance: Instance) -> str:
        if instance.form:
            lines = ((moderate(title), moderate(str(text))) for title, text in facts.of(instance))
            return format_html_join("", '<p style="white-space: pre-wrap"><strong>{}</strong>: {}</p>', lines)
        text = jsontext.indented(moderate_json(instance.form_vars))
        return format_html('<pre style="white-space: pre-wrap; overflow-wrap: anywhere">{}</pre>', text)
