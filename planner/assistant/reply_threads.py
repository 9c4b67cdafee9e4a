"""The threads that generate and store a model's reply, whether or not anybody still reads its stream.

Each reply has two threads. "answer" waits for the model. "reply" saves what has arrived, notices a stop or
a silence, and ends the message.
"""

import logging
import threading
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.utils.translation import gettext as _

from agent_platform import pubsub, threads
from agent_platform.api import model_streams
from agent_platform.db import outages
from agent_platform.db.errors import is_transient
from agent_platform.errors import PlatformError
from planner.assistant import conversations, reply_generation, suggestions
from planner.assistant.conversations import Status, failure
from planner.assistant.models import Message
from planner.assistant.serializers import MessageView
from planner.assistant.turn_state import Abandoned, Turn

logger = logging.getLogger(__name__)

SILENCE_SECONDS = 120
SAVE_SECONDS = 1.0

# All replies share these few threads, and so these few database connections.
saving_threads = threads.Executor("replies", 4)


def start(turn: Turn) -> None:
    model_streams.start("reply", partial(_write, turn))


def silence_error(fix: str) -> PlatformError:
    cause = _("Nothing arrived for %(seconds)d seconds.") % {"seconds": SILENCE_SECONDS}
    return PlatformError("AGENT_STREAM_SILENT", f"{cause} {fix}")


def _write(turn: Turn) -> None:
    try:
        error = _await_answer(turn)
        suggests = (
            settings.AGENT_ASSISTANT_SUGGESTIONS and turn.answered and turn.route != Message.Route.PLANNER
        )
        turn.abandoned = not turn.answered
        outages.retry_until_available(partial(_close, turn, error, suggests))
        if suggests:
            _suggest(turn)
    except Exception:
        logger.exception("The reply %s could not be stored.", turn.reply.pk)
    finally:
        turn.end()


def _await_answer(turn: Turn) -> BaseException | None:
    """Save the reply as it grows, until it is whole, stopped or given up. Return why it failed, if it did."""
    woken, answer = threading.Event(), Future[None]()
    answer.add_done_callback(lambda _answer: woken.set())
    threads.start("answer", partial(_answer, turn, answer))
    with pubsub.listen(conversations.topic(turn.reply), woken.set):
        while True:
            woken.wait(SAVE_SECONDS)
            woken.clear()
            if answer.done():
                return answer.exception()
            # A save that fails is made up for by the next.
            with suppress(DatabaseError):
                if not saving_threads.submit(_save, turn).result():
                    return None
            if monotonic() - turn.active_at > SILENCE_SECONDS:
                return silence_error(
                    _("Send the message again, or ask an administrator for a quicker model.")
                )


def _answer(turn: Turn, answer: Future[None]) -> None:
    try:
        with suppress(Abandoned):
            reply_generation.answer(turn)
    except Exception as error:
        if not isinstance(error, PlatformError):
            logger.exception("The reply %s could not be written.", turn.reply.pk)
        answer.set_exception(error)
    else:
        answer.set_result(None)


def _save(turn: Turn) -> bool:
    """Save what has arrived, and return whether the rest is still wanted."""
    running = conversations.row_of(turn.reply).filter(status=Status.RUNNING)
    return bool(running.update(lease_until=conversations.new_lease(), **turn.message_fields()))


def _close(turn: Turn, error: BaseException | None, suggests: bool) -> None:
    fields: dict[str, Any] = {"status": Status.SUCCESS if turn.answered else Status.CANCELLED}
    if suggests:
        fields["lease_until"] = conversations.new_lease()
    if error and not turn.answered:
        fields = _failure(error)
    if not conversations.close(turn.reply, **fields, **turn.message_fields()):
        # It was stopped from elsewhere, and keeps what has arrived since it was last saved.
        conversations.row_of(turn.reply).update(**turn.message_fields())


def _failure(error: BaseException) -> dict[str, Any]:
    if isinstance(error, PlatformError):
        return failure(error.code, error.message)
    if is_transient(error):
        return failure("DATABASE_UNAVAILABLE", _("The database was busy or away. Send the message again."))
    return failure("INTERNAL_ERROR", _("The server met a fault of its own. Its log has the details."))


def _suggest(turn: Turn) -> None:
    """Add suggestions to a reply that has ended, so that nobody has to wait for them."""
    answered = conversations.row_of(turn.reply).filter(status=Status.SUCCESS)
    if message := answered.first():
        turn.emit("ANSWERED", **MessageView.of(turn.identity, message).model_dump(by_alias=True))
        questions = suggestions.suggest(turn)
        if answered.update(suggestions=questions, lease_until=None) and questions:
            turn.emit("SUGGESTIONS", suggestions=questions)
