"""Makes one HTTP exchange, for a tool or a model call, under one deadline and a cap on the decoded body.

A server may close an idle connection just as a request is sent on it, and then there is no telling whether
the request arrived. So only a request that may be sent twice reuses a connection, and goes again on a new
one if that happens. A write always opens its own.
"""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from time import monotonic

import h11
import httpx2
from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, network
from agent_platform.guards.connection import Connection, Origin
from agent_platform.guards.idle_connections import idle
from agent_platform.i18n import gettext_lazy
from agent_platform.sending import about_to_send

ACKNOWLEDGEMENT_SECONDS = 2.0
"""A reused connection is taken for dropped if the server's machine doesn't confirm a request in this time."""

_DEFAULT_HEADERS = {"User-Agent": "agent-platform", "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
_DISCARD_SECONDS = 0.02
_FAILURES = (OSError, h11.ProtocolError)


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: httpx2.URL
    headers: Mapping[str, str]
    """Of names that differ only in case, the last is sent."""
    content: bytes = b""
    tenant_id: int | None = None
    """Whose connections it may reuse and add to. Without a tenant, its connection serves no other request."""
    resend_seconds: float = 0
    """It goes again if a reused connection ends unanswered within this time. With 0 it reuses none."""
    trusted: bool = False
    """The operator gave the URL, so its address is not checked."""


@dataclass(slots=True)
class Limits:
    """The deadline and max size of a reply. Its reader may raise them."""

    deadline: float
    max_bytes: int


class ReplyName(gettext_lazy):
    """Names a reply in a message, and costs nothing unless one is shown."""

    def __init__(self, url: httpx2.URL) -> None:
        self._url = url

    def __str__(self) -> str:
        return _("The reply of %(url)s") % {"url": url_for_message(self._url)}


class Reply:
    """A reply whose body is still to be read. Iterating yields it decoded, and fails past its limits."""

    def __init__(self, request: Request, connection: Connection, head: h11.Response, deadline: float) -> None:
        self.request, self.status, self.name = request, head.status_code, ReplyName(request.url)
        self.limits = Limits(deadline, settings.AGENT_MAX_VALUE_BYTES)
        self.headers = _header_texts(head)
        self._encoding = self.headers.pop("content-encoding", "")
        if self._encoding:
            self.headers.pop("content-length", None)
        self._connection: Connection | None = connection

    def read(self) -> bytes:
        return b"".join(self)

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        try:
            for chunk in self._decoded() if self._encoding else self._received():
                size += len(chunk)
                jsontext.check_size(size, self.name, self.limits.max_bytes)
                yield chunk
        except (*_FAILURES, httpx2.DecodingError) as error:
            raise PlatformError(
                "OUTBOUND_REPLY_BROKEN",
                _("%(what)s could not be read to its end: %(cause)s.")
                % {"what": self.name, "cause": network.cause_of(error)},
                status=502,
                retryable=True,
            ) from None
        finally:
            self.close()

    def discard_rest(self) -> None:
        """Close the reply, having given it a moment to end, so that its connection can be reused."""
        self.limits.deadline = min(self.limits.deadline, monotonic() + _DISCARD_SECONDS)
        with closing(self), suppress(*_FAILURES):
            if self._connection and self._connection.is_persistent:
                for _chunk in self._received():
                    pass

    def close(self) -> None:
        """Give up the connection. It is kept for reuse only if the reply has been read to its end."""
        connection, self._connection = self._connection, None
        if connection and self.request.tenant_id is not None and connection.reset():
            idle.keep(self.request.tenant_id, connection)
        elif connection:
            connection.close()

    def _received(self) -> Iterator[bytes]:
        while self._connection and (data := self._connection.receive_data(self.limits.deadline)):
            yield data

    def _decoded(self) -> Iterator[bytes]:
        # Layers of compression can unpack at length into nothing, which neither limit would stop.
        if "," in self._encoding:
            raise httpx2.DecodingError(_("it is compressed more than once"))
        headers = {b"content-encoding": self._encoding.encode()}
        return httpx2.Response(self.status, headers=headers, content=self._received()).iter_bytes()


def send(request: Request, deadline: float) -> Reply:
    """Send a request and return its reply, which the caller must close, or raise PlatformError."""
    try:
        head, origin = _head(request), _origin(request)
        if request.tenant_id is not None and (used := idle.take(request.tenant_id, origin)):
            if not request.resend_seconds:
                # So writes don't pile connections up, and they reach a server that serves one at a time.
                used.close()
            elif reply := _reuse(used, request, head, deadline):
                return reply
        connection = Connection(origin, deadline)
    except network.Unreachable as error:
        raise _unanswered(request, error.cause, sent=False) from None
    except _FAILURES as error:
        raise _unanswered(request, network.cause_of(error), sent=False) from None
    try:
        return _exchange(connection, request, head, deadline)
    except _FAILURES as error:
        raise _unanswered(request, network.cause_of(error), sent=connection.has_sent) from None


def url_for_message(url: httpx2.URL) -> str:
    """Return a URL for a message. Its query is left out, as that may hold a token."""
    return str(url.copy_with(query=None, fragment=None))


def _reuse(connection: Connection, request: Request, head: h11.Request, deadline: float) -> Reply | None:
    """Return the reply from an idle connection, or close that and return None if a new one must be made."""
    try:
        if not connection.is_usable(deadline):
            connection.close()
            return None
        connection.expect_acknowledgement(min(ACKNOWLEDGEMENT_SECONDS, (deadline - monotonic()) / 3))
    except BaseException:
        connection.close()
        raise
    resend_until = min(deadline, monotonic() + request.resend_seconds)
    try:
        reply = _exchange(connection, request, head, deadline)
    except _FAILURES as error:
        if connection.has_received or monotonic() >= resend_until:
            raise _unanswered(request, network.cause_of(error), sent=connection.has_sent) from None
        return None
    # Some servers say this as they close an idle connection.
    if reply.status == 408 and monotonic() < resend_until:
        connection.close()
        return None
    return reply


def _exchange(connection: Connection, request: Request, head: h11.Request, deadline: float) -> Reply:
    try:
        about_to_send()
        connection.send(head, request.content, deadline)
        return Reply(request, connection, connection.receive_head(deadline), deadline)
    except BaseException:
        connection.close()
        raise


def _head(request: Request) -> h11.Request:
    headers = {"Host": request.url.netloc.decode(), **_DEFAULT_HEADERS, **request.headers}
    if request.content or request.method in ("POST", "PUT", "PATCH"):
        headers["Content-Length"] = str(len(request.content))
    unique = {name.lower(): (name, value) for name, value in headers.items()}
    return h11.Request(method=request.method, target=request.url.raw_path, headers=list(unique.values()))


def _origin(request: Request) -> Origin:
    url = request.url
    tls = _tls_context() if url.scheme == "https" else None
    return Origin(url.raw_host.decode(), url.port or (443 if tls else 80), tls, request.trusted)


@cache
def _tls_context() -> ssl.SSLContext:
    context = httpx2.create_ssl_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def _header_texts(head: h11.Response) -> dict[str, str]:
    """Return the headers by their names in lower case. The values of a repeated name are joined."""
    texts: dict[str, str] = {}
    for raw_name, raw_value in head.headers.raw_items():
        name = raw_name.decode().lower()
        try:
            value = raw_value.decode()
        except UnicodeDecodeError:
            value = raw_value.decode("latin-1")
        texts[name] = f"{texts[name]}, {value}" if name in texts else value
    return texts


def _unanswered(request: Request, cause: str, *, sent: bool) -> PlatformError:
    values = {"method": request.method, "url": url_for_message(request.url), "cause": cause}
    if not sent:
        message = _(
            "%(method)s %(url)s was not sent: %(cause)s. Check the address, and that its server is up."
        )
        return PlatformError("OUTBOUND_UNREACHABLE", message % values, status=502, retryable=True)
    return PlatformError(
        "OUTBOUND_NO_ANSWER",
        _("%(method)s %(url)s was sent, and got no answer: %(cause)s.") % values,
        status=504,
        retryable=True,
    )
