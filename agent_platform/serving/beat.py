"""Runs Celery's beat on a thread. It keeps no file, and a second beat only repeats nudges."""

from typing import Any

from celery.beat import Scheduler

from agent_platform import threads
from agent_platform.celery import app, nudge, stopping


class NudgingScheduler(Scheduler):
    # Celery's own producer would block the thread for as long as the broker is down.
    producer: Any = None

    def adjust(self, n: Any, drift: float = 0) -> Any:
        """Wake on time. Celery would wake 10 ms early, and spin until the entry is due."""
        return n

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        nudge(app.tasks[entry.task], **entry.options)


class Beat(threads.Thread):
    """The thread that sends the periodic nudges until `stopping` is set."""

    def __init__(self) -> None:
        super().__init__("beat", self._tick, inherit=False)
        app.loader.import_default_modules()

    def _tick(self) -> None:
        scheduler = NudgingScheduler(app, max_interval=1)
        while not stopping.wait(scheduler.tick()):
            pass
