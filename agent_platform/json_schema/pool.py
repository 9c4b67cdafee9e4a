"""Runs schema checks in child processes, each started when it is first needed.

The library holds the interpreter's lock while it works and cannot be interrupted. A schema that recurses in
two branches takes it exponential time, and even a linear pattern can take minutes, so only a process can be
stopped in time.
"""

import atexit
import json
import math
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib.util import find_spec
from pathlib import Path
from time import monotonic
from typing import Any

from django.utils.translation import gettext as _

from agent_platform import fair_share, surrogates
from agent_platform.db import pool
from agent_platform.errors import PlatformError
from agent_platform.fair_share import Share, Slots
from agent_platform.json_schema import checker

MAX_SECONDS = 2
_QUICK_SECONDS = 0.05
# A check that outlasts the quick lane's CPU time starts again in the slow one, so that quick ones never
# queue behind slow ones for long.
_quick_lane, _slow_lane = Slots(4), Slots(1)
_deadline = ContextVar("the deadline of schema checks", default=math.inf)

_idle: list[subprocess.Popen[bytes]] = []


def ask(
    tenant_id: int, request: dict[str, Any], default: Callable[[Any], Any] | None
) -> dict[str, Any] | None:
    """Return a child's reply, or None if it ran out of time or memory. `default` is that of `json.dumps`."""
    # The library takes only what UTF-8 can hold.
    text = surrogates.replace(json.dumps(request, ensure_ascii=False, default=default), "\ufffd").encode()
    # A quick check is made whatever the time, so that a reply which came just in time is not lost.
    with _quick_lane.held():
        reply = _exchange(_QUICK_SECONDS, text)
    reply = reply or _exchange_slowly(tenant_id, text)
    return json.loads(reply) if reply else None


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """Have the slow checks within this block stop at a time of `time.monotonic`."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def _exchange_slowly(tenant_id: int, text: bytes) -> bytes | None:
    share = Share(tenant_id, fair_share.current().workflow)
    pool.release()
    if _slow_lane.take(share, timeout=min(_seconds_left(), threading.TIMEOUT_MAX)):
        try:
            if reply := _exchange(min(_seconds_left(), MAX_SECONDS), text):
                return reply
        finally:
            _slow_lane.give_back(share)
    _seconds_left()
    return None


def _seconds_left() -> float:
    """Return the time until the deadline, or raise the error that says that it has passed."""
    if (left := _deadline.get() - monotonic()) < 0.001:
        message = _(
            "The time ran out while a value was checked against its JSON Schema. Simplify the schema."
        )
        raise PlatformError("SCHEMA_CHECK_TIMEOUT", message, status=504, retryable=True)
    return left


def _exchange(seconds: float, text: bytes) -> bytes | None:
    child, reply = _take(), b""
    assert child.stdin and child.stdout
    try:
        with suppress(BrokenPipeError):
            child.stdin.write(b"%f %b\n" % (seconds, text))
            child.stdin.flush()
            reply = child.stdout.readline()
    finally:
        if answered := reply.endswith(b"\n"):
            _idle.append(child)
        else:
            _end(child)
    return reply if answered else None


def _take() -> subprocess.Popen[bytes]:
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _end(child)
        return child
    library = find_spec("jsonschema_rs")
    assert library and library.origin, "jsonschema-rs is a dependency"
    return subprocess.Popen(
        [sys.executable, "-I", "-S", checker.__file__, Path(library.origin).parents[1]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={},
        # Ctrl-C at the terminal is for the parent, which lets running steps finish.
        start_new_session=True,
    )


def _end(child: subprocess.Popen[bytes]) -> None:
    # Leaving the block closes its pipes, and waits for it.
    with suppress(BrokenPipeError), child:
        child.kill()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _end(_idle.pop())
