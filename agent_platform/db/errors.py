"""Tells transient database errors from others."""

from django.db import InterfaceError, OperationalError

# A lock wait, a deadlock, and a savepoint lost to one; SQLite's words for the same.
_BUSY = {1205, 1213, 1305, "database is locked"}
# Too many connections, shutting down, interrupted, killed; and the client's lost connections.
_AWAY = {1040, 1053, 1317, 1927, 2002, 2003, 2006, 2013, 4031}


def is_transient(error: BaseException) -> bool:
    """Return whether the database was busy or unreachable, so that a new transaction may succeed."""
    return is_unreachable(error) or _code(error) in _BUSY


def is_unreachable(error: BaseException) -> bool:
    return isinstance(error, InterfaceError) or _code(error) in _AWAY


def _code(error: BaseException) -> object:
    return error.args[0] if isinstance(error, OperationalError) and error.args else None
