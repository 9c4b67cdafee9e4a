"""A JSON Schema's properties as a Markdown table, for the generated pages."""

import json


def table(schema):
    rows = ["| key | type | default | |", "|---|---|---|---|"]
    for key, field in schema.get("properties", {}).items():
        default = "required" if key in schema.get("required", []) else _default(field.get("default"))
        mark = "†" if field.get("x-templated") else ""
        meaning = " ".join(field.get("description", "").split())
        rows.append(f"| `{key}`{mark} | {_type(field)} | {default} | {meaning} |")
    return "\n".join(rows)


def _default(value):
    return "" if value in (None, "", [], {}) else f"`{json.dumps(value)}`"


def _type(field):
    if options := field.get("anyOf") or field.get("oneOf"):
        return " or ".join(_type(option) for option in options if option.get("type") != "null")
    if "$ref" in field:
        return field["$ref"].rpartition("/")[2]
    if "enum" in field or "const" in field:
        return ", ".join(f"`{choice}`" for choice in field.get("enum") or [field["const"]])
    if field.get("format") == "duration":
        return "duration"
    if field.get("type") == "array":
        return f"list of {_type(field['items'])}"
    return field.get("type", "any")
