"""The WebSockets under `/ws/workflow/execution/ID`, which send a run's events or its progress."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from functools import partial
from io import BytesIO
from time import monotonic

from channels.generic.websocket import AsyncWebsocketConsumer
from django.core.handlers.asgi import ASGIRequest
from django.utils import translation

from agent_platform.api import turns
from agent_platform.api.envelope import encode
from agent_platform.errors import PlatformError
from agent_platform.tenancy.logins import Login
from workflows.executions import events, visibility, watching
from workflows.executions.progress import AliveMessage, ProgressMessage, ProgressTracker
from workflows.executions.visibility import Viewer
from workflows.models import Execution

logger = logging.getLogger(__name__)

# A socket may stay open for days, and must not outlast its login or its member's right to see the run.
# Both are checked before each batch of events is sent, and this often while there is none. A progress
# socket then sends a message of its own, as a page cannot see the protocol's pings.
QUIET_SECONDS = 5
MIN_READ_INTERVAL_SECONDS = 0.2
# For what changes beside a run, such as a member's name.
MAX_READ_INTERVAL_SECONDS = 60
GONE, BROKEN = 4404, 1011


Batches = AsyncGenerator[Sequence[events.RunEvent | ProgressMessage | AliveMessage], None]


class ClientLeft(Exception):
    pass


class ExecutionConsumer(AsyncWebsocketConsumer):
    # `pubsub` has the process's one channel, and wakes `events.follow`.
    channel_layer_alias = None
    _sender: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        # The handshake is a GET, but no middleware has seen it.
        request = ASGIRequest({**self.scope, "method": "GET"}, BytesIO())
        after = request.GET.get("after") or "0"
        self._language = translation.get_language_from_request(request)
        self._login = Login(request.headers.get("Authorization", ""), self.scope["session"].session_key)
        viewer = await turns.run(self._viewer)
        if viewer is None or not (after.isascii() and after.isdigit() and len(after) < 10):
            await self.close()
            return
        await self.accept()
        self._sender = asyncio.create_task(self._send_until_closed(viewer, int(after)))

    async def disconnect(self, code: int) -> None:
        if self._sender:
            self._sender.cancel()

    async def _send_until_closed(self, viewer: Viewer, after: int) -> None:
        code = GONE
        try:
            with translation.override(self._language):
                await self._send_events(viewer, after)
        except ClientLeft:
            return
        except Exception:
            logger.exception("The socket of %s broke.", viewer.execution)
            code = BROKEN
        with suppress(OSError, RuntimeError):  # The client has left meanwhile.
            await self.close(code)

    async def _send_events(self, viewer: Viewer, after: int) -> None:
        checked = monotonic()
        async with aclosing(self._batches(viewer, after)) as batches:
            async for batch in batches:
                if batch or monotonic() - checked > QUIET_SECONDS / 2:
                    if not await turns.run(partial(self._still_sees, viewer)):
                        return
                    checked = monotonic()
                for event in batch:
                    await self._send_text(encode(event).decode())

    async def _send_text(self, text: str) -> None:
        try:
            await self.send(text)
        except (OSError, RuntimeError) as error:  # uvicorn raises the latter once it has closed its own end.
            raise ClientLeft from error

    async def _batches(self, viewer: Viewer, after: int) -> Batches:
        """Yield a batch, perhaps empty, at least every few seconds until the execution is deleted."""
        yield [events.meta(viewer.execution)]
        async with aclosing(events.follow(viewer, after, QUIET_SECONDS)) as batches:
            async for batch in batches:
                yield batch.events

    def _viewer(self) -> Viewer | None:
        try:
            identity = self._login.identity()
            return Viewer(identity, visibility.get(identity, int(self.scope["url_route"]["kwargs"]["id"])))
        except PlatformError:
            return None

    def _still_sees(self, viewer: Viewer) -> bool:
        try:
            viewer.check_unchanged(self._login.identity())
        except PlatformError:
            return False
        return True


class ProgressConsumer(ExecutionConsumer):
    """Sends a run's whole progress each time, so a client that connects late has nothing to catch up on."""

    async def _batches(self, viewer: Viewer, after: int) -> Batches:
        tracker = await turns.run(partial(ProgressTracker, viewer.identity, viewer.execution))
        last, read_at, sent_at = None, 0.0, 0.0
        with suppress(Execution.DoesNotExist):
            async with aclosing(watching.changes(viewer.execution, QUIET_SECONDS)) as changes:
                async for has_changed in changes:
                    progress = last
                    # A run moves up a queue without any change of its own.
                    is_stale = (last and last.queue) or monotonic() - read_at > MAX_READ_INTERVAL_SECONDS
                    if is_read := has_changed or is_stale:
                        progress, read_at = await turns.run(tracker.read), monotonic()
                    if progress and progress != last:
                        yield [ProgressMessage.model_construct(**dict(progress))]
                        last, sent_at = progress, monotonic()
                    elif monotonic() - sent_at > QUIET_SECONDS / 2:
                        yield [AliveMessage()]
                        sent_at = monotonic()
                    if is_read:
                        await asyncio.sleep(MIN_READ_INTERVAL_SECONDS)  # Rapid changes share one read.
