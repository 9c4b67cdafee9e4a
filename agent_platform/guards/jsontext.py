"""Reads and writes JSON without loss and within limits."""

import json
import math
import re
from typing import Any, NoReturn

from agent_platform import surrogates
from agent_platform.errors import PlatformError
from agent_platform.i18n import gettext as _
from agent_platform.i18n import gettext_lazy

Name = str | gettext_lazy

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_STRING_OR_WORD = re.compile(r'"(?:[^"\\]++|\\.)*+"|-?Infinity|NaN|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?')


class _BadNumber(Exception):
    """A refused number, with its spelling and the cause. The parser gives its hooks no position."""


def dumps(value: Any) -> str:
    """Return compact, readable JSON that any database accepts."""
    return surrogates.escape(_encode(value))


def as_text(value: Any) -> str:
    """Return a string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else dumps(value)


def indented(value: Any) -> str:
    return surrogates.escape(json.dumps(value, ensure_ascii=False, indent=2))


def loads(text: str | bytes, what: Name, *, max_depth: int) -> Any:
    """Parse JSON from outside. `what` names it in an error, as in "The request body"."""
    try:
        value = _parse(text)
    except json.JSONDecodeError as error:
        raise PlatformError(
            "JSON_INVALID",
            _("%(what)s is not valid JSON at line %(line)d, column %(column)d: %(cause)s.")
            % {"what": what, "line": error.lineno, "column": error.colno, "cause": error.msg},
        ) from None
    except UnicodeDecodeError:
        raise PlatformError(
            "JSON_INVALID", _("%(what)s is not UTF-8 text. Save it as UTF-8.") % {"what": what}
        ) from None
    except ValueError as error:
        raise PlatformError(
            "JSON_INVALID", _("%(what)s is not valid JSON: %(cause)s.") % {"what": what, "cause": error}
        ) from None
    except RecursionError:
        raise _too_deep(what, max_depth) from None
    check_depth(value, what, max_depth)
    return value


def checked_dumps(value: Any, what: Name, *, max_bytes: int, max_depth: int, wrapping: int = 0) -> str:
    """Return the JSON of a value that is to be stored. Raise if it is too large, too deep or not JSON.

    `wrapping` is how many of its outer levels are the platform's own, and don't count.
    """
    try:
        text = dumps(value)
    except RecursionError:
        raise _too_deep(what, max_depth) from None
    except (TypeError, ValueError) as error:
        raise PlatformError(
            "JSON_INVALID", _("%(what)s is not JSON: %(cause)s.") % {"what": what, "cause": error}
        ) from None
    check_size(len(text) if text.isascii() else len(text.encode()), what, max_bytes)
    if text.count("[") + text.count("{") > max_depth:
        check_depth(value, what, max_depth, wrapping)
    return text


def check_size(size: int, what: Name, max_bytes: int) -> None:
    if size > max_bytes:
        raise PlatformError(
            "LIMIT_EXCEEDED",
            _("%(what)s is larger than the limit of %(limit)s bytes. Make it smaller, or work in parts.")
            % {"what": what, "limit": f"{max_bytes:,}"},
            status=413,
        )


def check_depth(value: Any, what: Name, max_depth: int, wrapping: int = 0) -> None:
    level = [value]
    for _depth in range(wrapping + max_depth + 1):
        containers = [item for item in level if isinstance(item, dict | list | tuple)]
        if not containers:
            return
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    raise _too_deep(what, max_depth)


def _too_deep(what: Name, max_depth: int) -> PlatformError:
    return PlatformError(
        "LIMIT_EXCEEDED",
        _("%(what)s is nested deeper than the limit of %(limit)d levels. Flatten it.")
        % {"what": what, "limit": max_depth},
    )


def _parse(text: str | bytes) -> Any:
    source = text if isinstance(text, str) else surrogates.decode_losslessly(text, json.detect_encoding(text))
    source = source.removeprefix("\ufeff")
    try:
        return _decode(source)
    except _BadNumber as error:
        word, cause = error.args
        place = next(found.start() for found in _STRING_OR_WORD.finditer(source) if found[0] == word)
        raise json.JSONDecodeError(cause, source, place) from None


def _not_a_number(word: str) -> NoReturn:
    raise _BadNumber(word, _("%(word)s is not a JSON number") % {"word": word})


def _finite(digits: str) -> float:
    number = float(digits)
    if math.isinf(number):
        raise _BadNumber(digits, _("the number %(number)s is too large") % {"number": digits[:40]})
    return number


_decode = json.JSONDecoder(parse_constant=_not_a_number, parse_float=_finite).decode
