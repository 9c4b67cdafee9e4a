"""Bounds the threads that write a model's reply for a stream, fairly between tenants."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from django.utils.translation import gettext as _

from agent_platform import capacity, fair_share, threads
from agent_platform.api import turns
from agent_platform.db.pool import borrowing
from agent_platform.errors import PlatformError
from agent_platform.fair_share import Holdings

RETRY_SECONDS = 5

Send = Callable[[bytes], None]

_lock = threading.Lock()


def check_room() -> None:
    """Refuse the request if its tenant has too many replies under way. Call it before anything is stored."""
    with _lock:
        if not _holdings().allows(fair_share.current()):
            message = _("Too many replies are being written at once. Try again when one has ended.")
            raise PlatformError("TOO_MANY_REQUESTS", message, status=429, data={"retryAfter": RETRY_SECONDS})


def start(name: str, work: Callable[[], object]) -> None:
    """Run `work` on a new thread, which counts against the current share until it ends."""
    share = fair_share.current()

    def run() -> None:
        try:
            work()
        finally:
            with _lock:
                _holdings().remove(share)

    # Under the lock, so that it is counted before it can end.
    with _lock:
        threads.start(name, run)
        _holdings().add(share)


def lines_of(name: str, work: Callable[[Send], None]) -> asyncio.Queue[bytes | None]:
    """Start `work` likewise. Return a queue of the lines that it sends, and None once it has ended."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes | None]()

    def send(line: bytes | None) -> None:
        with suppress(RuntimeError):  # The server has stopped, and its loop with it.
            loop.call_soon_threadsafe(lines.put_nowait, line)

    def run() -> None:
        try:
            with borrowing(turns.connections):
                work(send)
        finally:
            send(None)

    start(name, run)
    return lines


@cache
def _holdings() -> Holdings:
    return Holdings(capacity.model_streams())
