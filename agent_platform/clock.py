"""The time by which leases, timers and schedules go. Call it as `clock.now()`, so that tests can move it."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
