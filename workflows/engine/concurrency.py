"""Keeps a workflow's unfinished runs within `settings.concurrency`, and admits the queued ones in order.

Each such run has a ticket. A start or an ending changes only its own, to ARRIVED or LEFT. Places are given
out by a *review* of the key, which ends a start's transaction where that is safe, and else follows the
commit. If the process dies in between, the sweep finds the ticket in one of those two states. A queued run
is WAITING, and nothing reads it until a place is free.

Only a review admits, and reviews of one key take turns on its `KeyLock`, so the limit holds. With that lock
held a review waits for no other: it passes over a run whose row is locked, keeps its place free, and leaves
the key for the sweep. A run's ticket is changed only with the run's row locked, until it is LEFT.
"""

import heapq
import logging
import time
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.db import shared_commits
from agent_platform.db.errors import is_transient
from agent_platform.errors import PlatformError
from workflows.engine import skips, tickets, transitions
from workflows.engine.concurrency_limits import Limits, terms_for_earlier_run
from workflows.interpreter.entries import Status
from workflows.models import Definition, Execution, Ticket

logger = logging.getLogger(__name__)

State = Ticket.State

QUEUED: dict[str, Any] = {"status": Status.CREATED.value, "queued": True, "wake_at": None}
"""The fields of a run that waits for a place."""
LOCK_PAUSES = (0.005, 0.015, 0.05, 0.1)


# Starting and ending


def refuse_if_full(execution: Execution) -> None:
    """Raise Skipped if a run that has yet to be created would plainly find no place. It takes no lock."""
    terms, tenant_id = execution.concurrency, execution.tenant_id
    limit = Limits(tenant_id, execution.workflow_code).of(terms["template"], terms["limit"])
    ahead = (tickets.runs_in_state(tenant_id, terms["key"], each) for each in (State.ADMITTED, State.ARRIVED))
    if sum(map(len, ahead)) >= limit:
        raise _skipped(execution)


def review_now(ticket: Ticket, execution: Execution) -> None:
    """Review the key of a run that has just arrived, in the caller's transaction. Raise if it is skipped.

    The key stays locked until the commit, so the caller must not go on to lock what others may hold.
    """
    tickets.lock_key(ticket.key)
    _review(ticket.tenant_id, ticket.key, execution)


def review_on_commit(ticket: Ticket) -> None:
    transaction.on_commit(partial(review, ticket.tenant_id, ticket.key, LOCK_PAUSES))


def resume(execution: Execution, **fields: Any) -> None:
    """Wake a locked run for a retry or a cancel. One that had ended needs a place again, and may queue."""
    if not (execution.queued or (execution.end_time and adopt_limit(execution))):
        transitions.wake(execution, **fields)
        return
    release(execution.tenant_id, execution.pk)
    if execution.concurrency:
        transitions.change(execution, **fields, **QUEUED)
        review_on_commit(tickets.issue(execution, State.ARRIVED))
    else:
        transitions.wake(execution, **fields, queued=False)


def adopt_limit(execution: Execution) -> bool:
    """Put a locked run that has no limit under the effective version's. Return whether it now has one."""
    if not execution.concurrency and (terms := terms_for_earlier_run(execution)):
        transitions.change(execution, concurrency=terms)
    return bool(execution.concurrency)


def release(tenant_id: int, execution_id: int) -> None:
    """Give up the place of a run that is ending or being deleted, and pass it on after the commit."""
    if ticket := tickets.of_run(tenant_id, execution_id):
        tickets.set_state(ticket.pk, State.LEFT)
        review_on_commit(ticket)


# Reviews


def sweep() -> None:
    """Review the keys whose last arrival or ending has had no review, or none that could finish."""
    for tenant_id, key in tickets.unreviewed_keys():
        review(tenant_id, key)


def review(tenant_id: int, key: str, pauses: Sequence[float] = ()) -> None:
    """Give out a key's free places, in a transaction of its own. What it cannot do, the sweep will.

    If the key is locked, it is tried again after each of the `pauses`. So no driver or sweep waits for long.
    """
    try:
        for pause in 0, *pauses:
            time.sleep(pause)
            if _review_if_free(tenant_id, key):
                return
    except Exception as error:
        # The caller's own work has committed, and the sweep has other keys to see to.
        level = logging.WARNING if is_transient(error) else logging.ERROR
        logger.log(level, "A queue of runs is left for the next sweep.", exc_info=level == logging.ERROR)


@shared_commits.atomic
def _review_if_free(tenant_id: int, key: str) -> bool:
    if is_free := tickets.lock_key(key, wait=False):
        _review(tenant_id, key)
    return is_free


def _review(tenant_id: int, key: str, own: Execution | None = None) -> None:
    """Admit a locked key's runs, oldest first. `own` is a run that this transaction has created."""
    left, arrived = (tickets.in_state(tenant_id, key, state) for state in (State.LEFT, State.ARRIVED))
    if not (left or arrived):
        return
    limits = Limits(tenant_id, (left or arrived)[0].workflow_code)
    taken = len(tickets.runs_in_state(tenant_id, key, State.ADMITTED))
    unanswered, is_complete = dict.fromkeys(arrived), True
    newcomers = [ticket for ticket in arrived if ticket.version not in limits.disabled]
    waiting = tickets.waiting(tenant_id, key, limits.disabled)
    for ticket in heapq.merge(newcomers, waiting, key=attrgetter("execution_id")):
        if taken >= limits.of(ticket.template, ticket.limit):
            break
        taken += 1
        unanswered.pop(ticket, None)
        if execution := tickets.lock_queued(ticket, own):
            tickets.set_state(ticket.pk, State.ADMITTED)
            let_go(execution)
        else:
            is_complete = False
    for ticket in unanswered:
        if execution := tickets.lock_queued(ticket, own):
            _turn_away(ticket, execution, own)
    for ticket in left if is_complete else ():
        tickets.delete(ticket)


def let_go(execution: Execution) -> None:
    """Make a queued run, which the caller has locked, due for a driver."""
    transitions.change(execution, queued=False, wake_at=clock.now())
    transitions.call_driver(execution)


def _turn_away(ticket: Ticket, execution: Execution, own: Execution | None) -> None:
    if not ticket.skips:
        tickets.set_state(ticket.pk, State.WAITING)
    elif execution is own:
        raise _skipped(execution)
    else:
        # A trigger created it in a race for the last place. It has done nothing, and a skip leaves no run.
        definition = Definition.rows.of(ticket.tenant_id).defer("dsl").get(pk=execution.definition_id)
        skips.record(definition, _skipped(execution).message, routine=True)
        tickets.delete(ticket)
        execution.delete()


def _skipped(execution: Execution) -> PlatformError:
    if value := execution.concurrency["value"]:
        message = _("No run was started: %(code)s has as many unfinished runs for “%(key)s” as it allows.")
    else:
        message = _("No run was started: %(code)s has as many unfinished runs as it allows.")
    return skips.Skipped(message % {"code": execution.workflow_code, "key": value})
