from django.db import InterfaceError, OperationalError

# Too many connections, shutting down, lock wait, deadlock, a savepoint lost to one, interrupted, killed;
# and the client's lost connections.
_MYSQL_PASSING = {1040, 1053, 1205, 1213, 1305, 1317, 1927, 2002, 2003, 2006, 2013, 4031}


def is_passing(error: BaseException) -> bool:
    """The database was busy or away. The same work may well succeed in a new transaction."""
    if isinstance(error, OperationalError) and error.args:
        return error.args[0] in _MYSQL_PASSING or error.args[0] == "database is locked"
    return isinstance(error, InterfaceError)
