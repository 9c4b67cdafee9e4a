"""Celery's beat on a thread. It keeps no file, and a second beat only repeats nudges."""

import threading
from typing import Any

from celery.beat import Scheduler

from agent_platform.celery import app, nudge, stopping


class NudgingScheduler(Scheduler):
    # Celery's own producer would block the thread for as long as the broker is down.
    producer: Any = None

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        nudge(app.tasks[entry.task], **entry.options)


class Beat(threading.Thread):
    """Runs until `stopping` is set."""

    def __init__(self) -> None:
        super().__init__(name="beat", daemon=True)
        app.loader.import_default_modules()

    def run(self) -> None:
        scheduler = NudgingScheduler(app, max_interval=1)
        while not stopping.wait(scheduler.tick()):
            pass
