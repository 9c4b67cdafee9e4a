"""Runs Celery's worker on a thread. It hands nudges to their tasks' own threads, and never waits for one."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from celery.concurrency.thread import TaskPool
from celery.exceptions import WorkerShutdown
from celery.worker.consumer import Consumer
from django.conf import settings
from kombu.exceptions import OperationalError

from agent_platform import threads
from agent_platform.celery import NUDGE_HEADER, app, local_workers, stopping
from agent_platform.pubsub import warn_of_outage
from agent_platform.serving.task_threads import TaskThreads

# The longest that a read from Redis goes without a look at `stopping`.
POLL_SECONDS = 0.05
# The broker in memory carries no nudges, only what a plug-in sends with Celery's own calls.
MEMORY_POLL_SECONDS = 0.25
RECONNECT_SECONDS = 1.0


class ThreadPool(TaskPool):
    """The threads for messages that are not nudges."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.executor = threads.Executor("task", self.limit, inherit=False)


class NudgeConsumer(Consumer):
    def loop(self, _self: Any, connection: Any, consumer: Any, *_rest: Any) -> None:
        consumer.on_message = partial(_receive, self.create_task_handler())
        consumer.channel.do_restore = False  # Nudges that it cannot put back, it would dump to a file.
        consumer.consume()
        if settings.REDIS_URL:
            # Closing the channel waits for its blocking read to end.
            consumer.channel.brpop_timeout = POLL_SECONDS
        while not stopping.is_set():
            try:
                connection.drain_events(timeout=POLL_SECONDS if settings.REDIS_URL else 0)
            except TimeoutError:
                if settings.REDIS_URL:
                    # A server that vanished without closing the socket looks like an idle one.
                    connection.transport.cycle.maybe_check_brpop_health()
                else:
                    stopping.wait(MEMORY_POLL_SECONDS)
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


def _receive(leave_to_celery: Callable[[Any], None], message: Any) -> None:
    headers = message.headers
    if NUDGE_HEADER not in headers or headers["task"] not in app.tasks:
        leave_to_celery(message)
        return
    message.ack()
    if not headers["expires"] or datetime.fromisoformat(headers["expires"]) > datetime.now(UTC):
        args, *_rest = message.decode()
        local_workers[0](app.tasks[headers["task"]], tuple(args))


class Worker(threads.Thread):
    """The worker's thread. It runs until `stopping` is set and the tasks in flight have ended."""

    def __init__(self) -> None:
        self._tasks = TaskThreads()
        self._controller = app.WorkController(
            pool_cls=ThreadPool,
            consumer_cls=NudgeConsumer,
            use_eventloop=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        super().__init__("worker", self._work, inherit=False)

    def start(self) -> None:
        # Before the thread runs, or beat's first nudges could find no worker.
        local_workers.append(self._tasks.offer)
        super().start()

    def _work(self) -> None:
        try:
            self._controller.start()
        finally:
            local_workers.remove(self._tasks.offer)
        if stopping.is_set():
            self._tasks.join()
