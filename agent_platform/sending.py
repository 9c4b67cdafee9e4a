"""Lets the engine stop a step's write at the last moment before it leaves the process, and give up a read.

Code that sends to an outside system calls `about_to_send()` once it is connected, just before the first
byte that can cause a write. Outside a step, that does nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from agent_platform.errors import PlatformError
from agent_platform.i18n import gettext as _

_check: ContextVar[Callable[[], None] | None] = ContextVar("check before sending", default=None)
_wanted: ContextVar[tuple[Callable[[], bool], float] | None] = ContextVar("reply is wanted", default=None)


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


@contextmanager
def wanted_while(is_wanted: Callable[[], bool], ask_every: float = 0.25) -> Iterator[None]:
    """Have the block's HTTP and model calls fail, instead of waiting on, once nobody wants their replies."""
    token = _wanted.set((is_wanted, ask_every))
    try:
        yield
    finally:
        _wanted.reset(token)


def seconds_to_wait(seconds: float) -> float:
    """Return how much of this time to wait for a reply before asking again. Raise if it is unwanted."""
    if (wanted := _wanted.get()) is None:
        return seconds
    is_wanted, ask_every = wanted
    if not is_wanted():
        raise PlatformError("CLIENT_LEFT", _("The call was given up, because its client has left."))
    return min(seconds, ask_every)
