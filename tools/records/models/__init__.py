from tools.records.models.forms import Form, Menu
from tools.records.models.tables import Table

__all__ = ["Form", "Menu", "Table"]
