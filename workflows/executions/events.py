"""An execution's journal as events. They are read from the database, so none is missed or repeated."""

from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractContextManager, aclosing
from dataclasses import dataclass
from functools import partial
from threading import Event as Flag
from time import monotonic
from typing import Annotated, Any, Literal, NotRequired

from django.db.models import Q, QuerySet

from agent_platform.api import turns
from agent_platform.api.schemas import DescribedAs, TypedJson
from agent_platform.db.prepared import prepared
from workflows.engine import transitions
from workflows.executions import stop_reasons, watching
from workflows.executions.serializers import state_of
from workflows.executions.visibility import Viewer
from workflows.executions.wait_views import WaitView, views_of
from workflows.interpreter.entries import BUSY, RETRIABLE, EntryKind, Status, StepStatus, WaitKind
from workflows.models import Execution, Step

BATCH = 200


class MetaEvent(TypedJson):
    """Opens a stream. A trial has no execution, definition or version."""

    type: Literal["META"]
    executionId: int | None
    workflowCode: str | None
    workflowDefId: int | None
    workflowVersion: int | None
    status: Annotated[str, DescribedAs(Status)]


class NumberedEvent(TypedJson):
    executionId: int | None
    """Null in a trial."""
    seq: int


class NodeEvent(NumberedEvent):
    type: Literal["NODE"]
    nodeId: str
    nodeType: str
    path: str
    status: Annotated[str, DescribedAs(StepStatus)]
    attempt: int
    writes: dict[str, Any]
    route: str | None
    verdict: stop_reasons.Verdict | None
    wait: Annotated[str, DescribedAs(WaitKind)] | None
    errorMsg: str | None


class InterruptedEvent(NumberedEvent):
    type: Literal["INTERRUPTED"]
    status: Annotated[str, DescribedAs(Status)]
    waits: list[WaitView]


class EndEvent(NumberedEvent):
    type: Literal["DONE", "ERROR"]
    status: Annotated[str, DescribedAs(Status)]
    errorCode: str | None
    errorMsg: str | None
    state: NotRequired[dict[str, Any]]
    """Only in DONE."""


JournalEvent = NodeEvent | InterruptedEvent | EndEvent
RunEvent = MetaEvent | JournalEvent


@dataclass(frozen=True, slots=True)
class Batch:
    events: list[JournalEvent]
    last: int
    """The number of the last entry read, where the next batch begins."""
    more: bool
    status: str | None
    """The execution's status just before these were read, or None once it is deleted."""


def meta(execution: Execution) -> MetaEvent:
    return {
        "type": "META",
        "executionId": execution.pk,
        "workflowCode": execution.workflow_code,
        "workflowDefId": execution.definition_id,
        "workflowVersion": execution.workflow_version,
        "status": execution.status,
    }


def after(viewer: Viewer, seq: int) -> Batch:
    execution = viewer.execution
    # The status is read first: if it says that the run has ended, the entries that follow include its end.
    now = Execution.rows.of(execution.tenant_id).defer("variable_snapshot").filter(pk=execution.pk).first()
    if now is None:
        return Batch([], seq, False, None)
    rows = list(Step.of(execution).filter(seq__gt=seq).defer("input").order_by("seq")[:BATCH])
    events = [
        _node(viewer, row) if row.kind == EntryKind.STEP else _rest(viewer, now, row)
        for row in rows
        if row.kind in (EntryKind.STEP, EntryKind.REST)
    ]
    # Entries after the last REST entry mean that the run has resumed since its status was read.
    woken = bool(rows) and rows[-1].kind != EntryKind.REST and now.status not in BUSY
    return Batch(events, rows[-1].seq if rows else seq, len(rows) == BATCH or woken, now.status)


def _node(viewer: Viewer, row: Step) -> NodeEvent:
    detail = row.detail or {}
    error = detail.get("error", {})
    return {
        "executionId": row.execution_id,
        "seq": row.seq,
        "type": "NODE",
        "nodeId": row.node_id,
        "nodeType": row.node_type,
        "path": row.path,
        "status": row.status,
        "attempt": row.attempt,
        "writes": {} if viewer.restricted else row.writes or {},
        "route": detail.get("route"),
        "verdict": stop_reasons.verdict_of(row),
        "wait": detail.get("wait"),
        "errorMsg": viewer.error(error.get("code"), error.get("message")),
    }


def _rest(viewer: Viewer, execution: Execution, row: Step) -> InterruptedEvent | EndEvent:
    number = NumberedEvent(executionId=execution.pk, seq=row.seq)
    if row.status == Status.INTERRUPTED:
        open_then = viewer.waits.filter(Q(closed_seq=None) | Q(closed_seq__gt=row.seq), seq__lt=row.seq)
        waits = views_of(execution, open_then)
        return InterruptedEvent(**number, type="INTERRUPTED", status=row.status, waits=waits)
    error = (row.detail or {}).get("error", {})
    ending = EndEvent(
        **number,
        type="ERROR" if row.status in RETRIABLE else "DONE",
        status=row.status,
        errorCode=error.get("code"),
        errorMsg=viewer.error(error.get("code"), error.get("message")),
    )
    if ending["type"] == "DONE":
        ending["state"] = {} if viewer.restricted else state_of(execution)
    return ending


async def follow(viewer: Viewer, seq: int, quiet_seconds: float) -> AsyncGenerator[Batch, None]:
    """Yield batches of new events, and an empty one after each quiet spell, until the run is deleted."""
    status: str | None = viewer.execution.status
    async with aclosing(watching.changes(viewer.execution, quiet_seconds)) as changes:
        async for unread in changes:
            if not unread:
                yield Batch([], seq, False, status)
            while unread:
                batch = await turns.run(partial(after, viewer, seq))
                yield batch
                if batch.status is None:
                    return
                seq, unread, status = batch.last, batch.more, batch.status


def watch_rest(execution: Execution, callback: Callable[[], object]) -> AbstractContextManager[None]:
    """Call `callback` when the execution may have ended or suspended."""
    return watching.watch(execution, callback, transitions.rest_topic)


def is_busy(execution: Execution) -> bool:
    """Return whether the execution has yet to end or suspend."""
    return bool(_busy(execution.tenant_id, execution.pk))


@prepared
def _busy(tenant_id: int, execution_id: int) -> QuerySet[Execution, int]:
    busy = Execution.rows.of(tenant_id).filter(pk=execution_id, status__in=[each.value for each in BUSY])
    return busy.values_list("pk", flat=True)


def await_rest(execution: Execution, seconds: float) -> None:
    """Block until the execution has ended or can only wait, or until `seconds` have passed."""
    deadline, changed = monotonic() + seconds, Flag()
    with watch_rest(execution, changed.set):
        while (left := deadline - monotonic()) > 0 and is_busy(execution):
            changed.wait(left)
            changed.clear()
