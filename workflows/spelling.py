"""JavaScript reads `1.0` as `1`, and moves keys that are whole numbers to the front. This takes both back."""

from decimal import Decimal
from typing import Any

from agent_platform.guards import jsontext
from agent_platform.tenancy.identity import Identity
from workflows import validator
from workflows.models import Definition

# What tells a node, a variable or an edge from the others in its list, wherever it has moved.
_NAMING = "id", "key", "from", "type"


def like(identity: Identity, stored: Definition, edited: Any) -> dict[str, Any]:
    """An edited definition, spelled as the stored one wherever they mean the same."""
    given = validator.accept(edited)
    kept = _respelled(given, stored.dsl)
    if jsontext.dumps(kept) == jsontext.dumps(given):
        return given
    # `"times": 1.0` is an error, which could otherwise never be mended in a browser.
    with_it, without = (len(validator.validate(identity, each, stored.code).errors) for each in (kept, given))
    return kept if with_it <= without else given


def _respelled(new: Any, old: Any) -> Any:
    if isinstance(new, dict) and isinstance(old, dict):
        keys = list(new)
        if any(key.isdecimal() for key in new) and _words(new, among=old) == _words(old, among=new):
            keys = [key for key in old | new if key in new]
        return {key: _respelled(new[key], old.get(key)) for key in keys}
    if isinstance(new, list) and isinstance(old, list):
        earlier = dict(zip(_names(old), old, strict=True))
        return [_respelled(item, earlier.get(name)) for name, item in zip(_names(new), new, strict=True)]
    return old if type(new) is int and type(old) is float and Decimal(repr(old)) == new else new


def _words(keys: dict[str, Any], among: dict[str, Any]) -> list[str]:
    return [key for key in keys if key in among and not key.isdecimal()]


def _names(items: list[Any]) -> list[object]:
    names = [
        tuple(item[key] for key in _NAMING if isinstance(item.get(key), str))
        if isinstance(item, dict)
        else ()
        for item in items
    ]
    are_distinct = len(set(names)) == len(names)
    return [name if name and are_distinct else index for index, name in enumerate(names)]
