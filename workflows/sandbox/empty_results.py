"""Makes up the result of a simulated write that cannot predict its own."""

from copy import deepcopy
from typing import Any

from tools.registry import Tool

_EMPTY = {"string": str, "integer": int, "number": int, "boolean": bool, "array": list}


def result_of(tool: Tool) -> Any:
    """Return the tool's placeholder result, or else the emptiest value of its result's schema."""
    if tool.simulation.placeholder is not None:
        return deepcopy(tool.simulation.placeholder)
    return _blank(tool.result_schema, tool.result_schema.get("$defs", {}))


def _blank(schema: dict[str, Any], models: dict[str, Any]) -> Any:
    if (name := schema.get("$ref", "").rpartition("/")[2]) in models:
        return _blank(models[name], {key: each for key, each in models.items() if key != name})
    for key in "const", "default", "minimum":
        if key in schema:
            return schema[key]
    if "enum" in schema:
        return schema["enum"][0]
    if forms := schema.get("anyOf") or schema.get("oneOf"):
        return None if {"type": "null"} in forms else _blank(forms[0], models)
    if (kind := schema.get("type")) == "object":
        return {key: _blank(part, models) for key, part in schema.get("properties", {}).items()}
    return _EMPTY[kind]() if isinstance(kind, str) and kind in _EMPTY else None
