"""Keeps this process's sign of life in the database, and reads those of all.

A part notes each round of its duty in memory, and one thread writes the notes every few seconds. So no part
waits for that write, and one that is stuck shows although its process lives.
"""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any
from uuid import uuid4

from django import db

from agent_platform import clock, threads
from agent_platform.celery import stopping
from agent_platform.db.errors import is_transient
from agent_platform.monitoring.models import Process

logger = logging.getLogger(__name__)

WRITE_SECONDS = 4.0
STALE_SECONDS = 15.0
TICK_SECONDS = 0.5
# The rows of processes that were killed are deleted after this long.
KEPT = timedelta(days=1)


class Duty(StrEnum):
    """The work that some process must keep doing. Each value is a column of `Process`."""

    DISPATCH = "dispatched_at"
    """Looking for runs that are due."""
    SWEEP = "swept_at"
    """Firing timers and timeouts."""
    TRIGGER = "triggered_at"
    """Starting schedules and polls."""


_running: "Pulse | None" = None


def note(duty: Duty, **figures: int) -> None:
    """Record that this process has just finished a round of a duty. `figures` are columns of `Process`."""
    if pulse := _running:
        pulse.notes.update({duty.value: clock.now(), **figures})


def cannot_write() -> bool:
    """Return whether this process's last sign of life was refused, or has been waiting for long."""
    pulse = _running
    return pulse is not None and (pulse.is_refused or time.monotonic() > pulse.write_overdue_at)


@dataclass(frozen=True)
class Signs:
    """The signs of life of all processes, at one moment."""

    processes: list[Process]
    now: datetime

    @property
    def workers(self) -> list[Process]:
        """The processes that are still looking for runs."""
        return [each for each in self.processes if is_fresh(self._age(each.dispatched_at))]

    @property
    def sweep_age(self) -> float | None:
        """The seconds for which timers or triggers have gone unattended, or None if no process has swept."""
        ages = self._least_age(Duty.SWEEP), self._least_age(Duty.TRIGGER)
        return None if None in ages else max(age or 0 for age in ages)

    def _least_age(self, duty: Duty) -> float | None:
        return self._age(max(filter(None, (getattr(each, duty) for each in self.processes)), default=None))

    def _age(self, moment: datetime | None) -> float | None:
        return None if moment is None else max((self.now - moment).total_seconds(), 0)


def is_fresh(age: float | None) -> bool:
    return age is not None and age < STALE_SECONDS


def read() -> Signs:
    """Return the signs of life. This process's own come from its memory, which is ahead of its row."""
    processes = {each.key: each for each in Process.objects.all()}
    if pulse := _running:
        processes[pulse.key] = Process(key=pulse.key, **pulse.columns())
    return Signs(list(processes.values()), clock.now())


class Pulse(threads.Thread):
    """The thread that writes this process's row until `stopping` is set, and then deletes it.

    The duties in `starting` count as just done. Give those that the process needs no other for, so that it is
    ready from its first request.
    """

    def __init__(self, *starting: Duty) -> None:
        super().__init__("pulse", self._keep_writing, inherit=False)
        self.key = uuid4()
        self.notes: dict[str, Any] = {duty.value: clock.now() for duty in starting}
        self.is_refused = False
        self.write_overdue_at = float("inf")

    def start(self) -> None:
        global _running
        _running = self
        super().start()

    def columns(self) -> dict[str, Any]:
        return self.notes | {"seen_at": clock.now()}

    def _keep_writing(self) -> None:
        global _running
        written, due_at = 0, 0.0
        try:
            while True:
                columns = self.columns()
                # A duty's first round is written at once, so that a new worker is soon seen.
                if (time.monotonic() >= due_at or len(columns) > written) and self._write(columns):
                    written, due_at = len(columns), time.monotonic() + WRITE_SECONDS
                if stopping.wait(TICK_SECONDS):
                    break
        finally:
            _running = None
        with suppress(db.Error):
            Process.objects.filter(key=self.key).delete()

    def _write(self, columns: dict[str, Any]) -> bool:
        self.write_overdue_at = min(self.write_overdue_at, time.monotonic() + STALE_SECONDS)
        try:
            if not Process.objects.filter(key=self.key).update(**columns):
                Process.objects.filter(seen_at__lt=clock.now() - KEPT).delete()
                Process.objects.create(key=self.key, **columns)
        except db.Error as error:
            # A lock or an outage counts only once the write is overdue.
            if not (self.is_refused or is_transient(error)):
                logger.error("The database refused this process's sign of life: %s", error)
                self.is_refused = True
            with suppress(db.Error):
                db.connection.close()
            return False
        self.is_refused, self.write_overdue_at = False, float("inf")
        return True
