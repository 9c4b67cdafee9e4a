"""Validates and converts a tool's arguments while some of them are still Unknown."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import ValidationError

from agent_platform.validation import Problem, problems
from tools.changes import Unknown, is_known
from tools.registry import Tool


class Checked(NamedTuple):
    args: Any
    """The parsed arguments. None if they are invalid, or too unsettled to parse."""
    problems: list[Problem]
    """The errors that remain whatever the Unknown values turn out to be."""


def check(tool: Tool, args: Any) -> Checked:
    try:
        return Checked(tool.parse_args(args), [])
    except ValidationError as error:
        # Mostly the Unknown values are all that is wrong, and then no error needs wording.
        if not any(_is_certain(each["loc"], each["type"], args) for each in error.errors(include_url=False)):
            return Checked(None, [])
        return Checked(None, [each for each in problems(error) if _is_certain(each.path, each.kind, args)])
    except (TypeError, AttributeError):
        if is_known(args):
            raise
        return Checked(None, [])  # A validator of the tool's own has met an Unknown.


def _is_certain(path: tuple[str | int, ...], kind: str, value: Any) -> bool:
    """Return whether an error of this kind at this path holds whatever the Unknown values turn out to be."""
    if kind in ("missing", "extra_forbidden"):
        return True
    for part in path:
        if isinstance(value, list) or (isinstance(value, dict) and part in value):
            value = value[part]  # type: ignore[index]
    return is_known(value)


def with_unknowns(value: Any, convert: Callable[[Unknown], Any]) -> Any:
    if value is None or type(value) is str:
        return value
    if isinstance(value, dict):
        return {key: with_unknowns(item, convert) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_unknowns(item, convert) for item in value]
    return convert(value) if isinstance(value, Unknown) else value


def as_json(value: Any) -> Any:
    return with_unknowns(value, Unknown.as_json)
