"""Paths into a run's state, such as `$.order.lines[0]["unit price"]`."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from agent_platform.i18n import gettext as _

Path = tuple[str | int, ...]
State = Mapping[str, Any]

NAME = r"[^\W\d_]\w*"
_KEY = r"\w[\w-]*"
_QUOTED = r"""(?:"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"|'[^']*')"""
_SEGMENT = rf"\.{_KEY}|\[-?[0-9]{{1,18}}\]|\[{_QUOTED}\]"
PATTERN = rf"(?:(?:\$\.)?[^\W\d]\w*|\$\[{_QUOTED}\])(?:{_SEGMENT})*"

MISSING: Any = object()


@lru_cache(maxsize=4096)
def parse(text: str) -> Path:
    if not re.fullmatch(PATTERN, text):
        raise ValueError(
            _('%(text)s is not a path. Write it like order.lines[0] or order["unit price"].')
            % {"text": jsontext.dumps(text[:100])}
        )
    dotted = text[1:] if text.startswith("$") else f".{text}"
    return tuple(_segment(match) for match in re.findall(_SEGMENT, dotted))


def _segment(text: str) -> str | int:
    if text.startswith("."):
        return text[1:]
    inside = text[1:-1]
    if inside.startswith("'"):
        return inside[1:-1]
    return json.loads(inside) if inside.startswith('"') else int(inside)


def show(path: Path) -> str:
    return "$" + "".join(
        f".{part}" if isinstance(part, str) and re.fullmatch(_KEY, part) else f"[{jsontext.dumps(part)}]"
        for part in path
    )


def find(state: State, path: Path) -> Any:
    """Return the value at this path, or MISSING."""
    value: Any = state.get(str(path[0]), MISSING)
    for part in path[1:]:
        if isinstance(part, str):
            value = value.get(part, MISSING) if isinstance(value, dict) else MISSING
        else:
            value = value[part] if isinstance(value, list) and -len(value) <= part < len(value) else MISSING
    return value


def read(state: State, path: Path) -> Any:
    """Return the value at this path, or raise an error that says what there is instead."""
    value = find(state, path)
    if value is not MISSING:
        return value
    known = path[:-1]
    while known and find(state, known) is MISSING:
        known = known[:-1]
    holder = find(state, known) if known else state
    if isinstance(holder, Mapping):
        instead = _("%(place)s has these keys: %(keys)s.") % {"place": show(known), "keys": listing(holder)}
    else:
        instead = _("%(place)s is %(kind)s.") % {"place": show(known), "kind": describe(holder)}
    message = _("%(path)s does not exist. %(instead)s") % {"path": show(path), "instead": instead}
    if not known:
        message += " " + _("If %(name)s is an input, give it a value or a default.") % {"name": path[0]}
    raise PlatformError("WORKFLOW_PATH_MISSING", message)


def replaced(holder: Any, path: Path, value: Any) -> Any:
    """Return a copy of `holder` with `value` at `path`. The state's values are shared, so none changes."""
    if not path:
        return value
    copy = holder.copy()
    copy[path[0]] = replaced(copy[path[0]], path[1:], value) if path[1:] else value
    return copy


def json_type(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    return "string" if isinstance(value, str) else "array" if isinstance(value, list) else "object"


def describe(value: Any) -> str:
    """Describe a value in a few words, for an error."""
    if isinstance(value, list):
        return _("a list of %(count)d") % {"count": len(value)}
    if isinstance(value, dict):
        return _("an object")
    text = jsontext.dumps(value)
    return text if len(text) <= 60 else text[:60] + "…"
