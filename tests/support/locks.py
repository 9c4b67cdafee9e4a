"""Helpers for forcing races with MySQL's row locks."""

from contextlib import contextmanager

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


@contextmanager
def locked(model, pk):
    """Lock one row from a session that is not the platform's, as an operator's forgotten transaction does."""
    outside = connection.copy()
    try:
        with outside.cursor() as cursor:
            cursor.execute("BEGIN")
            cursor.execute(f"SELECT 1 FROM {model._meta.db_table} WHERE id = %s FOR UPDATE", [pk])
        yield
        with outside.cursor() as cursor:
            cursor.execute("ROLLBACK")
    finally:
        outside.close()
