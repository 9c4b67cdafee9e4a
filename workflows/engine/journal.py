"""Reads and appends to an execution's journal in the database.

Every writer (a step, a claim, an answer, a cancel) inserts at the last number that it has read plus
one, and (execution, seq) is unique. So an insert succeeds only for a writer that has seen everything
before it. That one statement is the checkpoint, the trace and the fence.
"""

import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, IntegrityError, connections
from django.db.models import QuerySet
from django.db.models.functions import Length

from agent_platform import clock, surrogates
from agent_platform.db import shared_commits
from agent_platform.db.prepared import execute, prepared
from agent_platform.guards import jsontext
from agent_platform.hashing import key_hash
from agent_platform.monitoring import tracing
from workflows import signals
from workflows.engine import spans
from workflows.engine.new_entries import NewEntry, size_of
from workflows.interpreter.entries import EntryDetail, EntryKind, JournalEntry
from workflows.models import Assignee, Execution, Step, Wait
from workflows.nodes.base import Suspend

_COLUMNS = (
    "execution_id, seq, kind, status, path, node_id, node_name, node_type, parent_node_id, tool_id, "
    "attempt, closes, wrote, input, writes, detail, begin_time, end_time"
)


class _Collision(Exception):
    """Raised when an entry's number is taken, or its execution has been deleted."""


class Journal:
    def __init__(self, execution: Execution, seq: int = 0) -> None:
        self.execution = execution
        self.seq = seq
        """The last number that this writer has read or written."""
        self.opened: list[Wait] = []
        """The waits that this writer has opened."""

    @classmethod
    def at_end(cls, execution: Execution) -> "Journal":
        """Return a journal positioned after its last entry. The caller has locked the execution."""
        return cls(execution, *_last_number(execution.pk))

    def read(self, at_most: int = sys.maxsize) -> list[JournalEntry]:
        """Return the entries that this writer has not seen yet."""
        rows = _entries(self.execution.pk, self.seq, min(self.seq + at_most, sys.maxsize))
        entries = [
            JournalEntry(
                EntryKind(kind),
                path,
                status,
                writes,
                detail or EntryDetail(),
                begin_time,
                seq,
                size_of(size, detail),
            )
            for kind, path, status, writes, detail, begin_time, seq, size in rows
        ]
        self.seq += len(entries)
        return entries

    def append(self, entries: Sequence[NewEntry]) -> bool:
        """Add all of these entries, or none and return False if another writer has got in first.

        Outside a transaction they are committed, perhaps together with other runs' entries.
        """
        values: list[Any] = []
        changes_waits = False
        for number, entry in enumerate(entries, self.seq + 1):
            entry.seq = number
            values += _row(self.execution.pk, entry)
            changes_waits = changes_waits or bool(entry.suspend or entry.withdraws)
        insert = partial(_insert, len(entries), values)
        try:
            if changes_waits:
                self.opened += self._insert_with_waits(insert, entries)
            else:
                shared_commits.run(insert)
        except _Collision:
            return False
        self.seq += len(entries)
        if tracing.enabled:
            spans.send_on_commit(self.execution, entries)
        return True

    def append_locked(self, *entries: NewEntry) -> None:
        if not self.append(entries):
            raise RuntimeError(f"The journal of {self.execution} changed while it was locked.")

    @shared_commits.atomic
    def _insert_with_waits(self, insert: Callable[[], None], entries: Sequence[NewEntry]) -> list[Wait]:
        """Insert the entries, open and withdraw their waits, and return the opened ones."""
        insert()
        opened = []
        for entry in entries:
            if entry.suspend:
                opened.append(self._open_wait(entry, entry.suspend))
            if entry.withdraws:
                self._withdraw_wait(entry, entry.withdraws)
        return opened

    def _open_wait(self, entry: NewEntry, suspend: Suspend) -> Wait:
        now, (node_id, node_name, *_others) = clock.now(), entry.node_columns
        wait = Wait(
            tenant_id=self.execution.tenant_id,
            execution=self.execution,
            workflow_code=self.execution.workflow_code,
            seq=entry.seq,
            kind=suspend.kind.value,
            path=entry.path,
            node_id=node_id,
            node_name=node_name,
            message=surrogates.escape(suspend.message),
            terms=suspend.terms,
            manifest=entry.manifest,
            due_at=None if suspend.seconds is None else now + timedelta(seconds=suspend.seconds),
            key_hash=""
            if suspend.event_key is None
            else key_hash(self.execution.tenant_id, suspend.event_key),
            create_time=now,
        )
        wait.save(force_insert=True)
        Assignee.rows.of(wait.tenant_id).bulk_create(
            Assignee(
                tenant_id=wait.tenant_id, wait=wait, user_id=user, execution=self.execution, open_since=now
            )
            for user in set(suspend.assignees)
        )
        signals.wait_opened.send(Wait, wait=wait)
        return wait

    def _withdraw_wait(self, entry: NewEntry, opening: JournalEntry) -> None:
        wait = self.execution.waits.get(seq=opening.seq)
        wait.closed_seq = entry.seq
        wait.save(update_fields=["closed_seq"])
        note_closed(wait)


def note_closed(wait: Wait) -> None:
    Assignee.of(wait).update(open_since=None)
    signals.wait_closed.send(Wait, wait=wait)


def _row(execution_id: int, entry: NewEntry) -> tuple[Any, ...]:
    return (
        execution_id,
        entry.seq,
        str(entry.kind),
        str(entry.status),
        entry.path,
        *entry.node_columns,
        entry.tool_id,
        entry.attempt,
        entry.closes.seq if entry.closes else None,
        "change" in entry.detail,
        entry.input_text,
        entry.writes_text,
        jsontext.dumps(entry.detail) if entry.detail else None,
        _stored_time(entry.begin_time or clock.now()),
        entry.end_time and _stored_time(entry.end_time),
    )


def _insert(rows: int, values: list[Any]) -> None:
    # Not through the ORM, which would cost more than the commit, and would spoil the surrounding
    # transaction on a collision.
    try:
        execute(connections[DEFAULT_DB_ALIAS], _insertion(rows), values)
    except IntegrityError:
        raise _Collision from None


def _stored_time(moment: datetime) -> str:
    """Return a time as the ORM stores it on SQLite and MySQL alike, in a fraction of its adapter's time."""
    return moment.astimezone(UTC).isoformat(" ").removesuffix("+00:00")


@cache
def _insertion(rows: int) -> str:
    row = f"({', '.join('%s' for _column in _COLUMNS.split())})"
    return f"INSERT INTO {Step._meta.db_table} ({_COLUMNS}) VALUES {', '.join([row] * rows)}"


@prepared
def _last_number(execution_id: int) -> QuerySet[Step, int]:
    return Step.of(execution_id).order_by("-seq").values_list("seq", flat=True)[:1]


@prepared
def _entries(execution_id: int, after: int, last: int) -> QuerySet[Step, Any]:
    rows = Step.of(execution_id).filter(seq__gt=after, seq__lte=last).order_by("seq")
    return rows.values_list(
        "kind", "path", "status", "writes", "detail", "begin_time", "seq", Length("writes")
    )
