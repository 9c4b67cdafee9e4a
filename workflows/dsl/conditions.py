"""Conditions on the state, for `condition.rule`, an iteration's `until` and a webhook's `filter`."""

import operator
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.hints import Hint, Operand
from agent_platform.i18n import gettext as _
from workflows.dsl import comparison, paths, templates
from workflows.dsl.fields import Model, PathText, Read, Value
from workflows.dsl.paths import MISSING, State

INVALID = "WORKFLOW_CONDITION_INVALID"
ORDERING = "gt", "ge", "lt", "le", "between"


class _Unlike(Exception):
    """The operator has no meaning for these two values."""


def _equal(left: Any, right: Any) -> bool:
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_equal(left[key], right[key]) for key in left)
    if type(left) is type(right):
        return left == right or (isinstance(left, str) and comparison.same_moment(left, right))
    if isinstance(left, bool) or isinstance(right, bool):
        return any(_is(left, truth) and _is(right, truth) for truth in (True, False))
    number = comparison.number(left)
    return number is not None and number == comparison.number(right)


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def test(left: Any, right: Any) -> bool:
        if (keys := comparison.sort_keys(left, right)) is None:
            raise _Unlike
        return compare(*keys)

    return test


def _text(value: Any) -> str:
    if paths.json_type(value) not in ("string", "number"):
        raise _Unlike
    return jsontext.as_text(value)


def _contains(holder: Any, item: Any) -> bool:
    if isinstance(holder, list):
        return any(_equal(element, item) for element in holder)
    return holder is not None and _text(item) in (holder if isinstance(holder, dict) else _text(holder))


def _between(value: Any, bounds: Any) -> bool:
    if not isinstance(bounds, list) or len(bounds) != 2:
        raise _Unlike
    return _BINARY["ge"](value, bounds[0]) & _BINARY["le"](value, bounds[1])


def _empty(value: Any) -> bool:
    return value is MISSING or value is None or value in ("", [], {})


def _is(value: Any, truth: bool) -> bool:
    return value is truth or (isinstance(value, str) and value.lower() == str(truth).lower())


_BINARY: dict[str, Callable[[Any, Any], bool]] = {
    "eq": _equal,
    "ne": lambda left, right: not _equal(left, right),
    "gt": _ordered(operator.gt),
    "ge": _ordered(operator.ge),
    "lt": _ordered(operator.lt),
    "le": _ordered(operator.le),
    "contains": _contains,
    "not_contains": lambda left, right: not _contains(left, right),
    "starts_with": lambda left, right: left is not None and _text(left).startswith(_text(right)),
    "ends_with": lambda left, right: left is not None and _text(left).endswith(_text(right)),
    "in": lambda left, right: _contains(right, left),
    "not_in": lambda left, right: not _contains(right, left),
    "between": _between,
}
_UNARY: dict[str, Callable[[Any], bool]] = {
    "empty": _empty,
    "not_empty": lambda value: not _empty(value),
    "exists": lambda value: value is not MISSING,
    "not_exists": lambda value: value is MISSING,
    "is_true": lambda value: _is(value, True),
    "is_false": lambda value: _is(value, False),
}


def how_to_order() -> str:
    return _(
        "Both must be numbers such as 1234.5, dates such as 2030-01-31T09:30Z, times of day, or words. "
        "Test for other values first, or convert them in a script."
    )


def _any_case(convert: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: convert(value) if isinstance(value, str) else value)


_WORDS = {
    "eq": "is",
    "ne": "is not",
    "gt": "is more than",
    "ge": "is at least",
    "lt": "is less than",
    "le": "is at most",
    "contains": "contains",
    "not_contains": "does not contain",
    "starts_with": "starts with",
    "ends_with": "ends with",
    "in": "is one of",
    "not_in": "is none of",
    "between": "is between",
    "empty": "is empty",
    "not_empty": "is not empty",
    "exists": "exists",
    "not_exists": "does not exist",
    "is_true": "is true",
    "is_false": "is false",
}
_OPERANDS: dict[str, Operand] = {
    **dict.fromkeys(_UNARY, "none"),
    **dict.fromkeys(("contains", "not_contains", "starts_with", "ends_with"), "text"),
    **dict.fromkeys(("gt", "ge", "lt", "le"), "number"),
    **dict.fromkeys(("in", "not_in"), "list"),
    "between": "pair",
}
_TEST = Hint("Test", "How it is compared.", labels=_WORDS, operands=_OPERANDS)
Operator = Annotated[Literal[(*_BINARY, *_UNARY)], _any_case(str.lower), _TEST]  # type: ignore[valid-type]


class Condition(Model):
    var: Annotated[PathText, Hint("Variable", "The value to test.")]
    """The path of the value to test."""
    op: Operator
    value: Annotated[Value, Hint(widget="template")] = None
    """What to compare it with."""

    @model_validator(mode="after")
    def _has_its_value(self) -> Self:
        if self.op in _BINARY and "value" not in self.model_fields_set:
            raise ValueError(_("`%(op)s` compares with something. Fill in `value`.") % {"op": self.op})
        is_pair = isinstance(self.value, list) and len(self.value) == 2
        if self.op == "between" and not is_pair and not templates.whole(self.operand):
            raise ValueError(_("`between` takes a list of two in `value`: the lowest and the highest."))
        return self

    @property
    def operand(self) -> Any:
        """Return the template of the value that the variable is compared with."""
        return self.value

    def holds(self, state: State) -> bool:
        path = paths.parse(self.var)
        if self.op in _UNARY:
            return _UNARY[self.op](paths.find(state, path))
        left, right = paths.read(state, path), templates.resolve(self.operand, state)
        try:
            return _BINARY[self.op](left, right)
        except _Unlike:
            message = _("%(path)s is %(left)s, which %(op)s cannot compare with %(right)s.") % {
                "path": paths.show(path),
                "left": paths.describe(left),
                "op": self.op,
                "right": jsontext.dumps(right)[:130] if self.op == "between" else paths.describe(right),
            }
            fix = f" {how_to_order()}" if self.op in ORDERING else ""
            raise PlatformError(INVALID, message + fix) from None

    def reads(self) -> Iterator[Read]:
        key = type(self).model_fields["var"].alias or "var"
        yield Read((key,), paths.parse(self.var), optional=self.op in _UNARY, operator=self.op)
        for place, placeholder in templates.placeholders(self.operand, ("value",)):
            yield Read(place, placeholder.path, placeholder.optional)


class GroupCondition(Condition):
    """A condition as a group spells it."""

    var: Annotated[PathText, Hint("Variable", "The value to test.")] = Field(alias="field")
    """The path of the value to test."""
    op: Operator = Field(alias="operator")
    value_type: Annotated[
        Literal["CONST", "FIELD"],
        _any_case(str.upper),
        Hint(
            "The value is",
            "How the value is read.",
            labels={"CONST": "As written", "FIELD": "A variable"},
            advanced=True,
        ),
    ] = "CONST"
    """FIELD makes `value` a path."""

    @property
    def operand(self) -> Any:
        if self.value_type == "CONST" or self.op in _UNARY or templates.whole(self.value):
            return self.value
        return "{{" + paths.show(paths.parse(str(self.value))) + "}}"

    @model_validator(mode="after")
    def _names_a_path(self) -> Self:
        templates.check(self.operand)
        return self


def _item_kind(item: Any) -> str:
    return (
        "group"
        if isinstance(item, ConditionGroup) or (isinstance(item, dict) and "items" in item)
        else "condition"
    )


class ConditionGroup(Model):
    logic: Annotated[
        Literal["AND", "OR"],
        _any_case(str.upper),
        Hint("Match", "How many must hold.", labels={"AND": "All", "OR": "Any"}),
    ] = "AND"
    items: Annotated[
        list[
            Annotated[
                Annotated["ConditionGroup", Tag("group")] | Annotated[GroupCondition, Tag("condition")],
                Discriminator(_item_kind),
            ]
        ],
        Hint("Conditions", "Each is a condition, or a further group.", item="Group"),
    ] = Field(min_length=1)

    def holds(self, state: State) -> bool:
        return (all if self.logic == "AND" else any)(item.holds(state) for item in self.items)


def all_hold(conditions: list[Condition], state: State) -> bool:
    return all(condition.holds(state) for condition in conditions)
