"""Sends server-sent events. An open stream holds no thread: its blocking work goes through `turns.run`."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from time import monotonic
from typing import Any, Generic, TypeVar

from django.http import StreamingHttpResponse

from agent_platform.api import turns
from agent_platform.api.envelope import enveloped, enveloped_error
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.logins import Login

T = TypeVar("T")

KEEP_ALIVE = b": keep-alive\n\n"
KEEP_ALIVE_SECONDS = 5
# A model's reply comes word by word, far more often than a login is worth checking.
TRUSTED_SECONDS = 0.25


def event(data: Any, event_id: int | str | None = None) -> bytes:
    """Return a `data:` line in the envelope. A returning client sends the last id as `Last-Event-ID`."""
    head = b"" if event_id is None else f"id: {event_id}\n".encode()
    return head + b"data: " + enveloped(data) + b"\n\n"


class EventStream(StreamingHttpResponse, Generic[T]):
    """A response of server-sent events. Its iterator is async, as Django would buffer a plain one whole.

    A route returns `EventStream[E]`, where E is the type of the events' data in the OpenAPI document.
    `check` is given the client's current identity before each chunk, and ends the stream by raising.
    """

    def __init__(self, events: AsyncIterator[bytes], check: Callable[[Identity], None] | None = None) -> None:
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        super().__init__(events, content_type="text/event-stream", headers=headers)
        self._events, self._check = events, check

    def end_with(self, login: Login, permission: str | None) -> None:
        """End the stream with a failure once the login has ended, or has lost the permission."""

        def check() -> None:
            identity = login.identity()
            if permission:
                identity.require(permission)
            if self._check:
                self._check(identity)

        self.streaming_content = _checked(self._events, check, 0 if self._check else TRUSTED_SECONDS)


async def _checked(events: Any, check: Callable[[], None], trusted_seconds: float) -> AsyncIterator[bytes]:
    checked_at = monotonic()
    async with aclosing(events):
        async for chunk in events:
            if monotonic() - checked_at >= trusted_seconds:
                try:
                    await turns.run(check)
                except PlatformError as error:
                    yield b"data: " + enveloped_error(error) + b"\n\n"
                    return
                checked_at = monotonic()
            yield chunk
