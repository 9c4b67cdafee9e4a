"""Checks arguments against a tenant's JSON Schema, and words the error for any tool's invalid arguments."""

from typing import Any

from django.utils.translation import gettext as _

from agent_platform import json_schema
from agent_platform.errors import PlatformError
from agent_platform.validation import Problem, format_path
from tools.changes import is_known

PROBLEMS_SHOWN = 20

UNDISCLOSED = Problem((), "", "undisclosed")
"""Returned by a tool's `validate` in place of problems that would reveal what the member may not see."""


def invalid_arguments(name: str, found: list[Problem]) -> PlatformError:
    shown = found[:PROBLEMS_SHOWN]
    causes = " ".join(map(str, shown))
    if len(found) > len(shown):
        causes += " " + _("There are %(count)d more.") % {"count": len(found) - len(shown)}
    return PlatformError(
        "AGENT_TOOL_ARGS_INVALID",
        _("The arguments of %(tool)s are invalid. %(causes)s") % {"tool": name, "causes": causes},
        data={"problems": [{"path": format_path(each.path), "message": each.message} for each in shown]},
    )


def check_schema(tenant_id: int, schema: Any) -> None:
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise _bad_schema(_('It must describe an object, as in {"type": "object", "properties": {}}.'))
    try:
        json_schema.check(tenant_id, schema)
    except json_schema.UnusableSchemaError as error:
        raise _bad_schema(error.cause) from None


def with_defaults(schema: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    return values | {
        name: field["default"]
        for name, field in schema.get("properties", {}).items()
        if name not in values and isinstance(field, dict) and "default" in field
    }


def schema_problems(tenant_id: int, schema: dict[str, Any], values: dict[str, Any]) -> list[Problem]:
    """Return the problems that the values have, whatever their Unknown parts turn out to be."""
    try:
        return json_schema.problems(tenant_id, schema, values, is_known)
    except json_schema.UnusableSchemaError as error:
        raise _bad_schema(error.cause) from None


def _bad_schema(cause: str) -> PlatformError:
    return PlatformError(
        "PARAMS_SCHEMA_INVALID", _("The parameter schema is not valid. %(cause)s") % {"cause": cause}
    )
