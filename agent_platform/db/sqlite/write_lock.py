"""The lock at which this process's writers queue, fairly between tenants and between their workflows.

SQLite has one writer at a time, and a blocked writer polls with growing sleeps: under load it can wait for
seconds while others pass it. This lock hands the turn on at once, and tenants have it in rotation.
"""

import threading
from itertools import islice
from typing import Any

from django.db import OperationalError

from agent_platform import fair_share
from agent_platform.fair_share import FairQueue, Holdings

TIMEOUT_SECONDS = 30


class Waiter:
    """A thread in the queue. If it brings a `write`, the holder may take that over in place of a turn."""

    def __init__(self, write: Any) -> None:
        self.write = write
        self.share = fair_share.current()
        self.is_queued = True
        self.has_lock = False
        self._asleep = threading.Lock()
        self._asleep.acquire()

    def sleep(self, timeout: float = -1) -> bool:
        return self._asleep.acquire(timeout=timeout)

    def wake(self) -> None:
        self._asleep.release()


_guard = threading.Lock()
_is_held = False
_queue: FairQueue[Waiter] = FairQueue()
_with_writes: dict[Waiter, None] = {}


def is_held() -> bool:
    return _is_held


def acquire(write: Any = None) -> bool:
    """Wait for the lock and return True, or return False once a holder has dealt with `write`."""
    global _is_held
    with _guard:
        if not _is_held:
            _is_held = True
            return True
        waiter = Waiter(write)
        _queue.push(waiter.share, waiter)
        if write:
            _with_writes[waiter] = None
    try:
        if not waiter.sleep(TIMEOUT_SECONDS):
            if _withdraw(waiter):
                raise OperationalError("database is locked")
            waiter.sleep()  # Its write may be committing, so only the holder can say what came of it.
    except BaseException:
        if not _withdraw(waiter) and waiter.has_lock:
            release()
        raise
    return waiter.has_lock


def release() -> None:
    """Hand the lock to the waiter whose turn it is, or leave it free."""
    global _is_held
    with _guard:
        if _queue and (turn := _queue.pop(Holdings(1))):
            waiter = turn[1]
            _with_writes.pop(waiter, None)
            waiter.is_queued, waiter.has_lock = False, True
            waiter.wake()
        else:
            _is_held = False


def take_writes(at_most: int) -> list[Waiter]:
    """Take the oldest waiters that have brought a write out of the queue. The holder must wake each."""
    with _guard:
        taken = list(islice(_with_writes, at_most))
        for waiter in taken:
            _dequeue(waiter)
    return taken


def _withdraw(waiter: Waiter) -> bool:
    """Leave the queue and return True, or return False if the waiter has been served."""
    with _guard:
        if was_queued := waiter.is_queued:
            _dequeue(waiter)
    return was_queued


def _dequeue(waiter: Waiter) -> None:
    _queue.remove(waiter.share, waiter)
    _with_writes.pop(waiter, None)
    waiter.is_queued = False
