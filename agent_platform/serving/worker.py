"""Runs Celery's worker on a thread, with a pool whose threads share a few database connections."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from celery.concurrency.thread import TaskPool
from celery.exceptions import WorkerShutdown
from celery.worker.consumer import Consumer
from django import db
from django.conf import settings
from kombu.exceptions import OperationalError

from agent_platform import threads
from agent_platform.celery import app, stopping
from agent_platform.db import outages, pool
from agent_platform.pubsub import warn_of_outage

# The longest that any wait goes without a look at `stopping`.
POLL_SECONDS = 0.05
RECONNECT_SECONDS = 1.0
STANDSTILL_SECONDS = 1.0


class ThreadPool(TaskPool):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.executor = threads.Executor("task", self.limit, inherit=False, keep_connections=True)
        self._connections = pool.Pool(settings.AGENT_WORKER_CONNECTIONS, STANDSTILL_SECONDS)
        self._busy = 0
        self._freed = threading.Condition()

    def wait_for_thread(self, timeout: float) -> bool:
        with self._freed:
            return self._freed.wait_for(lambda: self._busy < self.limit, timeout)

    def on_apply(self, target: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        def run(*args: Any, **kwargs: Any) -> Any:
            with pool.borrowing(self._connections):
                outages.retry_until_available(db.connection.ensure_connection)
                return target(*args, **kwargs)

        with self._freed:
            self._busy += 1
        result = super().on_apply(run, *args, **kwargs)
        result.f.add_done_callback(self._free_thread)
        return result

    def on_stop(self) -> None:
        super().on_stop()
        self._connections.close_idle()

    def _free_thread(self, _task: Future[Any]) -> None:
        with self._freed:
            self._busy -= 1
            self._freed.notify()


class PacedConsumer(Consumer):
    """Takes a message exactly when a thread and a connection are free.

    Celery's own loops either hoard messages that another worker could run, or notice a freed
    thread only after a second or two.
    """

    def loop(self, _self: Any, connection: Any, consumer: Any, *_rest: Any) -> None:
        consumer.on_message = self.create_task_handler()
        consumer.channel.do_restore = False  # Nudges that it cannot put back, it would dump to a file.
        consumer.consume()
        if settings.REDIS_URL:
            # Closing the channel waits for its blocking read to end.
            consumer.channel.brpop_timeout = POLL_SECONDS
        while not stopping.is_set():
            if not self.pool.wait_for_thread(POLL_SECONDS):
                continue
            try:
                connection.drain_events(timeout=POLL_SECONDS)
            except TimeoutError:
                if settings.REDIS_URL:
                    # A server that vanished without closing the socket looks like an idle one.
                    connection.transport.cycle.maybe_check_brpop_health()
        raise WorkerShutdown(0)

    def ensure_connected(self, conn: Any) -> Any:
        """Retry at a steady pace and for ever, where Celery backs off to half a minute."""
        while True:
            try:
                return conn.ensure_connection(max_retries=0)
            except OperationalError as error:
                warn_of_outage("The worker is waiting for its broker", error)
            if stopping.wait(RECONNECT_SECONDS):
                raise WorkerShutdown(0)


class Worker(threads.Thread):
    """The worker's thread. It runs until `stopping` is set and the tasks in flight have ended."""

    def __init__(self) -> None:
        controller = app.WorkController(
            pool_cls=ThreadPool,
            consumer_cls=PacedConsumer,
            use_eventloop=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        super().__init__("worker", controller.start, inherit=False)
