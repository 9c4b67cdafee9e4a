"""The row that an approval is for, as it is now.

It is compared when asked for, so the answer holds however the row came to change.
"""

from typing import Any, NamedTuple

from django.db import DatabaseError
from django.utils.translation import gettext as _

from agent_platform.db.errors import is_passing
from agent_platform.errors import listing
from tools.approvals.models import Instance
from tools.records.forms import specs
from tools.records.models import Form
from tools.records.rows.fields import Row
from tools.records.tables import dynamic, locks, values


class Difference(NamedTuple):
    """How a row differs from what its approvers were shown. It holds no values, which they may not read."""

    fields: list[str] | None
    """All of them if the row is deleted. None if there is no row to compare."""
    deleted: bool = False

    def in_words(self) -> str:
        if self.fields is None:
            return _("The row can no longer be found, and may differ from what the approvers saw.")
        if self.deleted:
            return _("The row has since been deleted.")
        if self.fields:
            message = _("The row now differs from the values that the approvers saw, in: %(fields)s.")
            return message % {"fields": listing(self.fields, most=len(self.fields))}
        return ""


def columns_of(form: Form | None) -> dict[str, str]:
    """Map each published field to its column."""
    return {field.field: field.column for field in specs.parse(form.published)} if form else {}


def difference(instance: Instance) -> Difference:
    """Compare an approval with its row. A table that cannot be read doesn't hide the decision."""
    try:
        return compare(instance, read(instance)) if instance.table else Difference(None)
    except DatabaseError as error:
        if is_passing(error):
            raise
        return Difference(None)


def warning(instance: Instance) -> str:
    """Say how the row differs. The text is empty if it doesn't, or if the approval is a run's."""
    return "" if instance.data_id is None else difference(instance).in_words()


def read(instance: Instance, *, lock: bool = False) -> Row | None:
    """Return the row, or None if it is deleted."""
    assert instance.table
    if lock:
        instance.table = locks.hold(instance.table)
    found = dynamic.find(dynamic.model_of(instance.table), {"deleted": 0, "id": instance.data_id}, lock=lock)
    return found and found[1]


def compare(instance: Instance, row: Row | None) -> Difference:
    shown = {name: value for name, value in instance.form_vars.items() if name != "id"}
    if row is None:
        return Difference(list(shown), deleted=True)
    assert instance.table
    # A field is read as its form now gives it. One that has left the form is still in its column.
    columns, by_name = instance.columns | columns_of(instance.form), instance.table.spec.by_name

    def holds(name: str, value: Any) -> bool:
        if (column := by_name.get(columns.get(name, ""))) is None:
            return False
        # The column's type may have changed, and with it the spelling of a value.
        spellings = value, values.clean_if_possible(column, value)
        return any(values.same(row[column.column_name], each) for each in spellings)

    return Difference([name for name, value in shown.items() if not holds(name, value)])
