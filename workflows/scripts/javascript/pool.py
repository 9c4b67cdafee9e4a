"""A bounded pool of child processes, each started when it is first needed, and shared fairly."""

import atexit
import marshal
import os
import signal
import socket
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from agent_platform.fair_share import Queueing, Slots
from workflows.scripts.javascript import child

SIZE = min(max(os.cpu_count() or 1, 4), 16)
# Further children, for tenants and workflows that have no script running while others keep those busy.
RESERVE = 4
# A child times its own script. The parent waits this much longer, in case the child has frozen.
GRACE_SECONDS = 30
API_LIBRARIES = "_cffi_backend", "ada_url", "icu", "tzdata"


@dataclass
class ChildReply:
    """A child's reply, still as JSON text. `kind` also tells why there is none."""

    kind: Literal["value", "failure", "oversize", "timeout", "crash"] = "crash"
    body: bytes = b""
    logs: list[bytes] = field(default_factory=list)


class ChildProcess:
    def __init__(self, has_apis: bool = False) -> None:
        self.has_apis = has_apis
        folders = map(_folder_of, ["_quickjs", *(API_LIBRARIES if has_apis else ())])
        self._socket, theirs = socket.socketpair()
        with theirs:
            # At times Celery sets a process-wide default timeout, which makes new sockets non-blocking.
            theirs.setblocking(True)
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", child.__file__, *folders],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                env={"TZ": "UTC"},
                # Ctrl-C at the terminal is for the parent, which lets running steps finish.
                start_new_session=True,
            )
        self._frames = self._socket.makefile("rb")

    def ask(self, action: bytes, request: dict[str, Any], max_bytes: int) -> ChildReply:
        reply = ChildReply()
        if (timeout := request["timeout"] + GRACE_SECONDS) != self._socket.gettimeout():
            self._socket.settimeout(timeout)
        try:
            self._socket.sendall(child.frame(action, marshal.dumps(request)))
            while True:
                kind, size = child.HEADER.unpack(self._read(child.HEADER.size))
                if kind == child.VALUE and size > max_bytes:
                    reply.kind = "oversize"
                    break
                if kind != child.LOG:
                    reply.body = self._read(size)
                    reply.kind = "value" if kind == child.VALUE else "failure"
                    break
                reply.logs.append(self._read(size))
        except TimeoutError:
            reply.kind = "timeout"
        except (EOFError, ConnectionError):
            if self._process.wait() == -signal.SIGPROF:
                reply.kind = "timeout"
        return reply

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._frames.close()
        self._socket.close()

    def _read(self, size: int) -> bytes:
        if len(data := self._frames.read(size)) < size:
            raise EOFError
        return data


def _folder_of(module: str) -> Path:
    """Return the entry of `sys.path` that a module is imported from."""
    spec = find_spec(module)
    assert spec and spec.origin, f"{module} is a dependency"
    return Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]


_slots = Slots(SIZE + RESERVE, RESERVE)
_idle: list[ChildProcess] = []


def ask(
    request: dict[str, Any], max_bytes: int, action: bytes = child.REQUEST, queueing: Queueing = nullcontext
) -> ChildReply:
    """Return a child's reply to the request. Any wait for a child is spent within `queueing`."""
    needs_apis = bool(request.get("apis"))
    with _slots.held(queueing):
        try:
            process = _idle.pop()
        except IndexError:
            return _ask(ChildProcess(needs_apis), action, request, max_bytes)
        if needs_apis and not process.has_apis:
            # A child can open no files, so it cannot load them now. Its successor serves every script.
            process.end()
            process = ChildProcess(has_apis=True)
        reply = _ask(process, action, request, max_bytes)
        # That child may have died before this request. Scripts have no effects, so a repeat is safe.
        return _ask(ChildProcess(needs_apis), action, request, max_bytes) if reply.kind == "crash" else reply


def _ask(process: ChildProcess, action: bytes, request: dict[str, Any], max_bytes: int) -> ChildReply:
    reusable = False
    try:
        reply = process.ask(action, request, max_bytes)
        reusable = reply.kind in ("value", "failure")
        return reply
    finally:
        if reusable:
            _idle.append(process)
        else:
            process.end()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()
