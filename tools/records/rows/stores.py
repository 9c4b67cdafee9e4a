"""The stores that a row write goes to: the table itself, or a dry run's notes on top of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db import DatabaseError, connections, transaction
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.db import prepared
from agent_platform.db.errors import is_transient
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from tools.changes import NotProbed, Rehearsal, is_known
from tools.records import signals
from tools.records.models.tables import Table
from tools.records.rows.fields import Row, RowForm, field_of, flat, refusal
from tools.records.tables import dynamic, locks, lookup, physical, values
from tools.records.tables.specs import TableSpec


class Store(ABC):
    """The rows of one form, as one identity reads and writes them. Deleted rows are not found."""

    identity: Identity
    form: RowForm
    spec: TableSpec

    @abstractmethod
    def find(self, wanted: Row) -> tuple[int, Row] | None:
        """Return the id and the values of the row that has this id, or these values of a unique index."""

    @abstractmethod
    def insert(self, row: Row) -> int: ...

    @abstractmethod
    def update(self, pk: int, row: Row, changes: Row) -> None: ...

    @abstractmethod
    def delete(self, pk: int, row: Row) -> None: ...

    @abstractmethod
    def load_deleted(self, pk: int) -> Row | None: ...

    @abstractmethod
    def restore(self, pk: int, row: Row) -> None: ...

    def load(self, pk: int) -> Row | None:
        found = self.find({"id": pk})
        return found and found[1]

    def _stamped(self, row: Row) -> Row:
        now = _now()
        return row | {"creator": self.identity.user_id, "create_time": now, "update_time": now}

    def check_unique(self, pk: int | None, row: Row) -> None:
        problems: dict[str, str] = {}
        for index in self.spec.indexes:
            key = {name: row[name] for name in index.column_names}
            if not index.unique or None in key.values() or not is_known(key):
                continue
            if (holder := self.find(key)) and holder[0] != pk:
                names = [field_of(self.form, name) for name in key]
                message = _("Another row has the same %(names)s, which must be unique.")
                problems |= dict.fromkeys(names, message % {"names": _(" and ").join(names)})
        if problems:
            lead = _("The row for %(code)s is a duplicate.") % {"code": self.form.code}
            raise refusal("ROW_DUPLICATE", lead, problems, status=409)


class TableStore(Store):
    """The real table, within the transaction that locks it. Each write sends `row_changed`."""

    def __init__(self, identity: Identity, form: RowForm, table: Table, depth: int) -> None:
        self.identity, self.form, self._depth = identity, form, depth
        self._table, self.spec, self._model = table, table.spec, dynamic.model_of(table)

    def find(self, wanted: Row) -> tuple[int, Row] | None:
        # A row is always locked by its id. Two ways to it could deadlock on MySQL.
        return dynamic.find(self._model, {"deleted": 0, **wanted}, lock="id" in wanted)

    def load_deleted(self, pk: int) -> Row | None:
        found = dynamic.find(self._model, {"id": pk, "deleted": pk}, lock=True)
        return found and found[1]

    def insert(self, row: Row) -> int:
        row = self._stamped(row)
        added = self._model(**_attributes(row))
        with self._explaining_errors(None, row):
            prepared.insert(added)
        self._send_event("create", added.pk, row)
        return added.pk

    def update(self, pk: int, row: Row, changes: Row) -> None:
        edited = frozenset(name for name, value in changes.items() if not values.same(row[name], value))
        self._send_event("update", pk, self._set(pk, row, changes), edited=edited)

    def delete(self, pk: int, row: Row) -> None:
        self._set(pk, row, {"deleted": pk})
        self._send_event("delete", pk, row)

    def restore(self, pk: int, row: Row) -> None:
        self._send_event("create", pk, self._set(pk, row, {"deleted": 0}), restored=True)

    def _set(self, pk: int, row: Row, changes: Row) -> Row:
        """Store the changes, and return the row with them."""
        stamped = changes | {"update_time": _now()}
        with self._explaining_errors(pk, row | changes):
            self._model.objects.filter(pk=pk).update(**_attributes(stamped))
        return row | stamped

    @contextmanager
    def _explaining_errors(self, pk: int | None, row: Row) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            if is_transient(error):
                raise
            # The database has undone that statement alone, so we may still read before we fail.
            transaction.set_rollback(False)
            physical.check_as_registered(self._table)
            # The index has decided, as only it can in a race. This finds out which one it was.
            self.check_unique(pk, row)
            message = _(
                "The database refused the row for %(code)s: %(cause)s. If a change of the table %(table)s "
                "was interrupted, repeat it."
            ) % {"code": self.form.code, "cause": error, "table": self.spec.table_name}
            raise PlatformError("ROW_REFUSED", message, status=409) from error
        physical.check_as_registered(self._table)

    def _send_event(self, event_type: Any, pk: int, row: Row, **details: Any) -> None:
        data, idle = flat(self.form, pk, row), self.form.idle_followers
        event = signals.FormEvent(
            self.identity, self.form.code, event_type, pk, data, self._depth, idle, **details
        )
        signals.row_changed.send(type(self.form), event=event)


def _now() -> str:
    return values.moment_text(clock.now())


def _attributes(row: Row) -> dict[str, Any]:
    return {dynamic.attribute(name): value for name, value in row.items()}


@contextmanager
def opened(identity: Identity, form: RowForm, depth: int, *, alone: bool = False) -> Iterator[TableStore]:
    """Yield the form's TableStore, in a transaction that locks its table."""
    with transaction.atomic():
        yield TableStore(identity, form, locks.hold(form.table, alone=alone), depth)


class RehearsedStore(Store):
    def __init__(self, rehearsal: Rehearsal, form: RowForm) -> None:
        self.identity, self.form, self._rehearsal = rehearsal.identity, form, rehearsal
        table = rehearsal.made.get(("table", form.table.name), form.table)
        self.spec = table.spec
        self._stored = self.spec
        self._model: dynamic.RowModel = None
        if not table.is_rehearsed:
            self._model = dynamic.model_of(table)
        elif physical.exists(connections["default"], table.tenant_id, table.name):
            self._stored = physical.read(connections["default"], table.tenant_id, table.name)
            self._model = dynamic.build(table.tenant_id, table.name, self._stored.columns)

    def find(self, wanted: Row) -> tuple[int, Row] | None:
        table = self.spec.table_name
        if noted := lookup.noted_row(self._rehearsal, table, wanted):
            return noted[0], self._as_altered(noted[1])
        if self._model is None:
            return None
        for name in wanted.keys() - {"id"}:
            if self._stored.by_name[name].column_type != self.spec.by_name[name].column_type:
                raise NotProbed(_("An earlier step changes the type of %(name)s.") % {"name": name})
        query = partial(dynamic.find, self._model, {"deleted": 0, **wanted})
        found = self._rehearsal.read(("row", table, *wanted.items()), query)
        if found is None or lookup.is_noted(self._rehearsal, table, found[0]):
            return None
        return found[0], self._as_altered(found[1])

    def _as_altered(self, row: Row) -> Row:
        """Return a row with the columns and the types that earlier steps would have given it."""
        return row | {
            name: values.clean_if_possible(column, row.get(name, column.default_value))
            for name, column in self.spec.by_name.items()
        }

    def insert(self, row: Row) -> int:
        self.check_unique(None, row)
        pk = self._rehearsal.new_id()
        lookup.note_row(self._rehearsal, self.spec, pk, self._stamped(row))
        return pk

    def update(self, pk: int, row: Row, changes: Row) -> None:
        self.check_unique(pk, row | changes)
        lookup.note_row(self._rehearsal, self.spec, pk, row | changes | {"update_time": _now()})

    def delete(self, pk: int, row: Row) -> None:
        lookup.note_row(self._rehearsal, self.spec, pk, None)
        self._rehearsal.made[self._deleted_key(pk)] = row

    def load_deleted(self, pk: int) -> Row | None:
        """Return a row whose deletion was simulated. No real write is ever undone here."""
        row = self._rehearsal.made.get(self._deleted_key(pk))
        return row and self._as_altered(row)

    def restore(self, pk: int, row: Row) -> None:
        self.update(pk, row, {})

    def _deleted_key(self, pk: int) -> tuple[str, str]:
        return f"deleted:{self.spec.table_name}", str(pk)
