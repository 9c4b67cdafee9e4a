"""Django models for business tables, made from their specs while the server runs."""

import json
from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.apps.registry import Apps
from django.db import connection, models
from django.db.backends.signals import connection_created
from django.db.models.functions import Collate
from django.dispatch import receiver

from agent_platform.db.pool import Borrower
from agent_platform.db.prepared import prepared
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
    """A unique index that, unlike a constraint, keeps its name on SQLite and needs no rebuild there."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **kwargs: Any) -> Any:
        sql = "CREATE UNIQUE INDEX %(name)s ON %(table)s (%(columns)s)"
        return super().create_sql(model, schema_editor, using, sql=sql, **kwargs)


def attribute(column_name: str) -> str:
    """Return a column's attribute on the model. A prefix keeps `save` or `pk` clear of Django's own names."""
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


def find(model: RowModel, wanted: dict[str, Any], *, lock: bool = False) -> tuple[int, dict[str, Any]] | None:
    """Return the id and the columns, stamps included, of a row that has these values."""
    if abs(wanted.get("id", 0)) >= 2**63:
        return None
    field, columns = model._meta.get_field, _columns(model)
    given = (field(attribute(name)).get_db_prep_value(value, connection) for name, value in wanted.items())
    for pk, *found in _finder(model, tuple(wanted), lock)(*given):
        return pk, dict(zip(columns, found, strict=True))
    return None


def find_all(model: RowModel, ids: Iterable[int]) -> dict[int, dict[str, Any]]:
    """Return, by id, the columns of those of these rows that aren't deleted."""
    columns = _columns(model)
    found = model.objects.filter(deleted=0, pk__in=ids).values_list("id", *map(attribute, columns))
    return {pk: dict(zip(columns, row, strict=True)) for pk, *row in found}


def _columns(model: RowModel) -> list[str]:
    return [field.column for field in model._meta.fields if field.column not in ("id", "deleted")]


@lru_cache(maxsize=1024)
def _finder(model: RowModel, names: tuple[str, ...], lock: bool) -> Callable[..., list[Any]]:
    def query(*given: Any) -> models.QuerySet[Any]:
        rows = model.objects.select_for_update() if lock else model.objects
        matching = rows.filter(**dict(zip(map(attribute, names), given, strict=True)))
        return matching.values_list("id", *map(attribute, _columns(model)))[:1]

    return prepared(query)


def comparable(column: Column) -> models.F | Collate:
    """Return the expression by which a column is sorted and compared."""
    name = attribute(column.column_name)
    if column.column_type == "DECIMAL" and connection.vendor == "sqlite":
        return Collate(name, "as_number")
    return models.F(name)


@receiver(connection_created)
def _add_decimal_collation(connection: Borrower, **kwargs: Any) -> None:
    """Add the collation that compares decimals. Only queries name it, so other clients can use the file."""
    # Defining it again would make SQLite forget every statement that it has compiled.
    if connection.vendor == "sqlite" and not connection.is_reused:
        connection.connection.create_collation("as_number", _compare)


def _compare(one: str, other: str) -> int:
    return int(Decimal(one).compare(Decimal(other)))
