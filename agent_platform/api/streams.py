"""Server-sent events."""

from collections.abc import AsyncIterator
from typing import Any

from django.db import connection
from django.http import StreamingHttpResponse

from agent_platform.api.envelope import enveloped

KEEP_ALIVE = b": keep-alive\n\n"


def event(data: Any, event_id: int | str | None = None) -> bytes:
    """One `data:` line in the envelope. A client that comes back sends the last id as `Last-Event-ID`."""
    head = b"" if event_id is None else f"id: {event_id}\n".encode()
    return head + b"data: " + enveloped(data) + b"\n\n"


class EventStream(StreamingHttpResponse):
    """Takes an async iterator of `event`s, because under ASGI Django buffers a plain one whole."""

    def __init__(self, events: AsyncIterator[bytes]) -> None:
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(events, content_type="text/event-stream", headers=headers)
        # Otherwise the request's connection would stay open for as long as the stream does.
        if not connection.in_atomic_block:
            connection.close()
