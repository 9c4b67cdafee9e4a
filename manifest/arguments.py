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
        return Checked(None, [each for each in problems(error) if _is_certain(each, args)])
    except (TypeError, AttributeError):
        if is_known(args):
            raise
        return Checked(None, [])  # A validator of the tool's own has met an Unknown.


def _is_certain(problem: Problem, value: Any) -> bool:
    if problem.kind in ("missing", "extra_forbidden"):
        return True
    for part in problem.path:
        if isinstance(value, list) or (isinstance(value, dict) and part in value):
            value = value[part]  # type: ignore[index]
    return is_known(value)


def with_unknowns(value: Any, convert: Callable[[Unknown], Any]) -> Any:
    if isinstance(value, dict):
        return {key: with_unknowns(item, convert) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_unknowns(item, convert) for item in value]
    return convert(value) if isinstance(value, Unknown) else value


def as_json(value: Any) -> Any:
    return with_unknowns(value, Unknown.as_json)
