"""Queries about each contender's database, made through that contender's own connection."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.db import connection


@contextmanager
def connected(sqlite_path: Any) -> Iterator[Any]:
    """Open a connection for a peer, with our driver: to our database on a server, or to this SQLite file."""
    if connection.vendor == "sqlite":
        database = sqlite_connection(sqlite_path, isolation_level=None)
    else:
        database = connection.Database.connect(**connection.get_connection_params(), autocommit=True)
    with closing(database):
        yield database


def sqlite_connection(path: Any, **options: Any) -> sqlite3.Connection:
    database = sqlite3.connect(path, check_same_thread=False, **options)
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    return database


def durability(database: Any) -> str:
    """Return this connection's durability settings, and assert that it flushes each commit to the disk."""
    if isinstance(database, sqlite3.Connection):
        query, required = "PRAGMA {}", {"journal_mode": "wal", "synchronous": 2}
    else:
        query, required = "SELECT @@{}", {"innodb_flush_log_at_trx_commit": 1}
    found = {name: select(database, query.format(name))[0][0] for name in required}
    assert found == required, f"The comparison needs {required}, and the database has {found}."
    return ", ".join(f"{name}={value}" for name, value in found.items())


def stored_bytes(database: Any, table: str, where: str) -> int:
    """Return the size of all values in these rows, without indexes and the padding of pages."""
    values = (value for row in select(database, f"SELECT * FROM {table} WHERE {where}") for value in row)
    return sum(len(each if isinstance(each, bytes) else str(each).encode()) for each in values if each)


def select(database: Any, query: str) -> Any:
    with closing(database.cursor()) as cursor:
        cursor.execute(query)
        return cursor.fetchall()
