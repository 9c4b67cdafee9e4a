"""A reply as server-sent events. The event loop only waits: models and the database are left to threads."""

import asyncio
import logging
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, contextmanager, suppress
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from django.db import connection
from django.utils import translation
from django.utils.translation import gettext as _

from agent_platform import nudges
from agent_platform.api.streams import KEEP_ALIVE, KEEP_ALIVE_SECONDS, EventStream, event
from agent_platform.errors import PlatformError
from planner.assistant import answering, conversations, runs
from planner.assistant.conversations import Status, failure
from planner.assistant.exchanges import Exchange
from planner.assistant.turns import Abandoned, Event, Turn
from planner.assistant.views import MessageView
from workflows import events
from workflows.interpreter.entries import BUSY
from workflows.models import Execution, Step
from workflows.visibility import Viewer

logger = logging.getLogger(__name__)

T = TypeVar("T")

SILENCE_SECONDS = 120
SAVE_SECONDS = 1.0

_scribes = ThreadPoolExecutor(4, "replies")


def respond(exchange: Exchange) -> EventStream:
    return EventStream(_Stream(exchange).lines())


class _Stream:
    """Its two sources yield events, and None at least once a second while there are none."""

    def __init__(self, exchange: Exchange) -> None:
        self.exchange, self.reply = exchange, exchange.reply
        self.language = translation.get_language()
        conversation, question = self.reply.conversation, exchange.question
        self.meta = {
            "type": "META",
            "title": conversation.title,
            "agentDefId": conversation.agent_id,
            "userMessageId": question and question.pk,
            "executionId": self.reply.execution_id,
        }

    async def lines(self) -> AsyncIterator[bytes]:
        source, sent_at = self.exchange.source, monotonic()
        async with aclosing(
            self._write(source) if isinstance(source, Turn) else self._follow(source)
        ) as news:
            async for each in news:
                if each or monotonic() - sent_at > KEEP_ALIVE_SECONDS:
                    yield self._line(each) if each else KEEP_ALIVE
                    sent_at = monotonic()
        yield await self._aside(self._ending)

    # A model's reply

    async def _write(self, turn: Turn) -> AsyncGenerator[Event | None, None]:
        loop, queue = asyncio.get_running_loop(), asyncio.Queue[Event | Exception | None]()
        save_at, ending = monotonic() + SAVE_SECONDS, None

        def put(item: Event | Exception | None) -> None:
            with suppress(RuntimeError):  # The server has stopped, and its loop with it.
                loop.call_soon_threadsafe(queue.put_nowait, item)

        turn.listener = put
        threading.Thread(target=self._answer, args=[turn, put], name="answer", daemon=True).start()
        try:
            with nudges.listen(conversations.topic(self.reply), partial(put, None)):
                yield self.meta
                while True:
                    try:
                        async with asyncio.timeout(save_at - monotonic()):
                            item = await queue.get()
                    except TimeoutError:
                        item = None
                    if isinstance(item, Exception):
                        ending = item
                        return
                    yield item
                    if item is None or monotonic() > save_at:
                        if not await self._aside(partial(_save, turn)):
                            return
                        save_at = monotonic() + SAVE_SECONDS
                    if queue.empty() and monotonic() - turn.active_at > SILENCE_SECONDS:
                        ending = TimeoutError()
                        return
        finally:
            # Also reached when the client leaves. The shield lets the write finish without this task.
            turn.abandoned = True
            await asyncio.shield(self._aside(partial(_close, turn, ending)))

    def _answer(self, turn: Turn, end: Callable[[Exception], None]) -> None:
        ending: Exception = Abandoned()
        try:
            with self._on_thread():
                answering.answer(turn)
        except (Abandoned, PlatformError) as error:
            ending = error
        except Exception as error:
            logger.exception("The reply %s could not be written.", self.reply.pk)
            ending = error
        end(ending)

    # A run's reply. It goes on when the client leaves, and `runs.report_end` then delivers it.

    async def _follow(self, execution: Execution) -> AsyncGenerator[Event | None, None]:
        yield self.meta
        journal = Step.of(execution).order_by("seq").values_list("seq", flat=True)
        active_at = looked_at = monotonic()
        newest = await self._aside(journal.last)
        async with aclosing(events.follow(Viewer(self.exchange.identity, execution), newest or 0)) as batches:
            async for batch in batches:
                active_at = monotonic() if batch.events else active_at
                resting = batch.status not in BUSY
                if resting or monotonic() - looked_at > SAVE_SECONDS / 2:
                    looked_at = monotonic()
                    if await self._aside(partial(self._has_ended, resting, looked_at - active_at)):
                        return
                yield None

    def _has_ended(self, resting: bool, silent_seconds: float) -> bool:
        if resting:
            runs.settle(self.reply)
        elif silent_seconds > SILENCE_SECONDS:
            conversations.close(
                self.reply, **_silence(_("The run goes on, and its result will appear here."))
            )
        return not conversations.row_of(self.reply).filter(status=Status.RUNNING).exists()

    # Both

    def _ending(self) -> bytes:
        """The cards, and the message as it is stored."""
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

    def _line(self, facts: Event) -> bytes:
        return event(facts | {"conversationId": self.reply.conversation_id, "messageId": self.reply.pk})

    def _aside(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(_scribes, self._on_thread()(work))

    @contextmanager
    def _on_thread(self) -> Iterator[None]:
        try:
            with translation.override(self.language):
                yield
        finally:
            connection.close()


def _save(turn: Turn) -> bool:
    """Whether it is still wanted."""
    running = conversations.row_of(turn.reply).filter(status=Status.RUNNING)
    return bool(running.update(lease_until=conversations.new_lease(), **turn.so_far()))


def _close(turn: Turn, ending: Exception | None) -> None:
    fields: dict[str, Any] = {"status": Status.SUCCESS if turn.answered else Status.CANCELLED}
    if isinstance(ending, PlatformError) and not turn.answered:
        fields = failure(ending.code, ending.message)
    elif isinstance(ending, TimeoutError) and not turn.answered:
        fields = _silence(_("Send the message again, or have a quicker model chosen."))
    elif ending and not turn.answered:
        fields = failure("INTERNAL_ERROR", _("The server met a fault of its own. Its log has the details."))
    if not conversations.close(turn.reply, **fields, **turn.so_far()):
        # It was stopped from elsewhere, and keeps what has arrived since it was last saved.
        conversations.row_of(turn.reply).update(**turn.so_far())


def _silence(fix: str) -> dict[str, Any]:
    cause = _("Nothing arrived for %(seconds)d seconds.") % {"seconds": SILENCE_SECONDS}
    return failure("AGENT_STREAM_SILENT", f"{cause} {fix}")
