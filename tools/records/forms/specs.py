"""The models of a form's design. Whether a design suits its table is for `checks` to say."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Any, Self

from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from agent_platform.guards import jsontext
from agent_platform.hints import Hint
from agent_platform.validation import StrictModel
from tools.records.tables import limits, naming
from tools.records.tables.specs import TableSpec, refuse_repeats

MAX_OPTIONS = 1000
CODE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def _code(code: str) -> str:
    if not CODE.fullmatch(code):
        raise ValueError(_("A code has up to 64 of a to z, digits, _ and -, as in purchase_request."))
    return code


def _field_name(name: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w*", name):
        raise ValueError(_("A field's name has letters, digits and _, and starts with no digit."))
    if name in naming.SYSTEM_COLUMNS:
        raise ValueError(_("Every row has %(name)s by itself. Leave this field out.") % {"name": name})
    return name


Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=64)]
Code = Annotated[Title, AfterValidator(_code), Hint(names="forms", action="create")]
FieldName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=64), AfterValidator(_field_name)
]


class Option(StrictModel):
    label: Annotated[Title, Hint(help="What people see.")]
    value: Annotated[
        Annotated[str, Field(min_length=1, max_length=200)] | int | float | bool, Hint(help="What is stored.")
    ]


class FormField(StrictModel):
    field: FieldName
    """Its key in a row's data."""
    widget: Word
    """One of text, textarea, number, switch, date, datetime, select, radio and checkbox."""
    title: Annotated[Title, Hint("Label", "Shown beside the field.")]
    column: Annotated[Word, Hint(advanced=True)] = ""
    """If left out, the column named like the field: unit_price for unitPrice."""
    required: Annotated[bool, Hint(help="A row must have a value here.")] = False
    searchable: Annotated[bool, Hint(help="The list's search box looks in it.", advanced=True)] = False
    options: list[Option] = Field(default=[], max_length=MAX_OPTIONS)
    """For select, radio and checkbox, which need them."""
    placeholder: Annotated[Text, Hint(help="Shown while the field is empty.", advanced=True)] = ""

    def is_needed(self, table: TableSpec) -> bool:
        """Tell whether a new row must have a value for this field."""
        column = table.column(self.column or self.field)
        return self.required or bool(column and not column.nullable and column.default_value is None)

    @model_validator(mode="after")
    def _distinct_options(self) -> Self:
        refuse_repeats(str(option.value) for option in self.options)
        return self


def _distinct(fields: list[Any]) -> list[Any]:
    refuse_repeats(each.field for each in fields)
    return fields


class Design(StrictModel):
    """All of a form that can be edited."""

    name: Annotated[Title, Hint(help="Shown in the menu.")]
    fields: Annotated[
        list[FormField],
        Field(min_length=1, max_length=limits.COLUMNS),
        AfterValidator(_distinct),
        Hint(help="In the order in which they are shown.", item="Field"),
    ]


class NewForm(Design):
    code: Code
    """Names it in tools, permissions and its address, /forms/CODE."""
    main_table: Annotated[
        Word, Field(min_length=1), Hint("Table", "The table that holds its rows.", names="tables")
    ]


class FieldPatch(StrictModel):
    """What is left out stays as it is. A field that the form lacks is added at its end."""

    field: Annotated[FieldName, Hint(help="Its key in a row's data.")]
    remove: Annotated[bool, Hint(help="Takes the field off the form.")] = False
    widget: Annotated[Word | None, Hint(help="How it is entered.")] = None
    title: Annotated[Title | None, Hint("Label", "Shown beside the field.")] = None
    column: Annotated[Word | None, Hint(help="The column that holds it.", advanced=True)] = None
    required: Annotated[bool | None, Hint(help="A row must have a value here.")] = None
    searchable: Annotated[bool | None, Hint(help="The list's search box looks in it.", advanced=True)] = None
    options: Annotated[list[Option] | None, Hint(help="For select, radio and checkbox, which need them.")] = (
        Field(default=None, max_length=MAX_OPTIONS)
    )
    placeholder: Annotated[Text | None, Hint(help="Shown while the field is empty.", advanced=True)] = None

    @model_validator(mode="after")
    def _one_intent(self) -> Self:
        if self.remove and self.changes():
            raise ValueError(_("Remove a field or change it, not both."))
        return self

    def changes(self) -> dict[str, Any]:
        return self.model_dump(exclude={"field", "remove"}, exclude_none=True)


class Patch(StrictModel):
    name: Annotated[Title | None, Hint(help="Shown in the menu.")] = None
    form_fields: Annotated[
        list[FieldPatch],
        Field(max_length=2 * limits.COLUMNS),
        AfterValidator(_distinct),
        Hint("Fields", "What is left out stays as it is.", item="Field"),
    ] = []

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.name is None and not self.form_fields:
            raise ValueError(_("Give name or formFields."))
        return self


def text_of(fields: Iterable[FormField]) -> str:
    return jsontext.dumps([field.model_dump() for field in fields])


@lru_cache(maxsize=512)
def parse(text: str) -> tuple[FormField, ...]:
    """Return the fields in a form's stored text. The result is cached and shared, so never change it."""
    return tuple(FormField.model_validate(field) for field in json.loads(text or "[]"))
