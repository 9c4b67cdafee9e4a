"""Follows a path through a JSON Schema. Whatever the schema doesn't plainly rule out is allowed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

MAX_FORMS = 1000


@dataclass(frozen=True, eq=False, slots=True)
class Shape:
    """A form that a value may take: one alternative of its schema."""

    schema: dict[str, Any]
    root: dict[str, Any]
    """The schema that its references lead into."""

    def may_be(self, json_type: str) -> bool:
        types = self.schema.get("type", json_type)
        return json_type in (types if isinstance(types, list) else [types])

    @property
    def keys(self) -> list[str]:
        return list(self._properties)

    @property
    def _properties(self) -> dict[str, Any]:
        # A definition is read whatever its schemas hold. A rule reports those that aren't valid.
        properties = self.schema.get("properties")
        return properties if isinstance(properties, dict) else {}

    def _at(self, part: str | int) -> Any:
        if not self.may_be("array" if isinstance(part, int) else "object"):
            return False
        if isinstance(part, int):
            return "prefixItems" in self.schema or self.schema.get("items", True)
        others = "patternProperties" in self.schema or self.schema.get("additionalProperties", True)
        return self._properties.get(part, others)


def of(schema: dict[str, Any]) -> list[Shape]:
    """Return the forms that a schema allows."""
    return list(_forms([(schema, schema)]))


def inside(shapes: Iterable[Shape], part: str | int) -> list[Shape]:
    """Return the forms of the value under a key or an index. There are none if no such value can have it."""
    return list(_forms([(shape._at(part), shape.root) for shape in shapes]))


def _forms(queue: list[tuple[Any, dict[str, Any]]]) -> Iterator[Shape]:
    seen = {id(False)}
    for schema, root in queue:
        if len(queue) > MAX_FORMS:
            # Each key of each path would look at them all, so take it that the value may be anything.
            yield Shape({}, root)
            return
        if id(schema) in seen:
            continue
        seen.add(id(schema))
        if not isinstance(schema, dict):
            yield Shape({}, root)
        elif "$ref" in schema:
            queue.append((_target(str(schema["$ref"]), root), root))
        elif isinstance(choices := schema.get("anyOf") or schema.get("oneOf"), list):
            queue += [(choice, root) for choice in choices[:MAX_FORMS]]
        else:
            yield Shape(schema, root)


def _target(reference: str, root: dict[str, Any]) -> Any:
    start, *keys = reference.split("/")
    found: Any = root if start == "#" else True
    for key in keys:
        found = found.get(key, True) if isinstance(found, dict) else True
    return found
