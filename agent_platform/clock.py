"""The clock of leases, timers and schedules. Call it as `clock.now()`, so that tests can move it."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)
