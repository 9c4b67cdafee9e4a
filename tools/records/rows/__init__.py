"""Reads and writes rows through a published form, with data keyed by field, for pages, API and tools."""

from tools.records.rows.reading import RowCondition, RowPage, Search, get, page, stream
from tools.records.rows.undo import undo
from tools.records.rows.writing import Write, create, delete, editing, update, upsert

__all__ = [
    "RowCondition",
    "RowPage",
    "Search",
    "Write",
    "create",
    "delete",
    "editing",
    "get",
    "page",
    "stream",
    "undo",
    "update",
    "upsert",
]
