"""The widgets in which a field can be entered, for the checks and for `widget_contract_get`."""

from typing import NamedTuple, get_args

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from tools.records.tables.specs import TypeName
from tools.records.tables.values import NUMBERS, TEXTS

_ANY = get_args(TypeName)


class Widget(NamedTuple):
    description: StrOrPromise
    column_types: tuple[str, ...]
    needs_options: bool = False


WIDGETS = {
    "text": Widget(_("One line, read as the column's type."), _ANY),
    "textarea": Widget(_("Several lines. Over a JSON column they hold JSON."), (*TEXTS, "JSON")),
    "number": Widget(_("A number. A DECIMAL keeps its digits, and is read as text."), NUMBERS),
    "switch": Widget(_("True or false."), ("BOOLEAN",)),
    "date": Widget(_("A day, such as 2030-01-31."), ("DATE",)),
    "datetime": Widget(_("A moment in UTC, such as 2030-01-31T09:30:00Z."), ("DATETIME",)),
    "select": Widget(_("The value of one option, from a drop-down list."), _ANY, needs_options=True),
    "radio": Widget(_("The value of one option, with all in view."), _ANY, needs_options=True),
    "checkbox": Widget(_("A list of the values of any options."), ("JSON",), needs_options=True),
}


def usual_for(column_type: str) -> str:
    """Return the widget that fits a column type most narrowly, of those that need no options."""
    plain = [name for name, widget in WIDGETS.items() if not widget.needs_options]
    fitting = [name for name in plain if column_type in WIDGETS[name].column_types]
    return (
        "text" if column_type == "STRING" else min(fitting, key=lambda name: len(WIDGETS[name].column_types))
    )
