"""Notifies listeners, in any process, that something about a topic changed.

A notification carries no data, and may be lost or repeated: a listener reads the database when it is
notified, and also polls.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from channels.layers import DEFAULT_CHANNEL_LAYER, channel_layers
from django.conf import settings

from agent_platform import threads

logger = logging.getLogger(__name__)

GROUP = "pubsub"
BATCH_SECONDS = 0.008
PROGRESS_SECONDS = 0.1
REJOIN_SECONDS = 1.0
MEMBERSHIP_SECONDS = 60
WARNING_SECONDS = 60

_lock = threading.Lock()
# The tuples are replaced, never changed, so that `announce` reads them without the lock.
_listeners: dict[str, tuple[Callable[[], object], ...]] = {}
_relay: "Relay | None" = None
_quiet_until: dict[str, float] = {}


def announce(topic: str) -> None:
    """Call this process's listeners now, and the others' soon. Never blocks or raises."""
    _call_listeners(topic)
    if relay := _relay or _connect():
        relay.send(topic)


def announce_progress(topic: str) -> None:
    """Announce a frequent change that is only watched. Other processes are notified a little later."""
    _call_listeners(topic)
    if relay := _relay or _connect():
        relay.send_later(topic)


@contextmanager
def listen(topic: str, callback: Callable[[], object]) -> Iterator[None]:
    """Call `callback` for each of the topic's notifications. It may run on any thread, and must be quick."""
    with _lock:
        _listeners[topic] = (*_listeners.get(topic, ()), callback)
    try:
        if relay := _relay or _connect():
            relay.join()
        yield
    finally:
        with _lock:
            others = list(_listeners[topic])
            others.remove(callback)
            if others:
                _listeners[topic] = tuple(others)
            else:
                del _listeners[topic]


def disconnect() -> None:
    """Send what is pending and leave the channel layer, until the next `announce` or `listen`."""
    global _relay
    with _lock:
        relay, _relay = _relay, None
    if relay:
        relay.close()


def warn_of_outage(consequence: str, error: BaseException) -> None:
    """Log each consequence once a minute, however often it happens."""
    if (now := time.monotonic()) >= _quiet_until.get(consequence, 0):
        _quiet_until[consequence] = now + WARNING_SECONDS
        logger.warning("%s (%s). Check Redis and REDIS_URL.", consequence, error)


def _call_listeners(topic: str) -> None:
    for callback in _listeners.get(topic, ()):
        try:
            callback()
        except Exception:
            logger.exception("A listener to %s failed.", topic)


def _connect() -> "Relay | None":
    global _relay
    if not settings.REDIS_URL:
        return None
    with _lock:
        _relay = _relay or Relay()
        return _relay


class Relay:
    """Carries batches of topics to and from the other processes, on a loop and a layer of its own."""

    def __init__(self) -> None:
        self._name = uuid4().hex
        self._pending: set[str] = set()
        self._woken = self._timed = self._joined = False
        self._wake, self._join, self._close = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threads.start("pubsub", self._run, inherit=False)

    def send(self, topic: str) -> None:
        self._pending.add(topic)
        if not self._woken:
            self._woken = True
            self._set(self._wake)

    def send_later(self, topic: str) -> None:
        """Send the topic with the next timed batch. One batch costs this process as much as several steps."""
        self._pending.add(topic)
        if not self._timed:
            self._timed = True
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._loop.call_later, PROGRESS_SECONDS, self._time_is_up)

    def _time_is_up(self) -> None:
        self._timed = False
        self._wake.set()

    def join(self) -> None:
        """Start receiving. A process that only announces is spared the others' traffic."""
        if not self._joined:
            self._joined = True
            self._set(self._join)

    def close(self) -> None:
        self._set(self._close)
        self._thread.join(timeout=1)

    def _set(self, event: asyncio.Event) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(event.set)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._relay())

    async def _relay(self) -> None:
        self._layer = channel_layers.make_backend(DEFAULT_CHANNEL_LAYER)
        # Batches go on being queued for a process that died, until its membership runs out.
        self._layer.group_expiry = MEMBERSHIP_SECONDS
        self._channel = await self._layer.new_channel()
        async with asyncio.TaskGroup() as group:
            tasks = [
                group.create_task(self._repeat(job))
                for job in (self._send_when_woken, self._renew_membership, self._receive)
            ]
            await self._close.wait()
            for task in tasks:
                task.cancel()
        with suppress(Exception):
            await self._layer.group_discard(GROUP, self._channel)
            await self._send_pending()
            await self._layer.close_pools()

    async def _repeat(self, job: Callable[[], Awaitable[None]]) -> None:
        while not self._close.is_set():
            try:
                await job()
            except Exception as error:
                warn_of_outage("Live updates are delayed", error)
                await asyncio.sleep(REJOIN_SECONDS)

    async def _send_when_woken(self) -> None:
        await self._wake.wait()
        # Lowered before the topics are taken, so that one added meanwhile wakes us again.
        self._wake.clear()
        self._woken = False
        await self._send_pending()
        await asyncio.sleep(BATCH_SECONDS)

    async def _send_pending(self) -> None:
        if topics := [self._pending.pop() for _ in range(len(self._pending))]:
            await self._layer.group_send(
                GROUP, {"type": "notification", "sender": self._name, "topics": topics}
            )

    async def _renew_membership(self) -> None:
        """Join the group again, as groups expire and a restarted Redis has forgotten them."""
        await self._join.wait()
        await self._layer.group_add(GROUP, self._channel)
        await asyncio.sleep(REJOIN_SECONDS)

    async def _receive(self) -> None:
        await self._join.wait()
        batch = await self._layer.receive(self._channel)
        if batch["sender"] != self._name:
            for topic in batch["topics"]:
                _call_listeners(topic)
