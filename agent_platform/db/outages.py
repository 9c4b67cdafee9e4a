"""Records this process's database outages, and retries until one is over. A full disk is an outage too."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.db import Error, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import DatabaseErrorWrapper
from django.utils.functional import cached_property

from agent_platform.db.errors import is_disk_full, is_transient

logger = logging.getLogger(__name__)

RETRY_SECONDS = 0.2
# Failures that are further apart belong to different outages, and each outage is logged once.
APART_SECONDS = 10

_refused_at = _full_at = float("-inf")


def record_refusal() -> None:
    """Record that a connection was just refused, and log the start of an outage."""
    global _refused_at
    last, _refused_at = _refused_at, time.monotonic()
    if _refused_at - last >= APART_SECONDS:
        logger.warning("The database cannot be reached. Check its server, and DATABASE_URL.")


def record_full_disk(error: BaseException) -> None:
    """Record that a write just failed for want of room, and log the start of an outage."""
    global _full_at
    last, _full_at = _full_at, time.monotonic()
    if _full_at - last >= APART_SECONDS:
        logger.error("The disk is full or cannot be written (%s). Runs wait until there is room.", error)


def seen_within(seconds: float) -> bool:
    """Return whether this process has met an outage of either kind in the last so many seconds."""
    return time.monotonic() - max(_refused_at, _full_at) < seconds


def disk_was_full(within: float = 5) -> bool:
    """Return whether a write of this process has failed for want of room in the last so many seconds."""
    return time.monotonic() - _full_at < within


class NoticesFullDisk(BaseDatabaseWrapper):
    """A base of both our database backends, which records a full disk whoever catches the error."""

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return _NoticingWrapper(self)


class _NoticingWrapper(DatabaseErrorWrapper):
    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        if kind is not None:
            try:
                super().__exit__(kind, error, traceback)
            except Error as converted:
                if is_disk_full(converted):
                    record_full_disk(converted)
                raise


def retry_until_available(action: Callable[[], object]) -> None:
    """Repeat the action while the database is busy, away or full. A failed try may have committed."""
    while True:
        try:
            action()
            return
        except Error as error:
            if not is_transient(error):
                raise
        connection.close()
        time.sleep(RETRY_SECONDS)
