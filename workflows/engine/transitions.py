"""Changes the status of an execution's row. Each change is made in a transaction that has locked it."""

import logging
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils.translation import gettext as _

from agent_platform import clock, logs, pubsub, surrogates
from agent_platform.celery import app, nudge
from agent_platform.db.prepared import first, prepared, update_fields
from agent_platform.guards import jsontext
from workflows import signals
from workflows.engine import leftover_changes
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import ENDED, FAILED_ON_PURPOSE, EntryKind, Error, Status
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import Failure
from workflows.models import Definition, Execution, Step

logger = logging.getLogger(__name__)

DRIVE_TASK = "workflows.drive"

due = Signal()
"""Sent with `execution` once it has become due. A dispatcher in this process that takes it returns True."""

HELD = Q(
    status=Status.INTERRUPTED.value,
    definition__status=Definition.Status.DISABLED,
    cancelled=False,
    undoing=False,
)
"""Matches the suspended runs that nothing wakes: those of a disabled version, unless being wound up."""


def topic(execution_id: int) -> str:
    """Return the topic that is announced when an execution's journal or status has changed."""
    return f"execution.{execution_id}"


def rest_topic(execution_id: int) -> str:
    """Return the topic that is announced when an execution suspends or ends."""
    return f"execution.{execution_id}.rest"


def driver_topic(execution_id: int) -> str:
    """Return the topic that is announced when someone other than the driver has written to the journal."""
    return f"execution.{execution_id}.driver"


def lock(tenant_id: int, execution_id: int) -> Execution | None:
    return first(_locked(tenant_id, execution_id))


@prepared
def _locked(tenant_id: int, execution_id: int) -> QuerySet[Execution]:
    return Execution.rows.of(tenant_id).defer("variable_snapshot").select_for_update().filter(pk=execution_id)


def change(execution: Execution, **fields: Any) -> None:
    for name, value in fields.items():
        setattr(execution, name, value)
    update_fields(execution, tuple(fields))
    # That a run is at work is only watched, so other processes may hear of it with its steps.
    announce = pubsub.announce_progress if execution.status == Status.RUNNING else pubsub.announce
    transaction.on_commit(partial(announce, topic(execution.pk)))


def is_held(execution: Execution) -> bool:
    return execution.status == Status.INTERRUPTED and bool(_held(execution.tenant_id, execution.pk))


@prepared
def _held(tenant_id: int, execution_id: int) -> QuerySet[Execution, int]:
    return Execution.rows.of(tenant_id).filter(HELD, pk=execution_id).values_list("pk", flat=True)


def wake(execution: Execution, **fields: Any) -> None:
    """Tell an execution's driver of a new journal entry, or see that the execution gets a driver."""
    if execution.lease is not None:
        # The driver cannot suspend without colliding with the new entry, so this only hurries it.
        transaction.on_commit(partial(pubsub.announce, driver_topic(execution.pk)))
    elif not fields and execution.queued:
        return  # Its driver will read the entry, once it has a place.
    elif not fields and execution.status in ENDED:
        return  # It was given up with this wait still open. The answer keeps for a retry.
    elif not fields and is_held(execution):
        fields = {"wake_at": clock.now()}
    else:
        fields |= {"wake_at": clock.now(), "status": execution.busy_status.value}
        call_driver(execution)
    if fields:
        change(execution, **fields)


def call_driver(execution: Execution) -> None:
    """Tell a worker, after the commit, that the execution is due. Untold, it would notice a little later."""
    transaction.on_commit(partial(_call_driver, execution))


def _call_driver(execution: Execution) -> None:
    if not any(taken for _receiver, taken in due.send(Execution, execution=execution)):
        nudge(app.tasks[DRIVE_TASK], execution.pk)


def resting(machine: Machine) -> tuple[NewEntry, dict[str, Any]]:
    """Return the REST entry and the row's new fields for an execution that has no move to make."""
    status = machine.status
    fields: dict[str, Any] = {"variable_snapshot": _snapshot(machine)}
    entry = NewEntry(EntryKind.REST, status=status)
    if status in ENDED and (failure := machine.failure or machine.undo_failure):
        message = _describe(failure)
        if machine.failure and machine.undo_failure:
            message += " " + _("Then an undo failed. %(cause)s") % {"cause": _describe(machine.undo_failure)}
        entry.detail["error"] = Error(code=failure.error["code"], message=message)
        fields["failed_at_node"] = failure.node_id
    return entry, fields


def rest(execution: Execution, entry: NewEntry, fields: dict[str, Any]) -> None:
    """Suspend or end an execution, once its REST entry is in the journal."""
    ended = entry.status in ENDED
    error = entry.detail.get("error", {"code": "", "message": ""})
    waiting = (
        None if ended else execution.waits.filter(closed_seq=None).order_by("seq").only("node_id").first()
    )
    change(
        execution,
        status=str(entry.status),
        partly_undone=entry.status == Status.COMPENSATED
        and bool(leftover_changes.unreversed_writes(execution)),
        timed_out=entry.status == Status.REJECTED and _last_wait_timed_out(execution),
        current_node=waiting.node_id if waiting else "",
        error_code=error["code"][:100],
        error_msg=surrogates.escape(error["message"]),
        end_time=clock.now() if ended else None,
        lease=None,
        lease_until=None,
        wake_at=None,
        recoveries=0,
        **fields,
    )
    transaction.on_commit(partial(pubsub.announce, rest_topic(execution.pk)))
    transaction.on_commit(partial(_log, execution))
    if ended:
        signals.execution_ended.send(Execution, execution=execution)


def _last_wait_timed_out(execution: Execution) -> bool:
    answers = Step.of(execution).filter(kind=EntryKind.ANSWER.value).order_by("seq")
    last = answers.values_list("detail", flat=True).last()
    return bool(last and last["answer"].get("timeout"))


def _log(execution: Execution) -> None:
    """Log a run's status, without the error's message, which may quote a tenant's data."""
    with logs.about(execution.pk):
        if execution.error_code:
            cause = execution.error_code, execution.failed_at_node or "its start"
            logger.warning("%s is %s after %r at %s.", execution.workflow_code, execution.status, *cause)
        else:
            logger.info("%s is %s.", execution.workflow_code, execution.status)


def _snapshot(machine: Machine) -> dict[str, Any] | None:
    state = dict(machine.state)
    return state if len(jsontext.dumps(state).encode()) <= settings.AGENT_MAX_VALUE_BYTES else None


def _describe(failure: Failure) -> str:
    code, message = failure.error["code"], failure.error["message"]
    return message if code == FAILED_ON_PURPOSE else f"{failure.path}: {message} ({code})"
