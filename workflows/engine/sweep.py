"""Fires due timers, delivers events and admits queued runs. Two sweeps at once are harmless."""

from datetime import timedelta

from agent_platform import clock
from agent_platform.monitoring import pulse
from agent_platform.monitoring.pulse import Duty
from workflows.engine import concurrency, overlap, waits
from workflows.models import Event, Wait

BATCH = 500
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
    overlap.sweep()
    concurrency.sweep()
    pulse.note(Duty.SWEEP)
