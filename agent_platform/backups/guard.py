"""Keeps a restore and the platform's other processes away from each other.

Each process shows that it uses the database: by a shared lock on a file, and on MySQL by a named lock on each
connection, which other machines can see. A restore looks for both. It then leaves a mark until it has
finished, and no connection to a marked database is allowed, so that half of one never serves.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from django import db
from django.conf import settings
from django.core.management import CommandError
from django.utils.translation import gettext as _

from agent_platform.db.pool import Borrower

MARK_TABLE = "agent_unfinished_restore"
LOCK_PREFIX = "agent-platform.connection."

_JOIN_MYSQL = f"""
    SELECT COUNT(*), GET_LOCK(CONCAT('{LOCK_PREFIX}', CONNECTION_ID()), 0) FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_name = '{MARK_TABLE}'
"""

_is_restoring = False


class RestoreUnfinished(db.OperationalError, CommandError):
    """Refuses a connection. A request meets it as an outage, and a command prints it in one line."""


def sqlite_file(suffix: str = "") -> Path:
    return Path(f"{Path(db.connection.settings_dict['NAME']).resolve()}{suffix}")


def mark_file() -> Path:
    return sqlite_file(".unfinished-restore")


def admit(connection: Borrower, **_signal: Any) -> None:
    """Show that a new connection uses the database, or close it if a restore has not finished."""
    if connection.is_reused or _is_restoring:
        return
    name = connection.settings_dict["NAME"]
    try:
        _share(connection.vendor, name)
    except BlockingIOError:
        is_marked = True
    else:
        is_marked = _is_marked(connection)
    if is_marked:
        connection.close()
        raise RestoreUnfinished(
            _(
                "A restore of this database is under way, or was interrupted. "
                "Wait for it, or run `agent-platform restore` again."
            )
        )


def _is_marked(connection: Borrower) -> bool:
    if connection.vendor == "sqlite":
        return mark_file().exists()
    with connection.connection.cursor() as cursor:
        cursor.execute(_JOIN_MYSQL)
        return bool(cursor.fetchone()[0])


@contextmanager
def restoring() -> Iterator[None]:
    """Keep out the other processes on this machine, or raise if one of them uses the database."""
    global _is_restoring
    descriptor = _open_lock(db.connection.vendor, db.connection.settings_dict["NAME"])
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise in_use() from None
        _is_restoring = True
        yield
    finally:
        _is_restoring = False
        os.close(descriptor)


def in_use(advice: str = "") -> CommandError:
    message = _("The database is in use. Nothing was changed. Stop every server, worker and beat first.")
    return CommandError(f"{message} {advice}".rstrip())


@cache
def _share(vendor: str, name: str | None) -> None:
    """Take the shared lock until the process ends. Raise BlockingIOError while a restore has it."""
    try:
        descriptor = _open_lock(vendor, name)
    except OSError:
        return  # A distributed installation may run on a read-only disk.
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise


def _open_lock(vendor: str, name: str | None) -> int:
    path = sqlite_file(".lock") if vendor == "sqlite" else settings.AGENT_DATA_DIR / f"{name}.lock"
    return os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
