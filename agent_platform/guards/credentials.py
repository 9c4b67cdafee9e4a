"""Finds the credentials that were typed or fetched into a value, by the names that they stand under."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from agent_platform.guards import jsontext
from agent_platform.guards.redaction import CREDENTIAL, MASK

HINTS = (
    "auth",
    "bearer",
    "cookie",
    "credential",
    "jwt",
    "key",
    "pass",
    "pwd",
    "secret",
    "session",
    "sig",
    "token",
)
"""A text with a named credential contains one of these words, so a query can rule out the rest."""

# A shorter value, such as "true" or a number, would also be found where it is no credential.
MIN_LENGTH = 8
# Each takes a pass over the text in which it is looked for, and a list of accounts may hold thousands.
MAX_FOUND = 100

# In a request's headers and parameters, `key` or `session` is a credential. In a record it seldom is.
_REQUEST_PARTS = frozenset({"headers", "query", "params", "form"})
_FIELD = re.compile(
    r"(passw(or)?d|passphrase|^pass|pwd|secret|(?<!page)(?<!page_)token|authori[sz]ation|^auth|credentials?"
    r"|cookie|jwt|(api|access|app|auth|private|secret|signing)[ _-]?key)$",
    re.IGNORECASE,
)
_IN_TEXT = re.compile(
    r"(?<=[?&])(?P<parameter>[\w.%\[\]-]{1,100}+)=(?P<in_query>[^&#\s\"'<>]++)"
    r"|^(?P<first>[\w.%\[\]-]{1,100}+)=(?P<in_form>[^&\s]++)"
    r'|"(?P<field>[\w -]{1,100}+)"\s*+:\s*+"(?P<in_json>(?:[^"\\]|\\.)++)'
    r"|(?<=://)[^/\s@:]*+:(?P<in_address>[^/\s@]++)(?=@)"
    r"|\bBearer (?P<bearer>[\w.~+/=-]{16,}+)"
)

Replace = Callable[[str], str]


def masked(value: Any) -> Any:
    """Return a copy of a JSON value with a mask in place of each credential."""
    return _replaced(value, lambda _credential: MASK)


def found_in(value: Any) -> set[str]:
    """Return the first credentials in a JSON value that are long enough to be recognised elsewhere."""
    found: set[str] = set()

    def collect(credential: str) -> str:
        # A reply that quotes a header may leave out its scheme, as in "Bearer".
        for each in credential, credential.rpartition(" ")[2]:
            if len(each) >= MIN_LENGTH and MASK not in each and len(found) < MAX_FOUND:
                found.add(each)
        return credential

    _replaced(value, collect)
    return found


def _replaced(value: Any, replace: Replace, names: re.Pattern[str] = _FIELD) -> Any:
    match value:
        case str():
            return _IN_TEXT.sub(lambda match: _replaced_match(match, replace), value)
        case list():
            return [_replaced(item, replace) for item in value]
        case {"$cut": True, "preview": str(preview)}:
            return {**value, "preview": _replaced_preview(preview, replace)}
        case dict():
            return {
                name: _replaced_whole(item, replace)
                if names.search(name) or _FIELD.search(name)
                else _replaced(item, replace, CREDENTIAL if name in _REQUEST_PARTS else _FIELD)
                for name, item in value.items()
            }
    return value


def _replaced_whole(value: Any, replace: Replace) -> Any:
    if isinstance(value, list):
        return [_replaced_whole(item, replace) for item in value]
    if value and type(value) in (str, int):
        return replace(str(value))
    return _replaced(value, replace)


def _replaced_match(match: re.Match[str], replace: Replace) -> str:
    group = str(match.lastgroup)
    name, names = (
        match["parameter"] or match["first"] or match["field"],
        CREDENTIAL if match["parameter"] else _FIELD,
    )
    if name and not names.search(name):
        if group != "in_json":
            return match[0]
        credential = _replaced(match[group], replace)  # It may hold an address with one.
    else:
        credential = replace(match[group])
    return match.string[match.start() : match.start(group)] + credential


def _replaced_preview(preview: str, replace: Replace) -> str:
    """Replace the credentials in truncated JSON, which may end in the middle of one."""
    with suppress(ValueError):
        start = from_json(preview, allow_partial="trailing-strings")
        replaced = _replaced(start, replace)
        return preview if replaced == start else jsontext.dumps(replaced)
    return str(_replaced(preview, replace))
