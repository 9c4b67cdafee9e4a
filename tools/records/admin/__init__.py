from tools.records.admin import tables

__all__ = ["tables"]
