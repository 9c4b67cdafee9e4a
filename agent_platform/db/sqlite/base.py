"""Django's SQLite backend, with this process's writers queued on `write_lock`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.backends.sqlite3 import base

from agent_platform.db import collation, outages
from agent_platform.db.pool import Borrower
from agent_platform.db.sqlite import write_lock

_WRITES = ("INSERT", "UPDATE", "DELETE")


class Cursor(base.SQLiteCursorWrapper):
    wrapper: "DatabaseWrapper"

    def execute(self, query: str, params: Any = None) -> Any:
        if self.connection.in_transaction or not query.startswith(_WRITES):
            return super().execute(query, params)
        self.wrapper.acquire_write_lock()
        try:
            return super().execute(query, params)
        finally:
            self.wrapper.release_write_lock()

    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        if param_names is None and "%%" not in query:
            return query.replace("%s", "?")  # Django's regular expression costs as much as a small query.
        return super().convert_query(query, param_names=param_names)  # type: ignore[misc]


class DatabaseWrapper(Borrower, outages.NoticesFullDisk, base.DatabaseWrapper):
    _holds_write_lock = False

    def init_connection_state(self) -> None:
        super().init_connection_state()
        # Defining a function again would make SQLite forget every statement that it has compiled.
        if not self.is_reused:
            collation.define_sqlite_functions(self.connection)

    def create_cursor(self, name: str | None = None) -> Cursor:
        cursor = self.connection.cursor(factory=Cursor)
        cursor.wrapper = self
        return cursor

    def _start_transaction_under_autocommit(self) -> None:
        self.acquire_write_lock()
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self.release_write_lock()
            raise

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        self.release_write_lock()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self.release_write_lock()

    def _close(self) -> None:
        try:
            super()._close()
        finally:
            self.release_write_lock()

    @contextmanager
    def holding_write_lock(self) -> Iterator[None]:
        """Use the lock, which this thread has just been given, for the block's first commit."""
        self._holds_write_lock = True
        try:
            yield
        finally:
            self.release_write_lock()

    def acquire_write_lock(self) -> None:
        if not self._holds_write_lock:
            self._holds_write_lock = write_lock.acquire()

    def release_write_lock(self) -> None:
        if self._holds_write_lock:
            self._holds_write_lock = False
            write_lock.release()
