"""Reads tables as the database has them, whatever the register says."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agent_platform.db.prepared import execute
from agent_platform.errors import PlatformError, listing
from agent_platform.validation import problems
from tools.records.models.tables import Table
from tools.records.tables import naming
from tools.records.tables.specs import Column, Index, TableSpec, parse

_TYPES = {
    "STRING": "varchar|char",
    "TEXT": "text",
    "LONG_TEXT": "longtext|mediumtext",
    "BOOLEAN": r"bool|boolean|tinyint\(1\)",
    "TINYINT": "tinyint",
    "INT": "int|integer",
    "LONG": "bigint",
    "DECIMAL": "decimal|numeric|decimal_text",
    "DATE": "date",
    "DATETIME": "datetime",
    "JSON": "json|json_text",
}
_SYSTEM_TYPES = dict(
    zip(naming.SYSTEM_COLUMNS, ("LONG", "LONG", "DATETIME", "DATETIME", "LONG"), strict=True)
)
_SQLITE_EXACT_DIGITS = 15

_MYSQL_COLUMNS = """
    SELECT column_name, IF(column_comment = 'JSON', 'json', column_type), is_nullable = 'YES',
           extra LIKE '%%auto_increment%%'
    FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = %s
    ORDER BY ordinal_position
"""
_SQLITE_COLUMNS = """
    SELECT name, type, NOT "notnull", pk AND lower(type) = 'integer' FROM pragma_table_info(%s) ORDER BY cid
"""
_SQLITE_LOST_IN_REBUILD = r"""
    SELECT 1 FROM sqlite_master AS thing LEFT JOIN pragma_foreign_key_list(thing.name) AS tie
    WHERE tie."table" = %(name)s OR thing.tbl_name = %(name)s AND (thing.type = 'trigger' OR tie.id NOTNULL)
    UNION SELECT 1 FROM sqlite_master WHERE name = %(name)s AND sql REGEXP '(?i)\bcheck\s*\('
    UNION SELECT 1 FROM sqlite_master WHERE tbl_name = %(name)s AND sql REGEXP '(?i)(?<!")\bcollate\b'
    UNION SELECT 1 FROM pragma_table_xinfo(%(name)s) WHERE hidden
    UNION SELECT 1 FROM pragma_index_list(%(name)s) WHERE partial
"""


class _SqlColumn(NamedTuple):
    name: str
    sql_type: str
    nullable: bool
    auto_increments: bool


def names(database: BaseDatabaseWrapper, tenant_id: int) -> list[str]:
    prefix = naming.namespace(tenant_id) + "biz_"
    return [name for name in database.introspection.table_names() if name.startswith(prefix)]


def exists(database: BaseDatabaseWrapper, tenant_id: int, name: str) -> bool:
    return naming.physical_name(tenant_id, name) in names(database, tenant_id)


def read(database: BaseDatabaseWrapper, tenant_id: int, name: str) -> TableSpec:
    """Return an SQL table's spec. Refuse a table on which rows would not behave as they do on any other."""
    physical_name = naming.physical_name(tenant_id, name)
    if not (found := _columns(database, physical_name)):
        message = _("The database has no table %(physical)s, as %(name)s would be called there.")
        raise PlatformError(
            "TABLE_NOT_FOUND", message % {"physical": physical_name, "name": name}, status=404
        )
    with database.cursor() as cursor:
        constraints = database.introspection.get_constraints(cursor, physical_name)
    try:
        _check_system_columns(found)
        return TableSpec(
            table_name=name,
            columns=[_column(database, each) for each in found if each.name not in _SYSTEM_TYPES],
            indexes=_indexes(constraints),
        )
    except ValueError as error:
        cause = " ".join(map(str, problems(error))) if isinstance(error, ValidationError) else error
        message = _("The SQL table %(name)s cannot be used as it is. %(cause)s")
        raise PlatformError(
            "TABLE_UNSUPPORTED", message % {"name": physical_name, "cause": cause}, status=409
        ) from None


def _columns(database: BaseDatabaseWrapper, physical_name: str) -> list[_SqlColumn]:
    with database.cursor() as cursor:
        cursor.execute(_SQLITE_COLUMNS if database.vendor == "sqlite" else _MYSQL_COLUMNS, [physical_name])
        return [_SqlColumn(row[0].lower(), row[1].lower(), bool(row[2]), bool(row[3])) for row in cursor]


def check_as_registered(table: Table) -> None:
    """Refuse a row write if a column is not as registered, as after a crash in the middle of a change.

    Call it after the write's statement, in its transaction. From then on MySQL holds off an ALTER, even one
    whose process has died. SQLite changes a table and its register in one transaction.
    """
    database = connections["default"]
    if database.vendor != "mysql":
        return
    shown = execute(database, f"SHOW CREATE TABLE `{naming.physical_name(table.tenant_id, table.name)}`", ())
    layout = shown.fetchone()[1].rpartition("\n)")[0]  # What follows has the next id.
    if differing := _differing_columns(table.tenant_id, table.definition, layout):
        message = _(
            "A change of the table %(table)s was interrupted at %(columns)s, so no row is written. Repeat "
            "that change. Or take it back: open each of these columns under Tables in the admin, and save it "
            "as it is."
        ) % {"table": table.name, "columns": listing(differing)}
        raise PlatformError("TABLE_CHANGE_UNFINISHED", message, status=409, retryable=True)


@lru_cache(maxsize=512)
def _differing_columns(tenant_id: int, definition: str, _layout: str) -> list[str]:
    """Compare the register with information_schema, which is too slow to ask more than once for a layout."""
    spec, database, shapes = parse(definition), connections["default"], {}
    for found in _columns(database, naming.physical_name(tenant_id, spec.table_name)):
        with suppress(ValueError):  # A system column, or one that was added by hand.
            shapes[found.name] = _column(database, found).shape
    return [name for name, column in spec.by_name.items() if shapes.get(name) != column.shape]


def check_rebuildable(database: BaseDatabaseWrapper, tenant_id: int, name: str) -> None:
    """Refuse a table that would lose its rules or fire its keys when SQLite rebuilds it for a change."""
    if database.vendor != "sqlite":
        return
    with database.cursor() as cursor:
        cursor.execute(_SQLITE_LOST_IN_REBUILD, {"name": naming.physical_name(tenant_id, name)})
        if cursor.fetchone():
            message = _(
                "The table %(name)s has triggers, foreign keys, checks, collations, generated columns or "
                "partial indexes, so SQLite can only add to it."
            )
            raise PlatformError("TABLE_UNSUPPORTED", message % {"name": name}, status=409)


def _type_of(found: _SqlColumn) -> str | None:
    for kind, pattern in _TYPES.items():
        if re.fullmatch(rf"({pattern}) ?(\([\d, ]+\))?", found.sql_type):
            return kind
    return None


def _check_system_columns(found: list[_SqlColumn]) -> None:
    types = {each.name: _type_of(each) for each in found if each.name != "id"}
    types |= {each.name: "LONG" for each in found if each.name == "id" and each.auto_increments}
    if wrong := [name for name, kind in _SYSTEM_TYPES.items() if types.get(name) != kind]:
        message = _(
            "It needs id (an auto-incrementing key), creator (bigint), create_time and update_time "
            "(datetime) and deleted (bigint, 0 in each row). Add or change: %(names)s."
        )
        raise ValueError(message % {"names": listing(wrong)})


def _column(database: BaseDatabaseWrapper, found: _SqlColumn) -> Column:
    kind = _type_of(found)
    sizes = (
        [int(size) for size in re.findall(r"\d+", found.sql_type)] if kind in ("STRING", "DECIMAL") else []
    )
    length, scale, *_rest = *sizes, None, None
    as_floats = database.vendor == "sqlite" and kind == "DECIMAL" and "text" not in found.sql_type
    if kind is None or (as_floats and not 0 < (length or 0) <= _SQLITE_EXACT_DIGITS):
        message = _("Its column %(name)s is %(type)s, which no column type matches. Change its type.")
        raise ValueError(message % {"name": found.name, "type": found.sql_type})
    if kind == "DECIMAL":
        scale = scale or 0
    return Column.model_validate(
        {
            "column_name": naming.column_name(found.name),
            "column_type": kind,
            "length": length,
            "scale": scale,
            "nullable": found.nullable,
        }
    )


def _indexes(constraints: dict[str, dict[str, Any]]) -> list[Index]:
    indexes = {}
    for name, found in constraints.items():
        if found["primary_key"] or not (found["index"] or found["unique"]):
            continue
        columns = [str(column).lower() for column in found["columns"]]
        if found["unique"] and "deleted" not in columns:
            message = _("Its unique index %(name)s would keep a deleted row's values. Add deleted to it.")
            raise ValueError(message % {"name": name})
        stamps = [column for column in columns if column in _SYSTEM_TYPES and column != "deleted"]
        if found["unique"] and stamps:
            # Registered without it, the index would make matchOn overwrite a row that differs there.
            message = _("Its unique index %(name)s holds %(column)s. Use a column of your own in its place.")
            raise ValueError(message % {"name": name, "column": stamps[0]})
        if own := [column for column in columns if column not in _SYSTEM_TYPES]:
            index = Index(index_type="UNIQUE" if found["unique"] else "NORMAL", column_names=own)
            indexes[index.shape] = index
    # Names made from long columns can coincide once they are cut.
    taken = [index.index_name for index in indexes.values()]
    return [
        index
        if taken.count(index.index_name) == 1
        else index.model_copy(update={"index_name": f"ix_{place}"})
        for place, index in enumerate(indexes.values())
    ]
