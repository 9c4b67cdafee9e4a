"""Checks users' JSON against pydantic models, and words each problem so that they can act on it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from agent_platform.errors import suggestion
from agent_platform.i18n import gettext as _
from agent_platform.i18n import gettext_noop

Path = tuple[str | int, ...]

_TYPE_NAMES = {
    "string_type": gettext_noop("text"),
    "int_type": gettext_noop("a whole number"),
    "float_type": gettext_noop("a number"),
    "bool_type": gettext_noop("true or false"),
    "none_required": gettext_noop("null"),
    "list_type": gettext_noop("a list"),
    "dict_type": gettext_noop("an object"),
    "model_type": gettext_noop("an object"),
    "model_attributes_type": gettext_noop("an object"),
}

GENERIC = ConfigDict(use_attribute_docstrings=False)
"""A generic model's config. `Page[Item]` has no source, and pydantic's search for it doubles start-up."""


class StrictModel(BaseModel):
    """A JSON object with camelCase keys. An unknown key is refused, and no value changes its type.

    Fields have JSON's own types, so a choice is a `Literal` rather than an enum.
    """

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="wrap")
    @classmethod
    def _locate_errors(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Add each error's path in the input, and the valid keys, which `problems` cannot work out later."""
        try:
            return validate(data)
        except ValidationError as error:
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            located = [_located(detail, data, keys) for detail in error.errors(include_url=False)]
            raise ValidationError.from_exception_data(error.title, located) from None


@dataclass(frozen=True, slots=True)
class Problem:
    path: Path
    message: str
    kind: str = ""
    """pydantic's name for it, such as `missing` or `extra_forbidden`."""

    def __str__(self) -> str:
        return f"{format_path(self.path)}: {self.message}" if self.path else self.message


def problems(error: ValidationError) -> list[Problem]:
    """Return one problem for each bad value, however many members of a union refused it."""
    by_path: dict[Path, list[ErrorDetails]] = {}
    for detail in error.errors(include_url=False):
        by_path.setdefault(detail["loc"], []).append(detail)
    containers = {path[:length] for path in by_path for length in range(len(path))}
    found = []
    for path, details in by_path.items():
        if specific := [detail for detail in details if detail["type"] not in _TYPE_NAMES]:
            found.append(Problem(path, _wording(specific[0]), specific[0]["type"]))
        elif path not in containers:
            wanted = _(" or ").join(dict.fromkeys(_(_TYPE_NAMES[detail["type"]]) for detail in details))
            message = _("Must be %(wanted)s, not %(given)s.") % {
                "wanted": wanted,
                "given": _shown(details[0]["input"]),
            }
            found.append(Problem(path, message, details[0]["type"]))
    return found


def format_path(path: Iterable[str | int]) -> str:
    """Spell a path as a template would: `nodes[2].config["odd key"]`."""
    return "".join(
        f".{part}"
        if isinstance(part, str) and re.fullmatch(r"[^\W\d]\w*", part)
        else f"[{json.dumps(part, ensure_ascii=False)}]"
        for part in path
    ).removeprefix(".")


def _located(detail: ErrorDetails, data: Any, keys: list[str]) -> InitErrorDetails:
    # pydantic's location also names the union members that it tried, which aren't places in the input.
    path: list[str | int] = []
    for position, part in enumerate(detail["loc"], 1):
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            data = data[part]  # type: ignore[index]
            path.append(part)
        elif position == 1 or (detail["type"] == "missing" and position == len(detail["loc"])):
            path.append(part)
    context = detail.get("ctx", {})
    if detail["type"] == "extra_forbidden" and len(detail["loc"]) == 1:
        context = {"keys": keys}
    cause = PydanticCustomError(detail["type"], detail["msg"], context)
    return {"type": cause, "loc": tuple(path), "input": detail["input"]}


def _wording(detail: ErrorDetails) -> str:
    context, given = detail.get("ctx", {}), detail["input"]
    match detail["type"]:
        case "missing":
            return _("This is required. Add it.")
        case "extra_forbidden":
            keys = context.get("keys")
            fix = suggestion(str(detail["loc"][-1]), keys) if keys else _("Remove it.")
            return _("This key is unknown. %(fix)s") % {"fix": fix}
        case "literal_error" | "enum":
            return _not_a_choice(given, context["expected"])
        case "union_tag_invalid":
            return _not_a_choice(context["tag"], context["expected_tags"])
        case "union_tag_not_found":
            return _("The key %(key)s is required. Add it.") % {"key": context["discriminator"]}
        case "greater_than_equal":
            return _("Must be at least %(ge)s.") % context
        case "greater_than":
            return _("Must be more than %(gt)s.") % context
        case "less_than_equal":
            return _("Must be at most %(le)s.") % context
        case "less_than":
            return _("Must be less than %(lt)s.") % context
        case "too_short" | "string_too_short" if context["min_length"] == 1:
            return _("Must not be empty.")
        case "too_short" | "string_too_short":
            return _("Must have a length of at least %(min_length)s.") % context
        case "too_long" | "string_too_long":
            return _("Must have a length of at most %(max_length)s.") % context
        case "string_pattern_mismatch":
            return _("%(given)s must match %(pattern)s.") % {**context, "given": _shown(given)}
        case "value_error" | "assertion_error":
            return str(context["error"]).removesuffix(".") + "."
    return detail["msg"].removesuffix(".") + "."


def _not_a_choice(given: Any, expected: str) -> str:
    choices = [choice.strip("'") for choice in re.findall(r"'[^']*'|(?!or\b)\b[\w.]+", expected)]
    same_letters = [choice for choice in choices if choice.lower() == str(given).lower()]
    near = same_letters[0] if same_letters else str(given)
    return _("%(given)s is not a valid choice. %(fix)s") % {
        "given": _shown(given),
        "fix": suggestion(near, same_letters or choices),
    }


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return _("an object") if isinstance(value, dict) else _("a list")
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else text[:60] + "…"
