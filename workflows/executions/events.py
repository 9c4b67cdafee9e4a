"""An execution's journal as events. They are read from the database, so none is missed or repeated."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Event as Flag
from time import monotonic
from typing import Annotated, Any, Literal, NotRequired, TypeVar

from django.db.models import Q

from agent_platform import pubsub
from agent_platform.api.schemas import DescribedAs, TypedJson
from agent_platform.api.streams import read_on_thread
from agent_platform.db import pool
from workflows.engine import transitions
from workflows.executions import stop_reasons
from workflows.executions.serializers import state_of
from workflows.executions.visibility import Viewer
from workflows.executions.wait_views import WaitView, views_of
from workflows.interpreter.entries import BUSY, RETRIABLE, EntryKind, Status, StepStatus, WaitKind
from workflows.models import Execution, Step

T = TypeVar("T")

POLL_SECONDS = 1.0
MIN_READ_INTERVAL_SECONDS = 0.2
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


async def read_on_change(execution: Execution, read: Callable[[], T]) -> AsyncGenerator[T, None]:
    """Yield the result of `read` now, after each change, and each second. Rapid changes share one read."""
    changed, loop = asyncio.Event(), asyncio.get_running_loop()
    with pubsub.listen(transitions.topic(execution.pk), partial(loop.call_soon_threadsafe, changed.set)):
        while True:
            changed.clear()
            yield await read_on_thread(read)
            await asyncio.sleep(MIN_READ_INTERVAL_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), POLL_SECONDS)


async def follow(viewer: Viewer, seq: int) -> AsyncGenerator[Batch, None]:
    """Yield batches of new events, and an empty one now and then, until the execution is deleted."""
    changed, loop = asyncio.Event(), asyncio.get_running_loop()
    with pubsub.listen(
        transitions.topic(viewer.execution.pk), partial(loop.call_soon_threadsafe, changed.set)
    ):
        while True:
            changed.clear()
            batch = await read_on_thread(partial(after, viewer, seq))
            yield batch
            if batch.status is None:
                return
            seq = batch.last
            if not batch.more:
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), POLL_SECONDS)


def await_rest(execution: Execution, seconds: float) -> None:
    """Block until the execution has ended or can only wait, or until `seconds` have passed."""
    deadline = monotonic() + seconds
    busy = Execution.rows.of(execution.tenant_id).filter(
        pk=execution.pk, status__in=[each.value for each in BUSY]
    )
    changed = Flag()
    with pubsub.listen(transitions.rest_topic(execution.pk), changed.set):
        while (left := deadline - monotonic()) > 0 and busy.exists():
            pool.release()
            changed.wait(min(left, POLL_SECONDS))
            changed.clear()
