"""Business tables: real SQL tables, each with an entry in its tenant's register."""

from tools.records.tables.lookup import find, lookup

__all__ = ["find", "lookup"]
