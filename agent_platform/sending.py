"""Lets the engine stop a step's write at the last moment before it leaves the process.

Code that sends to an outside system calls `about_to_send()` once it is connected, just before the first
byte that can cause a write. Outside a step, that does nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None] | None] = ContextVar("check before sending", default=None)


@contextmanager
def checked_by(check: Callable[[], None]) -> Iterator[None]:
    """Call `check` before each send of the block and of its threads. It stops the send by raising."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def about_to_send() -> None:
    """Raise if the step that is running may no longer send, as when its worker has lost the lease."""
    if check := _check.get():
        check()
