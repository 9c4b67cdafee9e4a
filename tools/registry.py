"""Tools are typed functions. An app declares its own in a `toolset` module or package:

@tool(risk=Risk.LOW, effect=Effect.DATABASE, permissions=["shop:order:create"])
def order_create(call: Call, args: NewOrder) -> Order:
    "Creates an order."
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial, total_ordering
from types import MappingProxyType
from typing import Annotated, Any, TypeVar, get_type_hints

from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel, Field, PydanticUserError, TypeAdapter

from agent_platform.effects import Effect
from agent_platform.llm.replies import Purpose
from agent_platform.resources import Reference, kinds_named_by
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import Problem, StrictModel
from tools.bindings import Approved, Binding, CertainCalls, tool_binding, verify
from tools.changes import Change, Rehearsal
from tools.details import Detail
from tools.forecasts import Forecast
from tools.simulation import Simulation

F = TypeVar("F", bound=Callable[..., Any])

BUILT_IN = "built_in"
"""The name of the source of the tools under `@tool`."""

Url = Annotated[str, Field(json_schema_extra={"format": "uri"})]
"""The type of an argument that is a URL. Values that a template puts into it are percent-encoded."""

Body = Annotated[str, Field(json_schema_extra={"x-body": True})]
"""The type of a request's body. A template's values are encoded for the Content-Type in `headers`."""

JsonBody = Annotated[Any, Field(json_schema_extra={"x-json-body": True})]
"""The type of a value that is sent as JSON. The validator warns of text there that spells an object."""

Fixed = Annotated[str, Field(json_schema_extra={"x-fixed": True})]
"""The type of an argument that decides what runs, such as a secret's name. It can never be a template."""


@total_ordering
class Risk(Enum):
    """The harm that a tool can do. `Risk(name)` is HIGH for a name that is missing or unknown."""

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


class RowAccess(Enum):
    """A tool's part in the guard against lost updates of rows, in `workflows/engine/lost_updates.py`."""

    READS = auto()
    """It takes a form's `code`, and returns a row or `{list, total}`."""
    OVERWRITES = auto()
    """Its `data` may replace values in a row."""


@dataclass(slots=True)
class Call:
    """The context that a tool's function is called with, and through which it reports its changes."""

    identity: Identity
    idempotency_key: str
    """A key that is the same for every attempt of a step."""
    deadline: float
    """When the step times out, by `time.monotonic()`."""
    depth: int = 0
    """How many runs, each started by the one before, have led to this call."""
    pinned: Mapping[str, str] = field(default_factory=dict)
    """The digests of the bindings, by name, that the run began with."""
    purpose: Purpose | None = None
    """The run or the chat that pays for a tool's own calls to a model."""
    approvals: Sequence[Approved] = ()
    """The same digests as each gate that approved this call froze them."""
    change: Change | None = None
    """Set by a tool that knows what it changed more exactly than its `describe` can afterwards."""
    memento: Any = None
    """Set by a tool that has an `undo`: the JSON value that it will be given."""
    rebound: dict[str, str] = field(default_factory=dict)

    def verify(self, *bindings: Binding) -> None:
        """Fail with PLAN_CHANGED unless these are as confirmed. Take them from the rows about to be used."""
        for binding in bindings:
            verify(binding, self.pinned, self.approvals)

    def rebind(self, *bindings: Binding) -> None:
        """Report the bindings that this call has changed, so that the run's later steps expect them so."""
        self.rebound.update((binding.name, binding.digest) for binding in bindings)


def unbound(tenant_id: int, args: Mapping[str, Any]) -> list[Binding]:
    return []


Validator = Callable[[Rehearsal, dict[str, Any]], list[Problem]]
_DEFAULT_SIMULATION = Simulation()


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool of any source. `Catalog.get` gives it with the tenant's override applied."""

    name: str
    source: str
    """The name of its `ToolSource`."""
    definition: Binding
    """The digest of the tenant's definition of it, which the gateway verifies. A built-in tool has none."""
    display_name: str
    description: str
    risk: Risk
    """The declared risk, which every decision reads. No override changes it."""
    shown_risk: Risk
    """The risk that screens show, which an override may change."""
    effect: Effect
    permissions: tuple[str, ...]
    args_schema: dict[str, Any]
    result_schema: dict[str, Any]
    parse_args: Callable[[Any], Any]
    """Turns JSON into the arguments that its functions take, or raises pydantic's ValidationError."""
    result_type: TypeAdapter[Any]
    function: Callable[[Call, Any], Any]
    args_model: type[BaseModel] | None = None
    """The model behind `args_schema`, if it has one. The designer's hints come from it."""
    url_args: frozenset[str] = frozenset()
    fixed_args: tuple[tuple[str, ...], ...] = ()
    """The paths of its Fixed arguments."""
    body_args: frozenset[str] = frozenset()
    json_args: tuple[str, ...] = ()
    detail: type[Detail] = Detail
    """The class of its changes' details, which also counts a change that it could not describe."""
    describe: Callable[[Rehearsal, Any], Change] | None = None
    """Says what these arguments would change. It checks nothing, and copes with what doesn't exist."""
    rehearse: Callable[[Rehearsal, Any], Any] | None = None
    """Makes the real call's checks without writing, notes what it would make, and predicts the result."""
    foresee: Callable[[Forecast, dict[str, Any]], Any] | None = None
    """Makes those of its checks that need only some arguments to be settled. See `tools.forecasts`."""
    undo: Callable[[Call, Any], Any] | None = None
    """Reverses a call, given its memento. It has the tool's own effect and permissions."""
    bindings: Callable[[int, Mapping[str, Any]], list[Binding]] = unbound
    """Lists the settings that decide a call, from a tenant's id and raw arguments that may be Unknown."""
    bound_by: tuple[str, ...] | None = None
    """The arguments that `bindings` reads, so that calls alike in those share one look-up. None is all."""
    settles: Callable[[CertainCalls], Iterable[str]] | None = None
    """Names the bindings of what it creates, if it fails unless anything already there is identical.

    A run that surely makes the call doesn't pin those, so its plan is the same before its first run as after.
    """
    announces_send: bool = False
    """Whether it calls `about_to_send` before it writes outside, so that an earlier stop leaves no doubt."""
    validate: Validator | None = None
    """Returns the validator's objections to raw arguments that fit the schema and may hold Unknown."""
    simulation: Simulation = _DEFAULT_SIMULATION
    row_access: RowAccess | None = None
    has_fixed_server: bool = False
    """Whether its arguments all go to a server that an administrator chose, even where one is a URL."""
    needs: tuple[Reference, ...] = ()
    """The resources that every call needs, whatever its arguments: for a source's tool, the row behind it."""
    trusted_result: bool = False
    """Its result and its errors are the platform's own words, and so are not marked as data from outside."""
    grants_permissions: bool = False
    """It may give its caller permissions, which the run then reads again before its next step."""
    changes_schema: bool = False
    """It writes only to the platform's database, though in no transaction, so a restore takes that back."""
    enabled: bool = True
    group_name: str = ""
    title: str = ""
    """Its name in the designer, unless the tenant has given it a display name."""

    @property
    def is_built_in(self) -> bool:
        return self.source == BUILT_IN

    @property
    def declared(self) -> "Tool":
        """The same tool without the tenant's override."""
        return _tools[self.name] if self.is_built_in else self

    @property
    def secret_args(self) -> list[tuple[str, ...]]:
        """The paths of the arguments that name a stored secret."""
        kinds = kinds_named_by(self.args_model) if self.args_model else {}
        return [path for path, kind in kinds.items() if kind == "secrets"]

    @property
    def is_bound(self) -> bool:
        return self.bindings is not unbound


_tools: dict[str, Tool] = {}
TOOLS: Mapping[str, Tool] = MappingProxyType(_tools)


def tool(
    *,
    title: str = "",
    risk: Risk | str | None = None,
    effect: Effect | None = None,
    permissions: Iterable[str] = (),
    detail: type[Detail] = Detail,
    describe: Callable[[Rehearsal, Any], Change] | None = None,
    rehearse: Callable[[Rehearsal, Any], Any] | None = None,
    foresee: Callable[[Forecast, dict[str, Any]], Any] | None = None,
    undo: Callable[[Call, Any], Any] | None = None,
    bindings: Callable[[int, Mapping[str, Any]], list[Binding]] = unbound,
    bound_by: Iterable[str] | None = None,
    settles: Callable[[CertainCalls], Iterable[str]] | None = None,
    announces_send: bool = False,
    validate: Validator | None = None,
    simulation: Simulation = _DEFAULT_SIMULATION,
    row_access: RowAccess | None = None,
    trusted_result: bool = False,
    grants_permissions: bool = False,
    changes_schema: bool = False,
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
            source=BUILT_IN,
            definition=tool_binding(name),
            display_name=name,
            description=description,
            risk=Risk(risk),
            shown_risk=Risk(risk),
            effect=checked_effect(f"{function.__module__}.{name}", Risk(risk), effect),
            permissions=tuple(permissions),
            args_schema=args_schema,
            result_schema=result_schema,
            url_args=_url_args(args_schema),
            args_model=args_model,
            parse_args=partial(args_model.model_validate, by_name=False),
            result_type=result_type,
            function=function,
            fixed_args=tuple(path for path, _true in marked_args(args_schema, "x-fixed")),
            body_args=frozenset(path[0] for path, _true in marked_args(args_schema, "x-body")),
            json_args=tuple(path[0] for path, _true in marked_args(args_schema, "x-json-body")),
            detail=detail,
            describe=describe,
            rehearse=rehearse,
            foresee=foresee,
            undo=undo,
            bindings=bindings,
            bound_by=None if bound_by is None else tuple(bound_by),
            settles=settles,
            announces_send=announces_send,
            validate=validate,
            simulation=simulation,
            row_access=row_access,
            trusted_result=trusted_result,
            grants_permissions=grants_permissions,
            changes_schema=changes_schema,
            title=title,
        )
        return function

    return register


def _types(function: Callable[..., Any]) -> tuple[type[BaseModel], Any]:
    hints = get_type_hints(function, include_extras=True)
    match [hints.get(name) for name in inspect.signature(function).parameters]:
        case [call, type() as args] if call is Call and issubclass(args, StrictModel) and "return" in hints:
            return args, hints["return"]
    raise _misdeclared(function, "must be annotated as (call: Call, args: A_STRICT_MODEL) -> ITS_RESULT")


def checked_effect(name: str, risk: Risk, declared: Effect | None) -> Effect:
    """Return the effect of a tool of this risk. A write is OUTSIDE unless it declares another."""
    writes = risk is not Risk.READ_ONLY
    if declared is not None and declared.writes != writes:
        raise ImproperlyConfigured(
            f"The tool {name} cannot have both the risk {risk} and the effect {declared.name}."
        )
    return (declared or Effect.OUTSIDE) if writes else Effect.READ


def _url_args(schema: dict[str, Any]) -> frozenset[str]:
    return frozenset(
        name
        for name, argument in schema.get("properties", {}).items()
        if any(form.get("format") == "uri" for form in [argument, *argument.get("anyOf", [])])
    )


def marked_args(schema: dict[str, Any], mark: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the path of each argument whose schema has this key, and its value. `*` is a list's items."""

    def within(part: Any, models: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
        if not isinstance(part, dict):
            return
        if mark in part:
            yield (), part[mark]
        if (name := part.get("$ref", "").rpartition("/")[2]) in models:
            yield from within(models[name], {key: each for key, each in models.items() if key != name})
        for form in part.get("anyOf", []):
            yield from within(form, models)
        for key, inner in (*part.get("properties", {}).items(), ("*", part.get("items"))):
            yield from (((key, *path), value) for path, value in within(inner, models))

    return within(schema, schema.get("$defs", {}))


def _misdeclared(function: Callable[..., Any], fault: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"The tool {function.__module__}.{function.__name__} {fault}.")
