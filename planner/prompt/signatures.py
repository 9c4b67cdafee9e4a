"""JSON Schemas as compact TypeScript-like signatures, which models read well and which cost few tokens."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from agent_platform.guards import jsontext

Schema = dict[str, Any]

# A tenant's own schema may nest without end, or refer to itself.
MAX_DEPTH = 12
_SCALARS = {"integer": "int", "boolean": "bool"}


class Signatures:
    """Writes the signatures of one part of a prompt. A named shape is defined once, after its first use."""

    def __init__(self) -> None:
        self._labels: dict[tuple[str, str], str] = {}
        self._definitions: dict[str, str] = {}
        self._shapes: Schema = {}
        self._texts: dict[str, str] = {}
        self._namesakes: Counter[str] = Counter()

    def of(self, schema: Schema, without: Collection[str] = ()) -> str:
        if without:
            kept = {key: each for key, each in schema["properties"].items() if key not in without}
            schema = {**schema, "properties": kept}
        self._shapes, self._definitions = schema.get("definitions", {}) | schema.get("$defs", {}), {}
        self._texts = {name: jsontext.dumps(shape) for name, shape in self._shapes.items()}
        text = self._type(schema, 0)
        return "\n  ".join([text, *(f"{label} = {shape}" for label, shape in self._definitions.items())])

    def _type(self, schema: Any, depth: int) -> str:
        if not isinstance(schema, dict) or depth > MAX_DEPTH:
            return "any"
        if "$ref" in schema:
            return self._named(schema["$ref"].rpartition("/")[2], depth)
        if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
            return "|".join(map(jsontext.dumps, values))
        if schema.get("format") == "duration":
            return "duration"
        kind = schema.get("type", "object" if "properties" in schema else "any")
        # Before the types, or the forms would be gone through once for each, at every depth.
        if "properties" not in schema and (forms := schema.get("anyOf") or schema.get("oneOf")):
            return self._either(forms, depth)
        if isinstance(kind, list):
            return self._either([{**schema, "type": each} for each in kind], depth)
        if kind == "array":
            item = self._type(schema.get("items"), depth + 1)
            return f"({item})[]" if "|" in item and not item.startswith("{") else f"{item}[]"
        return self._object(schema, depth) if kind == "object" else _SCALARS.get(kind, str(kind))

    def _either(self, forms: list[Any], depth: int) -> str:
        texts = dict.fromkeys(self._type(form, depth + 1) for form in forms)
        # A key that takes null is optional, and a number may be whole.
        needless = {"null", "int"} if "number" in texts else {"null"}
        return "|".join(text for text in texts if text not in needless) or "null"

    def _named(self, name: str, depth: int) -> str:
        shape = self._shapes.get(name)
        key = name, self._texts.get(name, "")
        if key not in self._labels:
            self._namesakes[name] += 1
            label = self._labels[key] = f"{name}{count}" if (count := self._namesakes[name]) > 1 else name
            self._definitions[label] = ""  # It stands before the shapes within it.
            self._definitions[label] = self._type(shape, depth + 1)
        return self._labels[key]

    def _object(self, schema: Schema, depth: int) -> str:
        if not (properties := schema.get("properties")):
            return "{}" if schema.get("additionalProperties") is False else "object"
        required = set(schema.get("required", ()))
        keys = (self._key(name, each, name in required, depth) for name, each in properties.items())
        return "{" + ", ".join(keys) + "}"

    def _key(self, name: str, schema: Any, required: bool, depth: int) -> str:
        about = schema if isinstance(schema, dict) else {}
        text = f"{name}{'†' * bool(about.get('x-templated'))}{'?' * (not required)}"
        text += f": {self._type(schema, depth + 1)}"
        if about.get("default") not in (None, "", [], {}):
            text += f" = {jsontext.dumps(about['default'])}"
        if about.get("description"):
            text += f" /* {one_line(about['description']).removesuffix('.')} */"
        return text


def outline(schema: Any, shapes: Schema | None = None, depth: int = 0) -> str:
    """Return the nested keys of a result's schema, which are all that a template needs of it."""
    shapes = schema.get("$defs", {}) if shapes is None else shapes
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return ""
    if "$ref" in schema:
        return outline(shapes.get(schema["$ref"].rpartition("/")[2]), shapes, depth + 1)
    if "anyOf" in schema:
        return outline(schema["anyOf"][0], shapes, depth + 1)
    if schema.get("type") == "array":
        return f"[{outline(schema.get('items'), shapes, depth + 1) or '…'}]"
    required = schema.get("required", ())
    keys = (
        f"{name}{'?' * (name not in required)}: {outline(each, shapes, depth + 1)}".removesuffix(": ")
        for name, each in schema.get("properties", {}).items()
    )
    return "{" + (", ".join(keys) or "…") + "}" if schema.get("type") == "object" else ""


def one_line(text: str) -> str:
    return " ".join(text.split())
