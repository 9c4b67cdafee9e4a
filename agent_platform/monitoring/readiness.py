"""Checks whether the installation can do its work, and logs each change of the answer."""

import logging
import threading
from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings
from django.core.cache import cache
from django.utils import translation
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agent_platform import threads
from agent_platform.celery import stopping
from agent_platform.db import outages
from agent_platform.monitoring import disk, pulse
from agent_platform.monitoring.probes import Probe

logger = logging.getLogger(__name__)

FRESH_SECONDS = 0.5
WATCH_SECONDS = 5.0

UNREACHABLE = _("The database cannot be reached, or has not been migrated.")
UNWRITABLE = _("The database cannot be written. Check whether it is full, locked or read-only.")
DISK_FULL = _("The database's disk is full. Free some space on it.")
NO_WORKER = _("No worker is alive, so no run starts or goes on. Start one, or read its log.")
SWEEP_STALLED = _("The sweep has stalled, so timers and schedules don't fire. Check beat and the workers.")
REDIS_AWAY = _("Redis cannot be reached. Check its server, and REDIS_URL.")

LABELS = {
    "database": _("Database"),
    "disk": _("Disk"),
    "redis": _("Redis"),
    "worker": _("Workers"),
    "sweep": _("Sweep"),
}


class Check(NamedTuple):
    name: str
    problem: StrOrPromise | None = None
    is_known: bool = True
    """False if it cannot be told from here, or while another check fails."""

    @property
    def label(self) -> StrOrPromise:
        return LABELS[self.name]

    @property
    def status(self) -> str:
        return "failing" if self.problem else "ok" if self.is_known else "unknown"


class Reading(NamedTuple):
    signs: pulse.Signs
    space: disk.Space | None


@dataclass(frozen=True)
class Report:
    checks: list[Check]
    reading: Reading | None
    """None if the database did not answer."""

    @property
    def problems(self) -> list[str]:
        return [str(each.problem) for each in self.checks if each.problem]

    @property
    def is_ready(self) -> bool:
        return not any(each.problem for each in self.checks)


def check(max_age: float = FRESH_SECONDS) -> Report:
    """Return the installation's state, from answers that were asked for at most `max_age` seconds ago."""
    reading = _database.answer(max_age)
    checks = _storage(reading)
    is_recording = not any(each.problem for each in checks)
    if settings.REDIS_URL:
        checks.append(Check("redis", None if _redis.answer(max_age) else REDIS_AWAY))
    checks += _duties(reading, are_recorded=is_recording)
    report = Report(checks, reading)
    _changes.log(report)
    return report


def storage_problem() -> StrOrPromise | None:
    """Return the reason why this process cannot read or write its database now, if there is one."""
    database, space = _storage(_database.answer(max_age=0))
    return space.problem or database.problem


def _storage(reading: Reading | None) -> list[Check]:
    """Check the database and its disk. Writes that a full disk refuses are not blamed on the database."""
    space = reading.space if reading else None
    is_full = outages.disk_was_full() or bool(space and space.is_full)
    problem = UNREACHABLE if reading is None else UNWRITABLE if pulse.cannot_write() and not is_full else None
    return [Check("database", problem), Check("disk", DISK_FULL if is_full else None, space is not None)]


def _duties(reading: Reading | None, *, are_recorded: bool) -> list[Check]:
    """Check the workers and the sweep. Their silence says nothing while the database records nothing."""
    found = [
        ("worker", reading and reading.signs.workers, NO_WORKER),
        ("sweep", reading and pulse.is_fresh(reading.signs.sweep_age), SWEEP_STALLED),
    ]
    return [
        Check(name) if is_alive else Check(name, problem) if are_recorded else Check(name, is_known=False)
        for name, is_alive, problem in found
    ]


def _ask_redis() -> bool:
    cache.get("readiness")
    return True


class _Changes:
    """Logs a report that differs from the last one."""

    def __init__(self) -> None:
        self._problems: list[str] = []
        self._lock = threading.Lock()

    def log(self, report: Report) -> None:
        with translation.override(None):
            problems = report.problems
        with self._lock:
            if problems == self._problems or stopping.is_set():
                return
            self._problems = problems
            if problems:
                logger.warning("Not ready. %s", " ".join(problems))
            else:
                logger.warning("Ready again.")


_database = Probe("database probe", lambda: Reading(pulse.read(), disk.space()))
_redis = Probe("Redis probe", _ask_redis)
_changes = _Changes()


class Watch(threads.Thread):
    """The thread that checks until `stopping` is set, so that a change is logged although nobody asks."""

    def __init__(self) -> None:
        super().__init__("watch", self._keep_checking, inherit=False)

    def _keep_checking(self) -> None:
        # The other processes may be starting too.
        pause = pulse.STALE_SECONDS
        while not stopping.wait(pause):
            check()
            pause = WATCH_SECONDS
