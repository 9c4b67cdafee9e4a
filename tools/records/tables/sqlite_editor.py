"""SQLite's schema editor for business tables, whose SQL defaults outlive a rebuild."""

import re
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.schema import DatabaseSchemaEditor

# SQLite reports an expression without its brackets. It reads a name as text, but only outside brackets.
_NAME = re.compile(r'[\w$]+|"([^"]|"")*"|`([^`]|``)*`|\[[^]]*]')
_DEFAULTS = "SELECT lower(name), dflt_value FROM pragma_table_info(%s) WHERE dflt_value NOTNULL AND NOT pk"


class SqliteEditor(DatabaseSchemaEditor):
    """A schema editor that keeps SQL defaults, on which the maker of an imported table may rely."""

    def __init__(self, database: BaseDatabaseWrapper, physical_name: str) -> None:
        super().__init__(database)
        with database.cursor() as cursor:
            cursor.execute(_DEFAULTS, [physical_name])
            self._defaults = {name: sql if _NAME.fullmatch(sql) else f"({sql})" for name, sql in cursor}

    def column_sql(self, model: Any, field: Any, include_default: bool = False) -> Any:
        sql, params = super().column_sql(model, field, include_default)
        default = self._defaults.get(field.column)
        return f"{sql} DEFAULT {default}" if default else sql, params
