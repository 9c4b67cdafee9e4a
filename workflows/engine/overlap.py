"""Finds a schedule's runs that are still at work, and lets the firings that queue behind them go in turn."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from agent_platform.db.prepared import prepared
from workflows.engine import concurrency, tickets
from workflows.engine.concurrency_limits import disabled_versions
from workflows.interpreter.entries import BUSY, Status, WaitKind
from workflows.models import Execution, Ticket, Wait

State = Ticket.State

MAX_QUEUED = 100


def at_work(tenant_id: int, code: str) -> QuerySet[Execution]:
    """Return the unfinished runs that a workflow's trigger started, and that will go on without a person.

    That leaves out those which wait only for answers, and those which a disabled version holds.
    """
    unattended = Wait.rows.of(tenant_id).filter(
        execution=OuterRef("pk"), closed_seq=None, kind__in=[WaitKind.TIMER.value, WaitKind.EVENT.value]
    )
    unfinished = Execution.rows.of(tenant_id).filter(
        status__in=[status.value for status in (*sorted(BUSY), Status.INTERRUPTED)],
        workflow_code=code,
        headless=True,
    )
    suspended = Q(status=Status.INTERRUPTED.value)
    # Not by a join with the definitions, from which MariaDB may start and then read every past run.
    disabled = Q(workflow_version__in=disabled_versions(tenant_id, code), cancelled=False, undoing=False)
    return unfinished.filter(~suspended | Exists(unattended)).exclude(disabled & (suspended | Q(queued=True)))


def following(tenant_id: int, code: str) -> QuerySet[Ticket]:
    """Return the tickets of a schedule's queued firings, without those that a disabled version holds."""
    rows = Ticket.rows.of(tenant_id).filter(state=State.FOLLOWING, workflow_code=code)
    return rows.exclude(version__in=disabled_versions(tenant_id, code))


def queue_is_full(tenant_id: int, code: str) -> bool:
    return following(tenant_id, code).count() >= MAX_QUEUED


def ahead_of_queue(tenant_id: int, code: str) -> QuerySet[Execution]:
    """Return the runs that a schedule's queued firings wait behind."""
    return at_work(tenant_id, code).exclude(pk__in=following(tenant_id, code).values("execution"))


def sweep() -> None:
    """Let each schedule's oldest queued firing go, if no run is at work ahead of it."""
    for tenant_id, code in _with_queues():
        # Chosen first: a sweep that has let an older one go meanwhile then shows as a run at work.
        oldest = following(tenant_id, code).order_by("execution_id").first()
        if oldest and not ahead_of_queue(tenant_id, code).exists():
            _let_go(oldest)


@transaction.atomic
def _let_go(ticket: Ticket) -> None:
    if (execution := tickets.lock_queued(ticket)) is None:
        return
    tickets.delete(ticket)
    if concurrency.adopt_limit(execution):
        tickets.issue(execution, State.ARRIVED, may_skip=ticket.skips)  # This sweep reviews it next.
    else:
        concurrency.let_go(execution)


@prepared
def _with_queues() -> QuerySet[Ticket, tuple[int, str]]:
    rows = Ticket.rows.across_tenants().filter(state=State.FOLLOWING)
    return rows.values_list("tenant", "workflow_code").distinct()
