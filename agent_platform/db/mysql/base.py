"""Django's MySQL backend, where a frozen process cannot keep its locks.

The server cannot tell a frozen or cut-off client from a slow one, and would keep its transaction open
for hours. So a connection that falls silent within a transaction is closed after one lease.
"""

from math import ceil
from typing import Any

from django.conf import settings
from django.db import OperationalError
from django.db.backends.mysql import base
from django.db.backends.utils import debug_transaction  # type: ignore[attr-defined]
from django.utils.functional import cached_property

from agent_platform.db import outages
from agent_platform.db.pool import Borrower

MIN_SILENCE_SECONDS = 5
_AUTOCOMMIT = "SET autocommit = 1, wait_timeout = DEFAULT, innodb_lock_wait_timeout = DEFAULT"

_servers: dict[tuple[str, str], Any] = {}


class DatabaseWrapper(Borrower, outages.NoticesFullDisk, base.DatabaseWrapper):
    lock_wait: int | None = None
    """The seconds that the next transactions wait for a locked row. None is the server's default."""
    _is_atomic = False
    _has_autocommit = False
    """The server's session has had `_AUTOCOMMIT` since its last transaction, so it need not be sent."""

    @cached_property
    def mysql_server_data(self) -> Any:
        """Return the server's version and modes, asked once. Django would ask anew on each thread."""
        address = self.settings_dict["HOST"], self.settings_dict["PORT"]
        if address not in _servers:
            _servers[address] = super().mysql_server_data
        return _servers[address]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        try:
            connection = super().get_new_connection(conn_params)
        except self.Database.OperationalError:
            outages.record_refusal()
            raise
        self._has_autocommit = self.is_reused
        return connection

    def set_autocommit(
        self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False
    ) -> None:
        self._is_atomic = force_begin_transaction_with_broken_autocommit  # Only `atomic` passes that.
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)

    def _commit(self) -> None:
        if not (self._is_atomic and self.connection):
            super()._commit()  # type: ignore[misc]
            return
        # An atomic block turns autocommit back on next. Sent together, the two take one round trip.
        with debug_transaction(self, "COMMIT"), self.wrap_database_errors:
            self.connection.query(f"COMMIT; {_AUTOCOMMIT}")
            self.connection.next_result()
        self._has_autocommit = True

    def _set_autocommit(self, autocommit: bool) -> None:
        if autocommit and self._has_autocommit:
            return
        try:
            with self.wrap_database_errors:
                self._has_autocommit = False
                self.connection.query(_AUTOCOMMIT if autocommit else self._beginning())
        except OperationalError:
            # Or Django would believe this thread to be in a transaction, even on its later connections.
            self.close()
            raise

    def _beginning(self) -> str:
        """Return the statement that begins a transaction and sets its time limits."""
        # MySQL lacks MariaDB's idle_transaction_timeout.
        silence = max(ceil(settings.AGENT_LEASE_SECONDS), MIN_SILENCE_SECONDS)
        statement = f"SET autocommit = 0, wait_timeout = {silence}"
        if self.lock_wait is None:
            return statement
        least = 0 if self.mysql_is_mariadb else 1
        return f"{statement}, innodb_lock_wait_timeout = {max(self.lock_wait, least)}"
