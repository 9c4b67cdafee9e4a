"""`/ws/workflow/execution/ID`: its events, or its progress, for as long as the client stays."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from time import monotonic
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import QueryDict

from agent_platform.api.envelope import encode
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import User
from agent_platform.tenancy.tokens import user_for_token
from workflows import events, executions
from workflows.models import Execution
from workflows.progress import Watch

# A socket may stay open for days, and must not outlast its member's right to see the run.
RECHECK_SECONDS = 10
# A page cannot see the protocol's pings, and so could not tell a quiet run from a dead line.
ALIVE_SECONDS = 5
GONE, BROKEN = 4404, 1011

Batches = AsyncGenerator[list[dict[str, Any]], None]


class ExecutionConsumer(AsyncWebsocketConsumer):
    # `nudges` has the process's one channel, and wakes `events.follow`.
    channel_layer_alias = None
    _sender: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        after = QueryDict(self.scope["query_string"]).get("after") or "0"
        execution = await self._execution()
        if execution is None or not (after.isascii() and after.isdigit() and len(after) < 10):
            await self.close()
            return
        await self.accept()
        self._sender = asyncio.create_task(self._send_events(execution, int(after)))

    async def disconnect(self, code: int) -> None:
        if self._sender:
            self._sender.cancel()

    async def _send_events(self, execution: Execution, after: int) -> None:
        try:
            checked = monotonic()
            async with aclosing(self._batches(execution, after)) as batches:
                async for batch in batches:
                    if monotonic() - checked > RECHECK_SECONDS:
                        if await self._execution() is None:
                            break
                        checked = monotonic()
                    for event in batch:
                        await self.send(encode(event).decode())
        except Exception:
            await self.close(BROKEN)
            raise
        await self.close(GONE)

    async def _batches(self, execution: Execution, after: int) -> Batches:
        """At least one every few seconds, until the execution is deleted."""
        yield [events.meta(execution)]
        async with aclosing(events.follow(execution, after)) as batches:
            async for batch in batches:
                yield batch.events

    @database_sync_to_async
    def _execution(self) -> Execution | None:
        scheme, _space, token = dict(self.scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer":
            user = user_for_token(token.decode("latin-1").strip())
        else:
            member = self.scope["user"]
            user = (
                User.rows.of(getattr(member, "tenant_id", None)).filter(pk=member.pk, is_active=True).first()
            )
        if user is None:
            return None
        try:
            self._identity = user.identity()
            return executions.get(self._identity, int(self.scope["url_route"]["kwargs"]["id"]))
        except PlatformError:
            return None


class ProgressConsumer(ExecutionConsumer):
    """Each PROGRESS is whole, so a client that comes late or comes back has nothing to catch up on."""

    async def _batches(self, execution: Execution, after: int) -> Batches:
        watch = await database_sync_to_async(Watch)(self._identity, execution)
        last, sent = None, monotonic()
        with suppress(Execution.DoesNotExist):
            async with aclosing(events.looks(execution, watch.look)) as looks:
                async for progress in looks:
                    if progress != last:
                        yield [{"type": "PROGRESS", **progress.model_dump(by_alias=True)}]
                        last, sent = progress, monotonic()
                    elif monotonic() - sent > ALIVE_SECONDS:
                        yield [{"type": "ALIVE"}]
                        sent = monotonic()
