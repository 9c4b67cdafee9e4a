"""Keeps secrets out of what is stored and shown."""

import html
import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "[secret]"
CREDENTIAL = re.compile(
    r"auth(?!or(?!i[sz]))|cookie|credential|passw|secret|session|signature|token|apikey|(?<!idempotency-)"
    r"(?<![a-z])(key|sig|pwd|jwt)$",
    re.IGNORECASE,
)


def redact(value: Any, secrets: Iterable[str]) -> Any:
    """Return a copy of a JSON value with the secrets masked, plain or escaped for JSON, a URL or HTML."""
    spellings = {spelling for secret in secrets if secret for spelling in _spellings(secret)}
    return _masked(value, sorted(spellings, key=len, reverse=True)) if spellings else value


def without_credentials(values: Any) -> Any:
    """Return a copy of an object, with a mask for each value whose name suggests a credential."""
    if not isinstance(values, dict):
        return values
    return {
        name: MASK if CREDENTIAL.search(name) else without_credentials(each) for name, each in values.items()
    }


def _spellings(secret: str) -> list[str]:
    in_json = json.dumps(secret)[1:-1]
    return [
        secret,
        in_json,
        in_json.replace("/", r"\/"),
        quote(secret),
        quote_plus(secret),
        html.escape(secret),
    ]


def _masked(value: Any, spellings: list[str]) -> Any:
    match value:
        case str():
            for spelling in spellings:
                value = value.replace(spelling, MASK)
        case dict():
            return {_masked(key, spellings): _masked(item, spellings) for key, item in value.items()}
        case list():
            return [_masked(item, spellings) for item in value]
        case int() if str(value) in spellings:
            return MASK
    return value
