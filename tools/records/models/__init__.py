from tools.records.models.tables import Table

__all__ = ["Table"]
