"""Deletes old executions, and the events that no run can still receive."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, Q

from agent_platform import clock
from agent_platform.celery import stopping
from workflows.engine import concurrency_upkeep, lifecycle
from workflows.interpreter.entries import ENDED, RETRIABLE
from workflows.models import Event, Execution

EVENT_BATCH = 500
# A run that began just before an event may commit just after it.
EVENT_GRACE = timedelta(hours=1)


def clear() -> None:
    """Delete executions past the retention period, and spent events, in a short transaction per batch."""
    if settings.AGENT_RETENTION_DAYS:
        ended_before = clock.now() - timedelta(days=settings.AGENT_RETENTION_DAYS)
        old = Execution.rows.across_tenants().filter(end_time__lt=ended_before)
        while not stopping.is_set() and lifecycle.remove(old):
            pass
    _clear_events()
    concurrency_upkeep.tidy()


def _clear_events() -> None:
    """Delete delivered events, unless a run that began before one could still reach a wait for it."""
    over = [status.value for status in ENDED - RETRIABLE]
    possible_receivers = Execution.rows.across_tenants().filter(
        ~Q(status__in=over), tenant=OuterRef("tenant"), begin_time__lte=OuterRef("create_time")
    )
    events = Event.rows.across_tenants()
    spent = events.filter(
        ~Exists(possible_receivers), delivered=True, create_time__lt=clock.now() - EVENT_GRACE
    )
    while not stopping.is_set() and (ids := list(spent.values_list("pk", flat=True)[:EVENT_BATCH])):
        events.filter(pk__in=ids).only("pk").delete()
