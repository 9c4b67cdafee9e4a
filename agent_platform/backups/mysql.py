"""Replaces a MySQL database with what `mysql_dump` wrote.

DDL cannot be rolled back. So all that could stop the load is checked first, and the database carries the
guard's mark from before the first table is dropped until it is whole.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandError
from django.db import OperationalError, connection
from django.utils.translation import gettext as _

from agent_platform.backups import guard
from agent_platform.backups.archive import Backup
from agent_platform.backups.mysql_dump import SESSION, TABLES, connect, dump, quoted
from agent_platform.db.charset import require_unicode

__all__ = ["check", "dump", "name", "restore"]

# The server takes a moment to notice that a client has died.
CLOSING_SECONDS = 1.0
LOCK_WAIT_SECONDS = 30
_UNKNOWN_DATABASE = 1049
_OTHERS = f"""
    SELECT id, host FROM information_schema.processlist
    WHERE db = DATABASE() AND id != CONNECTION_ID() AND IS_USED_LOCK(CONCAT('{guard.LOCK_PREFIX}', id))
"""


def name() -> str:
    return connection.settings_dict["NAME"]


def check(backup: Backup) -> None:
    """Raise if another process uses the database, or if its server could not load the backup."""
    snapshot = backup.description.snapshot
    with closing(connect(database=None)) as server:
        [[packet_bytes]] = _ask(server, "SELECT @@max_allowed_packet")
        collations = {row[0] for row in _ask(server, "SHOW COLLATION")}
    if (needed := snapshot.longest_statement + 1024) > packet_bytes:
        message = _(
            "The backup needs a max_allowed_packet of %(bytes)d. Nothing was changed. Raise it first."
        )
        raise CommandError(message % {"bytes": needed})
    if missing := sorted(set(snapshot.collations) - collations):
        message = _(
            "The server lacks the collation %(name)s. Nothing was changed. Restore into the kind and "
            "version of server that the backup is from."
        )
        raise CommandError(message % {"name": missing[0]})
    if _exists():
        require_unicode(connection.alias)
        _require_unused()


def restore(
    backup: Backup, prepare: Callable[[], None], adopt_key: Callable[[], None], suffix: str
) -> list[Path]:
    """Replace every table with the backup's, and run `prepare` on the result. No file is set aside."""
    if not _exists():
        with closing(connect(database=None)) as server:
            _ask(server, f"CREATE DATABASE {quoted(name())} CHARACTER SET utf8mb4")
    # On Django's connection, which stays open: a second restore must see this one.
    _ask(_own(), f"DO GET_LOCK(CONCAT('{guard.LOCK_PREFIX}', CONNECTION_ID()), 0)")
    _ask(_own(), "SET wait_timeout = 604800")
    _mark()
    with connection.wrap_database_errors, closing(connect()) as target:
        _ask(target, f"{SESSION}, lock_wait_timeout = {LOCK_WAIT_SECONDS}, autocommit = 1")
        for [table] in _ask(target, TABLES):
            if table != guard.MARK_TABLE:
                _ask(target, f"DROP TABLE {quoted(table)}")
        for statement in _statements(backup.data):
            target.query(statement)
    prepare()
    adopt_key()
    _ask(_own(), f"DROP TABLE {guard.MARK_TABLE}")
    return []


def _mark() -> None:
    """Refuse all new connections, unless a process has connected since the first check."""
    was_marked = (guard.MARK_TABLE,) in _ask(_own(), TABLES)
    _ask(_own(), f"CREATE TABLE IF NOT EXISTS {guard.MARK_TABLE} (id INT PRIMARY KEY)")
    try:
        _require_unused()
    except CommandError:
        if not was_marked:
            _ask(_own(), f"DROP TABLE {guard.MARK_TABLE}")
        raise


def _require_unused() -> None:
    deadline = time.monotonic() + CLOSING_SECONDS
    while others := _ask(_own(), _OTHERS):
        if time.monotonic() > deadline:
            advice = _("Connection %(id)s is from %(host)s. If that machine is gone, `KILL` its connections.")
            raise guard.in_use(advice % {"id": others[0][0], "host": others[0][1]})
        time.sleep(0.1)


def _statements(data: IO[bytes]) -> Iterator[bytes]:
    lines = []
    for line in data:
        lines.append(line)
        if line.endswith(b";\n"):
            yield b"".join(lines)[:-2]
            lines.clear()


def _exists() -> bool:
    try:
        connect().close()
    except OperationalError as error:
        if error.args[0] != _UNKNOWN_DATABASE:
            raise
        return False
    return True


def _own() -> Any:
    connection.ensure_connection()
    return connection.connection


def _ask(server: Any, query: str) -> list[tuple[Any, ...]]:
    with connection.wrap_database_errors, server.cursor() as cursor:
        cursor.execute(query)
        return list(cursor.fetchall())
