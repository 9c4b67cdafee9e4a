"""The connection under all outbound HTTP, the model SDK's included.

It connects to the very address that it checked, takes a request's timeout as its total time, and caps
the decoded body. Each request has its own connection: had the server just closed a reused one, there
would be no telling whether the request arrived.
"""

import logging
import socket
import ssl
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address
from time import monotonic
from typing import Any

import httpcore2
import httpx2
from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform import threads
from agent_platform.db import pool
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.guards.addresses import may_reach
from agent_platform.sending import about_to_send

CONNECT_SECONDS = 10.0
_WRITE_BYTES = 16 * 1024
_FAILURES = (httpcore2.NetworkError, httpcore2.TimeoutException, httpcore2.ProtocolError, OSError)

# Below this level the libraries log what servers answer, which may echo a secret.
logging.getLogger("httpcore2").setLevel(logging.WARNING)
logging.getLogger("httpx2").setLevel(logging.WARNING)


@dataclass
class Limits:
    """A reply's `extensions["limits"]`. Whoever reads a long body as it arrives may move them."""

    deadline: float
    max_bytes: int


class Transport(httpx2.BaseTransport):
    """Fails with PlatformError. `trusted` skips the address check, for a URL that the operator gave."""

    def __init__(self, *, trusted: bool = False) -> None:
        self._trusted = trusted

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        pool.release()
        url = request.url
        target = httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        limits = Limits(monotonic() + request.extensions["timeout"]["read"], settings.AGENT_MAX_VALUE_BYTES)
        line = _Line(limits, self._trusted)
        try:
            tls = _tls_context() if url.scheme == "https" else None
        except OSError as error:
            raise _unanswered(request, error, sent=False) from None
        connection = httpcore2.HTTPConnection(target.origin, ssl_context=tls, network_backend=line)
        try:
            reply = connection.handle_request(
                httpcore2.Request(request.method, target, headers=request.headers.raw, content=request.read())
            )
        except _FAILURES as error:
            connection.close()
            raise _unanswered(request, error, sent=line.sent) from None
        encoded = httpx2.Response(reply.status, headers=reply.headers, content=reply.iter_stream())
        headers = httpx2.Headers(reply.headers)
        if headers.pop("content-encoding", None):
            headers.pop("content-length", None)
        body = _Body(encoded, connection, url, limits)
        return httpx2.Response(reply.status, headers=headers, stream=body, extensions={"limits": limits})


def place(url: httpx2.URL) -> str:
    """A URL for a message. Its query is left out, as that may hold a token."""
    return str(url.copy_with(query=None, fragment=None))


class _Line(httpcore2.NetworkBackend, httpcore2.NetworkStream):
    """One request's socket. Each operation gets the time that is left, so dripping gains a server none."""

    _stream: httpcore2.NetworkStream

    def __init__(self, limits: Limits, trusted: bool) -> None:
        self._limits = limits
        self._trusted = trusted
        self.sent = False

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        addresses = [
            address
            for address in _resolve(host, self._time_left())
            if self._trusted or may_reach(host, address, settings.AGENT_OUTBOUND_ALLOW)
        ]
        if not addresses:
            raise PlatformError(
                "OUTBOUND_ADDRESS_REFUSED",
                _("%(host)s is not a public address. The operator can add it to AGENT_OUTBOUND_ALLOW.")
                % {"host": host},
                status=403,
            )
        for address in addresses:
            try:
                seconds = min(self._time_left(), CONNECT_SECONDS)
                self._stream = httpcore2.SyncBackend().connect_tcp(address, port, seconds)
                break
            except _FAILURES:
                if address == addresses[-1]:
                    raise
        return self

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        try:
            self._stream = self._stream.start_tls(ssl_context, server_hostname, self._time_left())
        except _FAILURES:
            self.close()
            raise
        return self

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if not self.sent:
            about_to_send()
        for start in range(0, len(buffer), _WRITE_BYTES):
            seconds = self._time_left()
            self.sent = True
            self._stream.write(buffer[start : start + _WRITE_BYTES], seconds)

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        pool.release()  # Whoever hears a stream may have made a query since.
        return self._stream.read(max_bytes, self._time_left())

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def _time_left(self) -> float:
        if (seconds := self._limits.deadline - monotonic()) <= 0:
            raise TimeoutError
        return seconds


class _Body(httpx2.SyncByteStream):
    def __init__(
        self, encoded: httpx2.Response, connection: httpcore2.HTTPConnection, url: httpx2.URL, limits: Limits
    ) -> None:
        self._limits = limits
        self._encoded = encoded
        self._connection = connection
        self._what = _("The reply of %(url)s") % {"url": place(url)}

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        try:
            # Layers of compression can unpack at length into nothing, which neither limit would stop.
            if "," in self._encoded.headers.get("content-encoding", ""):
                raise httpx2.DecodingError(_("it is compressed more than once"))
            for chunk in self._encoded.iter_bytes():
                size += len(chunk)
                jsontext.check_size(size, self._what, self._limits.max_bytes)
                yield chunk
        except (*_FAILURES, httpx2.DecodingError) as error:
            raise PlatformError(
                "OUTBOUND_REPLY_BROKEN",
                _("%(what)s could not be read to its end: %(cause)s.")
                % {"what": self._what, "cause": _cause(error)},
                status=502,
                retryable=True,
            ) from None
        finally:
            self.close()

    def close(self) -> None:
        self._connection.close()


def _resolve(host: str, seconds: float) -> list[str]:
    """A name is looked up on a thread, because the system's resolver takes no timeout."""
    with suppress(ValueError):
        return [str(IPv4Address(host))]
    found: Future[list[Any]] = Future()

    def look_up() -> None:
        try:
            found.set_result(socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
        except (OSError, UnicodeError) as error:
            found.set_exception(OSError(str(error)))

    threads.start("resolve", look_up, inherit=False)
    return list(dict.fromkeys(entry[4][0] for entry in found.result(seconds)))


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _unanswered(request: httpx2.Request, error: Exception, *, sent: bool) -> PlatformError:
    facts = {"method": request.method, "url": place(request.url), "cause": _cause(error)}
    if not sent:
        message = _(
            "%(method)s %(url)s was not sent: %(cause)s. Check the address, and that its server is up."
        )
        return PlatformError("OUTBOUND_UNREACHABLE", message % facts, status=502, retryable=True)
    return PlatformError(
        "OUTBOUND_NO_ANSWER",
        _("%(method)s %(url)s was sent, and got no answer: %(cause)s.") % facts,
        status=504,
        retryable=True,
    )


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError | httpcore2.TimeoutException):
        return _("the time ran out")
    return str(error).rstrip(".") or type(error).__name__
