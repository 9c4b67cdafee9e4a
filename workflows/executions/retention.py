"""Deletes old executions, and the events that no run can still receive."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db.models import Exists, OuterRef, Q

from agent_platform import clock
from agent_platform.db import row_locks
from workflows.engine import concurrency_upkeep, lifecycle
from workflows.interpreter.entries import ENDED, RETRIABLE
from workflows.models import Event, Execution

RUN_BATCH = 100
# A run that began just before an event may commit just after it.
EVENT_GRACE = timedelta(hours=1)


def clear() -> None:
    """Delete executions past the retention period, and spent events, in batches. Locked ones can wait."""
    if settings.AGENT_RETENTION_DAYS:
        ended_before = clock.now() - timedelta(days=settings.AGENT_RETENTION_DAYS)
        old = Execution.rows.across_tenants().filter(end_time__lt=ended_before)
        row_locks.in_batches(old, partial(lifecycle.remove, batch=RUN_BATCH), RUN_BATCH)
    _clear_events()
    concurrency_upkeep.clear_old_locks()


def _clear_events() -> None:
    """Delete delivered events, unless a run that began before one could still reach a wait for it."""
    over = [status.value for status in ENDED - RETRIABLE]
    possible_receivers = Execution.rows.across_tenants().filter(
        ~Q(status__in=over), tenant=OuterRef("tenant"), begin_time__lte=OuterRef("create_time")
    )
    spent = Event.rows.across_tenants().filter(
        ~Exists(possible_receivers), delivered=True, create_time__lt=clock.now() - EVENT_GRACE
    )
    row_locks.in_batches(spent, lambda batch: batch.only("pk").delete())
