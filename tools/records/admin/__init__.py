from tools.records.admin import forms, tables

__all__ = ["forms", "tables"]
