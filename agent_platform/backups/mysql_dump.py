"""Writes one snapshot of a MySQL database as SQL, a statement at a time.

It needs only the driver, so it works wherever the platform does, and over the same TLS. A statement ends
with its line's `;`, as the newlines in values are escaped.
"""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any, cast

from django.core.management import CommandError
from django.db import connection
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.backups.archive import Snapshot
from agent_platform.db.table_locks import lock_name

STATEMENT_BYTES = 512 * 1024
ALTER_WAIT_SECONDS = 3600
SESSION = (
    "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO', foreign_key_checks = 0"
)
TABLES = """
    SELECT table_name FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
"""
_STORED_COLUMNS = """
    SELECT column_name, data_type FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = %s AND COALESCE(generation_expression, '') = ''
    ORDER BY ordinal_position
"""
_OTHER_OBJECTS = """
    SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = DATABASE()
    UNION SELECT table_name FROM information_schema.views WHERE table_schema = DATABASE()
    UNION SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()
"""
_BINARY = re.compile("blob|binary|^bit$|geom|point$|linestring|polygon")


def dump(target: IO[bytes], scratch: Path) -> Snapshot:
    # Without converters, values stay as the server spells them, which is also how it reads them.
    with connection.wrap_database_errors, closing(connect(conv={}, use_unicode=False)) as source:
        return _Dump(source, target).write()


def connect(**options: Any) -> Any:
    """Open a connection of the driver's own, with Django's options and these. None leaves one out."""
    options = connection.get_connection_params() | options
    with connection.wrap_database_errors:
        driver = cast(Any, connection).Database
        return driver.connect(**{name: value for name, value in options.items() if value is not None})


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


class _Dump:
    def __init__(self, source: Any, target: IO[bytes]) -> None:
        self._source, self._target = source, target
        self._longest = 0

    def write(self) -> Snapshot:
        self._ask(f"{SESSION}, net_write_timeout = 3600, wait_timeout = 3600")
        self._ask("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        taken_at, tables = clock.now(), self._begin_snapshot()
        migrations = self._ask("SELECT app, name FROM django_migrations")
        collations: set[str] = set()
        self._emit(SESSION.encode())
        for number, table in reversed(list(enumerate(tables))):
            definition = self._ask(f"SHOW CREATE TABLE {quoted(table)}")[0][1]
            collations.update(re.findall(r"COLLATE[ =](\w+)", re.sub(r"'(?:[^'\\]|\\.)*'", "", definition)))
            self._emit(definition.encode(errors="surrogateescape"))
            self._emit_rows(table)
            self._ask(f"ROLLBACK TO SAVEPOINT before_{number}")  # From here on the table may be altered.
        return Snapshot(
            taken_at=taken_at,
            migrations=migrations,
            collations=sorted(collations),
            longest_statement=self._longest,
            left_out=[name for [name] in self._ask(_OTHER_OBJECTS)],
        )

    def _begin_snapshot(self) -> list[str]:
        """Begin the transaction between changes of structure, and hold those off. Return the tables.

        A snapshot covers rows, but not structure. Reading a table holds off its ALTER until a rollback, so
        each is read after a savepoint of its own. Business tables come last, and so are let go first.
        """
        locked: set[str] = set()
        while True:
            self._ask("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
            present = {name for [name] in self._ask(TABLES)}
            if present <= locked:
                break
            for table in sorted(present - locked):
                self._lock_structure(table)
            locked |= present
        own = set(connection.introspection.django_table_names()) | {"django_migrations"}
        tables = sorted(present, key=lambda table: (table not in own, table))
        for number, table in enumerate(tables):
            self._ask(f"SAVEPOINT before_{number}")
            self._ask(f"SELECT 1 FROM {quoted(table)} LIMIT 1")
        for table in locked:
            self._ask(f"DO RELEASE_LOCK({self._lock_name(table)})")
        return tables

    def _lock_structure(self, table: str) -> None:
        if self._ask(f"SELECT GET_LOCK({self._lock_name(table)}, {ALTER_WAIT_SECONDS})") != [("1",)]:
            message = _("The table %(name)s is still being changed, so no backup was made. Try again later.")
            raise CommandError(message % {"name": table})

    def _lock_name(self, table: str) -> str:
        return f"'{lock_name(connection.settings_dict['NAME'], table)}'"

    def _emit_rows(self, table: str) -> None:
        columns = self._ask(_STORED_COLUMNS % self._source.string_literal(table.encode()).decode())
        names = ", ".join(quoted(name) for name, _kind in columns)
        # The server would round a FLOAT to six digits.
        read = ", ".join(quoted(name) + " + 0e0" * (kind == "float") for name, kind in columns)
        prefixes = [b"_binary" if _BINARY.search(kind) else b"" for _name, kind in columns]
        start, literal = (
            f"INSERT INTO {quoted(table)} ({names}) VALUES ".encode(),
            self._source.string_literal,
        )
        batch: list[bytes] = []
        size = 0
        for row in self._stream(f"SELECT {read} FROM {quoted(table)}"):
            values = zip(prefixes, row, strict=True)
            text = b"(%b)" % b",".join(
                b"NULL" if it is None else prefix + literal(it) for prefix, it in values
            )
            if batch and size + len(text) > STATEMENT_BYTES:
                self._emit(start + b",".join(batch))
                batch, size = [], 0
            batch.append(text)
            size += len(text)
        if batch:
            self._emit(start + b",".join(batch))

    def _emit(self, statement: bytes) -> None:
        self._longest = max(self._longest, len(statement))
        self._target.write(statement)
        self._target.write(b";\n")

    def _stream(self, query: str) -> Iterator[tuple[Any, ...]]:
        """Yield a query's rows as they arrive. The driver's usual cursor would hold them all."""
        self._source.query(query.encode())
        if result := self._source.use_result():
            while rows := result.fetch_row():
                yield rows[0]

    def _ask(self, query: str) -> list[Any]:
        return [tuple(map(_as_text, row)) for row in self._stream(query)]


def _as_text(value: bytes | str | None) -> str | None:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value
