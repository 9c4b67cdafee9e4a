"""Forms, tables and menus as resources."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.guards import jsontext
from agent_platform.hints import Schema
from agent_platform.resources import Entry, Inventory, Reference, ResourceKind, resource_kind
from agent_platform.tenancy.identity import Identity
from tools.records.forms import access, specs
from tools.records.models import Form, Menu, Table
from tools.records.tables.dynamic import STAMPS
from tools.records.tables.specs import Column, TableSpec

_JSON_TYPES = {
    "TINYINT": "integer",
    "INT": "integer",
    "LONG": "integer",
    "DECIMAL": "number",
    "BOOLEAN": "boolean",
}


@resource_kind("forms")
class FormKind(ResourceKind[Form]):
    model = Form
    permissions = ("agent:form:query",)
    key = "code"
    contract = ("code", "published")
    in_use_code = "FORM_IN_USE"
    ignores_case = True
    heading = "Forms; `may` is what this person may do with the rows"

    def rows(self, tenant_id: int) -> QuerySet[Form]:
        return Form.rows.of(tenant_id).select_related("table").order_by("key")

    def is_listed(self, identity: Identity, row: Form) -> bool:
        return self.may_list(identity) or bool(row.published and _allowed_verbs(identity, row))

    def pick_entry(self, identity: Identity, row: Form) -> Entry:
        table, fields = row.table.spec, _fields(row)
        properties = {
            field.field: _field_schema(field, table.column(field.column or field.field)) for field in fields
        }
        required = [field.field for field in fields if field.is_needed(table)]
        schema = {"type": "object", "properties": properties, "required": required}
        return {"title": row.published_name or row.name, "schema": schema, "id": row.pk}

    def prompt_entry(self, identity: Identity, row: Form) -> Entry:
        table, fields = row.table.spec, _fields(row)
        names = {field.column: field.field for field in fields}
        unique = (columns for columns in _unique_columns(table) if names.keys() >= set(columns))
        return {
            "code": row.code,
            "name": row.published_name or row.name,
            "status": row.status,
            "table": row.table.name,
            "may": _allowed_verbs(identity, row),
            "fields": {field.field: _field_in_words(field, table) for field in fields},
            "unique": [[names[column] for column in columns] for columns in unique],
        }

    def needs(self, row: Form) -> list[Reference]:
        return [Reference("tables", row.table.name)]

    def why_unusable(self, row: Form, reference: Reference, inventory: Inventory) -> tuple[str, str] | None:
        if row.published:
            return None
        cause = _("The form %(code)s is a draft.") % {"code": row.code}
        return cause, _("Publish it, in the admin or with `form_publish_bundle`.")

    def parts(self, row: Form, reference: Reference) -> Collection[str]:
        # A row has the system's columns too, but the form has no rules for those.
        stamps = ["id", *STAMPS] if reference.action == "use" else []
        return [*(field.field for field in _fields(row)), *stamps]


@resource_kind("tables")
class TableKind(ResourceKind[Table]):
    model = Table
    permissions = ("agent:datamodel:query",)
    ignores_case = True

    def parts(self, row: Table, reference: Reference) -> Collection[str]:
        # A column is named in any letter case.
        columns = row.spec.by_name
        return {*columns, *(part.name for part in reference.parts if part.name.strip().lower() in columns)}

    def no_such_part(self, row: Table, part: str) -> str:
        return _("The table %(table)s has no column %(column)s.") % {"table": row.name, "column": part}

    def pick_entry(self, identity: Identity, row: Table) -> Entry:
        return {"description": row.spec.table_comment}

    def prompt_entry(self, identity: Identity, row: Table) -> Entry:
        spec = row.spec
        columns = {
            name: column.type_text + " not null" * (not column.nullable)
            for name, column in spec.by_name.items()
        }
        about = {"tableName": spec.table_name, "about": spec.table_comment}
        return {**about, "columns": columns, "unique": _unique_columns(spec)}


@resource_kind("menus")
class MenuKind(ResourceKind[Menu]):
    model = Menu
    permissions = ("agent:menu:query", "agent:form:publish")
    ignores_case = True


def _fields(form: Form) -> tuple[specs.FormField, ...]:
    return specs.parse(form.published or form.draft)


def _allowed_verbs(identity: Identity, form: Form) -> list[str]:
    """Return what this member may do with the form's rows."""
    return [verb for verb in access.VERBS if identity.can(access.permission(form.code, verb))]


def _field_schema(field: specs.FormField, column: Column | None) -> Schema:
    kind = column.column_type if column else "STRING"
    schema: Schema = {"title": field.title}
    if field.options:
        choice = {
            "enum": [option.value for option in field.options],
            "x-labels": {jsontext.as_text(option.value): option.label for option in field.options},
        }
        return schema | ({"type": "array", "items": choice} if field.widget == "checkbox" else choice)
    if kind == "JSON":
        return schema | {"x-widget": "json"}
    if kind == "DATETIME":
        schema["format"] = "date-time"
    schema["type"] = _JSON_TYPES.get(kind, "string")
    return schema | ({"x-widget": "text"} if field.widget == "textarea" else {})


def _field_in_words(field: specs.FormField, table: TableSpec) -> str:
    column = table.column(field.column or field.field)
    options = "|".join(f"{option.value!r} ({option.label})" for option in field.options)
    words = [field.title, column and column.type_text, field.is_needed(table) and "required", options]
    return ", ".join(str(word) for word in words if word)


def _unique_columns(table: TableSpec) -> list[list[str]]:
    return [index.column_names for index in table.indexes if index.index_type == "UNIQUE"]
