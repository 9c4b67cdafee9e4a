"""Tells transient database errors from others."""

import errno
import re

from django.db import Error, InterfaceError, OperationalError

# A wait for a row's lock that ran out, and MySQL's answer to NOWAIT.
_LOCKED = {1205, 3572}
# Those, a deadlock, and a savepoint lost to one; SQLite's words for the same.
_BUSY = {*_LOCKED, 1213, 1305, "database is locked"}
# Too many connections, shutting down, interrupted, killed; and the client's lost connections.
_AWAY = {1040, 1053, 1317, 1927, 2002, 2003, 2006, 2013, 4031}
# The disk is full, and the table is; SQLite's words, which past a quota or in its log are the vaguer ones.
_FULL = {1021, 1114, "database or disk is full", "disk I/O error"}
# MySQL's errors in making or writing a file, in a storage engine and in a commit, which quote their cause.
_FILE_ERRORS = {1, 3, 1004, 1005, 1026, 1030, 1180}
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_QUOTES_NO_ROOM = re.compile(r"(errno:|errcode:|error) (27|28|122)\b", re.IGNORECASE)


def is_transient(error: BaseException) -> bool:
    """Return whether the database was busy, unreachable or full, so that a new transaction may succeed."""
    return is_outage(error) or _code(error) in _BUSY


def is_outage(error: BaseException) -> bool:
    """Return whether the database was unreachable or full, so that trying again at once is of no use."""
    return is_unreachable(error) or (isinstance(error, Error) and is_disk_full(error))


def is_unreachable(error: BaseException) -> bool:
    return isinstance(error, InterfaceError) or _code(error) in _AWAY


def is_row_locked(error: BaseException) -> bool:
    return _code(error) in _LOCKED


def is_disk_full(error: BaseException) -> bool:
    """Return whether a write to the database or to a file failed for want of room."""
    if isinstance(error, OSError):
        # `tempfile` says the latter when it could write to none.
        return error.errno in _NO_ROOM or "No usable temporary directory" in str(error)
    code = error.args[0] if isinstance(error, Error) and error.args else None
    return code in _FULL or (code in _FILE_ERRORS and bool(_QUOTES_NO_ROOM.search(str(error))))


def _code(error: BaseException) -> object:
    return error.args[0] if isinstance(error, OperationalError) and error.args else None
