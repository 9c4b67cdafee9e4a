"""A pool of database connections, so that a thread which only waits for the network holds none.

Django gives each thread a connection of its own. Within `borrowing`, a thread takes it from a pool at its
first query, and returns it at `release`. The next query takes one again.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, cast

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper


class Pool:
    """Lends `size` connections at once, and further borrowers queue.

    If the queue stands still for `timeout` seconds, the holders are stuck or are waiting for those in
    it. The pool then grows by one, until the queue is gone.
    """

    def __init__(self, size: int, timeout: float) -> None:
        self._size = self._limit = size
        self._timeout = timeout
        self._idle: list[Any] = []
        self._lent = self._queued = 0
        self._moved_at = 0.0
        lock = threading.Lock()
        self._returned, self._room_freed = threading.Condition(lock), threading.Condition(lock)

    def has_room(self, within: float = 0) -> bool:
        """Return whether a borrower would be served at once, waiting up to `within` seconds for that."""
        with self._room_freed:
            return self._room_freed.wait_for(lambda: self._lent + self._queued < self._size, within)

    def take(self) -> Any:
        """Wait for a turn. Return an idle connection, or None if the caller is to open one."""
        with self._returned:
            self._queued += 1
            while self._lent >= self._limit:
                woken = self._returned.wait(self._timeout)
                if not woken and monotonic() - self._moved_at >= self._timeout:
                    self._limit = max(self._limit, self._lent + 1)
            self._queued -= 1
            self._lent += 1
            self._moved_at = monotonic()
            return self._idle.pop() if self._idle else None

    def put(self, connection: Any) -> None:
        """Take a connection back. None stands for one that has been closed."""
        with self._returned:
            self._lent -= 1
            if self._queued:
                self._returned.notify()
            else:
                self._limit = max(self._size, self._lent)
                self._room_freed.notify()
            if connection and self._lent + len(self._idle) < self._limit:
                self._idle.append(connection)
                return
        _discard(connection)

    def close_idle(self) -> None:
        with self._returned:
            idle, self._idle = self._idle, []
        for connection in idle:
            _discard(connection)


class Borrower(BaseDatabaseWrapper):
    """The base of both our database backends, which borrows its connection while `borrow_from` is set."""

    borrow_from: Pool | None = None
    is_reused = False
    """The connection has been set up before, though Django announces it as new."""
    _lender: Pool | None = None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self.is_reused = False
        if self.borrow_from is None:
            return super().get_new_connection(conn_params)
        self.connection, self._lender = self.borrow_from.take(), self.borrow_from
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
            lender.put(connection)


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
