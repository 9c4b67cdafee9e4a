"""Keeps a workflow's unfinished runs within `settings.concurrency`, and admits the queued ones in order.

Each such run has a ticket. A start or an ending changes only its own, to ARRIVED or LEFT, and so waits for
nobody. Places are given out by a *review* of the key, which follows the commit. If the process dies in
between, the sweep finds the ticket in one of those two states. A queued run is WAITING, and nothing reads it
until a place is free.

Only a review admits, and reviews of one key take turns on its `KeyLock`, so the limit holds. With that lock
held a review waits for no other: it passes over a run whose row is locked, keeps its place free, and leaves
the key for the sweep. A run's ticket is changed only with the run's row locked, until it is LEFT.
"""

import heapq
import logging
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.db import shared_commits
from agent_platform.db.errors import is_transient
from agent_platform.db.prepared import Update, first, insert, prepared, prepared_update
from agent_platform.errors import PlatformError
from workflows.dsl.document import MAX_CONCURRENCY
from workflows.engine import skips, transitions
from workflows.engine.concurrency_limits import Limits
from workflows.interpreter.entries import Status
from workflows.models import Definition, Execution, KeyLock, Ticket

logger = logging.getLogger(__name__)

State = Ticket.State

QUEUED: dict[str, Any] = {"status": Status.CREATED.value, "queued": True, "wake_at": None}
"""The fields of a run that waits for a place."""
PAGE = 16
SWEEP_BATCH = 500


# Starting and ending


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


def refuse_if_full(execution: Execution) -> None:
    """Raise Skipped if a run that has yet to be created would plainly find no place. It takes no lock."""
    terms, tenant_id = execution.concurrency, execution.tenant_id
    limit = Limits(tenant_id, execution.workflow_code).of(terms["template"], terms["limit"])
    if sum(len(_holders(tenant_id, terms["key"], each)) for each in (State.ADMITTED, State.ARRIVED)) >= limit:
        raise _skipped(execution)


def review_now(ticket: Ticket, execution: Execution) -> None:
    """Review the key of a run that has just arrived, in the caller's transaction. Raise if it is skipped.

    The key stays locked until the commit, so the caller must not go on to lock what others may hold.
    """
    _lock(ticket.key)
    _review(ticket.tenant_id, ticket.key, execution)


def review_on_commit(ticket: Ticket) -> None:
    transaction.on_commit(partial(review, ticket.tenant_id, ticket.key))


def resume(execution: Execution, **fields: Any) -> None:
    """Wake a locked run for a retry or a cancel. One that had ended needs a place again, and may queue."""
    if not (execution.queued or (execution.concurrency and execution.end_time)):
        transitions.wake(execution, **fields)
        return
    release(execution.tenant_id, execution.pk)
    if execution.concurrency:
        transitions.change(execution, **fields, **QUEUED)
        review_on_commit(issue(execution, State.ARRIVED))
    else:
        transitions.wake(execution, **fields, queued=False)


def release(tenant_id: int, execution_id: int) -> None:
    """Give up the place of a run that is ending or being deleted, and pass it on after the commit."""
    if ticket := ticket_of(tenant_id, execution_id):
        set_state(ticket.pk, State.LEFT)
        review_on_commit(ticket)


# Reviews


def sweep() -> None:
    """Review the keys whose last arrival or ending has had no review, or none that could finish."""
    for tenant_id, key in _unreviewed():
        review(tenant_id, key, wait=False)


def review(tenant_id: int, key: str, *, wait: bool = True) -> None:
    """Give out a key's free places, in a transaction of its own. What it cannot do, the sweep will."""
    try:
        _lock_and_review(tenant_id, key, wait=wait)
    except DatabaseError as error:
        if not is_transient(error):
            raise
        logger.warning("A queue of runs is left for the sweep, as the database was busy or away %s.", error)


@shared_commits.atomic
def _lock_and_review(tenant_id: int, key: str, *, wait: bool) -> None:
    if _lock(key, wait=wait):
        _review(tenant_id, key)


def _review(tenant_id: int, key: str, own: Execution | None = None) -> None:
    """Admit a locked key's runs, oldest first. `own` is a run that this transaction has created."""
    left, arrived = (_in_state(tenant_id, key, state) for state in (State.LEFT, State.ARRIVED))
    if not (left or arrived):
        return
    limits = Limits(tenant_id, (left or arrived)[0].workflow_code)
    taken, unanswered, is_complete = len(_holders(tenant_id, key, State.ADMITTED)), set(arrived), True
    ready = [ticket for ticket in arrived if ticket.version not in limits.disabled]
    for ticket in heapq.merge(ready, _waiting(tenant_id, key, limits), key=attrgetter("execution_id")):
        if taken >= limits.of(ticket.template, ticket.limit):
            break
        taken += 1
        unanswered.discard(ticket)
        if execution := lock_queued(ticket, own):
            set_state(ticket.pk, State.ADMITTED)
            let_go(execution)
        else:
            is_complete = False
    for ticket in unanswered:
        if execution := lock_queued(ticket, own):
            _turn_away(ticket, execution, own)
    for ticket in left if is_complete else ():
        delete(ticket)


def let_go(execution: Execution) -> None:
    """Make a queued run, which the caller has locked, due for a driver."""
    transitions.change(execution, queued=False, wake_at=clock.now())
    transitions.call_driver(execution)


def _turn_away(ticket: Ticket, execution: Execution, own: Execution | None) -> None:
    if not ticket.skips:
        set_state(ticket.pk, State.WAITING)
    elif execution is own:
        raise _skipped(execution)
    else:
        # A trigger created it in a race for the last place. It has done nothing, and a skip leaves no run.
        definition = Definition.rows.of(ticket.tenant_id).defer("dsl").get(pk=execution.definition_id)
        skips.record(definition, _skipped(execution).message, routine=True)
        delete(ticket)
        execution.delete()


def _waiting(tenant_id: int, key: str, limits: Limits) -> Iterator[Ticket]:
    """Yield a key's queue in order, without the runs of disabled versions, reading only what is asked for."""
    after = 0
    while True:
        if limits.disabled:
            page = list(_queue(tenant_id, key, after).exclude(version__in=limits.disabled)[:PAGE])
        else:
            page = _page(tenant_id, key, after)
        yield from page
        if len(page) < PAGE:
            return
        after = page[-1].execution_id or 0


def _skipped(execution: Execution) -> PlatformError:
    if value := execution.concurrency["value"]:
        message = _("No run was started: %(code)s has as many unfinished runs for “%(key)s” as it allows.")
    else:
        message = _("No run was started: %(code)s has as many unfinished runs as it allows.")
    return skips.Skipped(message % {"code": execution.workflow_code, "key": value})


# Rows. They are locked and changed by id alone, or MariaDB may wait at others on its way through an index.


def _lock(key: str, *, wait: bool = True) -> bool:
    """Lock a key until the commit. Return False if that would mean waiting, and `wait` is False."""
    if not connection.features.has_select_for_update:
        return True  # SQLite's writers take turns as it is.
    row = KeyLock.objects.filter(pk=key)
    if not wait and row.exists():
        return row.select_for_update(skip_locked=True).exists()
    # An upsert, because the losers of a plain insert share a lock, and then deadlock.
    KeyLock.objects.bulk_create([KeyLock(key, clock.now())], update_conflicts=True, update_fields=["used_at"])
    return True


def lock_queued(ticket: Ticket, own: Execution | None = None) -> Execution | None:
    """Lock a ticket's run and return it. Return None if another has it locked, or the ticket has changed."""
    if own and own.pk == ticket.execution_id:
        return own
    execution = first(_locked_if_free(ticket.execution_id))
    return execution if execution and _state(ticket.pk) == [ticket.state] else None


def ticket_of(tenant_id: int, execution_id: int) -> Ticket | None:
    return next((each for each in _of_run(tenant_id, execution_id) if each.state != State.LEFT), None)


def delete(ticket: Ticket) -> None:
    Ticket.rows.across_tenants().filter(pk=ticket.pk).delete()


@prepared_update
def set_state(ticket_id: int, state: str) -> Update:
    return Ticket.rows.across_tenants().filter(pk=ticket_id), {"state": state}


@prepared
def _state(ticket_id: int) -> QuerySet[Ticket, str]:
    return Ticket.rows.across_tenants().filter(pk=ticket_id).values_list("state", flat=True)


@prepared
def _locked_if_free(execution_id: Any) -> QuerySet[Execution]:
    row = Execution.rows.across_tenants().filter(pk=execution_id)
    return row.defer("variable_snapshot").select_for_update(skip_locked=True)


@prepared
def _of_run(tenant_id: int, execution_id: int) -> QuerySet[Ticket]:
    return Ticket.rows.of(tenant_id).filter(execution=execution_id)


@prepared
def _in_state(tenant_id: int, key: str, state: str) -> QuerySet[Ticket]:
    return Ticket.rows.of(tenant_id).filter(state=state, key=key).order_by("execution_id")


@prepared
def _holders(tenant_id: int, key: str, state: str) -> QuerySet[Ticket, Any]:
    tickets = Ticket.rows.of(tenant_id).filter(state=state, key=key)
    return tickets.values_list("execution_id", flat=True)[:MAX_CONCURRENCY]


def _queue(tenant_id: int, key: str, after: int) -> QuerySet[Ticket]:
    waiting = Ticket.rows.of(tenant_id).filter(state=State.WAITING, key=key, execution__gt=after)
    return waiting.order_by("execution_id")


@prepared
def _page(tenant_id: int, key: str, after: int) -> QuerySet[Ticket]:
    return _queue(tenant_id, key, after)[:PAGE]


@prepared
def _unreviewed() -> QuerySet[Ticket, tuple[int, str]]:
    tickets = Ticket.rows.across_tenants().filter(state__in=[State.ARRIVED, State.LEFT])
    return tickets.values_list("tenant", "key").distinct()[:SWEEP_BATCH]
