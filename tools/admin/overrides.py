"""The list of all tools, a built-in's override, the gateway diagnostic and the audit."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.db.collation import sort_key
from agent_platform.errors import PlatformError
from agent_platform.hints import summary
from agent_platform.resources.used_by import used_by
from agent_platform.tenancy import stale_pages
from agent_platform.tenancy.admin_base import TenantAdmin
from agent_platform.tenancy.admin_used_by import warn_of
from tools import overrides
from tools.access_check import replay
from tools.admin.forms import DiagnosticForm, OverrideForm, display_value
from tools.admin_helpers import admin_page
from tools.catalog import Catalog
from tools.gateway import resolve
from tools.models import ToolOverride, ToolOverrideAudit
from tools.overrides import values_of
from tools.registry import TOOLS

LIST = "admin:tools_tooloverride_changelist"


@admin.register(ToolOverride)
class ToolAdmin(TenantAdmin):
    """Lists and overrides tools on pages of its own, since most tools have no row for Django's pages."""

    area = "agent:tool"
    verbs_with_pages = ("query", "update", "diagnose")
    read_only = True

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("", view(self.list_view), name="tools_tooloverride_changelist"),
            path("diagnostic/", view(self.diagnostic_view), name="tools_diagnostic"),
            path("<name>/override/", view(self.override_view), name="tools_override"),
        ]

    def list_view(self, request: HttpRequest) -> HttpResponse:
        catalog, identity = Catalog(self._tenant_id(request, "query")), self.identity(request)
        links = {name: source.admin_urls(identity) for name, source in catalog.sources.items()}
        rows = []
        for tool in sorted(catalog.all(), key=lambda tool: sort_key(tool.name)):
            declared, effective = (
                {key: display_value(value, key) for key, value in values_of(each).items()}
                for each in (tool.declared, tool)
            )
            about = gettext(summary(tool.declared.description)) if tool.is_built_in else tool.description
            row = {"tool": tool, "about": about, "declared": declared, "effective": effective}
            rows.append(
                row | {"source": catalog.sources[tool.source], "link": links[tool.source].get(tool.name)}
            )
        return admin_page(
            self,
            request,
            "tools/list",
            title=_("Tools"),
            rows=rows,
            clashes=catalog.clashes(identity),
            may_diagnose=self.can(request, "diagnose"),
        )

    def override_view(self, request: HttpRequest, name: str) -> HttpResponse:
        tenant_id, identity = self._tenant_id(request, "update"), self.identity(request)
        if name not in TOOLS:
            raise Http404
        effective, resetting = resolve(tenant_id, name), "reset" in request.POST
        form = OverrideForm(request.POST or None, tenant_id, TOOLS[name], effective)
        asking = confirmed = "confirm_loosening" in request.POST
        refusal = None
        if form.is_valid() or resetting:
            try:
                stale_pages.check_fresh(request, values_of(effective))
                if resetting:
                    overrides.reset(identity, name, confirmed=confirmed)
                else:
                    values = {key: form.cleaned_data[key] for key in values_of(effective)}
                    overrides.override(identity, name, values, confirmed=confirmed)
            except PlatformError as error:
                refusal, asking = error.message, error.code == overrides.UNCONFIRMED
            else:
                done = gettext("%(name)s was reset.") if resetting else gettext("%(name)s was saved.")
                messages.success(request, done % {"name": name})
                if effective.enabled and not resolve(tenant_id, name).enabled:
                    warn_of(request, used_by(identity, "tools", name))
                return HttpResponseRedirect(reverse(LIST if self.can(request, "query") else "admin:index"))
        if refusal:
            form.add_error(None, refusal)
        if not asking:
            del form.fields["confirm_loosening"]
        return admin_page(
            self,
            request,
            "tools/override",
            title=gettext("Override %(name)s") % {"name": name},
            form=form,
            overridden=values_of(effective) != values_of(TOOLS[name]),
            resetting=resetting,
            used_by=used_by(identity, "tools", name),
            seen=stale_pages.seen(request, values_of(effective)),
            back=reverse(LIST),
        )

    def diagnostic_view(self, request: HttpRequest) -> HttpResponse:
        form = DiagnosticForm(request.GET or None, self._tenant_id(request, "diagnose"))
        checks = []
        if form.is_valid():
            checks = replay(self.identity(request), form.cleaned_data["tool"], form.cleaned_data["member"].pk)
        title = _("Gateway diagnostic")
        return admin_page(
            self, request, "tools/diagnostic", title=title, form=form, checks=checks, back=reverse(LIST)
        )

    def _tenant_id(self, request: HttpRequest, verb: str) -> int:
        if not self.can(request, verb):
            raise PermissionDenied
        return self.identity(request).tenant_id


@admin.register(ToolOverrideAudit)
class AuditAdmin(TenantAdmin):
    area = "agent:tool"
    read_only = True
    fields = list_display = ["create_time", "username", "tool_name", "action", "differences"]
    readonly_fields = ["differences"]
    list_filter = ["action", "create_time"]
    search_fields = ["tool_name", "username"]
    ordering = ["-pk"]
    empty_hint = _("Each override and reset of a tool will be listed here.")

    @admin.display(description=_("before and after"))
    def differences(self, entry: ToolOverrideAudit) -> Any:
        labels = OverrideForm.base_fields
        changes = (
            (labels[key].label, display_value(before, key), display_value(entry.after[key], key))
            for key, before in entry.before.items()
            if before != entry.after[key]
        )
        return format_html_join("", '<div><span class="font-semibold">{}:</span> {} → {}</div>', changes)
