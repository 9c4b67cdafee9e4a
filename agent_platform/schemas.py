"""Values checked against a JSON Schema that a tenant wrote. Nothing is fetched."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from pydantic_core import SchemaError as PatternError
from pydantic_core import SchemaValidator, core_schema
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from agent_platform.validation import Problem

PROBLEMS_COUNTED = 1000


class UnusableSchemaError(PlatformError):
    def __init__(self, cause: str) -> None:
        super().__init__("SCHEMA_INVALID", _("The JSON Schema is not valid. %(cause)s") % {"cause": cause})
        self.cause = cause


def check(schema: dict[str, Any]) -> None:
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise UnusableSchemaError(str(Problem(tuple(error.absolute_path), _worded(error)))) from None
    root = DRAFT202012.create_resource(schema)
    resolver, parts, checked = Registry().resolver_with_root(root), [root], {"#"}
    for part in parts:
        parts += part.subresources()
        keywords: Any = part.contents if isinstance(part.contents, dict) else {}
        try:
            if keywords.get("$ref", "#") not in checked:
                Draft202012Validator.check_schema(resolver.lookup(keywords["$ref"]).contents)
                checked.add(keywords["$ref"])
        except (Unresolvable, SchemaError, TypeError, ValueError):
            message = _("%(ref)s is no schema within this one, and nothing is fetched. Copy it into $defs.")
            raise UnusableSchemaError(message % {"ref": keywords["$ref"]}) from None
        if "pattern" in keywords:
            _pattern(keywords["pattern"])


def problems(
    schema: Mapping[str, Any], value: Any, is_known: Callable[[Any], bool] = lambda part: True
) -> list[Problem]:
    """What is wrong with the value, whatever its parts that aren't known yet turn out to be."""
    # Given `$schema`, the library would go back to its own class. An empty registry fetches nothing.
    own = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
    validator = _validator()(own, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER)
    try:
        errors = list(islice(validator.iter_errors(value), PROBLEMS_COUNTED))
    except (Unresolvable, RecursionError):
        raise UnusableSchemaError(_("A reference in it leads nowhere, or in a circle.")) from None
    return list(dict.fromkeys(problem for error in errors for problem in _problems(error, is_known)))


def _problems(error: Any, is_known: Callable[[Any], bool]) -> Iterator[Problem]:
    path, given = tuple(error.absolute_path), error.instance
    if error.validator == "required":
        for name in error.validator_value:
            if name not in given:
                yield Problem((*path, name), _("This is required. Add it."), "missing")
    elif error.validator == "additionalProperties" and "patternProperties" not in error.schema:
        known = error.schema.get("properties", {})
        message = _("This key is unknown. Choose from: %(names)s.") % {"names": listing(known)}
        for name in islice((name for name in given if name not in known), PROBLEMS_COUNTED):
            yield Problem((*path, name), message)
    elif is_known(given):
        yield Problem(path, _worded(error))


def _worded(error: ValidationError | SchemaError) -> str:
    """The library spells the value as Python does, and at any length."""
    shown = Truncator(jsontext.dumps(error.instance)).chars(60)
    return (
        jsontext.storable(Truncator(error.message.replace(repr(error.instance), shown, 1)).chars(300)) + "."
    )


@cache
def _validator() -> Any:
    def pattern(validator: Any, wanted: str, given: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(given, str) and not _pattern(wanted).isinstance_python(given):
            yield ValidationError(f"{given!r} does not match {wanted}")

    return validators.extend(Draft202012Validator, {"pattern": pattern})


@lru_cache(256)
def _pattern(text: str) -> SchemaValidator:
    """pydantic's engine takes linear time, where Python's may backtrack for hours on a value from outside."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=text))
    except (PatternError, UnicodeError):
        message = _(
            "The pattern %(pattern)r cannot be used. Write it without look-around or back-references."
        )
        raise UnusableSchemaError(message % {"pattern": text}) from None
