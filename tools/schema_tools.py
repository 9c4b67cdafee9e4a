"""Builds a source's tool from a JSON Schema, where `@tool` builds a built-in one from a typed function."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from agent_platform.effects import Effect
from tools.arguments import schema_problems, with_defaults
from tools.bindings import Binding, tool_binding
from tools.registry import Call, Risk, Tool, checked_effect, unbound
from tools.sources import ToolSource

_OBJECT = TypeAdapter(dict[str, Any])


def schema_tool(
    source: ToolSource,
    name: str,
    function: Callable[[Call, dict[str, Any]], Any],
    *,
    description: str,
    schema: dict[str, Any],
    permissions: Iterable[str],
    settings: Any,
    risk: Risk | str | None = None,
    effect: Effect | None = None,
    result: Any = Any,
    display_name: str = "",
    bindings: Callable[[int, Mapping[str, Any]], list[Binding]] = unbound,
    **options: Any,
) -> Tool:
    """Return a tool whose functions get their arguments as a dict that fits `schema`, with its defaults.

    `settings` is a JSON value of all else that decides what a call does, such as its address. A write is
    pinned to its risk, its settings and its schema. `result` is a type or a JSON Schema. The `options` are
    further fields of `Tool`, such as `describe`, `undo` and `enabled`.
    """
    risk = Risk(risk)
    # A read is pinned only to being a read, so that it cannot become a write during a run.
    definition = tool_binding(name, risk.value if risk is Risk.READ_ONLY else [risk.value, settings, schema])
    result_type, result_schema = (_typed(Any)[0], result) if isinstance(result, dict) else _typed(result)

    def with_definition(tenant_id: int, args: Mapping[str, Any]) -> list[Binding]:
        others = bindings(tenant_id, args)
        return [definition._replace(repeatable=any(each.repeatable for each in others)), *others]

    return Tool(
        name=name,
        source=source.name,
        definition=definition,
        display_name=display_name or name,
        description=description,
        risk=risk,
        shown_risk=risk,
        effect=checked_effect(name, risk, effect),
        permissions=tuple(permissions),
        args_schema={"type": "object", **schema},
        parse_args=partial(_parse, source.tenant_id, schema),
        result_schema=result_schema,
        result_type=result_type,
        function=function,
        bindings=with_definition,
        **{"bound_by": () if bindings is unbound else None, **options},
    )


@cache
def _typed(result: Any) -> tuple[TypeAdapter[Any], dict[str, Any]]:
    adapter = TypeAdapter(result)
    return adapter, adapter.json_schema(mode="serialization")


def _parse(tenant_id: int, schema: dict[str, Any], given: Any) -> dict[str, Any]:
    values = with_defaults(schema, _OBJECT.validate_python(given))
    errors = [
        InitErrorDetails(
            type=PydanticCustomError(each.kind or "schema", each.message), loc=each.path, input=None
        )
        for each in schema_problems(tenant_id, schema, values)
    ]
    if errors:
        raise ValidationError.from_exception_data("Arguments", errors)
    return values
