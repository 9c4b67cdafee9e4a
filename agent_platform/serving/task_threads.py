"""Runs nudged tasks, each on threads of its own, so that a slow task holds up no other.

A call never runs beside itself and never piles up: however often it is nudged meanwhile, it runs once more.
So a periodic task, which has no arguments, takes one thread at most.
"""

import logging
import threading
from typing import Any

from celery import Task

from agent_platform import fair_share, threads
from agent_platform.celery import stopping
from agent_platform.db import pool
from agent_platform.fair_share import FairQueue, Holdings, Share

logger = logging.getLogger(__name__)

THREADS_PER_TASK = 16
IDLE_CONNECTIONS = 4

Arguments = tuple[Any, ...]


class TaskThreads:
    def __init__(self) -> None:
        # The threads bound the connections, so no task queues for one.
        self._connections = pool.Pool(IDLE_CONNECTIONS, timeout=0)
        self._lanes: dict[str, _Lane] = {}
        self._lock = threading.Lock()

    def offer(self, task: "Task[Any, Any]", args: Arguments) -> None:
        """Have the task called soon with these arguments. Never blocks."""
        with self._lock:
            if task.name not in self._lanes:
                self._lanes[task.name] = _Lane(task, self._connections)
            lane = self._lanes[task.name]
        lane.offer(args)

    def join(self) -> None:
        """Return once the calls in flight have ended. Call it after `stopping` is set."""
        for lane in list(self._lanes.values()):
            lane.join()
        self._connections.close_idle()


class _Lane:
    """One task's threads, and its calls that wait for them."""

    def __init__(self, task: "Task[Any, Any]", connections: pool.Pool) -> None:
        self._task, self._connections = task, connections
        self._executor = threads.Executor(task.name, THREADS_PER_TASK, inherit=False, keep_connections=True)
        self._holdings = Holdings(THREADS_PER_TASK)
        self._queue: FairQueue[Arguments] = FairQueue()
        self._wanted: set[Arguments] = set()
        self._running: set[Arguments] = set()
        self._lock = threading.Lock()

    def offer(self, args: Arguments) -> None:
        with self._lock:
            if args not in self._wanted and args not in self._running:
                self._queue.push(Share(args[0] if getattr(self._task, "per_tenant", False) else None), args)
            self._wanted.add(args)
            self._give_out_threads()

    def join(self) -> None:
        with self._lock:
            self._executor.shutdown(wait=False)
        self._executor.shutdown()

    def _give_out_threads(self) -> None:
        while not stopping.is_set() and (turn := self._queue.pop(self._holdings)):
            share, args = turn
            self._wanted.remove(args)
            self._running.add(args)
            self._executor.submit(self._call, share, args)

    def _call(self, share: Share, args: Arguments) -> None:
        try:
            with fair_share.charged_to(share), pool.borrowing(self._connections):
                self._task(*args)
        except Exception:
            logger.exception("The task %s failed.", self._task.name)
        finally:
            with self._lock:
                self._holdings.remove(share)
                self._running.remove(args)
                if args in self._wanted:
                    self._queue.push(share, args)
                self._give_out_threads()
