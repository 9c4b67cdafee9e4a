"""Runs the thread that renews a worker's leases and watches deadlines while its drivers are in a step."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from agent_platform import logs, threads
from agent_platform.db.errors import is_transient
from workflows.models import Execution

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.25

_lock = threading.Lock()
_beats: dict[Callable[[], None], Execution] = {}
_running = False


@contextmanager
def beating(execution: Execution, beat: Callable[[], None]) -> Iterator[None]:
    global _running
    with _lock:
        _beats[beat] = execution
        if not _running:
            threads.start("heartbeat", _run, inherit=False)
            _running = True
    try:
        yield
    finally:
        with _lock:
            del _beats[beat]


def held() -> list[Execution]:
    """Return the executions that this process is driving."""
    with _lock:
        return list(_beats.values())


def _run() -> None:
    global _running
    while True:
        time.sleep(min(TICK_SECONDS, settings.AGENT_LEASE_SECONDS / 4))
        with _lock:
            beats = dict(_beats)
            _running = bool(beats)
        if not beats:
            return
        for beat, execution in beats.items():
            with logs.about(execution.pk):
                try:
                    beat()
                except Exception as error:
                    # An outage is logged once, and not for every lease at every tick.
                    level = logging.DEBUG if is_transient(error) else logging.ERROR
                    logger.log(level, "The lease was not renewed.", exc_info=True)
                    connection.close()
