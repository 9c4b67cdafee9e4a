"""Fires due timers, delivers events and admits queued runs. Two sweeps at once are harmless."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from agent_platform import backlog, clock
from agent_platform.backlog import Job
from agent_platform.db.prepared import first, prepared
from agent_platform.fair_share import Share
from agent_platform.monitoring import pulse
from agent_platform.monitoring.pulse import Duty
from workflows.engine import concurrency, leases, overlap, waits
from workflows.models import Event, Wait

# A sender delivers its own event, and counts whom it woke. Only one that died or met a lock needs the sweep.
DELIVERY = timedelta(seconds=1)
# Each event costs a query at every look.
EVENTS_PER_TENANT = 20


def sweep() -> None:
    """Do both parts. A worker runs them as separate tasks, so that neither waits for the other."""
    sweep_waits()
    sweep_queues()


def sweep_waits() -> None:
    backlog.work_through(_jobs)


def sweep_queues() -> None:
    overlap.sweep()
    concurrency.sweep()


def next_due(after: datetime) -> datetime | None:
    """Return when the first timer after this time is due."""
    return first(_next_due(after))


def _jobs() -> Iterator[Job]:
    now = clock.now()
    for tenant_id, code, execution_id, wait_id in _due_waits(now):
        yield Job(
            Share(tenant_id, code), leases.subject(execution_id), _expire, (tenant_id, execution_id, wait_id)
        )
    seen: Counter[int] = Counter()
    for event in _undelivered(now - DELIVERY):
        seen[event.tenant_id] += 1
        if seen[event.tenant_id] <= EVENTS_PER_TENANT:
            yield from _deliveries(event)
    pulse.note(Duty.SWEEP)


def _deliveries(event: Event) -> Iterator[Job]:
    """Yield a job for each run that has yet to take the event, or else the one that marks it delivered."""
    takers = list(waits.takers(event).values_list("workflow_code", "execution", "pk"))
    for code, execution_id, wait_id in takers:
        args = event.tenant_id, execution_id, wait_id
        yield Job(Share(event.tenant_id, code), leases.subject(execution_id), _take_event, args)
    if not takers:
        yield Job(Share(event.tenant_id), f"event {event.pk}", waits.mark_delivered, (event,))


def _expire(tenant_id: int, execution_id: int, wait_id: int) -> None:
    leases.lock_at_once(execution_id)
    if wait := first(_open_wait(tenant_id, wait_id)):
        waits.expire(wait)


def _take_event(tenant_id: int, execution_id: int, wait_id: int) -> None:
    leases.lock_at_once(execution_id)
    if wait := first(_open_wait(tenant_id, wait_id)):
        waits.take_event(wait)


@prepared
def _due_waits(now: datetime) -> QuerySet[Wait, Any]:
    due = Wait.rows.across_tenants().filter(closed_seq=None, due_at__lte=now).order_by("due_at")
    return due.values_list("tenant_id", "workflow_code", "execution_id", "pk")


@prepared
def _next_due(after: datetime) -> QuerySet[Wait, Any]:
    later = Wait.rows.across_tenants().filter(closed_seq=None, due_at__gt=after).order_by("due_at")
    return later.values_list("due_at", flat=True)[:1]


@prepared
def _open_wait(tenant_id: int, wait_id: int) -> QuerySet[Wait]:
    return waits.without_text(Wait.rows.of(tenant_id).filter(pk=wait_id, closed_seq=None))


@prepared
def _undelivered(before: datetime) -> QuerySet[Event]:
    events = Event.rows.across_tenants().filter(delivered=False, create_time__lte=before)
    return events.defer("payload").order_by("pk")
