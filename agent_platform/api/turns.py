"""Runs the blocking work of requests and streams on a bounded number of threads, fairly between tenants.

Python runs one thread at a time, so each runnable thread slows all others. Work therefore needs one of a
few turns as well as a thread, and queues for both on the event loop. Work that is found waiting, as for
a model, keeps its thread and passes its turn on.
"""

import asyncio
import concurrent.futures
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar, cast

from asgiref.sync import sync_to_async

from agent_platform import capacity, fair_share, threads
from agent_platform.db.pool import Pool, borrowing
from agent_platform.fair_share import Share, Slots

T = TypeVar("T")

# One caller gets three turns, enough to work while the database answers. The others are for newcomers.
TURNS, RESERVED_TURNS = 6, 3
WAITING_SECONDS = 0.05
COMPUTING_SECONDS = 0.015
QUICK_SWITCH_SECONDS = 0.0005
MAX_IDLE_THREADS = 8
_USUAL_SWITCH_SECONDS = sys.getswitchinterval()

connections = Pool(12, timeout=0.25, max_size=48)

_turns = Slots(TURNS, RESERVED_TURNS)
_idle: list["_Thread"] = []
_computing: set["Turn"] = set()
_computing_lock = threading.Lock()


async def run(work: Callable[[], T]) -> T:
    """Run a function once the current share's turn has come, with a borrowed database connection."""
    turn = Turn(fair_share.current())
    await turn.take()
    return await turn.run(work)


class Turn(concurrent.futures.Executor):
    """A share's right to run one function on a thread. Once it is taken, either run that or give it back."""

    def __init__(self, share: Share) -> None:
        self.share = share
        self._held: list[Slots] = []
        self._lock = threading.Lock()

    def take_at_once(self) -> bool:
        """Take what is free, and return whether that is all. If not, go on with `take`."""
        for slots in (_threads(), _turns)[len(self._held) :]:
            if not slots.take(self.share, timeout=0):
                return False
            self._held.append(slots)
        return True

    async def take(self) -> None:
        try:
            while not self.take_at_once():
                await self._queue_for(_turns if self._held else _threads())
        except BaseException:
            self.give_back()
            raise

    def give_back(self, keep: int = 0) -> None:
        with self._lock:
            while len(self._held) > keep:
                self._held.pop().give_back(self.share)
            _note_computing(self, False)

    async def run(self, work: Callable[[], T]) -> T:
        executor = cast(threads.Executor, self)  # Only `submit` is called.
        return await sync_to_async(_with_connection, thread_sensitive=False, executor=executor)(work)

    def submit(
        self, function: Callable[..., T], /, *args: Any, **kwargs: Any
    ) -> concurrent.futures.Future[T]:
        """Start the function for asgiref. All is given back when it ends, though nobody awaits it by then."""
        try:
            thread = _idle.pop() if _idle else _Thread()
            cpu = thread.cpu_seconds()
            future = thread.submit(function, *args, **kwargs)
        except BaseException:
            self.give_back()
            raise
        future.add_done_callback(lambda _future: self._end(thread))
        asyncio.get_running_loop().call_later(WAITING_SECONDS, self._watch, thread, cpu, cpu)
        return future

    async def _queue_for(self, slots: Slots) -> None:
        served = asyncio.Event()
        request = slots.request(self.share, waker(served))
        try:
            if not request.is_served:
                await served.wait()
        finally:
            if not slots.withdraw(request):
                self._held.append(slots)

    def _watch(self, thread: "_Thread", cpu_at_start: float, cpu_before: float) -> None:
        """Pass the turn on once the thread has used no CPU for a while, and notice if it uses much."""
        cpu = thread.cpu_seconds()
        with self._lock:
            if not self._held:
                return
            _note_computing(self, cpu != cpu_before and cpu - cpu_at_start > COMPUTING_SECONDS)
        if cpu == cpu_before:
            self.give_back(keep=1)
        else:
            asyncio.get_running_loop().call_later(WAITING_SECONDS, self._watch, thread, cpu_at_start, cpu)

    def _end(self, thread: "_Thread") -> None:
        if len(_idle) < MAX_IDLE_THREADS:
            _idle.append(thread)
        else:
            thread.shutdown(wait=False)
        self.give_back()


def _note_computing(turn: Turn, is_computing: bool) -> None:
    """Have Python switch threads sooner while any request computes at length, as a large validation does.

    Every other thread waits that long after each query and each read of a socket. Always to switch so soon
    would slow a server that has many runs.
    """
    if is_computing != (turn in _computing):
        with _computing_lock:
            (_computing.add if is_computing else _computing.remove)(turn)
            sys.setswitchinterval(QUICK_SWITCH_SECONDS if _computing else _USUAL_SWITCH_SECONDS)


def waker(event: asyncio.Event) -> Callable[[], None]:
    """Return a function with which any thread can set an event of the running loop."""
    return partial(_wake, asyncio.get_running_loop(), event)


def _wake(loop: asyncio.AbstractEventLoop, event: asyncio.Event) -> None:
    with suppress(RuntimeError):  # The server has stopped, and its loop with it.
        loop.call_soon_threadsafe(event.set)


class _Thread(threads.Executor):
    def __init__(self) -> None:
        # asgiref carries the context across, and `_with_connection` borrows the connection.
        super().__init__("request", 1, inherit=False, keep_connections=True)
        self._clock: int | None = None
        if hasattr(time, "pthread_getcpuclockid"):
            self.submit(self._find_clock)

    def _find_clock(self) -> None:
        self._clock = time.pthread_getcpuclockid(threading.get_ident())

    def cpu_seconds(self) -> float:
        """Return the CPU time that the thread has used. Where the system doesn't say, it is always 0."""
        with suppress(OSError):  # It has just ended.
            if self._clock is not None:
                return time.clock_gettime(self._clock)
        return 0


@cache
def _threads() -> Slots:
    return Slots(capacity.request_threads())


def _with_connection(work: Callable[[], T]) -> T:
    with borrowing(connections):
        return work()
