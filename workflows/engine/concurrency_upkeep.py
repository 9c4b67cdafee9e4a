"""Brings the queues of `concurrency` up to date when a workflow's versions change, and clears old locks."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from agent_platform import clock
from agent_platform.db import row_locks
from workflows.engine import concurrency, concurrency_limits, tickets, transitions
from workflows.interpreter.entries import UNFINISHED
from workflows.models import Execution, KeyLock, Ticket

BATCH = 100
LOCKS_KEPT = timedelta(days=1)


def versions_changed(tenant_id: int, code: str) -> None:
    """Apply the limit of the version that the caller's transaction makes effective."""
    rows = Ticket.rows.of(tenant_id)
    queued = rows.filter(workflow_code=code, state__in=[Ticket.State.ARRIVED, Ticket.State.WAITING])
    # The sweep then reviews each key, as if one of its runs had left.
    left = [
        Ticket(tenant_id=tenant_id, key=key, workflow_code=code, state=Ticket.State.LEFT)
        for key in queued.values_list("key", flat=True).distinct()
    ]
    rows.bulk_create(left, BATCH)
    # Not a partial: Django logs a robust hook's error under its `__qualname__`.
    transaction.on_commit(lambda: _count_earlier_runs(tenant_id, code), robust=True)


def clear_old_locks() -> None:
    """Delete the keys' locks that are a day old. One that is needed again is made anew."""
    old = KeyLock.objects.filter(used_at__lt=clock.now() - LOCKS_KEPT)
    row_locks.in_batches(old, QuerySet.delete)


def _count_earlier_runs(tenant_id: int, code: str) -> None:
    """Give places to the unfinished runs that began without a limit, so that new ones wait for them."""
    if concurrency_limits.effective_setting(tenant_id, code) is None:
        return
    runs = Execution.rows.of(tenant_id).filter(workflow_code=code, status__in=UNFINISHED)
    ids = sorted(runs.filter(concurrency__isnull=True, queued=False).values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        with transaction.atomic():
            for execution_id in ids[start : start + BATCH]:
                _count(tenant_id, execution_id)


def _count(tenant_id: int, execution_id: int) -> None:
    execution = transitions.lock(tenant_id, execution_id)
    if execution and not (execution.end_time or execution.concurrency) and concurrency.adopt_limit(execution):
        tickets.issue(execution, Ticket.State.ADMITTED)
