"""Sends an HTTP request to a tenant's URL, follows its redirects, and classifies any failure.

A failure is `retryable` when it may be transient, and `in_doubt` when a write may have been carried out and
got no definite answer. Nothing is retried here. A write that was accepted never fails, whatever its reply
holds.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from math import inf
from typing import Any

import httpx2
from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform import clock, surrogates
from agent_platform.errors import PlatformError
from agent_platform.guards import credentials, jsontext, transport
from agent_platform.guards.redaction import redact
from agent_platform.guards.reply_bodies import parsed_body, read_body
from agent_platform.guards.transport import Reply, Request, url_for_message

READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
MAX_REDIRECTS = 5
EXCERPT_CHARACTERS = 500
MAX_ERROR_BODY_BYTES = 64 * 1024

# The server says that it has not acted on the request.
_TRY_LATER = {408, 429, 503}
# A gateway says that it has lost touch with the server, which may have acted all the same.
_GATEWAY_ERRORS = {502, 504, *range(520, 531), 598, 599}
# To a write, these say "done; look there".
_SEE_OTHER = {302, 303}

_RESERVED_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "upgrade"}
# Any other header may hold a credential, and stays behind when a redirect leads to another server.
PORTABLE_HEADERS = {"accept", "accept-encoding", "content-type", "idempotency-key", "user-agent"}

_redirect_check: ContextVar[Callable[[httpx2.URL], None] | None] = ContextVar("redirect check", default=None)


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: dict[str, str]
    body: Any
    """The parsed value if the body is JSON, and else its text."""
    unread: str | None = None
    """The reason for a missing body, where a write was accepted and its reply could not be read."""


def send(
    method: str,
    url: httpx2.URL,
    *,
    headers: Mapping[str, str],
    content: bytes | None = None,
    deadline: float,
    secrets: Collection[str] = (),
    writes: bool | None = None,
    tenant_id: int | None = None,
    resendable: bool = False,
) -> Response:
    """Send a request to a `url` from `parse_url`. `secrets` are masked in the response and in any error.

    `writes` says whether the request changes anything, where its method doesn't: a POST may search, and a
    GET may order. Only a `resendable` request reuses one of the tenant's connections, as it may arrive twice.
    """
    if writes is None:
        writes = method not in READING_METHODS
    checked = {name: header_value(name, value) for name, value in headers.items()}
    request = Request(
        method, url, checked, content or b"", tenant_id, resend_seconds=inf if resendable else 0
    )
    redirects: set[int] = set()
    try:
        with closing(_follow(request, deadline, redirects)) as reply:
            return _response(reply, secrets, writes)
    except PlatformError as error:
        error.details = {"status": None, "headers": {}, "body": None} | error.details
        status = error.details["status"]
        unanswered = error.code == "OUTBOUND_NO_ANSWER" or status in _GATEWAY_ERRORS
        error.in_doubt = writes and (unanswered or bool(redirects & _SEE_OTHER))
        error.unsafe_to_repeat = writes and status is not None and status not in _TRY_LATER
        error.message = redact(error.message, secrets)
        error.args = (error.message,)
        error.__context__ = None
        raise


@contextmanager
def redirects_checked_by(check: Callable[[httpx2.URL], None]) -> Iterator[None]:
    """Call `check` with each redirect's target on this thread. It stops the redirect by raising."""
    token = _redirect_check.set(check)
    try:
        yield
    finally:
        _redirect_check.reset(token)


def parse_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip())
        host = url.host
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise invalid_request(
            _("The URL is not valid: %(cause)s.") % {"cause": str(error).rstrip(".")}
        ) from None
    if url.scheme not in ("http", "https") or not host:
        raise invalid_request(_("The URL must start with http:// or https:// and a host."))
    if not re.fullmatch(rb"[\w.:-]+", url.raw_host):
        raise invalid_request(_("The URL's host has a character that no host can have, such as a space."))
    if url.port is not None and not 0 < url.port < 65536:
        raise invalid_request(_("The URL's port must be from 1 to 65535."))
    if url.userinfo:
        raise invalid_request(_("The URL must not hold a user name or password. Keep those in a secret."))
    return url


def header_value(name: str, value: str) -> str:
    """Check a header and return its value as it is sent. An error never shows it, as it may be a secret."""
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        message = _("%(name)r is not a header name. Use letters, digits and hyphens.")
    elif name.lower() in _RESERVED_HEADERS:
        message = _("The header %(name)s is set by the platform. Remove it.")
    elif not re.fullmatch(r"[\t -~]*", value.strip()):
        message = _(
            "The header %(name)s holds a line break, or other text that isn't printable ASCII. Encode it."
        )
    else:
        return value.strip()
    raise invalid_request(message % {"name": name[:100]})


def status_error(reply: Reply, secrets: Collection[str]) -> PlatformError:
    """Return the failure that a reply's status means, with the reply in its details."""
    status, body = reply.status, _bounded_body(lambda: read_body(reply), secrets)
    message = _("%(method)s %(url)s answered %(status)d: %(body)s") % {
        "method": reply.request.method,
        "url": url_for_message(reply.request.url),
        "status": status,
        # The message travels further than the reply does: into notices, mail and a doubt's question.
        "body": _start_of({**body, "body": redact(body["body"], _credentials_in(reply.request))}),
    }
    return PlatformError(
        "OUTBOUND_STATUS",
        message,
        status=502,
        data={"status": status},
        retryable=is_retryable_status(status),
        retry_after=retry_after(reply),
        details={"status": status, "headers": redact(reply.headers, secrets), **body},
    )


def _credentials_in(request: Request) -> set[str]:
    query = {name: request.url.params.get_list(name) for name in request.url.params}
    headers = {name.lower(): value for name, value in request.headers.items()}
    body = request.content[:MAX_ERROR_BODY_BYTES].decode(errors="replace")
    return credentials.found_in({"headers": headers, "query": query, "body": body})


def is_retryable_status(status: int) -> bool:
    return status in _TRY_LATER or status >= 500


def retry_after(reply: Reply) -> float:
    """Return the seconds that the reply's Retry-After asks for, be it a number or a date, and else 0."""
    text = reply.headers.get("retry-after", "").strip()
    with suppress(ValueError):
        return max(0, float(text))
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - clock.now()).total_seconds())
    return 0


def excerpt(content: bytes, what: jsontext.Name, secrets: Collection[str]) -> str:
    """Return the start of a body, with secrets masked, for a message."""
    return _start_of(_bounded_body(lambda: parsed_body(content, "", what), secrets))


def _bounded_body(read: Callable[[], Any], secrets: Collection[str]) -> dict[str, Any]:
    """Return a failing reply's `body` and, where that is not all of it, the reason in `bodyUnread`."""
    try:
        body = redact(read(), secrets)
    except PlatformError as error:
        return {"body": None, "bodyUnread": redact(error.message, secrets)}
    encoded = surrogates.escape(jsontext.as_text(body)).encode()
    if len(encoded) <= MAX_ERROR_BODY_BYTES:
        return {"body": body}
    reason = _("The body is larger than %(limit)s bytes, so only its start is kept, as text.")
    return {
        "body": encoded[:MAX_ERROR_BODY_BYTES].decode(errors="ignore"),
        "bodyUnread": reason % {"limit": f"{MAX_ERROR_BODY_BYTES:,}"},
    }


def _start_of(bounded: dict[str, Any]) -> str:
    if bounded["body"] is None:
        return str(bounded.get("bodyUnread", "null"))
    text = jsontext.as_text(bounded["body"]).strip()
    if len(text) > EXCERPT_CHARACTERS:
        return text[:EXCERPT_CHARACTERS] + "…"
    return text or _("(no body)")


def _follow(request: Request, deadline: float, redirects: set[int]) -> Reply:
    """Return the last reply. The status of each redirect on the way is added to `redirects`."""
    method, url = request.method, request.url
    onward = {301, 307, 308, *(_SEE_OTHER if method in READING_METHODS else ())}
    for _hop in range(MAX_REDIRECTS + 1):
        reply = transport.send(request, deadline)
        if reply.status not in onward or "location" not in reply.headers:
            return reply
        reply.discard_rest()
        redirects.add(reply.status)
        previous, url = url, _redirect_target(url, reply.headers["location"])
        if check := _redirect_check.get():
            check(url)
        if reply.status == 301 and method not in READING_METHODS:
            # Only 307 and 308 ask for the same write again.
            raise PlatformError(
                "OUTBOUND_REDIRECT_INVALID",
                _("%(old)s has moved to %(new)s. Use that address.")
                % {"old": url_for_message(previous), "new": url_for_message(url)},
                status=502,
            )
        headers = request.headers
        if not _same_server(previous, url):
            headers = {name: value for name, value in headers.items() if name.lower() in PORTABLE_HEADERS}
        request = replace(request, url=url, headers=headers)
    raise PlatformError(
        "OUTBOUND_REDIRECT_INVALID",
        _("%(url)s redirects more than %(limit)d times. Use the final address.")
        % {"url": url_for_message(url), "limit": MAX_REDIRECTS},
        status=502,
    )


def _redirect_target(url: httpx2.URL, location: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, ValueError, PlatformError):
        return parse_url(str(url.join(location)))
    raise PlatformError(
        "OUTBOUND_REDIRECT_INVALID",
        _("%(url)s redirects to something that isn't a plain HTTP address.") % {"url": url_for_message(url)},
        status=502,
    )


def _same_server(old: httpx2.URL, new: httpx2.URL) -> bool:
    # A scheme's default port is None, so a plain move from http to https passes.
    return (old.host, old.port) == (new.host, new.port) and new.scheme in (old.scheme, "https")


def _response(reply: Reply, secrets: Collection[str], writes: bool) -> Response:
    if reply.status >= 400:
        raise status_error(reply, secrets)
    headers = redact(reply.headers, secrets)
    try:
        body = redact(read_body(reply), secrets)
        # With its headers and escapes, a body within the cap may still be more than a step can record.
        jsontext.checked_dumps(
            {"status": reply.status, "headers": headers, "body": body},
            reply.name,
            max_bytes=settings.AGENT_MAX_VALUE_BYTES,
            max_depth=settings.AGENT_MAX_JSON_DEPTH,
        )
    except PlatformError as error:
        if not writes and reply.request.method in READING_METHODS:
            raise
        return Response(reply.status, headers, None, unread=redact(error.message, secrets))
    return Response(reply.status, headers, body)


def invalid_request(message: str) -> PlatformError:
    return PlatformError("OUTBOUND_REQUEST_INVALID", message)
