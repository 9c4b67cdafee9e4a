"""Compares two JSON Schemas of a resource's parameters, from the side of one caller.

Validation cannot do this: it accepts a parameter that the schema doesn't list, and knows no template's type.
"""

from collections.abc import Collection, Iterator
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.hints import Schema


def changes_that_break(old: Schema, new: Schema, passed: Collection[str]) -> Iterator[str]:
    """Yield a sentence for each change that breaks a call with these parameters."""
    before, after = old.get("properties", {}), new.get("properties")
    for name in passed:
        if name not in before or after is None:
            continue
        if name not in after:
            yield _("It passes the parameter %(name)s, which would be gone.") % {"name": name}
        elif (given := _types(before[name])) and (taken := _types(after[name])) and not given <= taken:
            yield _("It passes the parameter %(name)s, whose type would change.") % {"name": name}
    # A caller that names none is a model, or passes one template. Either may give any.
    if passed:
        for name in sorted(_required(new) - _required(old) - set(passed)):
            yield _("It doesn't pass the parameter %(name)s, which would be required.") % {"name": name}


def _types(schema: Any) -> set[str]:
    """Return the JSON types that a parameter may have, or none if its schema doesn't say."""
    named = schema.get("type", []) if isinstance(schema, dict) else []
    types = {named} if isinstance(named, str) else set(named)
    return types | {"integer"} if "number" in types else types


def _required(schema: Schema) -> set[str]:
    declared = schema.get("properties", {})
    defaulted = {name for name, each in declared.items() if isinstance(each, dict) and "default" in each}
    return set(schema.get("required", ())) - defaulted
