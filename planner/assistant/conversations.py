"""Reads and writes a member's own conversations and their messages."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform import clock, pubsub, surrogates
from agent_platform.errors import PlatformError
from agent_platform.guards.moderation import moderate
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from agent_platform.text import shorten
from planner.assistant import agents
from planner.assistant.models import Agent, Conversation, Message

Status = Message.Status

LEASE = timedelta(seconds=60)
FIRST_TITLE_CHARS = 60


def own(identity: Identity) -> QuerySet[Conversation]:
    return Conversation.rows.of(identity.tenant_id).filter(user=identity.user_id)


def get(identity: Identity, conversation_id: int, *, lock: bool = False) -> Conversation:
    rows = own(identity).select_for_update() if lock else own(identity)
    return find(rows, "AGENT_CONVERSATION_NOT_FOUND", id=conversation_id)


def create(identity: Identity, agent: Agent, title: str = "") -> Conversation:
    return own(identity).create(
        tenant_id=identity.tenant_id, user_id=identity.user_id, agent=agent, title=title
    )


def change(identity: Identity, conversation_id: int, **fields: Any) -> Conversation:
    own(identity).filter(pk=conversation_id).update(**fields)
    return get(identity, conversation_id)


@transaction.atomic
def delete(conversations: QuerySet[Conversation]) -> None:
    # Locked first, or a run that ends now could add a message between the two deletions.
    conversations.filter(pk__in=list(conversations.select_for_update().values_list("pk", flat=True))).delete()


def agent_for(identity: Identity, conversation: Conversation | None, agent_id: int | None) -> Agent:
    """Return the agent that answers: the one named, else the conversation's, else the built-in one."""
    if conversation and not (agent_id := agent_id or conversation.agent_id):
        message = _("This conversation's agent has been deleted. Choose another agent.")
        raise PlatformError("AGENT_DEF_NOT_FOUND", message, status=404)
    return agents.to_chat_with(identity, agent_id)


def title_from(text: str) -> str:
    return shorten(" ".join(text.split()), FIRST_TITLE_CHARS)[: FIRST_TITLE_CHARS * 2]


def get_message(identity: Identity, message_id: int) -> Message:
    messages = Message.rows.of(identity.tenant_id).filter(conversation__user=identity.user_id)
    return find(messages, "AGENT_MESSAGE_NOT_FOUND", id=message_id)


def add(conversation: Conversation, **fields: Any) -> Message:
    """Add a message to a conversation, which the caller's transaction must have locked."""
    conversation.update_time = clock.now()
    conversation.save(update_fields=["update_time"])
    return conversation.messages.create(tenant_id=conversation.tenant_id, **fields)


def row_of(message: Message) -> QuerySet[Message]:
    return Message.rows.of(message.tenant_id).filter(pk=message.pk)


def topic(message: Message) -> str:
    """Return the pub/sub topic that is notified when the message ends."""
    return f"message.{message.pk}"


def close(message: Message, **fields: Any) -> bool:
    """End a running message with these fields, `status` among them. Return whether it was still running."""
    closed = row_of(message).filter(status=Status.RUNNING).update(**{"lease_until": None} | fields)
    transaction.on_commit(partial(pubsub.announce, topic(message)))
    return bool(closed)


def new_lease() -> datetime:
    return clock.now() + LEASE


def close_abandoned(messages: QuerySet[Message]) -> None:
    """Fail the running messages whose lease has expired. They keep the text that was saved."""
    for message in messages.filter(status=Status.RUNNING, lease_until__lt=clock.now()).only("tenant"):
        cause = _("The server stopped before the reply was complete. Send the message again.")
        close(message, **failure("AGENT_MESSAGE_INTERRUPTED", cause))


def failure(code: str, cause: str) -> dict[str, Any]:
    return {"status": Status.FAILURE, "error_code": code, "error_msg": sanitized(cause)}


def sanitized(text: str) -> str:
    return surrogates.escape(moderate(text))
