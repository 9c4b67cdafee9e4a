"""Server-sent events."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

from django.db import connection
from django.http import StreamingHttpResponse
from django.utils import translation

from agent_platform.api.envelope import enveloped

KEEP_ALIVE = b": keep-alive\n\n"

Send = Callable[[bytes], None]


def event(data: Any, event_id: int | str | None = None) -> bytes:
    """One `data:` line in the envelope. A client that comes back sends the last id as `Last-Event-ID`."""
    head = b"" if event_id is None else f"id: {event_id}\n".encode()
    return head + b"data: " + enveloped(data) + b"\n\n"


def from_thread(name: str, language: str, work: Callable[[Send], None]) -> asyncio.Queue[bytes | None]:
    """The lines that blocking work sends from a thread of its own, and None once it has ended."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes | None]()

    def send(line: bytes | None) -> None:
        with suppress(RuntimeError):  # The server has stopped, and its loop with it.
            loop.call_soon_threadsafe(lines.put_nowait, line)

    def run() -> None:
        translation.activate(language)
        try:
            work(send)
        finally:
            connection.close()
            send(None)

    threading.Thread(target=run, name=name, daemon=True).start()
    return lines


class EventStream(StreamingHttpResponse):
    """Takes an async iterator of `event`s, because under ASGI Django buffers a plain one whole."""

    def __init__(self, events: AsyncIterator[bytes]) -> None:
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(events, content_type="text/event-stream", headers=headers)
        # Otherwise the request's connection would stay open for as long as the stream does.
        if not connection.in_atomic_block:
            connection.close()
