"""Finds a tenant's tables, and keeps a dry run's notes on tables and rows."""

from typing import Any

from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError, suggestion
from agent_platform.resources import KINDS
from tools.changes import Rehearsal
from tools.records.models.tables import Table
from tools.records.tables.specs import TableSpec


def find_or_none(rehearsal: Rehearsal, name: str) -> Table | None:
    name = surrogates.escape(name.strip().lower())
    key = "table", name
    return rehearsal.made.get(key) or rehearsal.read(key, lambda: stored(rehearsal.tenant_id, name))


def find(rehearsal: Rehearsal, name: str) -> Table:
    if table := find_or_none(rehearsal, name):
        return table
    names = {table.name for table in KINDS["tables"].known_to(rehearsal.identity)}
    names |= {made for kind, made in rehearsal.made if kind == "table"}
    none_made = not names and rehearsal.identity.can("agent:datamodel:query")
    fix = _("Create it with datamodel_create.") if none_made else suggestion(name, names)
    message = _("There is no table %(name)s. %(fix)s") % {"name": surrogates.escape(name[:100]), "fix": fix}
    raise PlatformError("TABLE_NOT_FOUND", message, status=404)


def stored(tenant_id: int, name: str) -> Table | None:
    table = Table.rows.of(tenant_id).filter(name=name).first()
    # MySQL's collation would also match a name with accents.
    return table if table and table.name == name else None


def note(rehearsal: Rehearsal, spec: TableSpec, replacing: Table | None = None) -> Table:
    """Let a dry run's later steps see this table. One that would be new has a negative id."""
    table = rehearsal.made["table", spec.table_name] = Table(
        pk=replacing.pk if replacing else rehearsal.new_id(),
        tenant_id=rehearsal.tenant_id,
        name=spec.table_name,
        definition=spec.text(),
        revision=replacing.revision + 1 if replacing else 1,
    )
    return table


def note_row(rehearsal: Rehearsal, spec: TableSpec, pk: int, row: dict[str, Any] | None) -> None:
    """Let a dry run's later steps see this row. None stands for a row that would be deleted."""
    rehearsal.made[f"row:{spec.table_name}", str(pk)] = row
    for index in spec.indexes:
        if row is not None and index.unique:
            rehearsal.made[_unique_key(spec.table_name, {name: row[name] for name in index.column_names})] = (
                pk
            )


def noted_row(rehearsal: Rehearsal, table: str, wanted: dict[str, Any]) -> tuple[int, dict[str, Any]] | None:
    """Return the noted row that has this id, or these values of a unique index, with its id."""
    pk: Any = wanted["id"] if "id" in wanted else rehearsal.made.get(_unique_key(table, wanted))
    row = rehearsal.made.get((f"row:{table}", str(pk)))
    return (pk, row) if row is not None and wanted.items() <= {"id": pk, **row}.items() else None


def is_noted(rehearsal: Rehearsal, table: str, pk: int) -> bool:
    return (f"row:{table}", str(pk)) in rehearsal.made


def _unique_key(table: str, key: dict[str, Any]) -> tuple[str, str]:
    """Return the key under which the id of the last row with these unique values is noted."""
    return f"key:{table}", repr(sorted(key.items()))


def noted_rows(rehearsal: Rehearsal, table: str) -> dict[int, dict[str, Any] | None]:
    return {int(pk): row for (kind, pk), row in rehearsal.made.items() if kind == f"row:{table}"}
