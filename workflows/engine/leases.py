"""Leases give an execution one driver at a time.

A lease only decides when another driver may try. What stops the old one is the new one's claim in the
journal, so safety rests on no clock.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import OuterRef, QuerySet, Subquery

from agent_platform import clock
from agent_platform.db import outages, row_locks, shared_commits
from agent_platform.db.prepared import first, prepared
from workflows.engine import holders, transitions
from workflows.engine.journal import Journal
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import EntryKind, StepStatus
from workflows.models import Execution, Step

# A holder that an outage or a locked row kept from renewing its lease has this long to show up again.
REGAIN_SECONDS = 2.0


class LeaseLost(Exception):
    """Raised when the execution has another driver or has been ended. This driver may commit nothing."""


def subject(execution_id: int) -> str:
    """Return an execution's name in `row_locks`."""
    return f"execution {execution_id}"


def claim(execution_id: int) -> Execution | None:
    """Lease an execution and return it. Return None if it has a driver or nothing to do, or is locked."""
    with row_locks.passing_over(subject(execution_id)):
        return _claim(execution_id, holders.own_name())
    return None


@shared_commits.atomic
def _claim(execution_id: int, holder: str) -> Execution | None:
    execution = first(_lock_if_due(execution_id))
    if execution is None or (execution.lease_until and execution.lease_until > clock.now()):
        return None
    if transitions.is_held(execution):
        return None
    if _could_not_be_renewed(execution):
        transitions.change(execution, **_expiry_in(REGAIN_SECONDS))
        return None
    execution.taken_over = execution.lease_until is not None
    entry = NewEntry(EntryKind.CLAIM, detail={"holder": holder})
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


@transaction.atomic
def renew(held: Sequence[tuple[Execution, str]]) -> tuple[set[int], set[int]]:
    """Renew these leases, and store each run's current node.

    Return the ids of the runs that were renewed, and of those whose row is locked. The rest are lost.
    """
    rows, ids = Execution.rows.across_tenants(), {execution.pk for execution, _node in held}
    free = rows.filter(pk__in=ids).select_for_update(skip_locked=True)
    stored = {pk: (lease, node) for pk, lease, node in free.values_list("pk", "lease", "current_node")}
    # Under None are those that are still at the same node, which need only one statement.
    by_node: defaultdict[str | None, list[int]] = defaultdict(list)
    for execution, node in held:
        lease, stored_node = stored.get(execution.pk, (None, ""))
        if lease == execution.lease:
            by_node[None if node == stored_node else node].append(execution.pk)
    expiry = _expiry_in(settings.AGENT_LEASE_SECONDS)
    for new_node, group in by_node.items():
        rows.filter(pk__in=group).update(**expiry, **({} if new_node is None else {"current_node": new_node}))
    locked = rows.filter(pk__in=ids - stored.keys()).values_list("pk", flat=True)
    return set().union(*by_node.values()), set(locked)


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


def lock_at_once(execution_id: int) -> None:
    """Lock an execution's row, or raise the database's error if another session has locked it."""
    if connection.features.has_select_for_update:
        _lock_at_once(execution_id)


def hand_back(execution: Execution, *, cut_short: bool = False) -> None:
    """Release the lease and queue the execution behind the others. That does not count as a recovery."""
    now = clock.now()
    if _update(execution, lease=None, lease_until=now if cut_short else None, wake_at=now):
        transitions.call_driver(execution)


def forfeit(execution: Execution) -> None:
    """Expire a crashed driver's lease now, so that its successor counts as a recovery."""
    _update(execution, **_expiry_in(0))


def take_back() -> None:
    """Expire now the leases of the processes that are known to have died. Each counts as a recovery."""
    for holder, file in holders.dead():
        locked = [run for run in _held_by(holder) if not row_locks.attempt(subject(run.pk), _take_back, run)]
        if not locked:
            file.unlink(missing_ok=True)


def _held_by(holder: str) -> list[Execution]:
    leased = Execution.rows.across_tenants().filter(wake_at__gt=clock.now(), lease__isnull=False)
    claim = Step.of(OuterRef("pk")).filter(seq=OuterRef("lease")).values("detail")  # type: ignore[arg-type]
    runs = leased.only("tenant", "workflow_code", "lease").annotate(claim=Subquery(claim))
    return [run for run in runs if run.claim and run.claim.get("holder") == holder]


def _take_back(execution: Execution) -> None:
    forfeit(execution)
    transitions.call_driver(execution)


def _could_not_be_renewed(execution: Execution) -> bool:
    """Return whether this process has met an outage, or the row locked, since just before the lease ended."""
    if execution.lease is None or execution.lease_until is None:
        return False
    seconds = (clock.now() - execution.lease_until).total_seconds() + REGAIN_SECONDS
    return outages.seen_within(seconds) or row_locks.seen_within(subject(execution.pk), seconds)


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


@prepared
def _lock_at_once(execution_id: int) -> QuerySet[Execution, Any]:
    row = Execution.rows.across_tenants().filter(pk=execution_id)
    return row.select_for_update(nowait=True).values_list("lease")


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
    return due.defer("variable_snapshot").select_for_update(nowait=True)
