"""Helpers for forcing races with MySQL's row locks."""

import pytest
from django.db import connection

from tests.support.worker import eventually

on_mysql = pytest.mark.skipif(connection.vendor != "mysql", reason="SQLite has no row locks")


def await_blocked(model):
    """Return once another connection's statement on this model's table is held up."""

    def blocked():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT COUNT(*) FROM information_schema.processlist"
                " WHERE db = DATABASE() AND time > 0 AND id != CONNECTION_ID() AND info LIKE %s",
                [f"%{model._meta.db_table}%"],
            )
            return cursor.fetchone()[0]

    eventually(blocked)
