"""Works through what has fallen due, such as timers, on time and in turns between tenants and workflows.

The database is read again and again while the work goes on, so a newcomer never waits for another's backlog.
"""

import logging
from collections.abc import Callable, Iterable
from datetime import datetime
from math import inf
from time import monotonic
from typing import Any, NamedTuple

from agent_platform import clock
from agent_platform.celery import stopping
from agent_platform.db import row_locks
from agent_platform.db.errors import is_transient
from agent_platform.fair_share import FairQueue, Holdings, Share

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.1
# A look at a long backlog takes time, so looks are spaced to take no more than this part of it.
LOOK_PART = 0.25
# Most locks are the platform's own and brief, so at first a job that met one is soon tried again.
BRIEF_LOCK_SECONDS, QUICK_RETRY_SECONDS, RETRY_SECONDS = 0.5, 0.02, 1.0
# From one of beat's ticks until just after the next.
SHIFT_SECONDS = 1.2
MIN_PAUSE_SECONDS = 0.05


class Job(NamedTuple):
    """One transaction that is due, after which it no longer is. Equal jobs are the same."""

    share: Share
    subject: str
    """Names what it is about, such as "execution 7"."""
    action: Callable[..., object]
    args: tuple[Any, ...]


def work_through(find: Callable[[], Iterable[Job]]) -> None:
    """Do the jobs that `find` returns, until it has none left but those that are held up or have failed."""
    backlog = _Backlog(find)
    while not stopping.is_set():
        if backlog.look():
            backlog.work_until_next_look()
        elif backlog.expects_retry:
            stopping.wait(QUICK_RETRY_SECONDS)
        else:
            return


def keep_time(work: Callable[[], None], next_due: Callable[[datetime], datetime | None]) -> None:
    """Call `work` now, and whenever more falls due before beat's next tick.

    `next_due` returns the first due time after the one that it is given.
    """
    shift_ends = monotonic() + SHIFT_SECONDS
    while True:
        began = clock.now()
        work()
        due = next_due(began)
        pause = max((due - clock.now()).total_seconds(), MIN_PAUSE_SECONDS) if due else inf
        if monotonic() + pause > shift_ends or stopping.wait(pause):
            return


class _Backlog:
    def __init__(self, find: Callable[[], Iterable[Job]]) -> None:
        self.expects_retry = False
        """A job that is due has met a lock that is likely to be brief."""
        self._find = find
        self._queue: FairQueue[Job] = FairQueue()
        self._turn = Holdings(1)
        # When each known job may be queued again.
        self._not_before: dict[Job, float] = {}
        self._retry_soon: set[Job] = set()
        self._next_look = 0.0

    def look(self) -> bool:
        """Queue the jobs that have fallen due, and return whether any are queued."""
        began = monotonic()
        self._not_before = {job: self._not_before.get(job, -inf) for job in self._find()}
        for job, time in self._not_before.items():
            if time <= began:
                self._queue.push(job.share, job)
                self._not_before[job] = inf
        self.expects_retry = any(job in self._not_before for job in self._retry_soon)
        self._next_look = began + max(LOOK_SECONDS, (monotonic() - began) / LOOK_PART)
        return bool(self._queue)

    def work_until_next_look(self) -> None:
        while not stopping.is_set() and (turn := self._queue.pop(self._turn)):
            share, job = turn
            self._turn.remove(share)
            self._retry_soon.discard(job)
            if job in self._not_before:  # Or else another worker has done it.
                self._not_before[job] = self._try(job)
            if monotonic() >= self._next_look:
                return

    def _try(self, job: Job) -> float:
        """Do the job, and return when it may be tried again."""
        try:
            if row_locks.attempt(job.subject, job.action, *job.args):
                return inf
        except Exception as error:
            if is_transient(error):
                raise
            logger.exception("Work on %s has failed, and will be tried again.", job.subject)
            return monotonic() + RETRY_SECONDS
        if row_locks.held_up_for(job.subject) < BRIEF_LOCK_SECONDS:
            self._retry_soon.add(job)
            return monotonic() + QUICK_RETRY_SECONDS
        return monotonic() + RETRY_SECONDS
