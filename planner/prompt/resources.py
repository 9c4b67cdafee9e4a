"""The tenant's own things, each kind as far as this user may know it."""

from collections.abc import Callable, Iterator
from typing import Any

from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from planner import permissions
from planner.prompt.signatures import Signatures
from tools import gateway, resources
from tools.records.forms import publishing, specs
from tools.records.models import Menu
from tools.records.tables.specs import TableSpec
from workflows.definitions import operations as definitions
from workflows.dsl.reader import read

Things = Iterator[dict[str, Any]]
Source = Callable[[Identity], Things]

KINDS: dict[str, Source] = {}
"""By heading. Keys with nothing in them are left out of the prompt."""


def kind(heading: str) -> Callable[[Source], Source]:
    return lambda source: KINDS.setdefault(heading, source)


@kind("Custom tools, called like the others; each returns {status, headers, body}")
def custom_tools(identity: Identity) -> Things:
    for tool in gateway.available(identity):
        if not tool.is_built_in:
            args = Signatures().of(tool.args_schema)
            yield {"toolId": tool.name, "risk": str(tool.risk), "about": tool.description, "args": args}


@kind("Forms; `may` is what this person may do with the rows")
def forms(identity: Identity) -> Things:
    for form in resources.forms(identity):
        table = form.table.spec
        fields = specs.parse(form.published or form.draft)
        names = {field.column: field.field for field in fields}
        unique = (columns for columns in _unique(table) if names.keys() >= set(columns))
        yield {
            "code": form.code,
            "name": form.published_name or form.name,
            "status": form.status,
            "table": form.table.name,
            "may": resources.verbs(identity, form),
            "fields": {field.field: _field(field, table) for field in fields},
            "unique": [[names[column] for column in columns] for columns in unique],
        }


def _field(field: specs.FormField, table: TableSpec) -> str:
    column = table.column(field.column or field.field)
    options = "|".join(f"{option.value!r} ({option.label})" for option in field.options)
    words = [field.title, column and column.type_text, field.is_needed(table) and "required", options]
    return ", ".join(str(word) for word in words if word)


def _unique(table: TableSpec) -> list[list[str]]:
    return [index.column_names for index in table.indexes if index.index_type == "UNIQUE"]


@kind("Tables")
def tables(identity: Identity) -> Things:
    for spec in (table.spec for table in resources.tables(identity)):
        columns = {
            name: column.type_text + " not null" * (not column.nullable)
            for name, column in spec.by_name.items()
        }
        about = {"tableName": spec.table_name, "about": spec.table_comment}
        yield {**about, "columns": columns, "unique": _unique(spec)}


@kind("Approval processes")
def approval_processes(identity: Identity) -> Things:
    for process in resources.approval_processes(identity):
        steps = [step["name"] for step in process.steps]
        yield {
            "key": process.key,
            "name": process.name,
            "steps": steps,
            "startedByForm": process.form_code,
        }


@kind("Data interfaces")
def interfaces(identity: Identity) -> Things:
    for row in resources.interfaces(identity):
        params = Signatures().of({"type": "object", **row.params_schema})
        yield {
            "code": row.code,
            "name": row.name,
            "about": row.description,
            "via": "data_interface_query" if row.read_only else "data_interface_invoke",
            "params": params,
        }


@kind("Knowledge bases")
def knowledge_bases(identity: Identity) -> Things:
    for base in resources.knowledge_bases(identity):
        yield {"name": base.name, "about": base.description}


@kind("Published workflows, for sub_workflow")
def workflows(identity: Identity) -> Things:
    published = permissions.visible(identity).filter(status=definitions.Status.PUBLISHED)
    effective = definitions.effective_ids(identity.tenant_id, published.values_list("code", flat=True))
    for row in published.order_by("code").iterator(chunk_size=50):
        if row.pk in effective:
            graph = read(row.dsl)[0]
            inputs = {
                key + "?" * (not variable.required): variable.type or "any"
                for key, variable in graph.variables.items()
            }
            writes = sorted({name for node in graph.nodes.values() for name in node.config.outputs(node.id)})
            yield {
                "code": row.code,
                "name": row.name,
                "about": row.description,
                "in": inputs,
                "writes": writes,
            }


@kind("Members")
def members(identity: Identity) -> Things:
    for user in resources.members(identity):
        yield person(user) if identity.can("agent:member:query") else {"user": user.username}


def person(user: User) -> dict[str, Any]:
    return {"user": user.username, "name": user.get_full_name(), "email": user.email}


@kind("Roles")
def roles(identity: Identity) -> Things:
    return ({"id": role.pk, "name": role.name} for role in resources.roles(identity))


@kind("Menus")
def menus(identity: Identity) -> Things:
    if resources.holds_any(identity, "agent:menu:query", publishing.PERMISSION):
        yield from map(dict, Menu.rows.of(identity.tenant_id).order_by("name").values("name"))


@kind("Stored secrets, each for these hosts")
def secrets(identity: Identity) -> Things:
    return ({"name": secret.name, "hosts": secret.hosts} for secret in resources.secrets(identity))
