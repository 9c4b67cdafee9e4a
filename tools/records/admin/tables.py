"""The admin's pages for tables. `tools.records.tables` does all the writing, and runs the DDL."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action

from agent_platform.errors import PlatformError
from agent_platform.tenancy import stale_pages
from agent_platform.tenancy.admin_base import TenantAdmin
from tools.records.admin.table_forms import (
    ColumnForm,
    ColumnLines,
    IndexLines,
    TableForm,
    checked,
    default_text,
    patch_of,
)
from tools.records.models.tables import Table
from tools.records.tables import altering, creating, naming
from tools.records.tables.specs import Alteration, TableSpec

_MORE_LINES = 5


@admin.register(Table)
class TableAdmin(TenantAdmin):
    area = "agent:datamodel"
    empty_hint = _("Add a table here, or let a workflow make one with datamodel_create.")
    list_display = ["name", "comment", "column_count", "update_time"]
    search_fields = ["name"]
    ordering = ["name"]
    fields = readonly_fields = ["name", "comment", "sql_name", "create_time", "update_time"]
    change_form_after_template = "admin/records/table/structure.html"
    actions_detail = ["add_columns"]

    class Media:
        css = {"all": ["records/tables.css"]}

    @admin.display(description=_("comment"))
    def comment(self, table: Table) -> str:
        return table.spec.table_comment

    @admin.display(description=_("columns"))
    def column_count(self, table: Table) -> int:
        return len(table.spec.columns)

    @admin.display(description=_("name in SQL"))
    def sql_name(self, table: Table) -> str:
        return naming.physical_name(table.tenant_id, table.name)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_alter_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.can(request, "update")

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["columns"] = [(each, default_text(each)) for each in context["original"].spec.columns]
        context["may_alter"] = self.has_alter_permission(request)
        return super().render_change_form(request, context, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.change_column)
        column = path("<int:object_id>/columns/<str:name>/", view, name="records_table_column")
        return [column, *super().get_urls()]

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        identity, data = self.identity(request), _posted(request)
        form = TableForm(data)
        columns, indexes = ColumnLines(data, prefix="columns"), IndexLines(data, prefix="indexes")
        return self._editor(
            request,
            form,
            {gettext("Columns"): columns, gettext("Indexes"): indexes},
            read=lambda: checked(
                form, TableSpec, form.cleaned_data | {"columns": columns.specs(), "indexes": indexes.specs()}
            ),
            preview=lambda spec: creating.statements(identity.tenant_id, spec),
            apply=lambda spec: creating.create(identity, spec),
            title=gettext("Add a table"),
            text=gettext("A table cannot be removed afterwards, and neither can a column."),
        )

    @action(description=_("Add columns"), permissions=["alter"], icon="add", url_path="add-columns")
    def add_columns(self, request: HttpRequest, object_id: str) -> HttpResponse:
        table, data = self.get_object(request, object_id), _posted(request)
        form, columns = forms.Form(data), ColumnLines(data, prefix="columns")
        return self._alter(
            request,
            table,
            form,
            {gettext("Columns"): columns},
            lambda: {"addColumns": columns.specs()},
            title=gettext("Add columns to %(table)s") % {"table": table},
            text=gettext("Existing rows get a new column's default. A column cannot be removed afterwards."),
        )

    def change_column(self, request: HttpRequest, object_id: int, name: str) -> HttpResponse:
        if not self.has_alter_permission(request):
            raise PermissionDenied
        table = self.get_object(request, str(object_id))
        if (column := table.spec.column(name)) is None:
            raise Http404
        form: Any = ColumnForm(_posted(request), initial=ColumnForm.initial_for(column))
        form.fields["columnName"].disabled = True
        try:
            stale_pages.check_fresh(request, form.initial)
        except PlatformError as error:
            form.add_error(None, error.message)
        return self._alter(
            request,
            table,
            form,
            {},
            lambda: {"modifyColumns": [patch_of(form, column)]},
            title=gettext("Change a column of %(table)s") % {"table": table},
            text=gettext("A change that would lose a value is refused."),
            seen=stale_pages.seen(request, form.initial),
        )

    def _alter(
        self,
        request: HttpRequest,
        table: Table,
        form: forms.Form,
        lines: dict[str, Any],
        changes: Callable[[], dict[str, Any]],
        **context: Any,
    ) -> HttpResponse:
        return self._editor(
            request,
            form,
            lines,
            read=lambda: checked(form, Alteration, {"tableName": table.name, **changes()}),
            preview=lambda alteration: altering.statements(table.tenant_id, table.spec, alteration),
            apply=lambda alteration: altering.alter(self.identity(request), alteration),
            original=table,
            **context,
        )

    def _editor(
        self,
        request: HttpRequest,
        form: forms.Form,
        lines: dict[str, Any],
        *,
        read: Callable[[], Any],
        preview: Callable[[Any], list[str]],
        apply: Callable[[Any], creating.CreateResult],
        **context: Any,
    ) -> HttpResponse:
        """Show an editor's page, and preview or apply what it posts. An error keeps what was typed."""
        complete = all(part.is_valid() for part in (form, *lines.values()))
        if complete and "_more" not in request.POST and (wanted := read()):
            try:
                if "_preview" not in request.POST:
                    return self._done(request, apply(wanted))
                context["statements"] = preview(wanted)
            except PlatformError as error:
                form.add_error(None, error.message)
        context |= {**self.admin_site.each_context(request), "opts": self.opts, "form": form, "lines": lines}
        return TemplateResponse(request, "admin/records/table/editor.html", context)

    def _done(self, request: HttpRequest, outcome: creating.CreateResult) -> HttpResponse:
        table = outcome.table
        if outcome.skipped:
            messages.info(request, gettext("%(table)s was like this already.") % {"table": table})
        else:
            done = gettext("Saved %(table)s.") % {"table": table}
            (self.log_change if table.revision > 1 else self.log_addition)(request, table, done)
            messages.success(request, done)
        if not self.has_view_permission(request):
            return HttpResponseRedirect(reverse("admin:index"))
        return HttpResponseRedirect(reverse("admin:records_table_change", args=[table.pk]))


def _posted(request: HttpRequest) -> Any:
    """Return the posted data, if any, with further blank lines if the button for them was pressed."""
    if request.method != "POST":
        return None
    data = request.POST.copy()
    if prefix := data.get("_more"):
        lines = ColumnLines if prefix == "columns" else IndexLines
        shown = lines(data, prefix=prefix).total_form_count()
        for number in range(shown, shown + _MORE_LINES):
            blank = lines.form(prefix=f"{prefix}-{number}")
            data.update({field.html_name: field.initial for field in blank if field.initial})
        data[f"{prefix}-TOTAL_FORMS"] = str(min(shown + _MORE_LINES, lines.max_num))
    return data
