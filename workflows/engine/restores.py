"""Keeps the runs of a restored backup from repeating what they may have done after it was taken.

The restore adds a RESTORE entry to the journal of each run that can still go on. From there, every outside
write of the run is in doubt before it is sent. An answer settles only its own write, because the run may
have made any number of them, until someone answers with `sendRest`.

A run that such a run starts, as by a form event, may have had a twin after the backup. It gets the entry too.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import OuterRef, Subquery

from agent_platform import clock
from workflows.engine.journal import Journal
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import ENDED, RETRIABLE, EntryKind
from workflows.interpreter.machine import Machine
from workflows.models import Definition, Execution, Step

BATCH = 1000

_cause: ContextVar[Machine | None] = ContextVar("the run that is being driven", default=None)


def hold_runs(taken_at: datetime) -> Counter[str]:
    """Mark every run that can still go on, and count them by status. No worker may be running."""
    runs = Execution.rows.across_tenants().exclude(status__in=[each.value for each in ENDED - RETRIABLE])
    last = Step._unscoped.filter(execution=OuterRef("pk")).order_by("-seq").values("seq")[:1]
    remaining = ordered = runs.only("status").annotate(last=Subquery(last)).order_by("pk")
    counts: Counter[str] = Counter()
    while batch := list(remaining[:BATCH]):
        with transaction.atomic():
            for execution in batch:
                Journal(execution, execution.last).append_locked(_entry(_as_text(taken_at)))
        counts.update(execution.status for execution in batch)
        remaining = ordered.filter(pk__gt=batch[-1].pk)
    now = clock.now()
    runs.exclude(lease=None).update(lease=None, lease_until=now, wake_at=now)
    return counts


@contextmanager
def inherited_from(machine: Machine) -> Iterator[None]:
    """Have the runs that start within the block marked, for as long as this one is."""
    token = _cause.set(machine)
    try:
        yield
    finally:
        _cause.reset(token)


def first_entries(definition: Definition, *, headless: bool) -> list[NewEntry]:
    """Return what follows START in a new run's journal: a RESTORE entry if the run may have had a twin."""
    if (cause := _cause.get()) and cause.backup_time:
        return [_entry(cause.backup_time)]
    if headless and definition.trigger_backup_time:
        return [_entry(_as_text(definition.trigger_backup_time))]
    return []


def _entry(backup_time: str) -> NewEntry:
    return NewEntry(EntryKind.RESTORE, detail={"backup_time": backup_time})


def _as_text(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
