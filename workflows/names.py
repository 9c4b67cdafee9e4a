"""The name catalog: what a definition can name, for the designer's pickers."""

from collections.abc import Callable, Iterable
from typing import Any

from django.utils.translation import gettext

from agent_platform.guards import jsontext
from agent_platform.hints import Schema, Translate, fields_of, form_schema, summary
from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.identity import Identity
from tools import gateway, resources
from tools.catalog import Catalog
from tools.changes import ChangeKind
from tools.records.forms import specs
from tools.records.tables.specs import Column
from tools.registry import TOOLS, Tool
from workflows.definitions.copying import MAKES
from workflows.designer.node_schemas import tool_title
from workflows.models import Definition

Entry = dict[str, Any]
Entries = Iterable[Entry]
Source = Callable[[Identity], Entries]

_SOURCES: dict[str, Source] = {}
_LISTS = {
    "table": "tables",
    "form": "forms",
    "process": "processes",
    "interface": "interfaces",
    "secret": "secrets",
}
_NEW = {**MAKES, ChangeKind.TABLE_REGISTER: "table"}
_JSON_TYPES = {
    "TINYINT": "integer",
    "INT": "integer",
    "LONG": "integer",
    "DECIMAL": "number",
    "BOOLEAN": "boolean",
}


def catalog(name: str) -> Callable[[Source], Source]:
    """Adds a list, which `Hint(names=name)` then offers."""
    return lambda source: _SOURCES.setdefault(name, source)


def entry(name: str, title: str = "", description: str = "", **more: Any) -> Entry:
    return {"name": name, "title": title or name, "description": description, **more}


def of(identity: Identity) -> dict[str, list[Entry]]:
    return {name: list(source(identity)) for name, source in _SOURCES.items()}


@catalog("tools")
def tools(identity: Identity) -> Entries:
    """Built-in ones are no secret, and whoever reads a definition needs their forms."""
    built_in = map(Catalog(identity.tenant_id).resolve, TOOLS)
    others = [tool for tool in gateway.available(identity) if not tool.is_built_in]
    return (describe_tool(tool) for tool in [*built_in, *others] if tool.enabled)


def describe_tool(tool: Tool, translate: Translate = gettext) -> Entry:
    """A tenant's own words are left as they are."""
    title, description = tool_title(tool, translate), tool.description
    if tool.is_built_in and description == tool.declared.description:
        description = translate(summary(description))
    schema = _arguments(tool, translate)
    facts = {"riskLevel": tool.risk.value, "schema": schema, "outputSchema": tool.result_schema}
    return entry(tool.name, title, description, **facts)


def _arguments(tool: Tool, translate: Translate) -> Schema:
    if tool.args_model is None:
        return tool.args_schema
    schema = form_schema(tool.args_model, translate)
    for _key, field in fields_of(schema):
        # What the tool is about to make is in no list yet.
        for part in field, field.get("items", {}):
            if (kind := part.pop("x-names", None)) and kind != _NEW.get(tool.kind):
                part["x-names"] = _LISTS.get(kind, kind)
    return schema


@catalog("models")
def models(identity: Identity) -> Entries:
    rows = LanguageModel.rows.of(identity.tenant_id).filter(enabled=True, kind=LanguageModel.Kind.CHAT)
    return (entry(row.name, id=row.pk) for row in rows.order_by("sort_order", "pk"))


@catalog("knowledgeBases")
def knowledge_bases(identity: Identity) -> Entries:
    return (
        entry(base.name, "", base.description, id=base.pk) for base in resources.knowledge_bases(identity)
    )


@catalog("workflows")
def workflows(identity: Identity) -> Entries:
    published = Definition.rows.of(identity.tenant_id).filter(status=Definition.Status.PUBLISHED)
    # A later row replaces an earlier one, so the effective version comes last.
    rows = published.order_by("code", "primary_flag", "version").only("code", "name", "description")
    return {row.code: entry(row.code, row.name, row.description, id=row.pk) for row in rows}.values()


@catalog("forms")
def forms(identity: Identity) -> Entries:
    for form in resources.forms(identity):
        table, fields = form.table.spec, specs.parse(form.published or form.draft)
        properties = {
            field.field: _row_field(field, table.column(field.column or field.field)) for field in fields
        }
        schema = {"type": "object", "properties": properties}
        schema["required"] = [field.field for field in fields if field.is_needed(table)]
        yield entry(form.code, form.published_name or form.name, schema=schema)


def _row_field(field: specs.FormField, column: Column | None) -> Schema:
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


@catalog("tables")
def tables(identity: Identity) -> Entries:
    return (entry(table.name, "", table.spec.table_comment) for table in resources.tables(identity))


@catalog("processes")
def processes(identity: Identity) -> Entries:
    return (entry(process.key, process.name) for process in resources.approval_processes(identity))


@catalog("interfaces")
def interfaces(identity: Identity) -> Entries:
    for row in resources.interfaces(identity):
        yield entry(row.code, row.name, row.description, schema={"type": "object", **row.params_schema})


@catalog("members")
def members(identity: Identity) -> Entries:
    full = identity.can("agent:member:query")
    return (
        entry(user.username, user.get_full_name() if full else "") for user in resources.members(identity)
    )


@catalog("roles")
def roles(identity: Identity) -> Entries:
    return (entry(role.name, id=role.pk) for role in resources.roles(identity))


@catalog("secrets")
def secrets(identity: Identity) -> Entries:
    return (entry(secret.name) for secret in resources.secrets(identity))
