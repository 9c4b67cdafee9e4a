from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.guards.moderation import moderate
from agent_platform.tenancy.admin_base import TenantAdmin
from planner import adoption
from planner.models import Adoption
from workflows.admin.display import json_block, page_of


@admin.register(Adoption)
class AdoptionAdmin(TenantAdmin):
    area = "agent:workflow"
    read_only = True
    list_display = ["name", "draft", "user", "rounds", "edit_count", "adopt_time", "create_time"]
    list_filter = ["create_time"]
    list_before_template = "admin/planner/figures.html"
    search_fields = ["definition__code", "definition__name", "user__username"]
    ordering = ["-pk"]
    fields = ["draft", "asker", "rounds", "edit_count", "adopt_time", "create_time", "as_planned"]
    actions_detail_hide_default = True
    empty_hint = _("Ask the assistant for a workflow, or run: agent-platform workflow plan SENTENCE")

    class Media:
        css = {"all": ["workflows/admin.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Adoption]:
        return super().get_queryset(request).select_related("definition", "user").defer("definition__dsl")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        figures = adoption.figures(self.identity(request).tenant_id)
        return super().changelist_view(request, {"figures": figures, **(extra_context or {})})

    @admin.display(description=_("name"))
    def name(self, row: Adoption) -> str:
        return moderate(str(row))

    @admin.display(description=_("asked by"))
    def asker(self, row: Adoption) -> str:
        return str(row.user or "-")

    @admin.display(description=_("definition"))
    def draft(self, row: Adoption) -> str:
        if row.definition is None:
            return gettext("Deleted")
        return format_html('<a class="text-link" href="{}">{}</a>', page_of(row.definition), row.definition)

    @admin.display(description=_("as planned"))
    def as_planned(self, row: Adoption) -> str:
        return json_block(row.baseline)
