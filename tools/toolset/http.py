"""Tools that call any web address."""

from typing import Any, Literal, Self
from urllib.parse import quote, urlencode

import httpx2
from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import Field, field_validator, model_validator

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, outbound
from agent_platform.tenancy.secrets import find_secret
from agent_platform.validation import StrictModel
from tools.registry import Call, Fixed, Risk, Url, tool

Scalar = str | int | float | bool | None


class Auth(StrictModel):
    secret_name: Fixed
    header: str = "Authorization"
    prefix: str = "Bearer "


class HttpGet(StrictModel):
    url: Url
    query: dict[str, Scalar | list[Scalar]] = {}
    """Added to the URL's own query. A list repeats the name, and null leaves it out."""
    headers: dict[str, Scalar] = {}
    auth: Auth | None = None
    """Sends a stored secret, if the URL's host is listed on it."""


class HttpRequest(HttpGet):
    method: Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]
    json_value: Any = Field(None, alias="json")
    """Any value, sent as JSON."""
    body: str | None = None
    """Text, sent as UTF-8. Name its Content-Type in `headers`."""

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: Any) -> Any:
        return method.upper() if isinstance(method, str) else method

    @model_validator(mode="after")
    def _one_payload(self) -> Self:
        if self.json_value is not None and self.body is not None:
            raise ValueError(_("Give json or body, not both."))
        return self


class HttpResult(StrictModel):
    status: int
    headers: dict[str, str]
    """Names are in lower case."""
    body: Any
    """Parsed when it is JSON, and else text."""
    body_unread: str | None = Field(None, exclude_if=lambda reason: reason is None)
    """Present when a write was accepted and its reply could not be read. It says why."""


@tool(risk=Risk.READ_ONLY, permissions=["agent:http:get"])
def http_get(call: Call, args: HttpGet) -> HttpResult:
    """Reads a web address. A status of 400 or more is a failure."""
    return _send(call, "GET", args, {}, None)


@tool(risk=Risk.HIGH, permissions=["agent:http:request"])
def http_request(call: Call, args: HttpRequest) -> HttpResult:
    """Sends a request that may change something at a web address. A status of 400 or more is a failure."""
    headers, content = {}, None
    if args.method not in outbound.READING_METHODS:
        headers["idempotency-key"] = call.idempotency_key
    if args.body is not None:
        headers["content-type"] = "text/plain; charset=utf-8"
        content = _utf8(args.body, "body")
    elif "json_value" in args.model_fields_set:
        headers["content-type"] = "application/json"
        content = jsontext.checked_dumps(
            args.json_value,
            _("The argument json"),
            max_bytes=settings.AGENT_MAX_VALUE_BYTES,
            max_depth=settings.AGENT_MAX_JSON_DEPTH,
        ).encode()
    return _send(call, args.method, args, headers, content)


def _send(
    call: Call, method: str, args: HttpGet, defaults: dict[str, str], content: bytes | None
) -> HttpResult:
    url = _with_query(args.url, args.query)
    # Of names that differ only in case, the last is sent.
    headers = defaults | {name: _text(value) for name, value in args.headers.items() if value is not None}
    secrets = []
    if args.auth:
        secrets.append(_secret_for(call, args.auth.secret_name, url.host))
        headers = {name: value for name, value in headers.items() if name.lower() != args.auth.header.lower()}
        headers[args.auth.header] = args.auth.prefix + secrets[0]
    reply = outbound.send(
        method, url, headers=headers, content=content, deadline=call.deadline, secrets=secrets
    )
    return HttpResult(status=reply.status, headers=reply.headers, body=reply.body, body_unread=reply.unread)


def _with_query(url: str, query: dict[str, Scalar | list[Scalar]]) -> httpx2.URL:
    pairs = [
        (_utf8(name, "query"), _utf8(_text(item), "query"))
        for name, value in query.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    # The URL's own query stays as it was typed, because it may be signed.
    address = url.strip().partition("#")[0]
    if pairs:
        address += ("&" if "?" in address else "?") + urlencode(pairs, quote_via=quote)
    return outbound.parse_url(address)


def _secret_for(call: Call, name: str, host: str) -> str:
    secret = find_secret(call.identity.tenant_id, name)
    if not secret.allows(host):
        raise PlatformError(
            "SECRET_HOST_DENIED",
            _("The secret %(name)s may not be sent to %(host)s. An administrator can add that host to it.")
            % {"name": name, "host": host},
            status=403,
        )
    return secret.reveal().strip()


def _text(value: Scalar) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value)


def _utf8(text: str, argument: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise PlatformError(
            "OUTBOUND_REQUEST_INVALID",
            _("The argument %(name)s holds half of a surrogate pair, which UTF-8 cannot carry. Remove it.")
            % {"name": argument},
        ) from None
