"""Checks values against a JSON Schema that a tenant wrote. Nothing is fetched.

`keywords` reads the schema, `pool` runs the check in a child process that has a time limit, and `checker` is
that child's program. Tenants take turns at slow checks, through `fair_lock`.
"""

from collections.abc import Callable, Iterator, Mapping
from graphlib import CycleError
from itertools import islice
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from agent_platform.json_schema import keywords, pool
from agent_platform.json_schema.checker import MAX_ERRORS, UNKNOWN
from agent_platform.text import shorten
from agent_platform.validation import Problem

MAX_EXPANSION = 10_000


class UnusableSchemaError(PlatformError):
    def __init__(self, cause: str) -> None:
        super().__init__("SCHEMA_INVALID", _("The JSON Schema is not valid. %(cause)s") % {"cause": cause})
        self.cause = cause


def check(tenant_id: int, schema: Mapping[str, Any]) -> None:
    """Raise UnusableSchemaError unless values can be checked against the schema."""
    _errors(tenant_id, schema, [])


def problems(
    tenant_id: int, schema: Mapping[str, Any], value: Any, is_known: Callable[[Any], bool] = lambda part: True
) -> list[Problem]:
    """List what is wrong with the value, whatever its parts that aren't known yet turn out to be."""

    def stand_in(part: Any) -> str:
        if is_known(part):
            raise TypeError(f"{type(part).__name__} is not JSON")
        return UNKNOWN

    # Wrong values first, then missing keys, then unknown ones.
    errors = sorted(
        _errors(tenant_id, schema, [value], stand_in),
        key=lambda each: ("unexpected" in each, "missing" in each),
    )
    found = (problem for error in errors for problem in _problems(error))
    return list(dict.fromkeys(islice(found, MAX_ERRORS)))


def _errors(
    tenant_id: int, schema: Mapping[str, Any], values: list[Any], default: Callable[[Any], Any] | None = None
) -> list[dict[str, Any]]:
    schema = keywords.normalised(schema)
    _check_references(schema)
    request = {"schema": schema, "draft2019": keywords.needs_draft_2019(schema), "values": values}
    reply = pool.ask(tenant_id, request, default)
    if reply is None:
        message = _(
            "Checking against it takes more than %(seconds)d seconds, or too much memory. "
            "Simplify its patterns and references, or check a smaller value."
        )
        raise UnusableSchemaError(message % {"seconds": pool.MAX_SECONDS})
    if "unusable" in reply:
        raise UnusableSchemaError(_cause(reply["unusable"]))
    return reply["errors"]


def _check_references(schema: dict[str, Any]) -> None:
    for part in keywords.subschemas(schema):
        if not isinstance(keywords.target(part.get("$ref"), schema), dict | bool | None):
            raise UnusableSchemaError(_no_schema(part["$ref"]))
    try:
        expansion = keywords.expansion(schema, MAX_EXPANSION + 1)
    except CycleError:
        raise UnusableSchemaError(_("A reference in it leads nowhere, or in a circle.")) from None
    if expansion > MAX_EXPANSION:
        message = _(
            "Its references and alternatives apply more than %(limit)s schemas to one value. Use fewer."
        )
        raise UnusableSchemaError(message % {"limit": f"{MAX_EXPANSION:,}"})


def _cause(error: dict[str, Any]) -> str:
    if error["keyword"] == "$ref":
        return _no_schema(error["message"])
    if error.get("format") == "regex":
        message = _(
            "The pattern %(pattern)s cannot be used. "
            "Write it as in JavaScript, without look-around or back-references."
        )
        return message % {"pattern": error["value"]}
    return str(Problem(tuple(error["path"]), _message(error)))


def _no_schema(detail: str) -> str:
    message = _(
        "A $ref is no schema within this one, and nothing is fetched (%(detail)s). Copy it into $defs."
    )
    return message % {"detail": shorten(surrogates.escape(unquote(detail)), 200)}


def _problems(error: dict[str, Any]) -> Iterator[Problem]:
    path = tuple(error["path"])
    if "missing" in error:
        yield Problem((*path, error["missing"]), _("This is required. Add it."), "missing")
    elif "unexpected" in error:
        message = _("This key is unknown. Choose from: %(names)s.") % {"names": listing(error["allowed"])}
        yield from (Problem((*path, name), message) for name in error["unexpected"])
    elif error["known"]:
        yield Problem(path, _message(error))


def _message(error: dict[str, Any]) -> str:
    if "types" in error:
        text = f"{error['value']} is not of type {', '.join(map(repr, error['types']))}"
    elif "format" in error:
        text = f"{error['value']} is not a {error['format']!r}"
    elif "options" in error:
        text = f"{error['value']} is not one of {jsontext.dumps(error['options'])}"
    else:
        text = error["message"]
    return shorten(text, 300) + "."
