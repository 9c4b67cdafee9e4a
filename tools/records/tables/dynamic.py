"""Django models for business tables, made from their specs while the server runs."""

import json
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.apps.registry import Apps
from django.db import connection, connections, models
from django.db.backends.signals import connection_created
from django.db.models.functions import Collate
from django.dispatch import receiver

from agent_platform.db.pool import Borrower
from agent_platform.guards import jsontext
from tools.records.models.tables import Table
from tools.records.tables import naming, values
from tools.records.tables.specs import Column, Index, parse

RowModel = Any
"""A model class whose fields no type checker can know."""

_SQL_TYPES = {
    "STRING": "varchar({length})",
    "TEXT": "text",
    "LONG_TEXT": "longtext",
    "TINYINT": "tinyint",
    "INT": "integer",
    "LONG": "bigint",
    "DECIMAL": "decimal({length},{scale})",
    "BOOLEAN": "bool",
    "DATE": "date",
    "DATETIME": "datetime(6)",
    "JSON": "longtext",
}
# SQLite turns digits into a float unless the type's name has "text" in it.
_SQLITE_TYPES = _SQL_TYPES | {"DECIMAL": "decimal_text({length},{scale})", "JSON": "json_text"}

STAMPS = {
    "creator": Column.model_construct(column_name="creator", column_type="LONG", nullable=False),
    "create_time": Column.model_construct(column_name="create_time", column_type="DATETIME", nullable=False),
    "update_time": Column.model_construct(column_name="update_time", column_type="DATETIME", nullable=False),
}


class ColumnField(models.Field):
    """Takes and gives a column's values in their JSON form."""

    empty_strings_allowed = False

    def __init__(self, spec: Column) -> None:
        self.spec = spec
        super().__init__(db_column=spec.column_name, null=spec.nullable)

    def deconstruct(self) -> Any:
        name, path, *_ = super().deconstruct()
        return name, path, [self.spec], {}

    def db_type(self, connection: Any) -> str:
        kind, sizes = self.spec.column_type, {"length": self.spec.length, "scale": self.spec.scale}
        if connection.vendor == "sqlite":
            return _SQLITE_TYPES[kind].format(**sizes)
        sql = _SQL_TYPES[kind].format(**sizes)
        if kind in (*values.TEXTS, "JSON"):
            # As on SQLite, letter case, accents and trailing spaces all count.
            sql += " COLLATE " + ("utf8mb4_nopad_bin" if connection.mysql_is_mariadb else "utf8mb4_0900_bin")
        return sql + " COMMENT 'JSON'" if kind == "JSON" else sql

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        if value is None:
            return None
        match self.spec.column_type:
            case "JSON":
                return jsontext.dumps(value)
            case "DATETIME":
                return connection.ops.adapt_datetimefield_value(datetime.fromisoformat(value))
            case "DECIMAL" if connection.vendor == "mysql":
                return Decimal(value)  # Text would be compared as a float.
        return value

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        match self.spec.column_type, value:
            case _, None:
                return None
            case _, datetime():
                return values.moment_text(value)
            case _, date():
                return value.isoformat()
            case "JSON", str():
                return json.loads(value)
            case "DECIMAL", _:
                return values.decimal_text(Decimal(str(value)), self.spec.scale or 0)
            case "BOOLEAN", _:
                return bool(value)
        return value


class UniqueIndex(models.Index):
    """Unlike a constraint, it keeps its name on SQLite, and is added there without a rebuild."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **kwargs: Any) -> Any:
        sql = "CREATE UNIQUE INDEX %(name)s ON %(table)s (%(columns)s)"
        return super().create_sql(model, schema_editor, using, sql=sql, **kwargs)


def attribute(column_name: str) -> str:
    """The prefix keeps a column such as `save` or `pk` clear of the model's own names."""
    return column_name if column_name in naming.SYSTEM_COLUMNS else f"c_{column_name}"


def build(tenant_id: int, name: str, columns: Iterable[Column], indexes: Iterable[Index] = ()) -> RowModel:
    meta = {
        "apps": Apps(),
        "app_label": "business",
        "db_table": naming.physical_name(tenant_id, name),
        "indexes": [_index(tenant_id, name, index) for index in indexes],
    }
    body = {
        "id": models.BigAutoField(primary_key=True),
        **{stamp: ColumnField(column) for stamp, column in STAMPS.items()},
        # 0, or else the row's own id. It ends each unique index, so a deleted row frees its values.
        "deleted": models.BigIntegerField(default=0),
        **{attribute(column.column_name): ColumnField(column) for column in columns},
    }
    return type("Row", (models.Model,), {**body, "__module__": __name__, "Meta": type("Meta", (), meta)})


def _index(tenant_id: int, table: str, index: Index) -> models.Index:
    name = naming.physical_name(tenant_id, table, index.index_name)
    fields = [attribute(column) for column in index.column_names]
    if index.unique:
        return UniqueIndex(fields=[*fields, "deleted"], name=name)
    return models.Index(fields=fields, name=name)


def model_of(table: Table) -> RowModel:
    return _model(table.tenant_id, table.definition)


@lru_cache(maxsize=512)
def _model(tenant_id: int, definition: str) -> RowModel:
    spec = parse(definition)
    return build(tenant_id, spec.table_name, spec.columns)


def live_row(model: RowModel, wanted: dict[str, Any]) -> dict[str, Any] | None:
    """A row that isn't deleted and has these values, with its id.

    A dry run may ask for thousands, and building a queryset takes ten times as long as the query.
    """
    if abs(wanted.get("id", 0)) >= 2**63:
        return None
    database, meta = connections["default"], model._meta
    quoted = database.ops.quote_name
    fields = [each for each in meta.fields if isinstance(each, ColumnField) and each.name not in STAMPS]
    columns = ", ".join(quoted(field.column) for field in fields)
    tests = " AND ".join(f"{quoted(name)} = %s" for name in wanted)
    given = [meta.get_field(attribute(name)).get_db_prep_value(wanted[name], database) for name in wanted]
    with database.cursor() as cursor:
        cursor.execute(
            f"SELECT id, {columns} FROM {quoted(meta.db_table)} WHERE deleted = 0 AND {tests}", given
        )
        if (found := cursor.fetchone()) is None:
            return None
    pairs = zip(fields, found[1:], strict=True)
    return {"id": found[0]} | {field.column: field.from_db_value(raw, None, database) for field, raw in pairs}


def insert(model: RowModel, row: dict[str, Any]) -> int:
    """Add a row, given by column with its stamps, and give its id. The ORM would double the cost."""
    database = connections["default"]
    sql, fields = _insertion(model)
    with database.cursor() as cursor:
        cursor.execute(sql, [field.get_db_prep_value(row[field.column], database) for field in fields])
        return cursor.lastrowid


@lru_cache(maxsize=512)
def _insertion(model: RowModel) -> tuple[str, list[Any]]:
    quoted, meta = connection.ops.quote_name, model._meta
    fields = [each for each in meta.fields if isinstance(each, ColumnField)]
    columns = ", ".join(quoted(field.column) for field in fields)
    return (
        f"INSERT INTO {quoted(meta.db_table)} ({columns}, deleted) VALUES ({'%s, ' * len(fields)}0)",
        fields,
    )


def comparable(column: Column) -> models.F | Collate:
    """The column as it is sorted and compared."""
    name = attribute(column.column_name)
    if column.column_type == "DECIMAL" and connection.vendor == "sqlite":
        return Collate(name, "as_number")
    return models.F(name)


@receiver(connection_created)
def _teach_sqlite_decimals(connection: Borrower, **kwargs: Any) -> None:
    """Only queries name this collation, so any SQLite client can still work with the file."""
    # Defining it again would make SQLite forget every statement that it has compiled.
    if connection.vendor == "sqlite" and not connection.is_reused:
        connection.connection.create_collation("as_number", _compare)


def _compare(one: str, other: str) -> int:
    return int(Decimal(one).compare(Decimal(other)))
