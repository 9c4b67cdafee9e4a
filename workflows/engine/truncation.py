"""Truncates large values for the trace. A truncated value is marked as such."""

from hashlib import sha256
from typing import Any

from agent_platform.guards import jsontext
from manifest import entries
from workflows.dsl.graph import Node
from workflows.nodes.base import Context

INPUT_BYTES = 2048
CHANGED_VALUE_BYTES = 8192


def input_text(value: Any) -> str | None:
    if value is None:
        return None
    try:
        encoded = jsontext.dumps(value).encode()
    except (TypeError, ValueError):
        return input_text(repr(value))
    return encoded.decode() if len(encoded) <= INPUT_BYTES else jsontext.dumps(_cut(encoded))


def change_json(context: Context, node: Node) -> dict[str, Any]:
    name = context.tool_id or node.spec.type
    change = context.change or entries.undescribed(name, context.input)
    record = entries.recorded(name, context.tool, change, has_undo=node.has_undo)
    return record | {key: truncate_values(record[key]) for key in ("detail", "before", "after")}


def truncate_values(values: dict[str, Any] | None) -> dict[str, Any] | None:
    """Truncate each long value. Two values are equal exactly when their truncated forms are."""
    if not values or len(jsontext.dumps(values).encode()) <= CHANGED_VALUE_BYTES:
        return values
    return {key: _truncate(value) for key, value in values.items()}


def _truncate(value: Any) -> Any:
    encoded = jsontext.dumps(value).encode()
    if len(encoded) <= CHANGED_VALUE_BYTES:
        return value
    return {**_cut(encoded), "sha256": sha256(encoded).hexdigest()}


def _cut(encoded: bytes) -> dict[str, Any]:
    return {"$cut": True, "bytes": len(encoded), "preview": encoded[:INPUT_BYTES].decode(errors="ignore")}
