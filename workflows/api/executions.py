"""The routes under `/agent/workflow/` that start, answer, cancel and inspect runs."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from time import monotonic
from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.api.envelope import success
from agent_platform.api.held_replies import hold
from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, ById, Id, Page, PageQuery, Query
from agent_platform.api.streams import KEEP_ALIVE, KEEP_ALIVE_SECONDS, EventStream, event
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.logins import Login
from agent_platform.tenancy.scoping import find
from manifest.schemas import Manifest
from tools.approvals.api import ReassignBody
from workflows.analysis import versions
from workflows.executions import events, reassignment, receipts, serializers, step_inputs, visibility
from workflows.executions import operations as executions
from workflows.executions.operations import CANCEL, RUN
from workflows.executions.progress import Progress, ProgressTracker
from workflows.executions.serializers import ExecutionView, StepView
from workflows.executions.visibility import Viewer
from workflows.executions.wait_views import WaitView
from workflows.interpreter.entries import BUSY, StepStatus
from workflows.models import Execution, Wait

router = Router("workflow")


class WaitQuery(Query):
    wait: float = Field(0, ge=0, le=60)
    """Answer once the execution has ended or can only wait, but within this many seconds."""


def reply_after_wait(
    identity: Identity, execution: Execution, query: WaitQuery, request: HttpRequest
) -> ExecutionView:
    """Return the run as the caller may see it once the wait is over, by when they may have lost rights."""
    if not query.wait:
        return ExecutionView.current(identity, execution)
    login = Login.of(request)

    def answer(time_is_up: bool) -> HttpResponse | None:
        if not time_is_up and events.is_busy(execution):
            return None
        return success(ExecutionView.current(login.identity(), execution))

    # The router sends a response as it is, and documents the routes by the type of its data.
    return cast(ExecutionView, hold(request, query.wait, partial(events.watch_rest, execution), answer))


class StartBody(Body):
    code: str
    input: dict[str, Any] | None = None
    version: int | None = Field(None, ge=1, le=2**31 - 1)
    idempotency_key: str | None = None
    """If the same user repeats the key for the same code, the first execution is returned."""
    plan_hash: str | None = None
    """From the manifest that was read. If the plan has changed since, the reply is 409."""

    def run(self, identity: Identity) -> Execution:
        return executions.run(
            identity,
            self.code,
            self.input or {},
            version=self.version,
            idempotency_key=self.idempotency_key,
            plan_hash=self.plan_hash,
        )


class AnswerBody(Body):
    execution_id: Id
    wait_id: Id
    feedback: dict[str, Any]
    """For a gate, the decision and any edits. For a step in doubt, its `outcome`."""
    comment: str | None = Field(None, max_length=10_000)

    def resume(self, identity: Identity) -> Execution:
        return executions.resume(identity, self.execution_id, self.wait_id, self.feedback, self.comment or "")


@router.post("run", RUN)
def run(identity: Identity, body: StartBody, query: WaitQuery, request: HttpRequest) -> ExecutionView:
    """Start a run of the effective version, or of the one named."""
    return reply_after_wait(identity, body.run(identity), query, request)


@router.post("resume", None)
def resume(identity: Identity, body: AnswerBody, query: WaitQuery, request: HttpRequest) -> ExecutionView:
    """Answer a gate, or a step in doubt."""
    return reply_after_wait(identity, body.resume(identity), query, request)


class RetryBody(Body):
    execution_id: Id
    plan_hash: str | None = None
    """From `execution/manifest`, to take up a form, table, interface or custom tool that has been edited."""


@router.post("retry", RUN)
def retry(identity: Identity, body: RetryBody, query: WaitQuery, request: HttpRequest) -> ExecutionView:
    """Continue a failed run from the step that failed, keeping all finished work."""
    return reply_after_wait(
        identity, executions.retry(identity, body.execution_id, body.plan_hash), query, request
    )


class CancelQuery(WaitQuery):
    execution_id: Id
    compensate: bool = False


class CancelBody(Body):
    reason: str | None = Field(None, max_length=10_000)
    """Shown with the run, and to its user in their inbox."""


@router.post("cancel", CANCEL)
def cancel(identity: Identity, query: CancelQuery, body: CancelBody, request: HttpRequest) -> ExecutionView:
    """Cancel a run: no later step starts, and open waits close. An outside write in progress is finished."""
    execution = executions.cancel(
        identity, query.execution_id, compensate=query.compensate, reason=body.reason or ""
    )
    return reply_after_wait(identity, execution, query, request)


class ReassignGateBody(ReassignBody):
    execution_id: Id
    wait_id: Id


@router.post("reassign", CANCEL)
def reassign(identity: Identity, body: ReassignGateBody) -> ExecutionView:
    """Replace the assignees of an open gate with these members. The run keeps a record of it."""
    comment = body.comment or ""
    execution = reassignment.reassign(identity, body.execution_id, body.wait_id, body.assignees, comment)
    return ExecutionView.current(identity, execution)


class EventBody(Body):
    event_key: str = Field(min_length=1)
    payload: Any = None


@router.post("event", RUN)
def send_event(identity: Identity, body: EventBody) -> int:
    """Wake the `wait` nodes that wait for this key, and return the number of executions woken."""
    return executions.send_event(identity, body.event_key, body.payload)


class WaitByIdQuery(ById, WaitQuery):
    pass


@router.get("execution/get", None)
def get(identity: Identity, query: WaitByIdQuery, request: HttpRequest) -> ExecutionView:
    return reply_after_wait(identity, visibility.get(identity, query.id), query, request)


@router.get("execution/progress", None)
def progress(identity: Identity, query: ById) -> Progress:
    """Return a run's progress, node by node. The reply does not grow with the number of steps."""
    return ProgressTracker(identity, visibility.get(identity, query.id)).read()


@router.get("execution/input", None)
def execution_input(identity: Identity, query: ById) -> dict[str, Any]:
    """Return the state that a run began with: its input, and the defaults of its variables."""
    return serializers.first_state(visibility.get_readable(identity, query.id))


@router.get("execution/manifest", RUN)
def manifest(identity: Identity, query: ById) -> Manifest:
    """Return the manifest of a run's own versions, with the tools and resources as they are now."""
    execution = visibility.get_readable(identity, query.id)
    return versions.preview_of(execution, identity, renewed=True).manifest()


class TraceQuery(PageQuery):
    execution_id: Id
    node_id: str | None = None
    place: str | None = Field(None, max_length=2000)
    """A path without its indexes, as `each/approve`: that node's steps, and their undos."""
    path: str | None = Field(None, max_length=2000)
    """A step's path: the attempts of that step."""
    inside: str | None = Field(None, max_length=2000)
    """The path of a block's step: the steps directly in it."""
    status: StepStatus | None = None
    page_size: int = Field(100, ge=1, le=1000)


@router.get("node-trace/list", None)
def trace(identity: Identity, query: TraceQuery) -> Page[StepView]:
    """List each attempt at each step, in the order in which they ended."""
    execution = visibility.get(identity, query.execution_id)
    steps = serializers.trace(execution).filter(
        **query.model_dump(include={"node_id", "path", "status"}, exclude_none=True, by_alias=False)
    )
    if query.place:
        steps = steps.filter(serializers.at_place(query.place))
    if query.inside:
        steps = steps.filter(serializers.inside(query.inside))
    return Page[StepView].of(steps, query, partial(StepView.of, Viewer(identity, execution)))


class StepQuery(ById):
    execution_id: Id


@router.get("node-trace/input", None)
def step_input(identity: Identity, query: StepQuery) -> step_inputs.StepInput:
    """Return a step's whole input, which the trace truncates. It is rebuilt from the journal."""
    execution = visibility.get_readable(identity, query.execution_id)
    step = find(serializers.trace(execution), "WORKFLOW_STEP_NOT_FOUND", id=query.id)
    return step_inputs.full_input(Viewer(identity, execution), step)


class ReceiptQuery(ById, PageQuery):
    page_size: int = Field(100, ge=1, le=1000)


@router.get("execution/receipt", None)
def receipt(identity: Identity, query: ReceiptQuery) -> receipts.Receipt:
    """List the writes that a run really made, and their undos."""
    return receipts.receipt(visibility.get_readable(identity, query.id), query)


@router.get("wait/todo", None)
def todo(identity: Identity, query: PageQuery) -> Page[WaitView]:
    """List the open waits that the caller may answer, newest first."""
    parts = executions.todo_keys(identity)
    asked, doubted = (part.values_list("key", "time") for part in parts)
    start = (query.page_no - 1) * query.page_size
    keys = asked.union(doubted, all=True).order_by("-time", "-key")[start : start + query.page_size]
    waits = Wait.rows.of(identity.tenant_id).in_bulk(ids := [key for key, _time in keys])
    found = [WaitView.of(waits[key]) for key in ids if key in waits]
    return Page[WaitView](list=found, total=sum(part.count() for part in parts))


@router.post("run-stream", RUN)
def run_stream(identity: Identity, body: StartBody, request: HttpRequest) -> EventStream[events.RunEvent]:
    """Start a run as `run` does, and stream its events."""
    after = _last_event(request)
    return _stream(Viewer(identity, body.run(identity)), after)


@router.post("resume-stream", None)
def resume_stream(identity: Identity, body: AnswerBody) -> EventStream[events.RunEvent]:
    """Answer a wait as `resume` does, and stream the run's events from the answer on."""
    execution = body.resume(identity)
    return _stream(Viewer(identity, execution), execution.waits.get(pk=body.wait_id).closed_seq or 0)


class StreamQuery(ById):
    after: int = Field(0, ge=0, le=2**31 - 1)
    """The `id` of the last event received. The header `Last-Event-ID` takes precedence."""


@router.get("execution/stream", None)
def stream(identity: Identity, query: StreamQuery, request: HttpRequest) -> EventStream[events.RunEvent]:
    """Stream a run's past events, and then new ones, until it has ended or can only wait."""
    viewer = Viewer(identity, visibility.get(identity, query.id))
    return _stream(viewer, _last_event(request) or query.after)


def _last_event(request: HttpRequest) -> int:
    text = request.headers.get("Last-Event-ID", "").strip() or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise PlatformError(
            "REQUEST_INVALID", _("Last-Event-ID must be the `id` of an event of this stream.")
        )
    return int(text)


def _stream(viewer: Viewer, after: int) -> EventStream[events.RunEvent]:
    async def lines() -> AsyncIterator[bytes]:
        # Its id is where the stream begins, so a client that has seen nothing else can come back too.
        yield event(events.meta(viewer.execution), after)
        sent = monotonic()
        async with aclosing(events.follow(viewer, after, KEEP_ALIVE_SECONDS)) as batches:
            async for batch in batches:
                if batch.events or monotonic() - sent > KEEP_ALIVE_SECONDS / 2:
                    yield b"".join(event(each, each["seq"]) for each in batch.events) or KEEP_ALIVE
                    sent = monotonic()
                if not batch.more and batch.status not in BUSY:
                    return

    return EventStream(lines(), check=viewer.check_unchanged)
