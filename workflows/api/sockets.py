"""`/ws/workflow/execution/ID?after=N`: the events of `execution/stream`, for as long as the client stays."""

import asyncio
from contextlib import aclosing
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

# A socket may stay open for days, and must not outlast its member's right to see the run.
RECHECK_SECONDS = 10
GONE, BROKEN = 4404, 1011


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
            await self._send_event(events.meta(execution))
            checked = monotonic()
            async with aclosing(events.follow(execution, after)) as batches:
                async for batch in batches:
                    if monotonic() - checked > RECHECK_SECONDS:
                        if await self._execution() is None:
                            break
                        checked = monotonic()
                    for event in batch.events:
                        await self._send_event(event)
        except Exception:
            await self.close(BROKEN)
            raise
        await self.close(GONE)

    async def _send_event(self, event: dict[str, Any]) -> None:
        await self.send(encode(event).decode())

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
        try:
            execution_id = int(self.scope["url_route"]["kwargs"]["id"])
            return executions.get(user.identity(), execution_id) if user else None
        except PlatformError:
            return None
