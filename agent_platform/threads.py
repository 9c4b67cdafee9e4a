"""Starts threads that carry on in the context of the code that started them.

A plain thread inherits nothing: its log lines name no execution, it speaks the server's language, it skips
the lease check before a send, and its database connection is never closed. All our threads begin here.

With `inherit=False` a thread takes nothing over. That suits one which outlives its starter or serves the
whole process, and one which must not queue for a pooled connection, such as a heartbeat.
"""

import contextvars
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from django.db import connections
from django.utils import timezone, translation

from agent_platform.db import pool

logger = logging.getLogger(__name__)

T = TypeVar("T")


def start(name: str, work: Callable[[], object], *, inherit: bool = True) -> "Thread":
    """Run `work` on a new thread, and return the thread."""
    thread = Thread(name, work, inherit=inherit)
    thread.start()
    return thread


class Thread(threading.Thread):
    """A daemon thread that logs what `work` raises, and closes its database connections as it ends."""

    def __init__(self, name: str, work: Callable[[], object], *, inherit: bool = True) -> None:
        work = partial(_log_failure, name, work)
        work = _in_current_context(work) if inherit else work
        super().__init__(name=name, target=_close_connections_after, args=[work], daemon=True)


class Executor(ThreadPoolExecutor):
    """Runs each call on one of `size` threads, in its submitter's context. Its future gets what it raises.

    A call's database connections are closed after it, unless `keep_connections` is set.
    """

    def __init__(self, name: str, size: int, *, inherit: bool = True, keep_connections: bool = False) -> None:
        super().__init__(size, name)
        self._inherit, self._keep_connections = inherit, keep_connections

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        work: Callable[[], T] = partial(function, *args, **kwargs)
        work = _in_current_context(work) if self._inherit else work
        return super().submit(work if self._keep_connections else partial(_close_connections_after, work))


def _in_current_context(work: Callable[[], T]) -> Callable[[], T]:
    """Return `work` bound to this thread's context variables, language, time zone and connection pool."""
    # Django shows these three only to the thread that set them, so copying the context isn't enough.
    language, zone, lender = translation.get_language(), timezone.get_current_timezone(), pool.current()

    def run() -> T:
        # These two need no undoing: Django stores them in the copied context, which ends with the call.
        translation.activate(language or settings.LANGUAGE_CODE)
        timezone.activate(zone)
        with pool.borrowing(lender):
            return work()

    return partial(contextvars.copy_context().run, run)


def _log_failure(name: str, work: Callable[[], object]) -> None:
    try:
        work()
    except Exception:
        logger.exception("The thread %s failed.", name)


def _close_connections_after(work: Callable[[], T]) -> T:
    try:
        return work()
    finally:
        connections.close_all()
