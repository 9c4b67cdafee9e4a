from tools.records.models.forms import Form, Menu, Submission
from tools.records.models.tables import Table

__all__ = ["Form", "Menu", "Submission", "Table"]
