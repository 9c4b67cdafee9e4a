"""Hints that say how a model's fields are shown in a form, and the JSON Schemas that carry them.

An ordinary schema has none, so those that go into prompts stay short.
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
ResourceAction = Literal["use", "inspect", "change", "create", "adopt"]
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
    """The field's label. By default, its name in words."""
    help: str = ""
    """The text under the field. By default, its docstring."""
    _: KW_ONLY
    widget: Widget | None = None
    names: str = ""
    """The kind of resource that it names, or another pick list that offers its values."""
    action: ResourceAction | None = None
    """What a step does with that resource. Without it, `use`: the resource must exist and be fit for use.

    To `inspect` or `change` one, it need only exist. A step that will `create` one chooses its name, and one
    that will `adopt` one registers something that has its name already.
    """
    part_of: tuple[str, ...] = ()
    """The fields, beside it or around it, that name the resource whose parts its values or keys are."""
    sent_to: str = ""
    """The top-level field with the URL to which the secret that it names is sent."""
    checked_by: str = ""
    """The rule that reports the resource if it is missing, where that is not V42."""
    labels: Mapping[str, str] | None = None
    """Words for its choices or, where any text will do, for some that are offered."""
    item: str = ""
    """The word for one item of the list."""
    advanced: bool = False
    """Folds the field away, as most people can leave it alone."""
    zoned: bool = False
    """Text that is a date and time is meant in the member's zone."""
    route: bool = False
    """The field holds a route key."""
    read_only_tools: bool = False
    tool_from: str = ""
    """The sibling that names the tool whose arguments these are."""
    fields_from: str = ""
    """The sibling that names the form, interface or workflow whose fields these are."""
    partial: bool = False
    """Makes all the fields of `fields_from` optional."""
    type_from: str = ""
    """The sibling that names its JSON type."""
    when: Mapping[str, Any] | None = None
    """The values that its siblings must have for the field to apply. None stands for empty."""
    scope: Literal["after", "child", "start"] | None = None
    """The variables that its templates see: those `after` the node, the `child`'s, or the `start`'s."""
    operands: Mapping[str, Operand] | None = None
    """The kind of value that each operator compares with, where that isn't just any."""

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Schema:
        found = handler(schema)
        generator = getattr(handler, "generate_json_schema", None)
        if not isinstance(generator, _ForForms):
            return found
        hints = {key: value for key, value in vars(self).items() if value and key not in generator.omitted}
        found = found | {f"x-{key.replace('_', '-')}": value for key, value in hints.items()}
        if "action" in generator.omitted and self.action in ("create", "adopt"):
            found.pop("x-names", None)  # What the step is about to make is in no list yet.
        return found


class _ForForms(GenerateJsonSchema):
    omitted: tuple[str, ...] = ("action", "part_of", "sent_to", "checked_by")
    """The hints that the designer has no use for."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Schema:
        """A form leaves an empty field out."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _WithEveryHint(_ForForms):
    omitted = ()


def reference_schema(model: type[BaseModel]) -> Schema:
    """Return the model's JSON Schema with all its hints, those about the resources that it names included."""
    return model.model_json_schema(schema_generator=_WithEveryHint)


def in_words(name: str) -> str:
    """Return a name as a title: "Max tokens" for `maxTokens` or `max_tokens`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_.]+", " ", name).strip().capitalize()


def summary(docstring: str) -> str:
    """Return a docstring's first paragraph on one line."""
    return " ".join(docstring.strip().partition("\n\n")[0].split())


def form_schema(model: type[BaseModel], translate: Translate) -> Schema:
    """Return the model's JSON Schema with its hints, translated, for the designer's forms."""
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
    for definition in _definitions(schema):
        # A class's name and docstring are for programmers. The field that holds it has the words.
        definition.pop("title", None)
        definition.pop("description", None)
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


def _definitions(schema: Schema) -> list[Schema]:
    return [schema, *schema.get("$defs", {}).values()]


def fields_of(schema: Schema) -> Iterator[tuple[str, Schema]]:
    for definition in _definitions(schema):
        yield from definition.get("properties", {}).items()
