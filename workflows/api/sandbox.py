"""The route that streams a trial: `/agent/workflow-def/sandbox-stream`."""

import asyncio
import threading
from collections.abc import AsyncIterator
from time import monotonic
from typing import Any

from django.utils import translation

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body
from agent_platform.api.streams import KEEP_ALIVE, KEEP_ALIVE_SECONDS, EventStream, Send, event, from_thread
from agent_platform.tenancy.identity import Identity
from workflows import sandbox
from workflows.api.definitions import Dsl
from workflows.engine.driver import GRACE_SECONDS
from workflows.executions.operations import RUN
from workflows.sandbox import limits
from workflows.sandbox.events import TrialEvent

router = Router("workflow-def")

EVENTS_AHEAD = 16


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
    trial = sandbox.start(identity, body.dsl, body.input or {}, body.answers or {}, body.pinned or {})
    limits.acquire(trial)
    return EventStream(_lines(trial, translation.get_language()))


async def _lines(trial: sandbox.Trial, language: str) -> AsyncIterator[bytes]:
    """Yield the trial's events. It runs on a thread of its own, at most a few events ahead of the client."""
    credits, disconnected = threading.Semaphore(EVENTS_AHEAD), threading.Event()

    def run(send: Send) -> None:
        try:
            for each in trial.events():
                send(event(each, 0 if each["type"] == "META" else each["seq"]))
                # Past the deadline only the last event follows, so a stalled client cannot keep the thread.
                credits.acquire(timeout=max(0, trial.deadline - monotonic()))
                if disconnected.is_set():
                    return
        finally:
            limits.release(trial)

    lines = from_thread("trial", language, run)
    try:
        while True:
            remaining = trial.deadline + GRACE_SECONDS - monotonic()
            try:
                async with asyncio.timeout(min(remaining, KEEP_ALIVE_SECONDS)):
                    line = await lines.get()
            except TimeoutError:
                if remaining > KEEP_ALIVE_SECONDS:
                    yield KEEP_ALIVE
                    continue
                with translation.override(language):
                    last = trial.timeout_event()
                yield event(last, last["seq"])
                return
            if line is None:
                return
            yield line
            credits.release()
    finally:
        disconnected.set()
        credits.release()
