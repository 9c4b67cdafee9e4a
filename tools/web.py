"""What the HTTP tools and data interfaces share."""

from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote, urlencode

import httpx2
from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, outbound
from agent_platform.tenancy.secrets import find_secret
from agent_platform.validation import StrictModel

Scalar = str | int | float | bool | None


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
    pairs = [
        (utf8(name, "query"), utf8(jsontext.as_text(item), name))
        for name, value in query.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    # The URL's own query stays as it was typed, because it may be signed.
    address = url.strip().partition("#")[0]
    if pairs:
        address += ("&" if "?" in address else "?") + urlencode(pairs, quote_via=quote)
    return outbound.parse_url(address)


def secret_for(tenant_id: int, name: str, host: str) -> str:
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
    if header.lower() in outbound.PORTABLE_HEADERS:
        message = _("The header %(name)s follows redirects to other hosts. Put the secret in another.")
        raise outbound.invalid_request(message % {"name": header})


def json_content(value: Any, what: str) -> bytes:
    limits = {"max_bytes": settings.AGENT_MAX_VALUE_BYTES, "max_depth": settings.AGENT_MAX_JSON_DEPTH}
    return jsontext.checked_dumps(value, what, **limits).encode()


def utf8(text: str, argument: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        message = _(
            "The argument %(name)s holds half of a surrogate pair, which UTF-8 cannot carry. Remove it."
        )
        raise outbound.invalid_request(message % {"name": argument}) from None
