"""How a model's fields are shown in a form.

Hints appear only in `form_schema`, so the schemas that prompts and models get stay as short as they were.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, GetJsonSchemaHandler
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import CoreSchema, core_schema

Schema = dict[str, Any]
Translate = Callable[[str], str]
Operand = Literal["none", "text", "number", "list", "pair"]
Widget = Literal[
    "template",
    "text",
    "code",
    "path",
    "variable",
    "duration",
    "json",
    "schema",
    "members",
    "arguments",
    "timezone",
    "cron",
]


@dataclass(frozen=True, eq=False)
class Hint:
    """Annotates a field. Of two hints that say the same thing, the outer one counts."""

    title: str = ""
    """Without it, the field's name in words."""
    help: str = ""
    """Without it, the field's docstring."""
    _: KW_ONLY
    widget: Widget | None = None
    names: str = ""
    """The list of the name catalog that offers its values."""
    labels: Mapping[str, str] | None = None
    """Words for its choices or, where any text will do, for some that are offered."""
    item: str = ""
    """What one item of the list is called."""
    advanced: bool = False
    """Most people can leave it alone."""
    zoned: bool = False
    """Text that is a date and time is meant in the member's zone."""
    route: bool = False
    """It holds a route key."""
    read_only_tools: bool = False
    tool_from: str = ""
    """The sibling that names the tool whose arguments these are."""
    fields_from: str = ""
    """The sibling that names the form, interface or workflow whose fields these are."""
    partial: bool = False
    """None of those fields is required here."""
    type_from: str = ""
    """The sibling that names its JSON type."""
    when: Mapping[str, Any] | None = None
    """What its siblings must hold for it to apply. None stands for empty."""
    scope: Literal["after", "child"] | None = None
    """Its templates see what the node has written, or the workflow that it has called."""
    operands: Mapping[str, Operand] | None = None
    """For an operator: what each choice compares with, where that isn't just any value."""

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Schema:
        found = handler(schema)
        if not isinstance(getattr(handler, "generate_json_schema", None), _ForForms):
            return found
        return found | {f"x-{key.replace('_', '-')}": value for key, value in vars(self).items() if value}


class _ForForms(GenerateJsonSchema):
    def nullable_schema(self, schema: core_schema.NullableSchema) -> Schema:
        """A form leaves an empty field out."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def in_words(name: str) -> str:
    """`maxTokens` and `max_tokens` are "Max tokens"."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_.]+", " ", name).strip().capitalize()


def summary(docstring: str) -> str:
    return " ".join(docstring.strip().partition("\n\n")[0].split())


def form_schema(model: type[BaseModel], translate: Translate) -> Schema:
    schema = deepcopy(_in_english(model))
    for _key, field in fields_of(schema):
        field.update(
            {key: translate(field[key]) for key in ("title", "description", "x-item") if field.get(key)}
        )
        if "x-labels" in field:
            field["x-labels"] = {value: translate(words) for value, words in field["x-labels"].items()}
    return schema


@cache
def _in_english(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema(schema_generator=_ForForms)
    for shape in _shapes(schema):
        # A class's name and docstring are for programmers. The field that holds it has the words.
        shape.pop("title", None)
        shape.pop("description", None)
    for key, field in fields_of(schema):
        field["title"] = field.pop("x-title", field.get("title") or in_words(key))
        if description := summary(field.pop("x-help", field.get("description", ""))):
            field["description"] = description
        if widget := _widget(field):
            field.setdefault("x-widget", widget)
    return schema


def _widget(field: Schema) -> Widget | None:
    if field.get("format") == "duration":
        return "duration"
    is_text = field.get("type") == "string" and not {"enum", "x-names"} & field.keys()
    return "template" if is_text and field.get("x-templated") else None


def _shapes(schema: Schema) -> list[Schema]:
    return [schema, *schema.get("$defs", {}).values()]


def fields_of(schema: Schema) -> Iterator[tuple[str, Schema]]:
    for shape in _shapes(schema):
        yield from shape.get("properties", {}).items()
