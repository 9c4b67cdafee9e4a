"""The httpx2 transport under all outbound HTTP, the model SDK's included.

It connects through `network.connect`, takes a request's timeout as its total time, and caps the
decoded body. Each request has its own connection: had the server just closed a reused one, there
would be no telling whether the request arrived.
"""

import logging
import socket
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from time import monotonic
from typing import Any

import httpcore2
import httpx2
from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.db import pool
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, network
from agent_platform.sending import about_to_send

_WRITE_BYTES = 16 * 1024
_FAILURES = (httpcore2.NetworkError, httpcore2.ProtocolError, OSError)

# Below this level the libraries log what servers answer, which may echo a secret.
logging.getLogger("httpcore2").setLevel(logging.WARNING)
logging.getLogger("httpx2").setLevel(logging.WARNING)


@dataclass
class Limits:
    """The deadline and max size of a reply, in its `extensions["limits"]`. Its reader may raise them."""

    deadline: float
    max_bytes: int


class Transport(httpx2.BaseTransport):
    """Sends a request, or raises PlatformError. `trusted` skips the address check, for an operator's URL."""

    def __init__(self, *, trusted: bool = False) -> None:
        self._trusted = trusted

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        target = httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        limits = Limits(monotonic() + request.extensions["timeout"]["read"], settings.AGENT_MAX_VALUE_BYTES)
        backend = _Socket(limits, self._trusted)
        try:
            tls = _tls_context() if url.scheme == "https" else None
        except OSError as error:
            raise _unanswered(request, network.cause_of(error), sent=False) from None
        connection = httpcore2.HTTPConnection(target.origin, ssl_context=tls, network_backend=backend)
        try:
            reply = connection.handle_request(
                httpcore2.Request(request.method, target, headers=request.headers.raw, content=request.read())
            )
        except network.Unreachable as error:
            raise _unanswered(request, error.cause, sent=False) from None
        except _FAILURES as error:
            connection.close()
            raise _unanswered(request, network.cause_of(error), sent=backend.sent) from None
        encoded = httpx2.Response(reply.status, headers=reply.headers, content=reply.iter_stream())
        headers = httpx2.Headers(reply.headers)
        if headers.pop("content-encoding", None):
            headers.pop("content-length", None)
        body = _Body(encoded, connection, url, limits)
        return httpx2.Response(reply.status, headers=headers, stream=body, extensions={"limits": limits})


def url_for_message(url: httpx2.URL) -> str:
    """Return a URL for a message. Its query is left out, as that may hold a token."""
    return str(url.copy_with(query=None, fragment=None))


class _Socket(httpcore2.NetworkBackend, httpcore2.NetworkStream):
    """The socket of one request. Each operation gets the time that is left, so a slow server gains none."""

    _socket: socket.socket

    def __init__(self, limits: Limits, trusted: bool) -> None:
        self._limits = limits
        self._trusted = trusted
        self.sent = False

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        self._socket = network.connect(host, port, deadline=self._limits.deadline, trusted=self._trusted)
        return self

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        try:
            self._set_timeout()
            self._socket = ssl_context.wrap_socket(self._socket, server_hostname=server_hostname)
        except BaseException:
            self.close()
            raise
        return self

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if not self.sent:
            about_to_send()
        for start in range(0, len(buffer), _WRITE_BYTES):
            self._set_timeout()
            self.sent = True
            try:
                self._socket.sendall(buffer[start : start + _WRITE_BYTES])
            except TimeoutError:
                raise
            except OSError as error:
                # On this error httpcore2 goes on to read, as a server may refuse a body before its end.
                raise httpcore2.WriteError(error) from error

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        pool.release()  # A stream's listener may have made a query since the last read.
        self._set_timeout()
        return self._socket.recv(max_bytes)

    def close(self) -> None:
        self._socket.close()

    def _set_timeout(self) -> None:
        self._socket.settimeout(network.seconds_until(self._limits.deadline))


class _Body(httpx2.SyncByteStream):
    """A reply's decoded body, which fails once it is over its limits."""

    def __init__(
        self, encoded: httpx2.Response, connection: httpcore2.HTTPConnection, url: httpx2.URL, limits: Limits
    ) -> None:
        self._limits = limits
        self._encoded = encoded
        self._connection = connection
        self._what = _("The reply of %(url)s") % {"url": url_for_message(url)}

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
                % {"what": self._what, "cause": network.cause_of(error)},
                status=502,
                retryable=True,
            ) from None
        finally:
            self.close()

    def close(self) -> None:
        self._connection.close()


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _unanswered(request: httpx2.Request, cause: str, *, sent: bool) -> PlatformError:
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
