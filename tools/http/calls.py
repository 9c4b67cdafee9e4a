"""The result, the query string and the secrets of an HTTP call, for the HTTP tools and data interfaces."""

import re
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote, urlencode

import httpx2
from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform import surrogates
from agent_platform.errors import PlatformError
from agent_platform.guards import outbound
from agent_platform.tenancy.secrets import find_secret
from agent_platform.validation import StrictModel
from tools.http import bodies

Scalar = str | int | float | bool | None

_SECRET_PLACEHOLDER = re.compile(r"\{\{\s*secret\s*:([^{}]{1,200})\}\}", re.IGNORECASE)


EMPTY_RESULT = {"status": 200, "headers": {}, "body": None}
"""The result of an HTTP write in a trial."""


class HttpResult(StrictModel):
    status: int
    headers: dict[str, str]
    """Names are in lower case."""
    body: Any
    """Parsed when it is JSON, and else text."""
    body_unread: str | None = Field(None, exclude_if=lambda reason: reason is None)
    """Present when a write was accepted and its reply could not be read. It says why."""

    @classmethod
    def of(cls, reply: outbound.Response) -> Self:
        return cls(status=reply.status, headers=reply.headers, body=reply.body, body_unread=reply.unread)


def with_query(url: str, query: Mapping[str, Scalar | list[Scalar]]) -> httpx2.URL:
    pairs = [(utf8(name, "query"), utf8(text, name)) for name, text in bodies.pairs(query)]
    # The URL's own query stays as it was typed, because it may be signed.
    address = url.strip().partition("#")[0]
    if pairs:
        address += ("&" if "?" in address else "?") + urlencode(pairs, quote_via=quote)
    return outbound.parse_url(address)


def secret_for(tenant_id: int, name: str, host: str) -> str:
    """Return the value of a secret, or raise if it may not be sent to this host."""
    secret = find_secret(tenant_id, name)
    if not secret.allows(host):
        raise PlatformError(
            "SECRET_HOST_DENIED",
            _("The secret %(name)s may not be sent to %(host)s. An administrator can add that host to it.")
            % {"name": name, "host": host},
            status=403,
        )
    return secret.reveal().strip()


def check_holds_secret(header: str) -> None:
    """Raise if this header is unsafe for a secret, because redirects carry it to other hosts."""
    if header.lower() in outbound.PORTABLE_HEADERS:
        message = _("The header %(name)s follows redirects to other hosts. Put the secret in another.")
        raise outbound.invalid_request(message % {"name": header})


def secret_named_in(text: str) -> str | None:
    """Return the name in the text's first `{{secret:NAME}}`, if it has one."""
    found = _SECRET_PLACEHOLDER.search(text)
    return found[1].strip() if found else None


def use_auth(name: str) -> str:
    """Return the fix for a `{{secret:NAME}}` in the arguments of an HTTP tool."""
    return _(
        'Send the secret with "auth": {"secretName": "%(name)s"}, which is Sign in on the step\'s form. '
        "For a secret in the URL, use a data interface."
    ) % {"name": name}


def not_filled_in(name: str) -> str:
    return _("{{secret:%(name)s}} is not filled in here, and would be sent as it is written.") % {
        "name": name
    }


def secret_not_filled_in(name: str) -> PlatformError:
    return outbound.invalid_request(f"{not_filled_in(name)} {use_auth(name)}")


def utf8(text: str, argument: str) -> bytes:
    if surrogates.found_in(text):
        message = _(
            "The argument %(name)s holds half of a surrogate pair, which UTF-8 cannot carry. Remove it."
        )
        raise outbound.invalid_request(message % {"name": argument})
    return text.encode()
