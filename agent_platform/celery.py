"""The Celery app. Its messages are nudges: they may be lost or repeated, and the database is the truth."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from celery import Celery, Task
from django.apps import apps
from django.conf import settings
from django.db import Error as DatabaseError

from agent_platform import threads
from agent_platform.db.errors import is_outage, is_transient
from agent_platform.pubsub import warn_of_outage

logger = logging.getLogger(__name__)

# Workers take from the two in turn, so that a sweep doesn't wait behind a backlog of other nudges.
WORK_QUEUE = "work"
BEAT_QUEUE = "beat"
NUDGE_HEADER = "nudge"

stopping = threading.Event()
"""Set when this process begins a graceful shutdown."""

local_workers: list[Callable[["Task[Any, Any]", tuple[Any, ...]], None]] = []
"""For each worker in this process, the function that hands it a task and its arguments."""


def _configuration() -> dict[str, Any]:
    redis_options = {
        "global_keyprefix": f"{settings.REDIS_PREFIX}:celery:",
        "ack_emulation": False,
        "priority_steps": [0],
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_timeout": 2,
    }
    return {
        "broker_url": settings.REDIS_URL or "memory://localhost",
        "broker_transport_options": redis_options if settings.REDIS_URL else {},
        "broker_connection_retry_on_startup": True,
        "broker_channel_error_retry": True,
        "task_queues": {WORK_QUEUE: {}, BEAT_QUEUE: {"exchange": BEAT_QUEUE, "routing_key": BEAT_QUEUE}},
        "task_default_queue": WORK_QUEUE,
        "task_ignore_result": True,
        "task_publish_retry": False,
        "result_expires": None,
        # For messages that are not nudges: see serving/task_threads.py for those.
        "worker_concurrency": 16,
        # Nudges are acknowledged at once, and must not wait for room behind other messages.
        "worker_prefetch_multiplier": 0,
        "worker_enable_prefetch_count_reduction": False,
        "worker_enable_remote_control": False,
        "worker_disable_rate_limits": True,
        # Concerns only tasks that are acknowledged late, but Celery warns while it is off.
        "worker_cancel_long_running_tasks_on_connection_loss": True,
        "beat_schedule": {},
    }


class _BaseTask(Task):
    """A task that gives up on a transient database error, as a later nudge or sweep repeats it."""

    per_tenant = False
    """Its first argument is a tenant's id, and its threads are shared fairly between tenants."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self.run(*args, **kwargs)
        except DatabaseError as error:
            if not is_transient(error):
                raise
            # An outage is logged once, and not by every task at every tick.
            level = logging.DEBUG if is_outage(error) else logging.WARNING
            logger.log(level, "%s is put off, as the database was busy or away %s.", self.name, error)
            return None


# Celery's Django fixup would close the database connection around every task.
app: "Celery[Any]" = Celery("agent_platform", fixups=[], task_cls=_BaseTask)
app.add_defaults(_configuration)
app.autodiscover_tasks(lambda: [config.name for config in apps.get_app_configs()])
app.set_default()

_publisher = threads.Executor("publisher", 1, inherit=False, keep_connections=True)
_failed_at = float("-inf")


def every(seconds: float, task: "Task[Any, Any]") -> None:
    """Have beat nudge a task when it starts, and then at this interval. Call it in a `tasks` module."""
    app.conf.beat_schedule[task.name] = {
        "task": task.name,
        "schedule": seconds,
        # Beat remembers nothing, so waiting out a first interval would let restarts starve a daily task.
        "last_run_at": datetime.fromtimestamp(0, UTC),
        # What piled up while no worker ran is dropped unread.
        "options": {"queue": BEAT_QUEUE, "expires": max(seconds, 60)},
    }


def nudge(task: "Task[Any, Any]", *args: Any, **options: Any) -> None:
    """Ask for a task to run, with `apply_async`'s options. Returns at once, even if the broker is down.

    The arguments are numbers or text. Equal nudges that wait for a thread count as one.
    """
    if not settings.REDIS_URL:
        for offer in local_workers[:1]:
            offer(task, args)
        return
    with suppress(RuntimeError):  # The interpreter is exiting.
        _publisher.submit(_publish, task, args, options, time.monotonic())


def flush() -> None:
    """Wait until the nudges so far have been published or given up."""
    _publisher.submit(lambda: None).result()


def _publish(task: "Task[Any, Any]", args: tuple[Any, ...], options: dict[str, Any], asked_at: float) -> None:
    global _failed_at
    # Nudges that queued behind a failure are dropped, or each would wait out a timeout of its own.
    if asked_at < _failed_at:
        return
    try:
        task.apply_async(args, headers={NUDGE_HEADER: "1"}, **options)
    except Exception as error:
        _failed_at = time.monotonic()
        warn_of_outage("Workers cannot be nudged, so their work waits for a sweep", error)
