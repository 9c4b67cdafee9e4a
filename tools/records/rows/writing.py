"""Checks and applies row writes. Each works on a store, so a dry run takes the same path as a real call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.identity import Identity
from tools.changes import NotProbed, is_known
from tools.records.rows.fields import Row, RowData, RowForm, field_of, flat, not_found, refusal, unknown_field
from tools.records.rows.stores import Store, opened
from tools.records.rows.updates import RowUpdate

Operation = Literal["create", "upsert", "update", "delete"]

VERBS: dict[Operation, tuple[str, ...]] = {
    "create": ("create",),
    "upsert": ("create", "update"),
    "update": ("update",),
    "delete": ("delete",),
}


class Write(NamedTuple):
    operation: Operation
    id: int
    before: Row | None
    """The values that were overwritten or deleted. None for a new row."""
    after: Row | None
    """The values that were written. None for a deleted row."""
    incremented: Sequence[str] = ()
    """The columns that were added to, rather than set."""

    @property
    def created(self) -> bool:
        return self.before is None


def create(identity: Identity, form: RowForm, data: dict[str, Any], *, depth: int = 0) -> Write:
    with opened(identity, form, depth) as store:
        return create_in(store, data)


def upsert(
    identity: Identity, form: RowForm, data: dict[str, Any], match_on: list[str], *, depth: int = 0
) -> Write:
    # A row that isn't there yet cannot be locked, so an upsert has the table to itself.
    with opened(identity, form, depth, alone=True) as store:
        return upsert_in(store, data, match_on)


def update(
    identity: Identity,
    form: RowForm,
    pk: int,
    data: dict[str, Any],
    increment: dict[str, Any] | None = None,
    expect: dict[str, Any] | None = None,
    *,
    depth: int = 0,
) -> Write:
    with opened(identity, form, depth) as store:
        return update_in(store, pk, data, increment or {}, expect or {})


def delete(identity: Identity, form: RowForm, pk: int, *, depth: int = 0) -> Write:
    with opened(identity, form, depth) as store:
        return delete_in(store, pk)


@contextmanager
def editing(identity: Identity, form: RowForm, pk: int) -> Iterator[dict[str, Any]]:
    """Yield a row as `get` returns it, locked until the block ends."""
    authorize(identity, form, form.permission("update"), form.permission("query"))
    with opened(identity, form, 0) as store:
        yield flat(form, pk, existing(store, pk))


def permissions(form: RowForm, operation: Operation) -> list[str]:
    return [form.permission(verb) for verb in VERBS[operation]]


def authorize(identity: Identity, form: RowForm, *needed: str) -> None:
    if form.table.tenant_id != identity.tenant_id:
        raise PlatformError("FORM_NOT_FOUND", _("There is no such form."), status=404)
    identity.require(*needed)


def _permit(store: Store, operation: Operation) -> None:
    authorize(store.identity, store.form, *permissions(store.form, operation))


def create_in(store: Store, data: dict[str, Any]) -> Write:
    _permit(store, "create")
    row = RowData(store.form, store.spec, data).as_new_row()
    return Write("create", store.insert(row), None, row)


def upsert_in(store: Store, data: dict[str, Any], match_on: list[str]) -> Write:
    _permit(store, "upsert")
    entry = RowData(store.form, store.spec, data)
    key = {name: entry.values.get(name) for name in unique_columns(store, match_on)}
    for name in (name for name, value in key.items() if value is None):
        entry.problems.setdefault(field_of(store.form, name), _("This is required, as matchOn names it."))
    if None in key.values() or not is_known(key):
        entry.as_changes()
        raise NotProbed(_("The values to match on are not known until the run."))
    if match := store.find(key):
        changes = entry.as_changes()
        return _change(store, "upsert", match[0], existing(store, match[0]), changes)
    row = entry.as_new_row()
    return Write("upsert", store.insert(row), None, row)


def update_in(
    store: Store, pk: int, data: dict[str, Any], increment: dict[str, Any], expect: dict[str, Any]
) -> Write:
    _permit(store, "update")
    update = RowUpdate(store, pk, data, increment, expect)
    if not (update.values or update.amounts):
        message = _("There is nothing to change. Give at least one field in `data` or `increment`.")
        raise PlatformError("ROW_INVALID", message)
    row = existing(store, pk)
    update.check_expected(pk, row)
    write = _change(store, "update", pk, row, update.changes_to(row))
    return write._replace(incremented=list(update.amounts))


def delete_in(store: Store, pk: int) -> Write:
    _permit(store, "delete")
    row = existing(store, pk)
    store.delete(pk, row)
    return Write("delete", pk, row, None)


def existing(store: Store, pk: int) -> Row:
    if (row := store.load(pk)) is None:
        raise not_found(store.form, pk)
    return row


def _change(store: Store, operation: Operation, pk: int, row: Row, changes: Row) -> Write:
    store.update(pk, row, changes)
    return Write(operation, pk, {name: row[name] for name in changes}, changes)


def unique_columns(store: Store, match_on: list[str]) -> list[str]:
    form = store.form
    columns = {field.field: field.column for field in form.fields}
    keys = [index.column_names for index in store.spec.indexes if index.unique]
    if unknown := [name for name in match_on if name not in columns]:
        cause = f"{unknown[0][:100]}: {unknown_field(unknown[0], columns)}"
    elif key := next((key for key in keys if set(key) == {columns[name] for name in match_on}), None):
        return key
    else:
        cause = _("Must be just the fields of one unique index. The table has: %(keys)s.") % {
            "keys": listing(" + ".join(field_of(form, name) for name in key) for key in keys)
        }
    lead = _("Rows of %(code)s cannot be matched so.") % {"code": form.code}
    raise refusal("ROW_MATCH_INVALID", lead, {"matchOn": cause})
