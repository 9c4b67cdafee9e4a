"""Brings the queues of `concurrency` up to date when a workflow's versions change, and clears old locks."""

from contextlib import suppress
from datetime import timedelta
from functools import partial

from django.db import transaction

from agent_platform import clock
from agent_platform.errors import PlatformError
from workflows.analysis import versions
from workflows.dsl.document import Concurrency
from workflows.engine import concurrency_limits, tickets, transitions
from workflows.interpreter.entries import ENDED, Status
from workflows.models import Definition, Execution, KeyLock, Step, Ticket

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
    transaction.on_commit(partial(_count_earlier_runs, tenant_id, code), robust=True)


def clear_old_locks() -> None:
    """Delete the keys' locks that are a day old. One that is needed again is made anew."""
    old = KeyLock.objects.filter(used_at__lt=clock.now() - LOCKS_KEPT)
    for key in old.values_list("pk", flat=True):
        old.filter(pk=key).delete()


def _count_earlier_runs(tenant_id: int, code: str) -> None:
    """Give places to the unfinished runs that began without a limit, so that new ones wait for them."""
    effective = versions.published(tenant_id, code).first()
    if not (effective and (setting := concurrency_limits.setting_of(effective))):
        return
    unfinished = [status.value for status in Status if status not in ENDED]
    runs = Execution.rows.of(tenant_id).filter(workflow_code=code, status__in=unfinished)
    ids = sorted(runs.filter(concurrency__isnull=True, queued=False).values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        with transaction.atomic():
            for execution_id in ids[start : start + BATCH]:
                _count(effective, setting, execution_id)


def _count(effective: Definition, setting: Concurrency, execution_id: int) -> None:
    execution = transitions.lock(effective.tenant_id, execution_id)
    if execution is None or execution.end_time or execution.concurrency:
        return
    state = Step.of(execution).values_list("writes", flat=True).get(seq=1) or {}
    with suppress(PlatformError):  # Its input lacks the key, so it is in no run's way.
        transitions.change(execution, concurrency=concurrency_limits.terms_for(effective, setting, state))
        tickets.issue(execution, Ticket.State.ADMITTED)
