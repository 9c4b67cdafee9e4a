"""Runs or collects the statements that create and change tables. They hold checked names, and no values."""

from collections.abc import Iterator
from typing import Any

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import TextField, Value

from tools.records.tables import dynamic, naming, values
from tools.records.tables.specs import Column, TableSpec
from tools.records.tables.sqlite_editor import SqliteEditor

_BATCH = 1000


class Editor:
    """Takes one table from the columns that it has to others, a statement at a time."""

    def __init__(self, tenant_id: int, spec: TableSpec, database: BaseDatabaseWrapper | None = None) -> None:
        """Edit the table in `database` or, without one, only collect the statements."""
        # Entering it would open a transaction of its own on SQLite, and check every key in the file.
        self._editor: Any = (
            SqliteEditor(database, naming.physical_name(tenant_id, spec.table_name))
            if database and database.vendor == "sqlite"
            else (database or connection).schema_editor(collect_sql=database is None)
        )
        self._editor.deferred_sql = []
        self._tenant_id = tenant_id
        self._spec = spec
        self.columns = dict(spec.by_name)

    @property
    def statements(self) -> list[str]:
        return self._editor.collected_sql

    def model(self) -> dynamic.RowModel:
        return dynamic.build(
            self._tenant_id, self._spec.table_name, self.columns.values(), self._spec.indexes
        )

    def create(self) -> None:
        self._editor.create_model(self.model())
        for statement in self._editor.deferred_sql:
            self._editor.execute(statement, None)
        self._editor.deferred_sql.clear()

    def add_indexes_missing_from(self, present: TableSpec) -> None:
        model, shapes = self.model(), {index.shape for index in present.indexes}
        for index, model_index in zip(self._spec.indexes, model._meta.indexes, strict=True):
            if index.shape not in shapes:
                self._editor.add_index(model, model_index)

    def put(self, column: Column) -> None:
        """Add the column or give it this shape, unless it is so already."""
        name, model = dynamic.attribute(column.column_name), self.model()
        old = self.columns.get(column.column_name)
        self.columns[column.column_name] = column
        field = self.model()._meta.get_field(name)
        if old is None:
            self._editor.add_field(model, field)
        elif old.shape != column.shape:
            respelled = self._respelled(old, column)
            self._editor.alter_field(model, model._meta.get_field(name), field)
            if respelled:
                self._write(field, respelled)

    def column_values(self, column_name: str) -> Iterator[tuple[int, Any]]:
        """Yield each row's id and its value in a column, reading a batch at a time."""
        rows = self.model().objects.using(self._editor.connection.alias).order_by("id")
        value = dynamic.attribute(column_name) if column_name in self.columns else Value(None, TextField())
        remaining = rows = rows.values_list("id", value)
        while batch := list(remaining[:_BATCH]):
            yield from batch
            remaining = rows.filter(pk__gt=batch[-1][0])

    def _respelled(self, old: Column, new: Column) -> list[tuple[int, Any]]:
        """Return the converted values that must be written back after a change of type on SQLite.

        MySQL converts values itself. SQLite keeps text as it is, or reads digits in it as a float.
        """
        if self._editor.collect_sql or self._editor.connection.vendor != "sqlite":
            return []
        if old.type_text == new.type_text or new.column_type in values.TEXTS:
            return []
        return [
            (pk, values.clean(new, value))
            for pk, value in self.column_values(old.column_name)
            if value is not None
        ]

    def _write(self, field: Any, rows: list[tuple[int, Any]]) -> None:
        database = self._editor.connection
        table, column = map(self._editor.quote_name, (field.model._meta.db_table, field.column))
        with database.cursor() as cursor:
            cursor.executemany(
                f"UPDATE {table} SET {column} = %s WHERE id = %s",
                [(field.get_db_prep_value(value, database), pk) for pk, value in rows],
            )

    def fill(self, column: Column) -> None:
        """Give the column's default to the rows that have no value."""
        model, name = self.model(), dynamic.attribute(column.column_name)
        if self._editor.collect_sql:
            table, quoted = map(self._editor.quote_name, (model._meta.db_table, column.column_name))
            self.statements.append(f"UPDATE {table} SET {quoted} = ? WHERE {quoted} IS NULL;")
        else:
            empty = model.objects.using(self._editor.connection.alias).filter(**{f"{name}__isnull": True})
            empty.update(**{name: column.default_value})
