"""Finds the resources that a config or a tool's arguments name, from the fields' `Hint(names=...)`."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from pydantic import BaseModel

from agent_platform.errors import PlatformError
from agent_platform.guards import outbound
from agent_platform.hints import Schema, reference_schema
from agent_platform.resources.kinds import KINDS
from agent_platform.resources.references import KeyPath, Part, Reference


class _Field(NamedTuple):
    """A field that names a resource. In a path, `*` stands for each item of a list."""

    path: tuple[str, ...]
    schema: Schema
    part_paths: list[tuple[str, ...]]
    """The fields whose values, or whose keys, name parts of that resource."""


def references_in(
    model: type[BaseModel], values: Any, place: KeyPath = (), *, read_only: bool = False
) -> Iterator[Reference]:
    """Yield the references in `values`, the JSON for a `model`, which stands at `place`.

    The values may hold templates, and need not be valid. No query is made.
    """
    for path, schema, part_paths in _fields(model):
        for keys, value in _values_at(values, path):
            name = schema.get("default") if value is None else value
            if isinstance(name, bool | float | list | dict) or _names_nothing(name, schema):
                continue
            templated = name is not None and not _is_literal(name)
            if templated and KINDS[schema["x-names"]].has_default:
                # It may name any row, so all that is known is that there must be one.
                name, templated = None, False
            yield Reference(
                kind=schema["x-names"],
                name=str(name) if templated else name,
                action=schema.get("x-action", "use"),
                place=(*place, *keys),
                parts=tuple(part for each in part_paths for part in _parts_at(values, each, place)),
                purpose=_host_at(values, schema["x-sent-to"]) if "x-sent-to" in schema else "",
                read_only=read_only,
                templated=templated,
                checked_by=schema.get("x-checked-by", ""),
            )


def kinds_named_by(model: type[BaseModel]) -> dict[tuple[str, ...], str]:
    """Return the kind that each of the model's fields names, by the field's path."""
    return {field.path: field.schema["x-names"] for field in _fields(model)}


@cache
def _fields(model: type[BaseModel]) -> list[_Field]:
    root = reference_schema(model)
    found = list(_subschemas(root, root.get("$defs", {}), ()))
    return [
        _Field(path, schema, [part for part, each in found if _is_part(part, each, path)])
        for path, schema in found
        # A pick list without a kind behind it only offers names.
        if schema.get("x-names") in KINDS
    ]


def _names_nothing(name: Any, schema: Schema) -> bool:
    """Return whether an optional field is empty, and its kind has no default to stand in."""
    is_blank = isinstance(name, str) and not name.strip() and not schema.get("default", True)
    return (name is None or is_blank) and not KINDS[schema["x-names"]].has_default


def _subschemas(
    schema: Any, shapes: Schema, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Schema]]:
    if not isinstance(schema, dict):
        return
    yield path, schema
    if "x-names" in schema:
        return
    if (name := schema.get("$ref", "").rpartition("/")[2]) in shapes:
        yield from _subschemas(shapes[name], {key: each for key, each in shapes.items() if key != name}, path)
    for choice in *schema.get("anyOf", ()), *schema.get("oneOf", ()):
        yield from _subschemas(choice, shapes, path)
    for key, inner in *schema.get("properties", {}).items(), ("*", schema.get("items")):
        yield from _subschemas(inner, shapes, (*path, key))


def _is_part(path: tuple[str, ...], schema: Schema, owner: tuple[str, ...]) -> bool:
    """Return whether the field at `path` names parts of the resource that the field at `owner` names."""
    *holder, key = owner
    declared = key in schema.get("x-part-of", ()) or key == schema.get("x-fields-from")
    return declared and list(path[: len(holder)]) == holder


def _values_at(value: Any, path: tuple[str, ...], keys: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yield the place and the value of each field on the path, or of a template that stands for a holder."""
    if not path and isinstance(value, list):
        yield from (((*keys, index), item) for index, item in enumerate(value))
    elif not path:
        yield keys, value
    elif isinstance(value, dict) and path[0] != "*":
        yield from _values_at(value.get(path[0]), path[1:], (*keys, path[0]))
    elif isinstance(value, list) and path[0] == "*":
        for index, item in enumerate(value):
            yield from _values_at(item, path[1:], (*keys, index))
    elif not isinstance(value, bool | float | list | dict | None) and not _is_literal(value):
        yield keys, value


def _parts_at(values: Any, path: tuple[str, ...], place: KeyPath) -> Iterator[Part]:
    for keys, value in _values_at(values, path, place):
        named = [(key, (*keys, key)) for key in value] if isinstance(value, dict) else [(value, keys)]
        yield from (Part(str(name), where) for name, where in named if _is_literal(name) and name != "")


def _host_at(values: Any, key: str) -> str:
    """Return the host of the URL under this key, or nothing if only the run settles it."""
    url = values.get(key) if isinstance(values, dict) else None
    start, template, _rest = url.partition("{{") if isinstance(url, str) else ("", "", "")
    if template and not set("/?#") & set(start.partition("//")[2]):
        return ""
    try:
        return outbound.parse_url(start).host
    except PlatformError:
        return ""


def _is_literal(value: Any) -> bool:
    return type(value) is int or (isinstance(value, str) and "{{" not in value)
