"""Finds whatever is due, so that nothing depends on a nudge arriving. Two sweeps at once are harmless."""

from datetime import timedelta

from agent_platform import clock
from workflows.engine import states, waits
from workflows.models import Event, Execution, Wait

BATCH = 500
RENUDGE = timedelta(seconds=5)
# A sender delivers its own event, and counts whom it woke. Only one that died needs the sweep.
DELIVERY = timedelta(seconds=1)


def sweep() -> None:
    now = clock.now()
    due = Wait.rows.across_tenants().filter(closed_seq=None, due_at__lte=now).order_by("due_at")
    for wait in waits.bare(due)[:BATCH]:
        waits.expire(wait)
    undelivered = Event.rows.across_tenants().filter(delivered=False, create_time__lte=now - DELIVERY)
    for event in undelivered.defer("payload").order_by("pk")[:BATCH]:
        waits.deliver(event)
    # Those whose nudge was lost, and those whose lease has run out.
    unattended = Execution.rows.across_tenants().filter(wake_at__lte=now)
    ids = list(unattended.exclude(states.HELD).order_by("wake_at").values_list("pk", flat=True)[:BATCH])
    for execution_id in ids:
        # Putting it off keeps a backlog from being queued again every second.
        if unattended.filter(pk=execution_id).update(wake_at=now + RENUDGE):
            states.call_driver(execution_id)
