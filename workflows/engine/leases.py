"""Leases give an execution one driver at a time.

A lease only decides when another driver may try. What stops the old one is the new one's claim in the
journal, so safety rests on no clock.
"""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from agent_platform import clock
from agent_platform.db import outages, shared_commits
from agent_platform.db.prepared import Update, first, prepared, prepared_update
from workflows.engine import transitions
from workflows.engine.journal import Journal
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import EntryKind, StepStatus
from workflows.models import Execution, Step

# Nobody could renew a lease while the database was away, so its holder has this long to show up again.
REGAIN_SECONDS = 2.0


class LeaseLost(Exception):
    """Raised when the execution has another driver or has been ended. This driver may commit nothing."""


@shared_commits.atomic
def claim(execution_id: int) -> Execution | None:
    """Lease an execution and return it. Return None if it has a driver or nothing to do."""
    execution = first(_lock_if_due(execution_id))
    if execution is None or (execution.lease_until and execution.lease_until > clock.now()):
        return None
    if transitions.is_held(execution) or (execution.lease and outages.seen_within(REGAIN_SECONDS)):
        return None
    execution.taken_over = execution.lease_until is not None
    entry = NewEntry(EntryKind.CLAIM)
    Journal.at_end(execution).append_locked(entry)
    transitions.change(
        execution,
        recoveries=_recoveries(execution),
        lease=entry.seq,
        status=execution.busy_status.value,
        variable_snapshot=None,
        **_expiry_in(settings.AGENT_LEASE_SECONDS),
    )
    return execution


def renew(execution: Execution, current_node: str) -> None:
    until = clock.now() + timedelta(seconds=settings.AGENT_LEASE_SECONDS)
    _extend(execution.tenant_id, execution.pk, execution.lease, current_node, until)


def confirm(execution: Execution) -> None:
    """Raise LeaseLost unless the lease is still held, with time enough left to send a request."""
    until = first(_held_until(execution.tenant_id, execution.pk, execution.lease))
    margin = timedelta(seconds=settings.AGENT_LEASE_SECONDS / 3)
    # A lease that has run out is still good if nobody has claimed it, and renewing it settles that.
    held = until and (
        until > clock.now() + margin or _update(execution, **_expiry_in(settings.AGENT_LEASE_SECONDS))
    )
    if not held:
        raise LeaseLost


def lock_held(execution: Execution) -> Execution:
    """Lock the execution's row and return it afresh, or raise LeaseLost."""
    locked = transitions.lock(execution.tenant_id, execution.pk)
    if locked is None or locked.lease != execution.lease:
        raise LeaseLost
    return locked


def hand_back(execution: Execution, *, cut_short: bool = False) -> None:
    """Release the lease and queue the execution behind the others. That does not count as a recovery."""
    now = clock.now()
    if _update(execution, lease=None, lease_until=now if cut_short else None, wake_at=now):
        transitions.call_driver(execution)


def forfeit(execution: Execution) -> None:
    """Expire a crashed driver's lease now, so that its successor counts as a recovery."""
    _update(execution, **_expiry_in(0))


def _update(execution: Execution, **fields: Any) -> int:
    return (
        Execution.rows.of(execution.tenant_id).filter(pk=execution.pk, lease=execution.lease).update(**fields)
    )


def _expiry_in(seconds: float) -> dict[str, Any]:
    until = clock.now() + timedelta(seconds=seconds)
    return {"lease_until": until, "wake_at": until}


def _recoveries(execution: Execution) -> int:
    """Return how many drivers in a row have vanished, counting from the last that finished a step."""
    if execution.lease is None:
        return 0
    finished = [StepStatus.SUCCESS.value, StepStatus.FAILURE.value]
    progress = Step.of(execution).filter(seq__gt=execution.lease, status__in=finished).exists()
    return 1 if progress else execution.recoveries + 1


@prepared_update
def _extend(tenant_id: int, execution_id: int, lease: int | None, node: str, until: datetime) -> Update:
    held = Execution.rows.of(tenant_id).filter(pk=execution_id, lease=lease)
    return held, {"current_node": node, "lease_until": until, "wake_at": until}


@prepared
def _held_until(tenant_id: int, execution_id: int, lease: int | None) -> QuerySet[Execution, Any]:
    return (
        Execution.rows.of(tenant_id)
        .filter(pk=execution_id, lease=lease)
        .values_list("lease_until", flat=True)
    )


@prepared
def _lock_if_due(execution_id: int) -> QuerySet[Execution]:
    due = Execution.rows.across_tenants().filter(pk=execution_id, wake_at__isnull=False)
    return due.defer("variable_snapshot").select_for_update()
