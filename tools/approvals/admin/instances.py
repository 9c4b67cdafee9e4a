from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline
from unfold.decorators import display

from agent_platform.guards import jsontext
from agent_platform.guards.moderation import moderate, moderate_json
from agent_platform.tenancy.admin_base import TenantAdmin, tenant_id_of
from tools.approvals.models import Instance, Task

COLOURS = {"RUNNING": "warning", "APPROVED": "success", "REJECTED": "danger", "FAILED": "danger"}


class Tasks(TabularInline):
    model = Task
    verbose_name_plural = _("decisions")
    fields = ["step_name", "username", "status", "remark", "end_time"]
    readonly_fields = ["remark"]
    hide_title = True

    @admin.display(description=_("comment"))
    def remark(self, task: Task) -> str:
        return moderate(task.comment)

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
    actions_detail_hide_default = True
    empty_hint = _(
        "A workflow's approval step starts one, and so does a new row of a form that has a process."
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Instance]:
        return super().get_queryset(request).select_related("process").defer("form_vars", "manifest")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [
            "status",
            *(["reason"] if obj.reason else []),
            *["process", "at_step", "subject", "started_by", "create_time", "end_time", "values"],
        ]

    @display(description=_("status"), ordering="status", label=COLOURS)
    def status_badge(self, instance: Instance) -> tuple[str, str]:
        return instance.status, instance.get_status_display()

    @admin.display(description=_("step"))
    def at_step(self, instance: Instance) -> str:
        return f"{instance.current_step['name']} ({instance.step + 1}/{len(instance.process.steps)})"

    @admin.display(description=_("for"))
    def subject(self, instance: Instance) -> str:
        if instance.execution_id is None:
            return gettext("Row %(id)s of %(form)s") % {"id": instance.data_id, "form": instance.form_code}
        url = reverse("admin:workflows_execution_change", args=[instance.execution_id])
        text = gettext("Run %(id)s, at %(path)s") % {"id": instance.execution_id, "path": instance.path}
        return format_html('<a class="text-link" href="{}">{}</a>', url, text)

    @admin.display(description=_("values"))
    def values(self, instance: Instance) -> str:
        text = jsontext.indented(moderate_json(instance.form_vars))
        return format_html('<pre style="white-space: pre-wrap; overflow-wrap: anywhere">{}</pre>', text)
