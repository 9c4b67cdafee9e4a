from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.llm.models import ModelPrice, UsageLog
from agent_platform.llm.models.usage import amount
from agent_platform.tenancy.admin_base import TenantAdmin


@admin.register(ModelPrice)
class ModelPriceAdmin(TenantAdmin):
    area = "agent:model-price"
    list_display = ["model", "input_price", "output_price", "effective_time"]
    list_filter = ["model"]
    ordering = ["model", "-effective_time"]
    empty_hint = _(
        "Add a price for each model, 0 for a free one. Until then its calls are marked as unpriced."
    )


@admin.register(UsageLog)
class UsageLogAdmin(TenantAdmin):
    area = "agent:usage"
    read_only = True
    list_display = [
        "create_time",
        "username",
        "scene",
        "caller",
        "model_name",
        "total_tokens",
        "shown_cost",
        "outcome",
    ]
    list_filter = ["outcome", "source", ("cost", admin.EmptyFieldListFilter), "create_time"]
    search_fields = ["username", "scene", "workflow_code", "agent_code", "model_name"]
    ordering = ["-create_time"]
    show_full_result_count = False
    empty_hint = _("Each request to a model is listed here.")

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Refuse filters on the input text, by which a member could work out another's."""
        return not lookup.startswith("input_text") and super().lookup_allowed(lookup, value, request)

    def get_fieldsets(self, request: HttpRequest, obj: UsageLog | None = None) -> list[Any]:
        may_read = obj is not None and obj.input_for(self.identity(request)) is not None
        origin = ["create_time", "username", "scene", "agent_code", "workflow_code", "execution_id"]
        request_made = ["model_name", "outcome", "error_code", "latency_ms"]
        charge = ["prompt_tokens", "completion_tokens", "total_tokens", "source", "shown_cost"]
        return [
            (None, {"fields": origin}),
            (_("Tokens and cost"), {"fields": charge}),
            (_("Request"), {"fields": [*request_made, "shown_input" if may_read else "private_input"]}),
        ]

    @admin.display(description=_("made by"))
    def caller(self, row: UsageLog) -> str:
        if row.execution_id:
            return f"{row.workflow_code} #{row.execution_id}"
        return row.workflow_code or row.agent_code or "-"

    @admin.display(description=_("cost"), ordering="cost")
    def shown_cost(self, row: UsageLog) -> str:
        return gettext("No price") if row.cost is None else amount(row.cost)

    @admin.display(description=_("input"))
    def shown_input(self, row: UsageLog) -> str:
        text = row.input_text or gettext("Not kept.")
        return format_html('<div style="white-space: pre-wrap; overflow-wrap: anywhere">{}</div>', text)

    @admin.display(description=_("input"))
    def private_input(self, row: UsageLog) -> str:
        return gettext("Only the user for whom it was sent can read it.")
