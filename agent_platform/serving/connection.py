"""uvicorn's HTTP connection, changed to drop a client that stalls, and to make way in a crowded server."""

from collections.abc import Callable
from time import monotonic
from typing import Any

from django.utils.translation import gettext as _
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

from agent_platform.api.envelope import enveloped_error
from agent_platform.errors import PlatformError
from agent_platform.serving.places import PLACED, RETRY_SECONDS

# A request's headers must arrive within this time. Its body may fall this far behind the slowest rate.
STALL_SECONDS = 20
MIN_BYTES_PER_SECOND = 100
UNREAD_SECONDS = 30
MAX_HEAD_BYTES = 128 * 1024
MAX_PIPELINED = 100
# To close while a client is still sending would reset the connection, and lose it the reply.
LINGER_SECONDS = 0.25


class Connection(HttpToolsProtocol):
    def __init__(self, on_made: Callable[[], None], is_crowded: Callable[[], bool], **given: Any) -> None:
        super().__init__(**given)
        self._on_made, self._is_crowded = on_made, is_crowded
        self._serving: RequestResponseCycle | None = None
        self._idle_since = self._on_pace_at = self._heard_at = self._read_at = monotonic()
        self._head_bytes = self._unread_bytes = 0
        self._is_dismissed = False

    def check(self, now: float) -> None:
        """Drop the client if it has stalled, in sending its request or in reading the reply."""
        unread = self.transport.get_write_buffer_size()
        if not unread or unread < self._unread_bytes:
            self._read_at = now
        self._unread_bytes = unread
        if now - self._read_at > UNREAD_SECONDS:
            self.transport.abort()
        elif unread or not self._awaits_client():
            self._on_pace_at = now
        elif now - self._on_pace_at > STALL_SECONDS:
            message = _("The request arrived too slowly, or not at all. Nothing was done. Send it again.")
            self.dismiss(PlatformError("REQUEST_TIMEOUT", message, status=408))

    def idle_seconds(self, now: float) -> float:
        """Return how long the client has kept the connection while holding no place."""
        if self._is_dismissed or (self._serving and self._serving.scope.get(PLACED)):
            return 0
        return now - self._idle_since if self._awaits_client() or self.flow.write_paused else 0

    def dismiss(self, error: PlatformError) -> None:
        """Close the connection. A request that is still arriving gets this answer; one at work gets none."""
        if self._is_dismissed:
            return
        self._is_dismissed, serving = True, self._serving
        self._tell_of_disconnect()
        if self.transport.is_closing() or self.transport.get_write_buffer_size():
            self.transport.abort()
            return
        if not serving or serving.response_complete or (serving.more_body and not serving.response_started):
            self.transport.write(_last_reply(error))
        self.transport.write_eof()
        self.flow.resume_reading()
        is_sending = monotonic() - self._heard_at < LINGER_SECONDS / 4
        self.loop.call_later(LINGER_SECONDS if is_sending else 0, self.transport.abort)

    def _awaits_client(self) -> bool:
        serving = self._serving
        return not serving or serving.response_complete or (serving.more_body and not self.flow.read_paused)

    def _tell_of_disconnect(self) -> None:
        # uvicorn tells only the last request that it has parsed, which may be queued behind this one.
        if self._serving and not self._serving.response_complete:
            self._serving.disconnected = True
            self._serving.message_event.set()

    # uvicorn's callbacks

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._on_made()

    def connection_lost(self, exc: Exception | None) -> None:
        self._tell_of_disconnect()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._is_dismissed:
            return
        self._heard_at = monotonic()
        self._head_bytes += len(data)  # Until the parser finds the headers' end, or some of the body.
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES or len(self.pipeline) > MAX_PIPELINED:
            message = _("The request's headers are too large. Nothing was done.")
            self.dismiss(PlatformError("HEADERS_TOO_LARGE", message, status=431))

    def on_headers_complete(self) -> None:
        self._head_bytes, self._on_pace_at = 0, monotonic()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._on_pace_at = min(self._on_pace_at + len(body) / MIN_BYTES_PER_SECOND, monotonic())
        super().on_body(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        if self.cycle and self._is_crowded():
            self.cycle.keep_alive = False

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._serving = cycle
        super()._start_asgi_task(cycle, app)

    def on_response_complete(self) -> None:
        self._idle_since = self._on_pace_at = monotonic()
        super().on_response_complete()

    def resume_writing(self) -> None:
        self._read_at = monotonic()
        super().resume_writing()


def _last_reply(error: PlatformError) -> bytes:
    body = enveloped_error(error)
    headers = f"content-type: application/json\r\ncontent-length: {len(body)}\r\nconnection: close\r\n"
    if error.status == 503:
        headers += f"retry-after: {RETRY_SECONDS}\r\n"
    return STATUS_LINE[error.status] + headers.encode() + b"\r\n" + body
