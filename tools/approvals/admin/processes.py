from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action
from unfold.enums import ActionVariant

from agent_platform.errors import PlatformError
from agent_platform.tenancy.admin_base import TenantAdmin
from tools.approvals import approvers, deployment, processes
from tools.approvals.admin.forms import ProcessForm
from tools.approvals.models import Process
from tools.approvals.serializers import ProcessStepView


class VersionFilter(admin.SimpleListFilter):
    title = _("version")
    parameter_name = "versions"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[Any]:
        self.latest = processes.latest(model_admin.identity(request).tenant_id)
        return [("latest", _("Latest"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Process]) -> QuerySet[Process]:
        return queryset.filter(pk__in=self.latest) if self.value() else queryset


@admin.register(Process)
class ProcessAdmin(TenantAdmin):
    area = "agent:process"
    read_only = True
    list_display = ["key", "version", "name", "chain", "form_code", "deployed_by", "create_time"]
    list_filter = [VersionFilter]
    search_fields = ["key", "name", "form_code"]
    ordering = ["key", "-version"]
    fields = ["name", "key", "version", "form_code", "who_decides", "approvals", "deployed_by", "create_time"]
    actions_detail = ["new_version"]
    actions_detail_hide_default = True
    empty_hint = _("Add one here, or let a workflow deploy it with process_create_and_deploy.")

    def has_add_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.can(request, "create")

    @admin.display(description=_("steps"))
    def chain(self, process: Process) -> str:
        return " → ".join(step["name"] for step in process.steps)

    @admin.display(description=_("steps"))
    def who_decides(self, process: Process) -> str:
        steps = enumerate(ProcessStepView.all_of(process), 1)
        lines = ((number, step.name, step.in_words()) for number, step in steps)
        faults = ([stuck.message] for stuck in approvers.obstacles(process))
        return format_html_join("", "<p>{}. <strong>{}</strong>: {}</p>", lines) + format_html_join(
            "", '<p class="mt-2 text-red-600">{}</p>', faults
        )

    @admin.display(description=_("approvals"))
    def approvals(self, process: Process) -> str:
        url = reverse("admin:approvals_instance_changelist", query={"process": process.pk})
        return format_html('<a class="text-link" href="{}">{}</a>', url, process.instances.count())

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return self._deploy(request, None)

    @action(description=_("New version"), permissions=["add"], icon="edit", variant=ActionVariant.PRIMARY)
    def new_version(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return self._deploy(request, self.get_object(request, object_id))

    def _deploy(self, request: HttpRequest, model: Process | None) -> HttpResponse:
        identity = self.identity(request)
        form = ProcessForm(request.POST if request.method == "POST" else None, identity.tenant_id, model)
        if form.is_valid():
            try:
                as_new = model is None or form.cleaned_data["key"].lower() != model.key.lower()
                deployed = deployment.deploy(identity, form.process(), as_new=as_new, skip_repeat=True)
            except PlatformError as error:
                form.add_error(None, error.message)
            else:
                messages.success(
                    request, gettext("Version %(version)d of %(key)s is deployed.") % vars(deployed)
                )
                for warning in deployed.warnings:
                    messages.warning(request, warning)
                if not self.has_view_permission(request):
                    return redirect("admin:index")
                return redirect("admin:approvals_process_change", deployed.id)
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "original": model,
            "form": form,
            "title": gettext("Deploy a process"),
        }
        return TemplateResponse(request, "admin/approvals/deploy.html", context)
