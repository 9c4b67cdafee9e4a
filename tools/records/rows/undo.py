"""Undoes a row write, unless that would overwrite what has been written since."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.identity import Identity
from tools.records.rows.fields import Row, RowForm, field_of, not_found
from tools.records.rows.stores import Store, opened
from tools.records.rows.writing import Write, authorize, permissions
from tools.records.tables import values


def undo(identity: Identity, form: RowForm, write: Write, *, depth: int = 0) -> Write | None:
    with opened(identity, form, depth) as store:
        return undo_in(store, write)


def undo_in(store: Store, write: Write) -> Write | None:
    """Undo a write, which takes its permissions. Return the reversal, or None if it is undone already."""
    authorize(store.identity, store.form, *permissions(store.form, write.operation))
    row = store.load(write.id)
    if write.after is None:
        return _restore(store, write.id) if row is None else None
    if write.before is None:
        return None if row is None else _remove(store, write.id, row, write.after)
    if row is None:
        raise _conflict(store, write.id, _("It has been deleted since."))
    return _revert(store, write.id, row, write.before, write.after, write.incremented)


def _restore(store: Store, pk: int) -> Write:
    if (row := store.load_deleted(pk)) is None:
        raise not_found(store.form, pk)
    store.restore(pk, row)
    return Write("create", pk, None, row)


def _remove(store: Store, pk: int, row: Row, written: Row) -> Write:
    defaults = {name: column.default_value for name, column in store.spec.by_name.items()}
    # A column that was added since holds its default, unless somebody has put something there.
    added = {name: value for name, value in defaults.items() if name not in written and row[name] is not None}
    _check_untouched(store, pk, _differing(store, row, added | written))
    store.delete(pk, row)
    return Write("delete", pk, row, None)


def _revert(
    store: Store, pk: int, row: Row, before: Row, after: Row, incremented: Sequence[str]
) -> Write | None:
    # A value that the write left as it was is not the write's to take back.
    changed = {name: value for name, value in before.items() if not values.same(value, after[name])}
    # What others have added since stays, so the row may even hold its earlier value with the amount still in.
    shared = _differing(store, row, {name: after[name] for name in incremented if name in changed})
    pending = _differing(store, row, {name: value for name, value in changed.items() if name not in shared})
    if not (pending or shared):
        return None
    _check_untouched(store, pk, _differing(store, row, {name: after[name] for name in pending}))
    changes = {}
    for name in *pending, *shared:
        column = store.spec.by_name[name]
        try:
            earlier = (
                _less_increment(row[name], before[name], after[name]) if name in shared else before[name]
            )
            changes[name] = values.clean(column, earlier)
            if changes[name] is None and not column.nullable:
                raise ValueError(_("This is required."))
        except ValueError as error:
            cause = _("The earlier value of %(name)s no longer fits its column. %(cause)s")
            raise _conflict(store, pk, cause % {"name": field_of(store.form, name), "cause": error}) from None
    store.update(pk, row, changes)
    return Write("update", pk, {name: row[name] for name in changes}, changes, shared)


def _less_increment(held: Any, before: Any, after: Any) -> str:
    return values.difference(held, values.difference(after, before or 0))


def _differing(store: Store, row: Row, expected: Row) -> list[str]:
    """Return the columns that don't hold the expected values, allowing for a change of type since."""
    return [
        name
        for name, value in expected.items()
        if not values.same(row[name], values.clean_if_possible(store.spec.by_name[name], value))
    ]


def _check_untouched(store: Store, pk: int, touched: list[str]) -> None:
    if touched:
        names = listing(field_of(store.form, name) for name in touched)
        raise _conflict(store, pk, _("Someone has changed %(names)s since.") % {"names": names})


def _conflict(store: Store, pk: int, cause: str) -> PlatformError:
    message = _("The write to row %(id)d of %(code)s was not undone. %(cause)s Put the row right by hand.")
    details = {"id": pk, "code": store.form.code, "cause": cause}
    return PlatformError("ROW_UNDO_CONFLICT", message % details, status=409)
