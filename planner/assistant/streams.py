"""Streams a reply as server-sent events. A stream only watches: the reply goes on if its client leaves."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from functools import partial
from time import monotonic
from typing import TypeVar

from django.utils import timezone, translation
from django.utils.translation import gettext as _

from agent_platform.api import turns
from agent_platform.api.streams import KEEP_ALIVE, KEEP_ALIVE_SECONDS, EventStream, event
from planner.assistant import conversations, reply_threads, run_messages
from planner.assistant.chat_operations import Exchange
from planner.assistant.conversations import Status, failure
from planner.assistant.events import ChatEvent
from planner.assistant.serializers import MessageView
from planner.assistant.turn_state import Event, Turn
from workflows.executions import events
from workflows.executions.visibility import Viewer
from workflows.interpreter.entries import BUSY
from workflows.models import Execution, Step

T = TypeVar("T")

Events = AsyncGenerator[Event | None, None]
"""Events, and None at least once a second while there are none."""


def respond(exchange: Exchange) -> EventStream[ChatEvent]:
    return EventStream(_Stream(exchange).lines())


class _Stream:
    def __init__(self, exchange: Exchange) -> None:
        self.exchange, self.reply = exchange, exchange.reply
        self.language, self.zone = translation.get_language(), timezone.get_current_timezone()
        conversation, question = self.reply.conversation, exchange.question
        self.meta = {
            "type": "META",
            "title": conversation.title,
            "agentDefId": conversation.agent_id,
            "userMessageId": question and question.pk,
            "executionId": self.reply.execution_id,
        }

    async def lines(self) -> AsyncIterator[bytes]:
        yield self._line(self.meta)
        sent_at = monotonic()
        async with aclosing(self._events()) as stream:
            async for each in stream:
                if each or monotonic() - sent_at > KEEP_ALIVE_SECONDS:
                    yield self._line(each) if each else KEEP_ALIVE
                    sent_at = monotonic()
        yield await self._in_thread(self._final_events)

    def _events(self) -> Events:
        if isinstance(source := self.exchange.source, Turn):
            return self._relay(source)
        return self._follow(source) if source else self._reread()

    # A model's reply, which `reply_threads` stores.

    async def _relay(self, turn: Turn) -> Events:
        woken, sent = asyncio.Event(), 0
        turn.listener = turns.waker(woken)
        while True:
            woken.clear()
            # In this order, so that no event comes between the last that is read and the end.
            ended, fresh = turn.ended, turn.events[sent:]
            sent += len(fresh)
            for each in fresh:
                yield each
            if ended:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), reply_threads.SAVE_SECONDS)
            yield None

    # The reply to a message that was sent before, which another server may be writing.

    async def _reread(self) -> Events:
        sent = 0
        while (text := await self._in_thread(self._unfinished_text)) is not None:
            yield {"type": "MESSAGE", "content": text[sent:]} if text[sent:] else None
            sent = max(sent, len(text))
            await asyncio.sleep(reply_threads.SAVE_SECONDS)

    def _unfinished_text(self) -> str | None:
        row = conversations.row_of(self.reply)
        run_messages.close_stale(row)
        return row.filter(status=Status.RUNNING).values_list("content", flat=True).first()

    # A run's reply. If the client leaves, `run_messages.report_end` delivers it.

    async def _follow(self, execution: Execution) -> Events:
        journal = Step.of(execution).order_by("seq").values_list("seq", flat=True)
        active_at = checked_at = monotonic()
        newest = await self._in_thread(journal.last)
        viewer = Viewer(self.exchange.identity, execution)
        async with aclosing(events.follow(viewer, newest or 0, reply_threads.SAVE_SECONDS)) as batches:
            async for batch in batches:
                active_at = monotonic() if batch.events else active_at
                resting = batch.status not in BUSY or (execution.queued and batch.status == "CREATED")
                if resting or monotonic() - checked_at > reply_threads.SAVE_SECONDS / 2:
                    checked_at = monotonic()
                    if await self._in_thread(partial(self._has_ended, resting, checked_at - active_at)):
                        return
                yield None

    def _has_ended(self, resting: bool, silent_seconds: float) -> bool:
        if resting:
            run_messages.close_if_run_stopped(self.reply)
        elif silent_seconds > reply_threads.SILENCE_SECONDS:
            silence = reply_threads.silence_error(_("The run goes on, and its result will appear here."))
            conversations.close(self.reply, **failure(silence.code, silence.message))
        return not conversations.row_of(self.reply).filter(status=Status.RUNNING).exists()

    # Shared by the three kinds of reply

    def _final_events(self) -> bytes:
        """Return the last events: the cards, and the message as it is stored."""
        if (message := conversations.row_of(self.reply).first()) is None:
            gone = {
                "errorCode": "AGENT_CONVERSATION_NOT_FOUND",
                "errorMsg": _("The conversation was deleted."),
            }
            return self._line({"type": "ERROR", "status": Status.FAILURE, **gone})
        view = MessageView.of(self.exchange.identity, message)
        whole = view.model_dump(by_alias=True)
        last: list[Event] = []
        if message.execution_id and message.content:
            last.append({"type": "MESSAGE", "content": message.content})
        if view.draft:
            last.append({"type": "WORKFLOW_DRAFT", **whole["draft"]})
        if waits := [wait for wait in (whole["execution"] or {}).get("waits", []) if wait["state"] == "OPEN"]:
            last.append({"type": "WORKFLOW_CONFIRM", "executionId": message.execution_id, "waits": waits})
        last.append({"type": "ERROR" if message.status == Status.FAILURE else "DONE", **whole})
        return b"".join(map(self._line, last))

    def _line(self, fields: Event) -> bytes:
        return event(fields | {"conversationId": self.reply.conversation_id, "messageId": self.reply.pk})

    async def _in_thread(self, work: Callable[[], T]) -> T:
        with translation.override(self.language), timezone.override(self.zone):
            return await turns.run(work)
