"""Closes a wait: by a person's answer, by its timeout, or by an event."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from agent_platform import clock
from agent_platform.db import row_locks
from agent_platform.hashing import key_hash
from workflows.engine import leases, transitions
from workflows.engine.journal import Journal, note_closed
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import EntryKind
from workflows.models import Event, Execution, Wait


def answer(wait: Wait, reply: dict[str, Any]) -> bool:
    """Close a wait with an answer that the caller has checked. Return False if it had closed already."""
    with transaction.atomic():
        execution = transitions.lock(wait.tenant_id, wait.execution_id)
        return execution is not None and _close(execution, wait, reply)


def expire(wait: Wait) -> bool:
    return answer(wait, {"timeout": True})


def _close(execution: Execution, wait: Wait, reply: dict[str, Any], event_id: int | None = None) -> bool:
    journal = Journal.at_end(execution)
    # The one conditional update that decides between two answers.
    if not execution.waits.filter(pk=wait.pk, closed_seq=None).update(
        closed_seq=journal.seq + 1, event_id=event_id
    ):
        return False
    wait.closed_seq = journal.seq + 1
    journal.append_locked(
        NewEntry(EntryKind.ANSWER, wait.path, detail={"answer": {**reply, "at": clock.now().isoformat()}})
    )
    note_closed(wait)
    transitions.wake(execution)
    return True


# An event and a wait for it may commit at the same moment, each unseen by the other. So each side
# looks for the other after its own commit. If the sender dies before that, the sweep delivers the
# event; if the driver does, its successor looks.


def send_event(tenant_id: int, key: str, payload: Any) -> int:
    """Store and deliver an event, and return the number of executions that it woke."""
    event = Event(
        tenant_id=tenant_id, key_hash=key_hash(tenant_id, key), payload=payload, create_time=clock.now()
    )
    event.save()
    return deliver(event)


def deliver(event: Event) -> int:
    """Have the runs that wait for the event take it, and count them. Locked ones are left to the sweep."""
    # An execution takes an event once, however many of its steps wait for one.
    one_each = {wait.execution_id: wait for wait in without_text(takers(event))}
    taken = []
    for execution_id, wait in one_each.items():
        with row_locks.passing_over(leases.subject(execution_id), wait=1):
            taken.append(take_event(wait))
    if len(taken) == len(one_each):
        mark_delivered(event)
    return sum(taken)


def takers(event: Event) -> QuerySet[Wait]:
    """Return the open waits on an event's key, of the runs that may yet take it."""
    on_key = Wait.rows.of(event.tenant_id).filter(key_hash=event.key_hash)
    taken = Wait.rows.of(event.tenant_id).filter(execution=OuterRef("execution"), event_id=event.pk)
    return on_key.filter(~Exists(taken), closed_seq=None, execution__begin_time__lte=event.create_time)


def mark_delivered(event: Event) -> None:
    Event.rows.of(event.tenant_id).filter(pk=event.pk).update(delivered=True)


def take_event(wait: Wait) -> bool:
    """Answer the execution's oldest wait on this one's key, with the oldest event that it may yet take."""
    with transaction.atomic():
        execution = transitions.lock(wait.tenant_id, wait.execution_id)
        if execution is None:
            return False
        taken = execution.waits.filter(key_hash=wait.key_hash, event_id=OuterRef("pk"))
        sent = Event.rows.of(wait.tenant_id).filter(
            key_hash=wait.key_hash, create_time__gte=execution.begin_time
        )
        event = sent.filter(~Exists(taken)).order_by("create_time", "pk").first()
        if event is None:
            return False
        # Chosen under the lock: the wait that was given may have closed since, and left others open.
        oldest = (
            without_text(execution.waits.filter(key_hash=wait.key_hash, closed_seq=None))
            .order_by("seq")
            .first()
        )
        return oldest is not None and _close(execution, oldest, {"payload": event.payload}, event.pk)


def without_text(waits: QuerySet[Wait]) -> QuerySet[Wait]:
    """Return the waits without the columns that are shown to people, which may be large."""
    return waits.defer("message", "terms", "manifest")
