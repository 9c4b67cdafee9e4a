"""JSON Schemas as compact TypeScript-like signatures, which models read well and which cost few tokens."""

from collections.abc import Collection
from typing import Any

from agent_platform.guards import jsontext

Schema = dict[str, Any]

# A tenant's own schema may nest without end, or refer to itself.
DEEPEST = 8
_SCALARS = {"integer": "int", "boolean": "bool"}


class Signatures:
    """For one part of a prompt. A named shape is spelled out where it first occurs, and named after that."""

    def __init__(self, *, notes: bool = True) -> None:
        self._notes = notes
        self._labels: dict[tuple[str, str], str] = {}

    def of(self, schema: Schema, without: Collection[str] = ()) -> str:
        if without:
            kept = {key: each for key, each in schema["properties"].items() if key not in without}
            schema = {**schema, "properties": kept}
        return self._type(schema, schema.get("$defs", {}), 0)

    def _type(self, schema: Any, shapes: Schema, depth: int) -> str:
        if not isinstance(schema, dict) or depth > DEEPEST:
            return "any"
        if "$ref" in schema:
            return self._named(schema["$ref"].rpartition("/")[2], shapes, depth)
        if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
            return "|".join(map(jsontext.dumps, values))
        if schema.get("format") == "duration":
            return "duration"
        kind = schema.get("type", "object" if "properties" in schema else "any")
        forms = [{**schema, "type": each} for each in kind] if isinstance(kind, list) else None
        if forms := forms or ("properties" not in schema and (schema.get("anyOf") or schema.get("oneOf"))):
            texts = dict.fromkeys(self._type(form, shapes, depth + 1) for form in forms)
            # A key that takes null is optional, and a number may be whole.
            needless = {"null", "int"} if "number" in texts else {"null"}
            return "|".join(text for text in texts if text not in needless) or "null"
        if kind == "array":
            item = self._type(schema.get("items"), shapes, depth + 1)
            return f"({item})[]" if "|" in item.partition("{")[0] + item.rpartition("}")[2] else f"{item}[]"
        return self._object(schema, shapes, depth) if kind == "object" else _SCALARS.get(kind, kind)

    def _named(self, name: str, shapes: Schema, depth: int) -> str:
        shape = shapes.get(name)
        if not (isinstance(shape, dict) and shape.get("properties")):
            return self._type(shape, shapes, depth + 1)
        key = name, jsontext.dumps(shape)
        if key in self._labels:
            return self._labels[key]
        namesakes = sum(name == other for other, _shape in self._labels)
        label = self._labels[key] = f"{name}{namesakes + 1}" if namesakes else name
        return label + self._object(shape, shapes, depth)

    def _object(self, schema: Schema, shapes: Schema, depth: int) -> str:
        if not (properties := schema.get("properties")):
            return "{}" if schema.get("additionalProperties") is False else "object"
        keys = (
            self._key(name, each, name in schema.get("required", ()), shapes, depth)
            for name, each in properties.items()
        )
        return "{" + ", ".join(keys) + "}"

    def _key(self, name: str, schema: Any, required: bool, shapes: Schema, depth: int) -> str:
        about = schema if isinstance(schema, dict) else {}
        text = f"{name}{'†' * bool(about.get('x-templated'))}{'?' * (not required)}"
        text += f": {self._type(schema, shapes, depth + 1)}"
        if self._notes and about.get("default") not in (None, "", [], {}):
            text += f" = {jsontext.dumps(about['default'])}"
        if self._notes and about.get("description"):
            text += f" /* {one_line(about['description']).removesuffix('.')} */"
        return text


def one_line(text: str) -> str:
    return " ".join(text.split())
