"""Converts and validates rows between a form, which keys data by field, and its table's columns."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError, suggestion
from tools.changes import is_known
from tools.records.models.tables import Table
from tools.records.signals import Follower
from tools.records.tables import values
from tools.records.tables.dynamic import STAMPS
from tools.records.tables.specs import Column, TableSpec

Row = dict[str, Any]
"""Values by column, in their JSON form."""

MAX_PROBLEMS = 200
_ID = Column.model_construct(column_name="id", column_type="LONG")


class RowForm(Protocol):
    """The parts of a published form that reading and writing rows need."""

    @property
    def code(self) -> str: ...
    @property
    def table(self) -> Table: ...
    @property
    def fields(self) -> Sequence[Any]: ...
    @property
    def idle_followers(self) -> frozenset[Follower]: ...
    def permission(self, verb: Any) -> str: ...


def by_field(form: RowForm, row: Row) -> dict[str, Any]:
    """Return those of a row's values that the form shows, keyed by field."""
    return {field.field: row[field.column] for field in form.fields if field.column in row}


def flat(form: RowForm, pk: int, row: Row) -> dict[str, Any]:
    return {"id": pk, **by_field(form, row), **{name: row[name] for name in STAMPS}}


def without_stamps(data: dict[str, Any]) -> dict[str, Any]:
    """Drop the stamps of a row that is sent back as it was read. One that comes alone is meant to be set."""
    if not data.keys() >= STAMPS.keys():
        return data
    return {name: value for name, value in data.items() if name not in STAMPS}


def readable_columns(form: RowForm, spec: TableSpec) -> dict[str, Column]:
    """Map each key of a row, as it is read, to its column."""
    return {"id": _ID, **{field.field: spec.by_name[field.column] for field in form.fields}, **STAMPS}


def field_of(form: RowForm, column: str) -> str:
    return next((field.field for field in form.fields if field.column == column), column)


def unknown_field(name: str, known: Iterable[str]) -> str:
    return _("The form has no such field. %(fix)s") % {"fix": suggestion(name, known)}


def refusal(code: str, lead: str, problems: dict[str, str], status: int = 400) -> PlatformError:
    shown = [
        (surrogates.escape(path[:100]), surrogates.escape(message)) for path, message in problems.items()
    ][:MAX_PROBLEMS]
    causes = " ".join(f"{path}: {message}" for path, message in shown)
    data = {"problems": [{"path": path, "message": message} for path, message in shown]}
    return PlatformError(code, f"{lead} {causes}", status=status, data=data)


def not_found(form: RowForm, pk: int) -> PlatformError:
    message = _("The form %(code)s has no row with the id %(id)d.") % {"code": form.code, "id": pk}
    return PlatformError("ROW_NOT_FOUND", message, status=404)


class RowData:
    """The validated data for one row: the good values by column, and the others' problems by field."""

    def __init__(self, form: RowForm, spec: TableSpec, data: dict[str, Any]) -> None:
        self._form, self._spec = form, spec
        self.values: Row = {}
        self.problems: dict[str, str] = {}
        fields = {field.field: field for field in form.fields}
        for name, value in without_stamps(data).items():
            if len(self.problems) >= MAX_PROBLEMS:
                break
            if name in STAMPS:
                self.problems[name] = _("Every row gets this by itself, and it cannot be set. Leave it out.")
                continue
            if (field := fields.get(name)) is None:
                self.problems[name] = unknown_field(name, fields)
                continue
            try:
                column = spec.by_name[field.column]
                self.values[field.column] = _cleaned(field, column, value) if is_known(value) else value
            except ValueError as error:
                self.problems[name] = str(error)

    def as_new_row(self) -> Row:
        row = {}
        for name, column in self._spec.by_name.items():
            value = self.values.get(name, column.default_value)
            row[name] = column.default_value if value is None and not column.nullable else value
        return self._checked(row)

    def as_changes(self) -> Row:
        return self._checked(self.values)

    def _checked(self, row: Row) -> Row:
        fields = {field.column: field for field in self._form.fields}
        for name, value in row.items():
            refused_as_null = value is None and not self._spec.by_name[name].nullable
            if field := fields.get(name):
                if refused_as_null or (field.required and _is_blank(value)):
                    self.problems.setdefault(field.field, _("This is required."))
            elif refused_as_null:
                self.problems[name] = _(
                    "The table requires this column, and the form has no field for it. Add a field, or give "
                    "the column a default."
                )
        if self.problems:
            lead = _("The row for %(code)s is invalid.") % {"code": self._form.code}
            raise refusal("ROW_INVALID", lead, self.problems)
        return row


def _is_blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _cleaned(field: Any, column: Column, value: Any) -> Any:
    if field.options and value is not None:
        choices = [option.value for option in field.options]
        if field.widget != "checkbox":
            value = None if _is_blank(value) and value not in choices else _chosen(choices, value)
        elif isinstance(value, list):
            value = list(dict.fromkeys(_chosen(choices, each) for each in value))
        else:
            raise ValueError(_("Must be a list of choices, not %(given)s.") % {"given": values.quoted(value)})
    return values.clean(column, value)


def _chosen(choices: list[Any], value: Any) -> Any:
    """Return the choice that a value means. A page sends 2 as text, and a person may type High for high."""
    for spelling in (repr, _normalized):
        wanted = spelling(value)
        if len(matches := [choice for choice in choices if spelling(choice) == wanted]) == 1:
            return matches[0]
    raise ValueError(
        _("%(given)s is not a valid choice. %(fix)s")
        % {"given": values.quoted(value), "fix": suggestion(str(value), map(str, choices))}
    )


def _normalized(value: Any) -> str:
    """Return a value's text without case or trailing zeros, as a DECIMAL gives the choice 2 back as 2.00."""
    text = str(value).strip().casefold()
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", text) else text
