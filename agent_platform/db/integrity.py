"""Finds damage in a SQLite database, which otherwise serves until a query happens to meet it."""

import sqlite3
from contextlib import closing
from pathlib import Path

# A check reads the whole file, so a larger database gets one only if there is cause for suspicion.
ALWAYS_CHECKED_BYTES = 64 * 1024 * 1024


def first_fault(database: sqlite3.Connection) -> str | None:
    """Check every page and index, and return SQLite's words for the first fault, if there is one."""
    try:
        database.execute("PRAGMA ignore_check_constraints=ON")
        [[verdict]] = database.execute("PRAGMA integrity_check(1)").fetchall()
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        return str(error)
    return None if verdict == "ok" else verdict.splitlines()[-1]


def fault_at_start(path: Path) -> str | None:
    """Check a database if it is small, or seems to have been copied over, and return its first fault."""
    if not (path.exists() and (path.stat().st_size <= ALWAYS_CHECKED_BYTES or _is_newer_than_its_log(path))):
        return None
    # Read-only, or closing it would write a stale log into the file.
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            return first_fault(database)
    except sqlite3.OperationalError:
        return None  # It cannot be opened, which the caller is about to find out.


def _is_newer_than_its_log(path: Path) -> bool:
    """Return whether the file changed after the log that a crash left. Commits change only the log."""
    try:
        log = Path(f"{path}-wal").stat()
    except FileNotFoundError:
        return False
    return log.st_size > 0 and path.stat().st_ctime_ns > log.st_mtime_ns
