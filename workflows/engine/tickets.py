"""Reads, changes and locks the rows that `concurrency` decides by.

Rows are locked and changed by id alone, or MariaDB may wait at others on its way through an index.
"""

from collections.abc import Collection, Iterator
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from agent_platform import clock
from agent_platform.db.prepared import Update, first, insert, prepared, prepared_update
from workflows.dsl.document import MAX_CONCURRENCY
from workflows.models import Execution, KeyLock, Ticket

State = Ticket.State

PAGE = 16
SWEEP_BATCH = 200


def issue(execution: Execution, state: State, *, may_skip: bool = False) -> Ticket:
    """Give a ticket to a run that the caller has created or locked."""
    terms = execution.concurrency or {}
    ticket = Ticket(
        tenant_id=execution.tenant_id,
        execution_id=execution.pk,
        state=state,
        key=terms.get("key", ""),
        workflow_code=execution.workflow_code,
        version=0 if execution.cancelled or execution.undoing else execution.workflow_version,
        template=terms.get("template", ""),
        limit=terms.get("limit", 0),
        skips=may_skip,
    )
    insert(ticket)
    return ticket


def waiting(tenant_id: int, key: str, disabled: Collection[int]) -> Iterator[Ticket]:
    """Yield a key's queue in order, without the runs of disabled versions, reading only what is asked for."""
    after = 0
    while True:
        if disabled:
            page = list(_queue(tenant_id, key, after).exclude(version__in=disabled)[:PAGE])
        else:
            page = _page(tenant_id, key, after)
        yield from page
        if len(page) < PAGE:
            return
        after = page[-1].execution_id or 0


def lock_key(key: str, *, wait: bool = True) -> bool:
    """Lock a key until the commit. Return False if that would mean waiting, and `wait` is False."""
    if not connection.features.has_select_for_update:
        return True  # SQLite's writers take turns as it is.
    if _key_if_free(key):
        return True
    if not wait and KeyLock.objects.filter(pk=key).exists():
        return False
    # An upsert, because the losers of a plain insert share a lock, and then deadlock.
    row = KeyLock(key, clock.now())
    KeyLock.objects.bulk_create([row], update_conflicts=True, update_fields=["used_at"])
    return True


def lock_queued(ticket: Ticket, own: Execution | None = None) -> Execution | None:
    """Lock a ticket's run and return it. Return None if another has it locked, or the ticket has changed."""
    if own and own.pk == ticket.execution_id:
        return own
    execution = first(_locked_if_free(ticket.execution_id))
    return execution if execution and _state(ticket.pk) == [ticket.state] else None


def of_run(tenant_id: int, execution_id: int) -> Ticket | None:
    return next((each for each in _all_of_run(tenant_id, execution_id) if each.state != State.LEFT), None)


def delete(ticket: Ticket) -> None:
    Ticket.rows.across_tenants().filter(pk=ticket.pk).delete()


@prepared_update
def set_state(ticket_id: int, state: str) -> Update:
    return Ticket.rows.across_tenants().filter(pk=ticket_id), {"state": state}


@prepared
def _key_if_free(key: str) -> QuerySet[KeyLock, str]:
    return KeyLock.objects.filter(pk=key).select_for_update(skip_locked=True).values_list("pk", flat=True)


@prepared
def _state(ticket_id: int) -> QuerySet[Ticket, str]:
    return Ticket.rows.across_tenants().filter(pk=ticket_id).values_list("state", flat=True)


@prepared
def _locked_if_free(execution_id: Any) -> QuerySet[Execution]:
    row = Execution.rows.across_tenants().filter(pk=execution_id)
    return row.defer("variable_snapshot").select_for_update(skip_locked=True)


@prepared
def _all_of_run(tenant_id: int, execution_id: int) -> QuerySet[Ticket]:
    return Ticket.rows.of(tenant_id).filter(execution=execution_id)


@prepared
def in_state(tenant_id: int, key: str, state: str) -> QuerySet[Ticket]:
    return Ticket.rows.of(tenant_id).filter(state=state, key=key).order_by("execution_id")


@prepared
def runs_in_state(tenant_id: int, key: str, state: str) -> QuerySet[Ticket, Any]:
    tickets = Ticket.rows.of(tenant_id).filter(state=state, key=key)
    return tickets.values_list("execution_id", flat=True)[:MAX_CONCURRENCY]


def _queue(tenant_id: int, key: str, after: int) -> QuerySet[Ticket]:
    waiting = Ticket.rows.of(tenant_id).filter(state=State.WAITING, key=key, execution__gt=after)
    return waiting.order_by("execution_id")


@prepared
def _page(tenant_id: int, key: str, after: int) -> QuerySet[Ticket]:
    return _queue(tenant_id, key, after)[:PAGE]


@prepared
def unreviewed_keys() -> QuerySet[Ticket, tuple[int, str]]:
    tickets = Ticket.rows.across_tenants().filter(state__in=[State.ARRIVED, State.LEFT])
    return tickets.values_list("tenant", "key").distinct()[:SWEEP_BATCH]
