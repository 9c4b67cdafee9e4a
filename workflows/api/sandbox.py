"""The route that streams a trial: `/agent/workflow-def/sandbox-stream`."""

import asyncio
from collections.abc import AsyncIterator
from time import monotonic
from typing import Any

from django.utils import translation

from agent_platform import sending
from agent_platform.api import turns
from agent_platform.api.router import Router
from agent_platform.api.schemas import Body
from agent_platform.api.streams import KEEP_ALIVE, KEEP_ALIVE_SECONDS, EventStream, event
from agent_platform.tenancy.identity import Identity
from workflows import sandbox
from workflows.api.definitions import Dsl
from workflows.engine.driver import GRACE_SECONDS
from workflows.executions.operations import RUN
from workflows.sandbox import limits
from workflows.sandbox.events import TrialEvent

router = Router("workflow-def")


class TrialBody(Body):
    dsl: Dsl
    input: dict[str, Any] | None = None
    answers: dict[str, Any] | None = None
    """By node id or step path: a gate's feedback, or an event's payload."""
    pinned: dict[str, Any] | None = None
    """By node id or step path: the output with which the node is mocked."""


@router.post("sandbox-stream", RUN)
def sandbox_stream(identity: Identity, body: TrialBody) -> EventStream[TrialEvent]:
    """Run a trial, which stores no execution. Reads and model calls are real, and writes are simulated."""
    limits.check_room(identity.tenant_id)  # Before the definition is read, which may take long.
    trial = sandbox.start(identity, body.dsl, body.input or {}, body.answers or {}, body.pinned or {})
    limits.acquire(trial)
    return EventStream(_lines(trial, translation.get_language()))


async def _lines(trial: sandbox.Trial, language: str) -> AsyncIterator[bytes]:
    """Yield the trial's events. Each step waits for its tenant's turn, and for the client to keep up."""
    events, is_open = trial.events(), True

    def next_line() -> bytes | None:
        with translation.override(language), sending.wanted_while(lambda: is_open):
            each = next(events, None)
        return each and event(each, 0 if each["type"] == "META" else each["seq"])

    step = None
    try:
        while True:
            step = asyncio.ensure_future(turns.run(next_line))
            overdue_at = max(trial.deadline, monotonic()) + GRACE_SECONDS
            while not await _ends_within(step, min(overdue_at - monotonic(), KEEP_ALIVE_SECONDS)):
                if monotonic() >= overdue_at:
                    with translation.override(language):
                        last = trial.timeout_event()
                    yield event(last, last["seq"])
                    return
                yield KEEP_ALIVE
            if (line := step.result()) is None:
                return
            yield line
    finally:
        is_open = False
        if step:
            step.cancel()
        limits.release(trial)


async def _ends_within(step: asyncio.Future[Any], seconds: float) -> bool:
    await asyncio.wait([step], timeout=seconds)
    return step.done()
