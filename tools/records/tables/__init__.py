"""Business tables: real SQL tables, each with an entry in its tenant's register."""

from tools.records.tables.register import find, lookup

__all__ = ["find", "lookup"]
