"""Finds whatever is due, so that nothing depends on a nudge arriving. Two sweeps at once are harmless."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from agent_platform import clock
from agent_platform.db.prepared import first, prepared, update_fields
from workflows.engine import transitions, waits
from workflows.models import Event, Execution, Wait

BATCH = 500
RENUDGE = timedelta(seconds=5)
# A sender delivers its own event, and counts whom it woke. Only one that died needs the sweep.
DELIVERY = timedelta(seconds=1)


def sweep() -> None:
    now = clock.now()
    due = Wait.rows.across_tenants().filter(closed_seq=None, due_at__lte=now).order_by("due_at")
    for wait in waits.without_text(due)[:BATCH]:
        waits.expire(wait)
    undelivered = Event.rows.across_tenants().filter(delivered=False, create_time__lte=now - DELIVERY)
    for event in undelivered.defer("payload").order_by("pk")[:BATCH]:
        waits.deliver(event)
    # Those whose nudge was lost, and those whose lease has run out.
    unattended = Execution.rows.across_tenants().filter(wake_at__lte=now)
    ids = list(unattended.exclude(transitions.HELD).order_by("wake_at").values_list("pk", flat=True)[:BATCH])
    for execution_id in ids:
        if _postpone(execution_id, now):
            transitions.call_driver(execution_id)


@transaction.atomic
def _postpone(execution_id: int, now: datetime) -> bool:
    """Postpone a due run, so that it isn't queued again every second. Return False if it is not due."""
    # Locked by id alone: MariaDB may otherwise lock the index of `wake_at` first, and deadlock with a claim.
    execution = first(_locked(execution_id))
    if not (execution and execution.wake_at and execution.wake_at <= now):
        return False
    execution.wake_at = now + RENUDGE
    update_fields(execution, ("wake_at",))
    return True


@prepared
def _locked(execution_id: int) -> QuerySet[Execution]:
    return (
        Execution.rows.across_tenants().filter(pk=execution_id).only("tenant", "wake_at").select_for_update()
    )
