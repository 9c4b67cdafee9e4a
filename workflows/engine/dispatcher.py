"""Decides which due run gets a worker's next thread, fairly between tenants and between their workflows.

A dispatcher queues workflows and not runs, which stay in the database for whichever worker is first to have
room. A workflow that is given a thread waits for a connection, reads its next due run, and only then queues
again. So runs start no faster than the worker gets through them.
"""

import logging
import threading
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any

from celery.bootsteps import StartStopStep
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from agent_platform import capacity, fair_share, threads
from agent_platform.celery import stopping
from agent_platform.db import outages, pool
from agent_platform.db.errors import is_outage, is_transient
from agent_platform.fair_share import FairQueue, Holdings, Share
from agent_platform.monitoring import pulse
from agent_platform.monitoring.pulse import Duty
from workflows.engine import driver, run_queue, transitions
from workflows.engine.run_queue import Place
from workflows.models import Execution

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.5
# A look at a long queue takes time, so looks are spaced to take no more than this part of it.
LOOK_PART = 0.05
MAX_LOOK_SECONDS = 5.0
STANDSTILL_SECONDS = 1.0
# A run that holds one is computing, as SQLite works within the process. More would only slow each other.
SQLITE_CONNECTIONS = 12
# A workflow that has waited this long for a thread is logged, at most once in WARN_EVERY_SECONDS.
WARN_AFTER_SECONDS = 5.0
WARN_EVERY_SECONDS = 60.0


@dataclass
class _Lane:
    """A workflow that may have due runs. It is either queued for a thread, or one thread is reading it."""

    runs: deque[Place] = field(default_factory=deque)
    """Its next due runs, as they were last read."""
    has_more: bool = True
    """The database may have others."""
    is_stale: bool = False
    """A claim has failed since, so another worker is likely taking the same runs."""
    queued_at: float = 0.0


class Dispatcher:
    def __init__(self) -> None:
        self.threads = Holdings(capacity.run_threads())
        most = settings.AGENT_WORKER_CONNECTIONS
        usual = min(most, SQLITE_CONNECTIONS) if connection.vendor == "sqlite" else most
        self._connections = pool.Pool(usual, STANDSTILL_SECONDS, max_size=2 * most)
        self._executor = threads.Executor("run", self.threads.size, inherit=False, keep_connections=True)
        self._lanes: dict[Share, _Lane] = {}
        self._waiting: FairQueue[_Lane] = FairQueue()
        # Since the last look. A run stays in the queue until its claim commits, or while its row is locked.
        self._tried: set[Place] = set()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._warned_at = float("-inf")
        self._looker = threads.Thread("dispatcher", self._keep_looking, inherit=False)

    def start(self) -> None:
        transitions.due.connect(self._on_due)
        self._looker.start()

    def stop(self) -> None:
        """Start no more runs, and return once those in flight have been handed back."""
        with self._lock:
            self._stopped.set()
        transitions.due.disconnect(self._on_due)
        self._executor.shutdown()
        self._looker.join()
        self._connections.close_idle()

    def offer(self, share: Share) -> bool:
        """Note that a workflow has a due run. Return False if this worker is stopping."""
        with self._lock:
            if lane := self._lanes.get(share):
                lane.has_more = True
            else:
                self._lanes[share] = _Lane()
                self._queue(share)
        return not stopping.is_set()

    def _on_due(self, execution: Execution, **_signal: Any) -> bool:
        return self.offer(execution.share)

    def _has_rival(self, share: Share) -> bool:
        """Return whether a long run should make way. It does not for those who hold more than its share."""
        with self._lock:
            return self._waiting.has_rival(share, self.threads) or self._connections.has_rival(share)

    # With the lock held

    def _queue(self, share: Share) -> None:
        lane = self._lanes[share]
        lane.queued_at = monotonic()
        self._waiting.push(share, lane)
        self._give_out_threads()

    def _give_out_threads(self) -> None:
        if not (stopping.is_set() or self._stopped.is_set()):
            while turn := self._waiting.pop(self.threads):
                self._executor.submit(self._serve, *turn)

    # On a run's thread

    def _serve(self, share: Share, lane: _Lane) -> None:
        """Drive a workflow's next due run, and give the thread back."""
        try:
            with fair_share.charged_to(share), pool.borrowing(self._connections):
                execution_id = self._next_run(share, lane)
                if execution_id and not driver.drive(execution_id, partial(self._has_rival, share)):
                    lane.is_stale = True
        except Exception as error:
            _log_failure(error)
        finally:
            with self._lock:
                self.threads.remove(share)
                self._give_out_threads()

    def _next_run(self, share: Share, lane: _Lane) -> int | None:
        """Take the id of the lane's next run, and queue the lane again unless that is its last."""
        try:
            outages.retry_until_available(connection.ensure_connection)
            if lane.is_stale or not lane.runs:
                # Reset before the read, so that a run which is offered during it is not missed.
                lane.has_more = lane.is_stale = False
                lane.runs = deque(run_queue.due_runs(share, self._tried))
                if len(lane.runs) > 1:
                    lane.has_more = True
            if stopping.is_set() or not lane.runs:
                return None
            self._tried.add(place := lane.runs.popleft())
            return place[0]
        finally:
            with self._lock:
                if lane.runs or lane.has_more:
                    self._queue(share)
                else:
                    del self._lanes[share]

    # On the dispatcher's own thread

    def _keep_looking(self) -> None:
        """Find the runs whose nudge was lost or went to a busy worker, and those whose lease has run out."""
        pause = 0.0
        while not self._stopped.wait(pause):
            began = monotonic()
            try:
                shares = run_queue.due_shares()
            except Exception as error:
                _log_failure(error, level=logging.DEBUG)
                connection.close()
            else:
                self._tried.clear()
                for share in shares:
                    self.offer(share)
                self._warn_if_full()
                pulse.note(Duty.DISPATCH, threads=self.threads.size, busy_threads=self.threads.total)
            pause = min(max(LOOK_SECONDS, (monotonic() - began) / LOOK_PART), MAX_LOOK_SECONDS)

    def _warn_if_full(self) -> None:
        now = monotonic()
        if now - self._warned_at < WARN_EVERY_SECONDS:
            return
        with self._lock:
            stuck = any(now - lane.queued_at > WARN_AFTER_SECONDS for lane in self._lanes.values())
            largest = self.threads.by_share.most_common(1)
        if stuck and largest:
            [(share, held)], self._warned_at = largest, now
            logger.warning(
                "Runs are waiting for this worker. Workflow %s of tenant %s holds %d of its %d threads. "
                "Look for calls that hang, or add a worker.",
                *(share.workflow, share.tenant, held, self.threads.size),
            )


def _log_failure(error: Exception, level: int = logging.WARNING) -> None:
    if isinstance(error, DatabaseError) and is_transient(error):
        level = logging.DEBUG if is_outage(error) else level  # An outage is logged once.
        logger.log(level, "A run is put off, as the database was busy or away %s.", error)
    else:
        logger.error("A run could not be taken up.", exc_info=error)


def announce(execution_id: int) -> None:
    """Pass another process's nudge on to this one's dispatcher."""
    if execution := run_queue.find(execution_id):
        transitions.due.send(Execution, execution=execution)


class WorkerStep(StartStopStep):
    """The part of a Celery worker that starts and stops its dispatcher."""

    def create(self, parent: Any) -> Any:
        return Dispatcher()
