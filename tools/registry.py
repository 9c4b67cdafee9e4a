"""Tools are typed functions. An app declares its own in a `toolset` module or package:

@tool(risk=Risk.LOW, effect=Effect.DATABASE, permissions=["shop:order:create"])
def order_create(call: Call, args: NewOrder) -> Order:
    "Creates an order."
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import total_ordering
from types import MappingProxyType
from typing import Annotated, Any, TypeVar, get_type_hints

from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel, Field, PydanticUserError, TypeAdapter

from agent_platform.effects import Effect
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import StrictModel

F = TypeVar("F", bound=Callable[..., Any])

Url = Annotated[str, Field(json_schema_extra={"format": "uri"})]
"""The type of an argument that is a URL. Values that a template puts into it are percent-encoded."""


@total_ordering
class Risk(Enum):
    """`Risk(name)` is HIGH for a name that is missing or unknown."""

    READ_ONLY = "READ_ONLY"
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"
    IRREVERSIBLE = "IRREVERSIBLE"

    @classmethod
    def _missing_(cls, value: object) -> "Risk":
        return cls.HIGH

    def __lt__(self, other: "Risk") -> bool:
        order = list(Risk)
        return order.index(self) < order.index(other)

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, slots=True)
class Call:
    identity: Identity
    idempotency_key: str
    """The same for every attempt of a step."""
    deadline: float
    """By `time.monotonic()`."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    risk: Risk
    effect: Effect
    permissions: tuple[str, ...]
    args_schema: dict[str, Any]
    result_schema: dict[str, Any]
    url_args: frozenset[str]
    args_model: type[BaseModel]
    result_type: TypeAdapter[Any]
    function: Callable[[Call, Any], Any]


_tools: dict[str, Tool] = {}
TOOLS: Mapping[str, Tool] = MappingProxyType(_tools)


def tool(
    *, risk: Risk | str | None = None, effect: Effect | None = None, permissions: Iterable[str] = ()
) -> Callable[[F], F]:
    """Register a function under its name. A write is taken to be OUTSIDE unless `effect` says otherwise."""

    def register(function: F) -> F:
        name = function.__name__
        if name in _tools:
            raise _misdeclared(function, f"has the name of a tool in {_tools[name].function.__module__}")
        if not (description := inspect.getdoc(function)):
            raise _misdeclared(function, "needs a docstring, which is its description")
        if isinstance(permissions, str):
            raise _misdeclared(function, "must give its permissions as a list")
        args_model, result = _types(function)
        try:
            result_type = TypeAdapter(result)
            result_schema = result_type.json_schema(mode="serialization")
            args_schema = args_model.model_json_schema()
        except PydanticUserError as error:
            raise _misdeclared(function, f"has a type with no JSON Schema: {error.message}") from error
        _tools[name] = Tool(
            name=name,
            description=description,
            risk=Risk(risk),
            effect=_effect(function, Risk(risk), effect),
            permissions=tuple(permissions),
            args_schema=args_schema,
            result_schema=result_schema,
            url_args=_url_args(args_schema),
            args_model=args_model,
            result_type=result_type,
            function=function,
        )
        return function

    return register


def _types(function: Callable[..., Any]) -> tuple[type[BaseModel], Any]:
    hints = get_type_hints(function, include_extras=True)
    match [hints.get(name) for name in inspect.signature(function).parameters]:
        case [call, type() as args] if call is Call and issubclass(args, StrictModel) and "return" in hints:
            return args, hints["return"]
    raise _misdeclared(function, "must be annotated as (call: Call, args: A_STRICT_MODEL) -> ITS_RESULT")


def _effect(function: Callable[..., Any], risk: Risk, declared: Effect | None) -> Effect:
    writes = risk is not Risk.READ_ONLY
    if declared is not None and declared.writes != writes:
        raise _misdeclared(function, f"cannot have both the risk {risk} and the effect {declared.name}")
    return (declared or Effect.OUTSIDE) if writes else Effect.READ


def _url_args(schema: dict[str, Any]) -> frozenset[str]:
    return frozenset(
        name
        for name, argument in schema.get("properties", {}).items()
        if any(form.get("format") == "uri" for form in [argument, *argument.get("anyOf", [])])
    )


def _misdeclared(function: Callable[..., Any], fault: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"The tool {function.__module__}.{function.__name__} {fault}.")
