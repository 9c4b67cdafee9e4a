"""Lets background work pass over a row that another session has locked, and come back to it later.

Work that serves many runs must not wait for one of them. A `subject` names what a transaction is about, such
as "execution 7", for the log and for those who ask how long it has been held up. SQLite has no row locks.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Any

from cachetools import LRUCache
from django.db import DEFAULT_DB_ALIAS, OperationalError, connections, transaction
from django.db.models import QuerySet

from agent_platform.celery import stopping
from agent_platform.db.errors import is_row_locked

logger = logging.getLogger(__name__)

# The platform's own transactions are briefer than this.
WARN_AFTER_SECONDS = 2.0
# Tries that are further apart have likely met different locks.
APART_SECONDS = 120.0
# Two tries may well have met two brief locks, however far apart they were.
MIN_TRIES = 3


@dataclass
class _HoldUp:
    began_at: float
    seen_at: float
    tries: int = 0
    is_over: bool = False
    is_logged: bool = False

    @property
    def seconds(self) -> float:
        return self.seen_at - self.began_at if self.tries >= MIN_TRIES and not self.is_over else 0


_hold_ups: LRUCache[str, _HoldUp] = LRUCache(10_000)
_lock = threading.Lock()


@contextmanager
def waiting_at_most(seconds: int) -> Iterator[None]:
    """Have the transactions that begin in the block fail if a row stays locked for this long."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    usual, connection.lock_wait = getattr(connection, "lock_wait", None), seconds
    try:
        yield
    finally:
        connection.lock_wait = usual


@contextmanager
def passing_over(subject: str, *, wait: int = 0) -> Iterator[None]:
    """Leave the block if a transaction that it begins finds a row locked for `wait` seconds.

    MySQL, unlike MariaDB, waits at least a second. So lock the likeliest row first, with `nowait`.
    """
    try:
        with waiting_at_most(wait):
            yield
    except OperationalError as error:
        if not is_row_locked(error) or connections[DEFAULT_DB_ALIAS].needs_rollback:
            raise
        note(subject)
    else:
        note_success(subject)


def attempt(subject: str, action: Callable[..., object], *args: Any) -> bool:
    """Run the action as one transaction. Return False, having done nothing, if it met a locked row."""
    with passing_over(subject):
        with transaction.atomic():
            # The transactions of its `on_commit` calls get no second try, so they wait a little.
            connections[DEFAULT_DB_ALIAS].lock_wait = 1  # type: ignore[attr-defined]
            action(*args)
        return True
    return False


def in_batches(rows: QuerySet[Any], action: Callable[[QuerySet[Any]], object], size: int = 500) -> None:
    """Call the action on these rows, in a transaction for each batch. Locked rows are left out."""
    remaining = ordered = rows.order_by("pk").values_list("pk", flat=True)
    name = rows.model._meta.model_name
    while not stopping.is_set() and (ids := list(remaining[:size])):
        if not attempt(f"{name} {ids[0]}", action, rows.filter(pk__in=ids)):
            for pk in ids:
                if not attempt(subject := f"{name} {pk}", action, rows.filter(pk=pk)):
                    _warn(subject)
        remaining = ordered.filter(pk__gt=ids[-1])


def note(subject: str) -> None:
    """Record that the subject has just been passed over, and log that once if it has gone on for long."""
    now = monotonic()
    with _lock:
        hold_up = _hold_ups.get(subject)
        if hold_up is None or hold_up.is_over or now - hold_up.seen_at > APART_SECONDS:
            hold_up = _hold_ups[subject] = _HoldUp(now, now)
        hold_up.seen_at, hold_up.tries = now, hold_up.tries + 1
        if hold_up.is_logged or hold_up.seconds < WARN_AFTER_SECONDS:
            return
        hold_up.is_logged = True
    _warn(subject)


def note_success(subject: str) -> None:
    with _lock:
        if subject in _hold_ups:
            _hold_ups[subject].is_over = True


def held_up_for(subject: str) -> float:
    """Return for how many seconds every try at the subject has met a lock."""
    with _lock:
        return _hold_ups[subject].seconds if subject in _hold_ups else 0


def seen_within(subject: str, seconds: float) -> bool:
    """Return whether the subject has been passed over in the last so many seconds."""
    with _lock:
        return subject in _hold_ups and monotonic() - _hold_ups[subject].seen_at < seconds


def _warn(subject: str) -> None:
    logger.warning(
        "Work on %s is put off, as another database session has locked a row that it needs. "
        "information_schema.innodb_trx lists the open transactions.",
        subject,
    )
