"""Adds columns to a table, and changes them.

Each column goes from how the database has it to how it is wanted, so a repeat after a crash does what is
left.
"""

from collections.abc import Callable

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agent_platform.errors import PlatformError, suggestion
from agent_platform.resources import protection
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import problems
from tools.changes import NotProbed, Rehearsal, is_known
from tools.records.tables import conversion, limits, locks, lookup, physical
from tools.records.tables.creating import CreateResult
from tools.records.tables.ddl import Editor
from tools.records.tables.specs import Alteration, Column, ColumnPatch, TableSpec

PERMISSION = "agent:datamodel:update"


def alter(
    identity: Identity, alteration: Alteration, check: Callable[[TableSpec], None] = lambda spec: None
) -> CreateResult:
    """Apply an alteration, and return the table.

    If there is anything to change, `check` is given the table as it is found under its lock, and may refuse
    it.
    """
    identity.require(PERMISSION)
    tenant_id, name = identity.tenant_id, alteration.table_name
    if _may_break_users(alteration):
        # MySQL cannot take DDL back, so the table is judged as it would be. That reads rows, which within
        # the transaction would keep the DDL's connection waiting.
        now = Rehearsal(identity)
        table = lookup.find(now, name)
        protection.check_planned(identity, lookup.note(now, altered(table.spec, alteration), replacing=table))
    with locks.restructuring(tenant_id, name) as database:
        table = locks.hold(lookup.find(Rehearsal(identity), name), alone=True)
        wanted = altered(table.spec, alteration)
        present = physical.read(database, tenant_id, name)
        if wanted.text() == table.definition and not _reshaped(present, wanted, alteration):
            return CreateResult(table, skipped=True)
        check(table.spec)
        _check_stored(database, tenant_id, present, wanted, alteration)
        # A rebuild on SQLite keeps just the columns and indexes that it is told of.
        named = {index.shape: index for index in table.spec.indexes}
        start = present.model_copy(
            update={"indexes": [named.get(each.shape, each) for each in present.indexes]}
        )
        _apply(Editor(tenant_id, start, database), table.spec, wanted, alteration)
        table.definition, table.revision = wanted.text(), table.revision + 1
        table.save()
        return CreateResult(table, skipped=False)


def rehearse(rehearsal: Rehearsal, alteration: Alteration) -> CreateResult:
    rehearsal.identity.require(PERMISSION)
    tenant_id, name, database = rehearsal.tenant_id, alteration.table_name, connections["default"]
    table = lookup.find(rehearsal, name)
    if not is_known(alteration.model_dump()):
        raise NotProbed(_("A column's default is not known until the run."))
    wanted = altered(table.spec, alteration)
    if wanted.text() == table.definition:
        return CreateResult(table, skipped=True)
    if not table.is_rehearsed or physical.exists(database, tenant_id, name):
        _check_stored(database, tenant_id, physical.read(database, tenant_id, name), wanted, alteration)
    noted = {pk: row for pk, row in lookup.noted_rows(rehearsal, name).items() if row and is_known(row)}
    for column in _reshaped(table.spec, wanted, alteration):
        held = [(pk, row.get(column.column_name)) for pk, row in noted.items()]
        conversion.check(table.spec.by_name.get(column.column_name), column, held)
    planned = lookup.note(rehearsal, wanted, replacing=table)
    if _may_break_users(alteration):
        protection.check_planned(rehearsal.identity, planned)
    return CreateResult(planned, skipped=False)


def _may_break_users(alteration: Alteration) -> bool:
    """Return False if it only adds columns that a row can do without."""
    is_needed = (not each.nullable and each.default_value is None for each in alteration.add_columns)
    return bool(alteration.modify_columns) or any(is_needed)


def statements(tenant_id: int, spec: TableSpec, alteration: Alteration) -> list[str]:
    editor = Editor(tenant_id, spec)
    _apply(editor, spec, altered(spec, alteration), alteration)
    return editor.statements


def altered(spec: TableSpec, alteration: Alteration) -> TableSpec:
    columns = dict(spec.by_name)
    for column in alteration.add_columns:
        if columns.setdefault(column.column_name, column) != column:
            cause = _("It has another column %(name)s already. Name that in modifyColumns to change it.")
            raise _invalid(spec, cause % {"name": column.column_name})
    for patch in alteration.modify_columns:
        if (name := patch.column_name) not in columns:
            cause = _("It has no column %(name)s. %(fix)s") % {"name": name, "fix": suggestion(name, columns)}
            raise _invalid(spec, cause)
        try:
            columns[name] = _patched(columns[name], patch)
        except ValidationError as error:
            raise _invalid(spec, f"{name}: {_causes(error)}") from None
    try:
        return TableSpec.model_validate(spec.model_dump() | {"columns": list(columns.values())})
    except ValidationError as error:
        raise _invalid(spec, _causes(error)) from None


def _patched(column: Column, patch: ColumnPatch) -> Column:
    kept = column.model_dump()
    if patch.column_type not in (None, column.column_type):
        del kept["length"], kept["scale"]
    given = patch.model_dump(exclude_unset=True)
    changes = {key: value for key, value in given.items() if value is not None or key == "defaultValue"}
    return Column.model_validate(kept | changes)


def _causes(error: ValidationError) -> str:
    return " ".join(map(str, problems(error)))


def _invalid(spec: TableSpec, cause: str) -> PlatformError:
    message = _("The table %(name)s cannot be changed so. %(cause)s")
    return PlatformError("TABLE_INVALID", message % {"name": spec.table_name, "cause": cause})


def _reshaped(present: TableSpec, wanted: TableSpec, alteration: Alteration) -> list[Column]:
    shapes = {column.column_name: column.shape for column in present.columns}
    return [
        wanted.by_name[name] for name in alteration.names if shapes.get(name) != wanted.by_name[name].shape
    ]


def _check_stored(
    database: BaseDatabaseWrapper,
    tenant_id: int,
    present: TableSpec,
    wanted: TableSpec,
    alteration: Alteration,
) -> None:
    for column in _reshaped(present, wanted, alteration):
        old = present.by_name.get(column.column_name)
        if old or not column.nullable:
            physical.check_rebuildable(database, tenant_id, present.table_name)
        if conversion.is_at_risk(old, column):
            conversion.check(
                old, column, Editor(tenant_id, present, database).column_values(column.column_name)
            )


def _apply(editor: Editor, registered: TableSpec, wanted: TableSpec, alteration: Alteration) -> None:
    def grows(column: Column) -> bool:
        old = editor.columns.get(column.column_name)
        return old is None or limits.width(column) > limits.width(old)

    # Narrowing comes first, so the row is never wider on the way than it is at either end.
    for column in sorted((wanted.by_name[name] for name in alteration.names), key=grows):
        old = editor.columns.get(column.column_name)
        had_nulls = old is None or old.nullable
        is_new = column.column_name not in registered.by_name
        fills = column.default_value is not None and had_nulls and (is_new or not column.nullable)
        if fills or old is None:
            editor.put(column.model_copy(update={"nullable": True}))
        if fills:
            editor.fill(column)
        editor.put(column)
