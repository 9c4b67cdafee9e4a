"""Ends an execution that no driver can load. Its journal stays fit for a retry."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from workflows.engine import attempts, leases, transitions
from workflows.engine.journal import Journal
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import GATES, EntryKind, JournalEntry, Status, StepStatus, WaitKind
from workflows.models import Execution, Step


def fail(execution: Execution, error: PlatformError) -> None:
    """Fail a leased execution. Its gates close, as after any failure, and open again if it is retried."""
    with transaction.atomic():
        execution = leases.lock_held(execution)
        status = Status.COMPENSATION_FAILED if execution.undoing else Status.FAILED
        ending = NewEntry(
            EntryKind.REST, status=status, detail={"error": {"code": error.code, "message": error.message}}
        )
        Journal.at_end(execution).append_locked(*_withdrawals(execution, GATES), *_doubts(execution), ending)
        transitions.rest(execution, ending, {})


def cancel(execution: Execution, request: NewEntry) -> None:
    """Cancel a locked execution that cannot be loaded, with nothing undone."""
    if execution.waits.filter(closed_seq=None, kind=WaitKind.IN_DOUBT.value).exists():
        message = _("It is not known whether one of the run's writes happened. Answer that, and then cancel.")
        raise PlatformError("WORKFLOW_EXECUTION_STATE_INVALID", message, status=409)
    ending = NewEntry(EntryKind.REST, status=Status.CANCELLED)
    Journal.at_end(execution).append_locked(request, *_withdrawals(execution, set(WaitKind)), ending)
    transitions.rest(execution, ending, {"cancelled": True})


def _withdrawals(execution: Execution, kinds: Collection[WaitKind]) -> list[NewEntry]:
    """Return the entries that close the open waits of these kinds unanswered."""
    waits = execution.waits.filter(closed_seq=None, kind__in=[kind.value for kind in kinds])
    openings = Step.of(execution).filter(seq__in=list(waits.values_list("seq", flat=True)))
    return [
        _after(
            step,
            StepStatus.SKIPPED,
            end_time=clock.now(),
            withdraws=JournalEntry(EntryKind.STEP, seq=step.seq),
        )
        for step in openings.defer("input", "writes", "detail").order_by("seq")
    ]


def _doubts(execution: Execution) -> list[NewEntry]:
    """Return the entries that put in doubt the outside writes that a lost driver had begun."""
    steps = Step.of(execution)
    closed = steps.exclude(closes=None).values("closes")
    unfinished = steps.filter(status=StepStatus.RUNNING.value).exclude(seq__in=closed).order_by("seq")
    detail, suspend = attempts.doubt_after(attempts.worker_lost())
    return [
        _after(
            step,
            StepStatus.RUNNING,
            detail=detail,
            suspend=suspend,
            input_text=None if step.input is None else jsontext.dumps(step.input),
        )
        for step in unfinished
        if "intent" in (step.detail or ())
    ]


def _after(step: Step, status: StepStatus, **fields: Any) -> NewEntry:
    """Return the entry that follows this one for the same step."""
    return NewEntry(
        EntryKind.STEP,
        step.path,
        status,
        begin_time=step.begin_time,
        node=(step.node_id, step.node_name, step.node_type, step.parent_node_id),
        attempt=step.attempt,
        tool_id=step.tool_id,
        # A back-off's entry is a failure, which has its result already.
        closes=JournalEntry(EntryKind.STEP, seq=step.seq) if step.status == StepStatus.RUNNING else None,
        **fields,
    )
