"""Django's MySQL backend, where a frozen process cannot keep its locks.

The server cannot tell a frozen or cut-off client from a slow one, and would keep its transaction open
for hours. So a connection that falls silent within a transaction is closed after one lease.
"""

from math import ceil
from typing import Any

from django.conf import settings
from django.db import OperationalError
from django.db.backends.mysql import base
from django.utils.functional import cached_property

from agent_platform.db import outages
from agent_platform.db.pool import Borrower

MIN_SILENCE_SECONDS = 5

_servers: dict[tuple[str, str], Any] = {}


class DatabaseWrapper(Borrower, outages.NoticesFullDisk, base.DatabaseWrapper):
    lock_wait: int | None = None
    """The seconds that the next transactions wait for a locked row. None is the server's default."""

    @cached_property
    def mysql_server_data(self) -> Any:
        """Return the server's version and modes, asked once. Django would ask anew on each thread."""
        address = self.settings_dict["HOST"], self.settings_dict["PORT"]
        if address not in _servers:
            _servers[address] = super().mysql_server_data
        return _servers[address]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        try:
            return super().get_new_connection(conn_params)
        except self.Database.OperationalError:
            outages.record_refusal()
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        if autocommit and self.is_reused and self.connection.get_autocommit():
            return  # It went back to its pool like this. The driver knows without asking the server.
        # In the statement that Django would send anyway. MySQL lacks MariaDB's idle_transaction_timeout.
        silence = "DEFAULT" if autocommit else max(ceil(settings.AGENT_LEASE_SECONDS), MIN_SILENCE_SECONDS)
        statement = f"SET autocommit = {autocommit:d}, wait_timeout = {silence}"
        if autocommit:
            statement += ", innodb_lock_wait_timeout = DEFAULT"
        elif self.lock_wait is not None:
            least = 0 if self.mysql_is_mariadb else 1
            statement += f", innodb_lock_wait_timeout = {max(self.lock_wait, least)}"
        try:
            with self.wrap_database_errors:
                self.connection.query(statement)
        except OperationalError:
            # Or Django would believe this thread to be in a transaction, even on its later connections.
            self.close()
            raise
