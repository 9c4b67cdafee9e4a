"""Format the values that an approval asks about, for people to read."""

from typing import Any

from tools.approvals.models import Instance
from tools.records.forms import published
from tools.records.pages.controls import controls_of
from tools.records.tables import values


def of(approval: Instance) -> list[tuple[str, Any]]:
    """Return each value with its name. A row's have their fields' titles, and read as on the form's pages."""
    form = approval.form
    controls = {each.name: each for each in controls_of(published.of(form))} if form else {}
    facts = []
    for name, value in approval.form_vars.items():
        control = controls.get(name)
        if control and control.column.column_name == approval.columns.get(name):
            facts.append((control.title, control.text(values.clean_if_possible(control.column, value))))
        elif name != "id" or approval.data_id is None:
            facts.append((name, value))
    return facts
