from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.stale_pages import FreshPageAdmin
from tools.admin.forms import ToolDefForm
from tools.custom import operations as custom_tools
from tools.custom.source import AREA, own_permission
from tools.models import ToolDef
from tools.overrides import UNCONFIRMED


@admin.register(ToolDef)
class ToolDefAdmin(FreshPageAdmin):
    area = AREA
    form = ToolDefForm
    list_display = ["tool_key", "display_name", "group_name", "interface_code", "risk_level", "enabled"]
    list_filter = ["risk_level", "enabled"]
    search_fields = ["tool_key", "display_name", "interface_code"]
    ordering = ["tool_key"]
    empty_hint = _("Wrap a data interface, to give it a name, a risk and permissions of its own.")

    def get_fields(self, request: HttpRequest, obj: ToolDef | None = None) -> list[str]:
        asking = "loosening" in vars(request) or "confirm_loosening" in request.POST
        names = ["tool_key", "display_name", "description", "group_name"]
        rights = ["risk_level", "permissions", "enabled"]
        return [
            *(["confirm_loosening"] if asking else []),
            *names,
            "interface_code",
            *rights,
            "params_schema",
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: ToolDef | None = None) -> list[str]:
        return ["tool_key"] if obj else []

    def save_model(self, request: HttpRequest, obj: ToolDef, form: Any, change: bool) -> None:
        if not change:
            obj.permissions = obj.permissions or [own_permission(obj.tool_key)]
        try:
            custom_tools.save(self.identity(request), obj, confirmed=form.cleaned_data["confirm_loosening"])
        except PlatformError as error:
            if error.code == UNCONFIRMED:
                vars(request)["loosening"] = True
            raise

    def delete_model(self, request: HttpRequest, obj: ToolDef) -> None:
        custom_tools.delete(self.identity(request), obj.pk)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[ToolDef]) -> None:
        for row in queryset:
            self.delete_model(request, row)
