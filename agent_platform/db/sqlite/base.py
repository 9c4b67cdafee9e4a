"""Django's SQLite backend, with this process's writers queued on a lock.

SQLite has one writer at a time, and a blocked writer polls with growing sleeps: under load it can
wait for seconds while others pass it. A lock hands the turn on at once.
"""

import threading
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from agent_platform.db import collation, outages
from agent_platform.db.pool import Borrower

_write_lock = threading.Lock()
_WRITES = ("INSERT", "UPDATE", "DELETE")
_LOCK_TIMEOUT_SECONDS = 30


def _acquire_write_lock() -> None:
    if not _write_lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS):
        raise OperationalError("database is locked")


class Cursor(base.SQLiteCursorWrapper):
    def execute(self, query: str, params: Any = None) -> Any:
        if self.connection.in_transaction or not query.startswith(_WRITES):
            return super().execute(query, params)
        _acquire_write_lock()
        try:
            return super().execute(query, params)
        finally:
            _write_lock.release()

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
        return self.connection.cursor(factory=Cursor)

    def _start_transaction_under_autocommit(self) -> None:
        _acquire_write_lock()
        self._holds_write_lock = True
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._release_write_lock()
            raise

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        self._release_write_lock()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._release_write_lock()

    def _close(self) -> None:
        try:
            super()._close()
        finally:
            self._release_write_lock()

    def _release_write_lock(self) -> None:
        if self._holds_write_lock:
            self._holds_write_lock = False
            _write_lock.release()
