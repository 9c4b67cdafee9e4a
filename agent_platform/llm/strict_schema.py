"""The subset of JSON Schema that OpenAI's strict mode enforces. It refuses a request that goes beyond it."""

import re
from collections.abc import Mapping
from typing import Any

from agent_platform.guards import jsontext

MAX_DEPTH = 10
MAX_ENUM_VALUES = 1000
MAX_CHARACTERS = 15_000
"""A schema of this length is within each of the limits on properties, names and values."""

_KEYWORDS = {
    *("$schema", "$defs", "title", "description", "type", "enum", "const", "anyOf"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("pattern", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_FORMATS = {"date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}


def allows(schema: Mapping[str, Any]) -> bool:
    """Tell whether a valid schema of an object can be sent as strict just as it is."""
    if "anyOf" in schema or len(jsontext.dumps(schema)) > MAX_CHARACTERS:
        return False
    parts, enum_values = [(schema, 1)], 0
    for part, depth in parts:
        if depth > MAX_DEPTH or not _is_supported(part):
            return False
        enum_values += len(part.get("enum", ()))
        inner = [
            *part.get("properties", {}).values(),
            *part.get("$defs", {}).values(),
            *part.get("anyOf", ()),
        ]
        parts += [(each, depth + 1) for each in ([*inner, part["items"]] if "items" in part else inner)]
    return enum_values <= MAX_ENUM_VALUES


def _is_supported(part: Any) -> bool:
    """Check one schema, without those within it."""
    if not isinstance(part, dict):
        return False
    if part.keys() == {"$ref"}:
        return bool(re.fullmatch(r"#(/\$defs/[^/]+)?", part["$ref"]))
    if part.keys() - _KEYWORDS or ("format" in part and part["format"] not in _FORMATS):
        return False
    types = part.get("type", ())  # A name, or a list of names.
    if "object" in types and not (
        part.get("additionalProperties") is False
        and "properties" in part
        and set(part.get("required", ())) == part["properties"].keys()
    ):
        return False
    return "items" in part if "array" in types else bool(types or "anyOf" in part)
