"""Undoes what a browser changes in JSON: it reads `1.0` as `1`, and moves whole-number keys to the front."""

import json
from collections import defaultdict, deque
from decimal import Decimal
from typing import Any

from agent_platform.guards import jsontext
from agent_platform.tenancy.identity import Identity
from workflows.definitions import validator
from workflows.models import Definition

# The keys that identify a node, a variable or an edge within its list, wherever it has moved.
_IDENTIFYING_KEYS = "id", "key", "from", "type"


def spelled_like(identity: Identity, stored: Definition, edited: Any) -> dict[str, Any]:
    """Return an edited definition, spelled as the stored one wherever the two mean the same."""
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
        if any(key.isdecimal() for key in new) and _shared_text_keys(new, among=old) == _shared_text_keys(
            old, among=new
        ):
            keys = [key for key in old | new if key in new]
        return {key: _respelled(new[key], old.get(key)) for key in keys}
    if isinstance(new, list) and isinstance(old, list):
        earlier = _counterparts(new, old)
        return [_respelled(item, earlier.get(index)) for index, item in enumerate(new)]
    return old if type(new) is int and type(old) is float and Decimal(repr(old)) == new else new


def _shared_text_keys(keys: dict[str, Any], among: dict[str, Any]) -> list[str]:
    return [key for key in keys if key in among and not key.isdecimal()]


def _counterparts(new: list[Any], old: list[Any]) -> dict[int, Any]:
    """Match each new item, by its index, with an old one: an equal one, a namesake, or the next left."""
    found: dict[int, Any] = {}
    left = dict(enumerate(old))
    for key_of in _canonical_json, _identity_of, type:
        by_key: defaultdict[object, deque[int]] = defaultdict(deque)
        for place, item in left.items():
            by_key[key_of(item)].append(place)
        for index, item in enumerate(new):
            if index not in found and (places := by_key[key_of(item)]):
                found[index] = left.pop(places.popleft())
    return found


def _canonical_json(item: Any) -> str:
    return json.dumps(json.loads(json.dumps(item), parse_int=float), sort_keys=True)


def _identity_of(item: Any) -> object:
    """Return the values that identify an item or, if it has none, a value that equals no other."""
    keys = [key for key in _IDENTIFYING_KEYS if isinstance(item, dict) and isinstance(item.get(key), str)]
    return tuple(item[key] for key in keys) or object()
