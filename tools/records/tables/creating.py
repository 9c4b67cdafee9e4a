"""Creates a table, or registers one that exists. Either can be repeated after a crash at any point."""

from typing import NamedTuple

from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.identity import Identity
from tools.changes import Conflict, NotProbed, Rehearsal, is_known
from tools.records.models.tables import Table
from tools.records.tables import dynamic, locks, lookup, physical, values
from tools.records.tables.ddl import Editor
from tools.records.tables.specs import TableSpec

PERMISSION = "agent:datamodel:create"


class CreateResult(NamedTuple):
    table: Table
    skipped: bool
    """Whether the table was as wanted already."""


def create(identity: Identity, spec: TableSpec) -> CreateResult:
    identity.require(PERMISSION)
    rehearsal = Rehearsal(identity)
    with locks.restructuring(identity.tenant_id, spec.table_name) as database:
        if table := _identical(rehearsal, spec):
            return CreateResult(table, skipped=True)
        editor = Editor(identity.tenant_id, spec, database)
        if unfinished := _unfinished(rehearsal, spec, database):
            editor.add_indexes_missing_from(unfinished)
        else:
            editor.create()
        return CreateResult(_enter(identity, spec), skipped=False)


def rehearse_create(rehearsal: Rehearsal, spec: TableSpec) -> CreateResult:
    rehearsal.identity.require(PERMISSION)
    if not all(is_known(column.default_value) for column in spec.columns):
        raise NotProbed(_("A column's default is not known until the run."))
    if table := _identical(rehearsal, spec):
        return CreateResult(table, skipped=True)
    _unfinished(rehearsal, spec, connections["default"])
    return CreateResult(lookup.note(rehearsal, spec), skipped=False)


def statements(tenant_id: int, spec: TableSpec) -> list[str]:
    editor = Editor(tenant_id, spec)
    editor.create()
    return editor.statements


def adopt(identity: Identity, names: list[str]) -> list[CreateResult]:
    """Register all of these SQL tables, or none."""
    found = _adoptable(Rehearsal(identity), names)
    with transaction.atomic():
        return [
            CreateResult(each, skipped=True)
            if isinstance(each, Table)
            else CreateResult(_enter(identity, each), False)
            for each in found
        ]


def rehearse_adopt(rehearsal: Rehearsal, names: list[str]) -> list[CreateResult]:
    return [
        CreateResult(each, True)
        if isinstance(each, Table)
        else CreateResult(lookup.note(rehearsal, each), False)
        for each in _adoptable(rehearsal, names)
    ]


def _adoptable(rehearsal: Rehearsal, names: list[str]) -> list[Table | TableSpec]:
    rehearsal.identity.require(PERMISSION)
    return [
        lookup.find_or_none(rehearsal, name)
        or physical.read(connections["default"], rehearsal.tenant_id, name)
        for name in sorted(set(names))
    ]


def _enter(identity: Identity, spec: TableSpec) -> Table:
    table, _created = Table.rows.of(identity.tenant_id).get_or_create(
        tenant_id=identity.tenant_id, name=spec.table_name, defaults={"definition": spec.text()}
    )
    return table


def _identical(rehearsal: Rehearsal, spec: TableSpec) -> Table | None:
    """Return the registered table of this name, if any. Raise a conflict if it differs from the spec."""
    if (table := lookup.find_or_none(rehearsal, spec.table_name)) is None:
        return None
    if differences := _differences(table.spec, spec):
        message = _(
            "The table %(name)s already exists, and differs in: %(parts)s. Choose another name, or change "
            "it with datamodel_update."
        ) % {"name": table.name, "parts": listing(differences)}
    else:
        message = _("The table %(name)s already exists just like this, and is kept.") % {"name": table.name}
    rehearsal.conflict = Conflict("TABLE_ALREADY_EXISTS", message)
    if differences:
        raise PlatformError(*rehearsal.conflict, status=409)
    return table


def _differences(one: TableSpec, other: TableSpec) -> list[str]:
    def parts(spec: TableSpec) -> dict[str, object]:
        return {
            "tableComment": spec.table_comment,
            **{_("column %s") % each.column_name: each.model_dump() for each in spec.columns},
            **{_("index %s") % each.index_name: each.model_dump() for each in spec.indexes},
        }

    ours, theirs = parts(one), parts(other)
    return [name for name in ours | theirs if not values.same(ours.get(name), theirs.get(name))]


def _unfinished(rehearsal: Rehearsal, spec: TableSpec, database: BaseDatabaseWrapper) -> TableSpec | None:
    """Return the unregistered SQL table of this name, if any.

    Raise a conflict unless it is what a crash of this very call would leave.
    """
    tenant_id, name = rehearsal.tenant_id, spec.table_name
    if not physical.exists(database, tenant_id, name):
        return None
    message = _(
        "The database has a table %(name)s that isn't registered. Choose another name, or register it with "
        "datamodel_import."
    )
    rehearsal.conflict = Conflict("TABLE_EXISTS_UNREGISTERED", message % {"name": name})
    refusal = PlatformError(*rehearsal.conflict, status=409)
    try:
        found = physical.read(database, tenant_id, name)
    except PlatformError:
        raise refusal from None
    if (
        _shapes(found) != _shapes(spec)
        or not {index.shape for index in found.indexes} <= {index.shape for index in spec.indexes}
        or dynamic.build(tenant_id, name, []).objects.using(database.alias).exists()
    ):
        raise refusal
    message = _("The database has an empty table %(name)s just like this, which will be registered.")
    rehearsal.conflict = Conflict("TABLE_EXISTS_UNREGISTERED", message % {"name": name})
    return found


def _shapes(spec: TableSpec) -> dict[str, tuple[str, bool]]:
    return {column.column_name: column.shape for column in spec.columns}
