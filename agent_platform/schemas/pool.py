"""Runs schema checks in child processes, each started when it is first needed.

The library holds the interpreter's lock while it works and cannot be interrupted. A schema that recurses in
two branches takes it exponential time, and even a linear pattern can take minutes, so only a process can be
stopped in time.
"""

import atexit
import json
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from agent_platform.schemas import checker

MAX_SECONDS = 2
# A check that outlasts the first lane's CPU time starts again in the second, so that quick ones never
# queue behind slow ones for long.
_LANES = (threading.BoundedSemaphore(3), 0.05), (threading.BoundedSemaphore(1), MAX_SECONDS)
_SURROGATE = re.compile("[\ud800-\udfff]")

_idle: list[subprocess.Popen[bytes]] = []


def ask(request: dict[str, Any], default: Callable[[Any], Any] | None) -> dict[str, Any] | None:
    """Return a child's reply, or None if it ran out of time or memory. `default` is that of `json.dumps`."""
    # The library takes only what UTF-8 can hold.
    text = _SURROGATE.sub("\ufffd", json.dumps(request, ensure_ascii=False, default=default)).encode()
    for places, seconds in _LANES:
        with places:
            if reply := _exchange(b"%f %b\n" % (seconds, text)):
                return json.loads(reply)
    return None


def _exchange(line: bytes) -> bytes | None:
    child, reply = _take(), b""
    assert child.stdin and child.stdout
    try:
        with suppress(BrokenPipeError):
            child.stdin.write(line)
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
