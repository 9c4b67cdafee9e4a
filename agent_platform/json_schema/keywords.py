"""Reads the structure of a JSON Schema, of any draft and valid or not, in time that is linear in its size."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from graphlib import TopologicalSorter
from typing import Any
from urllib.parse import quote, unquote

from agent_platform import surrogates

Schema = dict[str, Any]

# The keywords that hold schemas: those for the same value, and those for its parts or for references to use.
_SAME_VALUE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
_OTHERS = {
    *("properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"),
    *("$defs", "definitions"),
}
_BY_NAME = {"dependentSchemas", "dependencies", "properties", "patternProperties", "$defs", "definitions"}
_URI_MARKS = "#%/:?@!$&'()*+,;="


def subschemas(schema: Schema) -> list[Schema]:
    """List the schema and all those within it, each once. A `$ref` may lead to one under any other key."""
    found, seen = [schema], {id(schema)}
    for part in found:
        for each in (*_children(part, _SAME_VALUE | _OTHERS), target(part.get("$ref"), schema)):
            if isinstance(each, dict) and id(each) not in seen:
                seen.add(id(each))
                found.append(each)
    return found


def normalised(schema: Mapping[str, Any]) -> Schema:
    """Copy a schema without its `$schema`, under which the keywords of other drafts would be ignored."""
    copy = deepcopy(dict(schema))
    for part in subschemas(copy):
        part.pop("$schema", None)
        # The library takes only strict URIs, and people write `#/$defs/地址` or `#/$defs/Page[Item]`.
        for key in ("$ref", "$id"):
            if isinstance(part.get(key), str):
                part[key] = quote(surrogates.replace(part[key]), safe=_URI_MARKS)
        # Draft 7 names a part by `$id`, where later drafts have `$anchor`. A pointer needs no name.
        if isinstance(name := part.get("$id"), str) and name.startswith("#"):
            del part["$id"]
            if name[1:2].isalpha():
                part["$anchor"] = name[1:]
    return copy


def needs_draft_2019(schema: Schema) -> bool:
    """Tell whether it has what 2020-12 dropped, and 2019-09 is the last draft to read: a list as `items`."""
    parts = subschemas(schema)
    is_older = any(isinstance(part.get("items"), list) or "$recursiveRef" in part for part in parts)
    return is_older and not any("prefixItems" in part for part in parts)


def expansion(schema: Schema, ceiling: int) -> int:
    """Count, up to the ceiling, the most schemas that one part applies to the very value that it is given.

    Raises graphlib.CycleError if references lead in a circle without going into the value.
    """
    applied: dict[int, list[int]] = {}
    for part in subschemas(schema):
        inner = [*_children(part, _SAME_VALUE), target(part.get("$ref"), schema)]
        applied[id(part)] = [id(each) for each in inner if isinstance(each, dict)]
    counts: dict[int, int] = {}
    for key in TopologicalSorter(applied).static_order():
        counts[key] = min(1 + sum(counts[each] for each in applied.get(key, ())), ceiling)
    return max(counts.values())


def target(reference: Any, root: Schema) -> Any:
    """Find what a reference such as `#/$defs/line` points to. Returns None for any other kind."""
    start, *keys = unquote(str(reference)).split("/")
    found: Any = root if start == "#" else None
    for key in keys:
        if isinstance(found, dict):
            found = found.get(key.replace("~1", "/").replace("~0", "~"))
        elif isinstance(found, list) and key.isdecimal() and len(key) < 10 and int(key) < len(found):
            found = found[int(key)]
        else:
            return None
    return found


def _children(schema: Schema, keywords: set[str]) -> Iterator[Schema]:
    for keyword, held in schema.items():
        if keyword in keywords:
            if keyword in _BY_NAME and isinstance(held, dict):
                held = list(held.values())
            yield from (
                each for each in (held if isinstance(held, list) else [held]) if isinstance(each, dict)
            )
