"""Locks a table by its entry in the register: shared for row writes, exclusive for a change of structure.

Lock order: the name (changes of structure only), a form, the entry, rows.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils.translation import gettext as _

from agent_platform.db.errors import is_outage, is_transient
from agent_platform.db.table_locks import lock_name
from agent_platform.errors import PlatformError
from tools.records.models.tables import Table
from tools.records.tables import naming

_TIMEOUT_SECONDS = 30
_SIDE = "business_ddl"


def clause(*, alone: bool) -> str:
    """Return the SQL suffix that locks an entry. SQLite has one writer at a time, and needs none."""
    return "" if connection.vendor == "sqlite" else " FOR UPDATE" if alone else " LOCK IN SHARE MODE"


def hold(table: Table, *, alone: bool = False) -> Table:
    """Lock a table's structure until this transaction ends, and return the table as it is now."""
    sql = f"SELECT revision FROM {Table._meta.db_table} WHERE id = %s{clause(alone=alone)}"
    with connection.cursor() as cursor:
        cursor.execute(sql, [table.pk])
        current = cursor.fetchone() == (table.revision,)
    return table if current else Table.rows.of(table.tenant_id).get(pk=table.pk)


@contextmanager
def restructuring(tenant_id: int, name: str) -> Iterator[BaseDatabaseWrapper]:
    """Open a transaction for the register, and yield the connection for all that touches the table."""
    try:
        with _ddl_connection(naming.physical_name(tenant_id, name)) as ddl, transaction.atomic():
            if connection.vendor == "mysql":
                # This transaction is rightly silent for as long as the other connection's DDL takes.
                with connection.cursor() as cursor:
                    cursor.execute("SET wait_timeout = DEFAULT")
            yield ddl
    except DatabaseError as error:
        if is_outage(error):
            raise  # A run waits until the database is back, and then repeats the step.
        if is_transient(error):
            raise _busy(name) from error
        message = _("The database refused to change %(name)s: %(cause)s") % {"name": name, "cause": error}
        raise PlatformError("TABLE_DDL_FAILED", message, status=409) from error


@contextmanager
def _ddl_connection(physical_name: str) -> Iterator[BaseDatabaseWrapper]:
    if connection.vendor == "sqlite":
        yield connections["default"]
        return
    # On MySQL, DDL commits its connection's transaction, which would let go of the entry's lock.
    side = connections[_SIDE] = connection.copy(_SIDE)
    try:
        with side.cursor() as cursor:
            cursor.execute("SET SESSION lock_wait_timeout = %s", [_TIMEOUT_SECONDS])
            # The server holds this until the connection's last statement ends, even if its process died.
            key = lock_name(side.settings_dict["NAME"], physical_name)
            cursor.execute("SELECT GET_LOCK(%s, %s)", [key, _TIMEOUT_SECONDS])
            if cursor.fetchone() != (1,):
                raise _busy(physical_name)
        yield side
    finally:
        side.close()
        del connections[_SIDE]


def _busy(name: str) -> PlatformError:
    message = _("The table %(name)s is busy. Try again.") % {"name": name}
    return PlatformError("TABLE_BUSY", message, status=503, retryable=True)
