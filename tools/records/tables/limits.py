"""MySQL's limits on tables. They apply on SQLite too, so a workflow that runs on one runs on the other."""

from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

if TYPE_CHECKING:
    from tools.records.tables.specs import Column

COLUMNS = 200
INDEXES = 32
INDEX_COLUMNS = 15
STRING_LENGTH = 16_000
DECIMAL_DIGITS = 65
DECIMAL_PLACES = 30

# Each is less than MySQL's own by what the system columns and the row's header take.
_ROW_BYTES = 65_000
_PAGE_BYTES = 7_900
_KEY_BYTES = 3_064

_UNBOUNDED = ("TEXT", "LONG_TEXT", "JSON")
_FIXED_BYTES = {"TINYINT": 1, "INT": 4, "LONG": 8, "BOOLEAN": 1, "DATE": 3, "DATETIME": 8}


def width(column: "Column") -> int:
    """Return the most bytes that a column takes in a row. A character counts as four."""
    if column.length is None:
        return _FIXED_BYTES.get(column.column_type, 12)
    return column.length * 4 + 2 if column.column_type == "STRING" else column.length // 2 + 2


def _width_in_page(column: "Column") -> int:
    """Return the bytes that a column takes in its row's page. InnoDB moves only long values out of it."""
    return 42 if column.column_type in _UNBOUNDED or width(column) > 257 else width(column)


def check_column(column: "Column") -> None:
    length = column.length or 0
    if column.column_type == "STRING" and length > STRING_LENGTH:
        message = _("A STRING's length is at most %(limit)d. Use TEXT or LONG_TEXT.")
        raise ValueError(message % {"limit": STRING_LENGTH})
    if column.column_type == "DECIMAL" and not (column.scale or 0) <= length <= DECIMAL_DIGITS:
        message = _("A DECIMAL's length counts all its digits, so it is from its scale to %(limit)d.")
        raise ValueError(message % {"limit": DECIMAL_DIGITS})


def check_row(columns: "list[Column]") -> None:
    if sum(map(width, columns)) > _ROW_BYTES or sum(map(_width_in_page, columns)) > _PAGE_BYTES:
        raise ValueError(
            _("Together the columns are wider than an SQL row. Use TEXT for some STRINGs, or fewer columns.")
        )


def check_index(name: str, columns: "list[Column]") -> None:
    for column in columns:
        if column.column_type in _UNBOUNDED:
            raise ValueError(
                _("The index %(index)s cannot hold %(name)s, which is %(type)s. Use a STRING.")
                % {"index": name, "name": column.column_name, "type": column.column_type}
            )
    if sum(map(width, columns)) > _KEY_BYTES:
        message = _("The index %(index)s is too wide. Keep its columns to about 750 characters in all.")
        raise ValueError(message % {"index": name})
