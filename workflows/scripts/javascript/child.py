"""The program of a child process, which runs one script at a time, each in a fresh context.

It is started without site-packages and imports little, so that replacing a child is quick. Requests
come from the parent, which is trusted, by `marshal`. Replies go back as frames of JSON text.

Its arguments are the folder of the engine and, if it is to load `apis`, those of their libraries.
"""

import marshal
import os
import resource
import select
import signal
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

HEADER = struct.Struct("!cQ")
REQUEST, PARSE, LOG, VALUE, FAILURE = b"R", b"P", b"L", b"V", b"F"

FOLDER = __file__.removesuffix("child.py")
MAX_DEPTH = 256
MAX_LOG_CHARACTERS = 16_000
MAX_LOG_LINES = 200
STACK_BYTES = 4 << 20
INTERPRETER_BYTES = 512 << 20
OUT_OF_MEMORY = '{"kind": "memory"}'


def frame(kind: bytes, body: bytes) -> bytes:
    return HEADER.pack(kind, len(body)) + body


def main() -> None:
    sys.path += sys.argv[1:]
    # The `quickjs` package around it would start a thread pool.
    import _quickjs

    programs = {name: _program(name) for name in ("bigints", "call", "console", "finish", "parse")}
    call_python = None
    if sys.argv[2:]:
        sys.path.append(FOLDER)
        call_python = __import__("apis").call
        programs |= {name: _program(f"apis/{name}") for name in ("binary", "host", "intl", "url")}
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))

    def new_context(program: str) -> tuple[Any, Any]:
        context = _quickjs.Context()
        context.set_max_stack_size(STACK_BYTES)
        return context, context.eval(programs[program])

    # Parsing runs nothing and so leaves nothing behind. One context serves for all of it.
    parser, fresh = new_context("parse"), None
    while True:
        # Made ready while the parent is busy with the last reply.
        fresh = fresh or new_context("call")
        if not (header := sys.stdin.buffer.read(HEADER.size)):
            return
        action, size = HEADER.unpack(header)
        request = marshal.loads(sys.stdin.buffer.read(size))
        try:
            if action == PARSE:
                kind, text = _parse(*parser, **request)
            else:
                kind, text = _run(*fresh, programs, call_python, **request)
        except (_quickjs.JSException, MemoryError) as error:
            out_of_memory = isinstance(error, MemoryError) or str(error).startswith(("null", "InternalError"))
            kind, text = FAILURE, OUT_OF_MEMORY if out_of_memory else '{"kind": "unknown"}'
        signal.setitimer(signal.ITIMER_PROF, 0)
        _send(kind, text)
        if action != PARSE:
            fresh = None


def _parse(context: Any, parse: Any, *, source: str, timeout: float, memory_bytes: int) -> tuple[bytes, str]:
    context.set_memory_limit(memory_bytes)
    _limit_address_space(INTERPRETER_BYTES + 4 * memory_bytes)
    signal.setitimer(signal.ITIMER_PROF, timeout)
    return FAILURE, parse(source)


def _run(
    context: Any,
    call: Any,
    programs: dict[str, str],
    call_python: Callable[[str | None], str] | None,
    *,
    source: str,
    apis: list[str],
    state: str,
    bigints: bool,
    timeout: float,
    memory_bytes: int,
) -> tuple[bytes, str]:
    if apis:
        context.add_callable("callPython", call_python)
        host = context.eval(programs["host"])()
        for name in apis:
            context.eval(programs[name])(host)
    context.set_memory_limit(memory_bytes)
    _limit_address_space(INTERPRETER_BYTES + 4 * memory_bytes)
    if "console" in source:
        context.add_callable("emit", lambda line: _send(LOG, line))
        context.eval(programs["console"])(MAX_LOG_CHARACTERS, MAX_LOG_LINES)
    try:
        values = context.eval(programs["bigints"])(state) if bigints else context.parse_json(state)
    except Exception:
        # The text is valid, so any error means that the engine is out of memory.
        return FAILURE, OUT_OF_MEMORY

    # The engine's own time limit can be caught and outlived. The alarm kills the process. It counts
    # this process's CPU time, so that neither queueing nor others' scripts count against this one.
    signal.setitimer(signal.ITIMER_PROF, max(timeout, 0.001))
    outcome = call(source, values)
    if not isinstance(outcome, str):
        context.set_memory_limit(memory_bytes + (1 << 20))
        outcome = context.eval(programs["finish"])(outcome, MAX_DEPTH)
    if isinstance(outcome, str):
        return VALUE, outcome
    return FAILURE, str(context.eval("({ failure }) => failure")(outcome))


def _program(name: str) -> str:
    with open(f"{FOLDER}{name}.js", encoding="utf-8") as file:  # noqa: PTH123
        return file.read()


def _send(kind: bytes, text: str) -> None:
    sys.stdout.buffer.write(frame(kind, text.encode()))
    sys.stdout.buffer.flush()


@lru_cache(maxsize=1)  # It is nearly always the same as last time.
def _limit_address_space(size: int) -> None:
    """Cap the process's memory, where the system allows it, in case the engine's own limit fails."""
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (size, resource.getrlimit(resource.RLIMIT_AS)[1]))


def _exit_with_parent() -> None:
    # Linux's parent-death signal follows the thread that started us; the socket follows the process.
    hangup = select.poll()
    hangup.register(sys.stdin, select.POLLHUP)
    hangup.poll()
    os._exit(0)


if __name__ == "__main__":
    main()
