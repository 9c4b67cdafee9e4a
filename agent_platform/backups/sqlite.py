"""Copies and replaces a SQLite database.

A restore prepares its file beside the database, and only then swaps the two.
"""

import fcntl
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from shutil import copyfileobj, rmtree
from typing import IO

from django.core.management import CommandError
from django.db import connection
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.backups import guard
from agent_platform.backups.archive import Backup, Snapshot, damaged, flush, install
from agent_platform.db.integrity import first_fault

# A log that outlived its database would be replayed into the next one.
_FILES = ("", "-wal", "-shm", "-journal")


def name() -> str:
    return str(guard.sqlite_file())


def is_own_file(path: Path) -> bool:
    return path in {guard.mark_file(), *map(guard.sqlite_file, (*_FILES, ".lock", ".draft"))}


def dump(target: IO[bytes], scratch: Path) -> Snapshot:
    """Write a copy of the database. It is made in one read transaction, for which no writer waits."""
    path, taken_at = scratch / "snapshot", clock.now()
    with closing(sqlite3.connect(path)) as copy:
        copy.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
        connection.connection.backup(copy)
        if fault := first_fault(copy):
            message = _("The database is damaged (%(cause)s), so no backup was made. Restore an earlier one.")
            raise CommandError(message % {"cause": fault})
        migrations = copy.execute("SELECT app, name FROM django_migrations").fetchall()
    with path.open("rb") as source:
        copyfileobj(source, target)
    return Snapshot(taken_at=taken_at, migrations=migrations)


def check(backup: Backup) -> None:
    """Raise if any program has the database open. SQLite holds a lock on the file for as long as that."""
    if guard.sqlite_file().exists():
        with guard.sqlite_file().open("r+b") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise guard.in_use(
                    _("Close any other program that has %(file)s open.") % {"file": name()}
                ) from None


def restore(
    backup: Backup, prepare: Callable[[], None], adopt_key: Callable[[], None], suffix: str
) -> list[Path]:
    """Put the backup in the database's place, after `prepare` has run on it. Return the files set aside."""
    live = guard.sqlite_file()
    with _draft_of(backup) as draft:
        with _connected_to(draft):
            prepare()
        flush(draft)
        check(backup)
        guard.mark_file().touch()
        flush(live.parent)
        present = [each for each in _FILES if guard.sqlite_file(each).exists()]
        kept = [guard.sqlite_file(each).rename(guard.sqlite_file(suffix + each)) for each in present]
        install(draft, live)
        adopt_key()
        guard.mark_file().unlink()
        flush(live.parent)
    return kept


@contextmanager
def _draft_of(backup: Backup) -> Iterator[Path]:
    folder = guard.sqlite_file(".draft")
    rmtree(folder, ignore_errors=True)  # An interrupted restore leaves it behind.
    folder.mkdir(mode=0o700)
    try:
        draft = folder / "db.sqlite3"
        draft.touch(0o600)
        with draft.open("wb") as target:
            copyfileobj(backup.data, target)
        with closing(sqlite3.connect(draft)) as database:
            if fault := first_fault(database):
                raise damaged(_("The backup file"), fault)
        yield draft
    finally:
        rmtree(folder, ignore_errors=True)


@contextmanager
def _connected_to(path: Path) -> Iterator[None]:
    """Have Django work on this file within the block, and leave all of its changes in that one file."""
    connection.close()
    live, connection.settings_dict["NAME"] = connection.settings_dict["NAME"], path
    try:
        yield
        # Closing would do this too, but would say nothing if it failed.
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        connection.close()
        connection.settings_dict["NAME"] = live
