"""One thread in each worker that looks in on its drivers while they are busy with a step."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.25

_lock = threading.Lock()
_beats: set[Callable[[], None]] = set()
_running = False


@contextmanager
def beating(beat: Callable[[], None]) -> Iterator[None]:
    global _running
    with _lock:
        _beats.add(beat)
        if not _running:
            threading.Thread(target=_run, name="heartbeat", daemon=True).start()
            _running = True
    try:
        yield
    finally:
        with _lock:
            _beats.discard(beat)


def worker_is_full() -> bool:
    return len(_beats) >= settings.AGENT_WORKER_THREADS


def _run() -> None:
    global _running
    while True:
        time.sleep(min(TICK_SECONDS, settings.AGENT_LEASE_SECONDS / 4))
        with _lock:
            beats = list(_beats)
            _running = bool(beats)
        if not beats:
            connection.close()
            return
        for beat in beats:
            try:
                beat()
            except Exception:
                logger.exception("A lease was not renewed.")
                connection.close()
