"""A pool of database connections, so that a thread which only waits for the network holds none.

Django gives each thread a connection of its own. Within `borrowing`, a thread takes it from a pool at its
first query, and returns it at `release`. The next query takes one again.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, cast

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from agent_platform import fair_share
from agent_platform.fair_share import Share, Slots


class Pool:
    """Lends `size` connections at once, fairly between tenants and workflows. Further borrowers queue.

    If the queue stands still for `timeout` seconds, the holders are stuck or are waiting for those in
    it. The pool then grows by one, until the queue is gone or it has `max_size` connections, and shrinks
    as they come back.
    """

    def __init__(self, size: int, timeout: float, max_size: int = sys.maxsize) -> None:
        self._size, self._timeout, self._max_size = size, timeout, max_size
        self._slots = Slots(size)
        self._idle: list[Any] = []
        self._moved_at = 0.0

    @property
    def queued(self) -> int:
        return self._slots.queued

    def has_rival(self, share: Share) -> bool:
        return self._slots.has_rival(share)

    def has_room(self) -> bool:
        """Return whether the current share would be served at once."""
        return self._slots.holdings.allows(fair_share.current())

    def take(self, share: Share) -> Any:
        """Wait for a turn. Return an idle connection, or None if the caller is to open one."""
        if not self._slots.take(share, timeout=0):
            self._queue(share)
        self._moved_at = monotonic()
        return self._pop_idle()

    def put(self, share: Share, connection: Any) -> None:
        """Take a connection back. None stands for one that has been closed."""
        holdings = self._slots.holdings
        if holdings.size > self._size and not self.queued:
            # Those who made it grow may still be stuck, and the others need the reserve beside them.
            self._slots.resize(min(holdings.size, max(self._size, holdings.total - 1 + holdings.reserve)))
        if connection and holdings.total + len(self._idle) <= holdings.size:
            self._idle.append(connection)
        else:
            _discard(connection)
        self._slots.give_back(share)

    def close_idle(self) -> None:
        while connection := self._pop_idle():
            _discard(connection)

    def _queue(self, share: Share) -> None:
        served, holdings = threading.Event(), self._slots.holdings
        request = self._slots.request(share, served.set)
        while not (request.is_served or served.wait(self._timeout)):
            if monotonic() - self._moved_at >= self._timeout and holdings.size < self._max_size:
                self._moved_at = monotonic()
                self._slots.resize(holdings.size + 1)

    def _pop_idle(self) -> Any:
        try:
            return self._idle.pop()
        except IndexError:
            return None


class Borrower(BaseDatabaseWrapper):
    """The base of both our database backends, which borrows its connection while `borrow_from` is set."""

    borrow_from: Pool | None = None
    is_reused = False
    """The connection has been set up before, though Django announces it as new."""
    _lender: Pool | None = None
    _share = Share()

    def ensure_connection(self) -> None:
        # Django calls this before all that it does, and its check for an event loop is slow.
        if self.connection is None:
            super().ensure_connection()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self.is_reused = False
        if self.borrow_from is None:
            return super().get_new_connection(conn_params)
        self._share = fair_share.current()
        self.connection, self._lender = self.borrow_from.take(self._share), self.borrow_from
        try:
            if self.connection and self.is_usable():
                self.is_reused = True
                return self.connection
            _discard(self.connection)
            return super().get_new_connection(conn_params)
        except BaseException:
            self._put(None)
            raise
        finally:
            self.connection = None

    def init_connection_state(self) -> None:
        if not self.is_reused:
            super().init_connection_state()

    def release(self) -> None:
        if self._lender is None or self.in_atomic_block:
            return
        if self.autocommit and not self.errors_occurred:
            kept, self.connection = self.connection, None
            self._put(kept)
        else:
            with suppress(Exception):
                self.close()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._put(None)

    def _put(self, connection: Any) -> None:
        if lender := self._lender:
            self._lender = None
            lender.put(self._share, connection)


@contextmanager
def borrowing(pool: Pool | None) -> Iterator[None]:
    """Have this thread borrow its connection from the pool within the block. None means no pool."""
    own = _own()
    own.borrow_from = pool
    try:
        yield
    finally:
        own.release()
        own.borrow_from = None


def release() -> None:
    """Give this thread's connection back to its pool. Call it before a long wait.

    It does nothing within a transaction, or on a thread without a pool.
    """
    _own().release()


def current() -> Pool | None:
    """Return the pool that this thread borrows from, if any."""
    return _own().borrow_from


def _own() -> Borrower:
    return cast(Borrower, connections[DEFAULT_DB_ALIAS])


def _discard(connection: Any) -> None:
    if connection:
        with suppress(Exception):
            connection.close()
