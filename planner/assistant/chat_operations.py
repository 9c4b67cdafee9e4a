"""A member's chat operations: send, run, resume and stop. A refused request stores nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from agent_platform.api import model_streams
from agent_platform.errors import PlatformError
from agent_platform.hashing import key_hash
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from planner.assistant import agents, conversations, reply_threads, run_messages
from planner.assistant.models import BUILT_IN, Conversation, Message
from planner.assistant.triggers import ChatTrigger
from planner.assistant.turn_state import Turn
from workflows.engine import lifecycle
from workflows.executions import operations as executions
from workflows.executions import visibility
from workflows.interpreter.entries import BUSY, WaitKind
from workflows.models import Execution, Wait
from workflows.nodes.gate import DECISION, invalid_feedback
from workflows.triggers import arming


@dataclass(frozen=True, slots=True)
class Exchange:
    """A reply that has begun, with the member's message that it answers, if there is one."""

    identity: Identity
    reply: Message
    source: Turn | Execution | None
    """The model's turn or the run that produces the reply. None for a repeat of an earlier message."""
    question: Message | None = None


def send(
    identity: Identity,
    content: str,
    conversation_id: int | None,
    agent_id: int | None,
    idempotency_key: str | None = None,
) -> Exchange:
    content = _checked(content)
    key = _key(identity, content, conversation_id, idempotency_key) if idempotency_key else None
    try:
        if first := _repeated(identity, key):
            return first
        with transaction.atomic():
            exchange = _begin(identity, content, conversation_id, agent_id)
            if key and exchange.question:
                # Last, as on MySQL a repeat that waits for the key would deadlock with any later insert.
                conversations.row_of(exchange.question).update(request_key=key)
        return exchange
    except IntegrityError:
        # Two requests with one key came at once.
        if first := _repeated(identity, key):
            return first
        raise


def find_sent(
    identity: Identity, content: str, conversation_id: int | None, idempotency_key: str
) -> Message | None:
    """Return the message that `send` stored for these arguments, if it did."""
    if conversation_id:
        conversations.get(identity, conversation_id)
    key = _key(identity, content.strip(), conversation_id, idempotency_key)
    return Message.rows.of(identity.tenant_id).filter(request_key=key).first()


def _key(identity: Identity, content: str, conversation_id: int | None, idempotency_key: str) -> str:
    return key_hash(identity.user_id, idempotency_key, conversation_id, content)


def _repeated(identity: Identity, key: str | None) -> Exchange | None:
    question = Message.rows.of(identity.tenant_id).filter(request_key=key).first() if key else None
    if question is None:
        return None
    # The two were added under the conversation's lock, so nothing stands between them.
    reply = question.conversation.messages.filter(pk__gt=question.pk).earliest("pk")
    return Exchange(identity, reply, None, question)


def _begin(identity: Identity, content: str, conversation_id: int | None, agent_id: int | None) -> Exchange:
    conversation = conversations.get(identity, conversation_id, lock=True) if conversation_id else None
    identity = admit(identity.user_id, identity.tenant_id)
    agent = conversations.agent_for(identity, conversation, agent_id)
    conversation = conversation or conversations.create(identity, agent)
    conversation.agent, conversation.title = agent, conversation.title or conversations.title_from(content)
    conversation.save(update_fields=["agent", "title"])
    question = conversations.add(
        conversation, role=Message.Role.USER, status=Message.Status.SUCCESS, content=content
    )
    workflow = ChatTrigger.holder(identity.tenant_id, agent.code)
    if workflow and isinstance(trigger := arming.trigger_of(workflow), ChatTrigger):
        execution = lifecycle.start(identity, workflow, {trigger.input_var: content})
        return Exchange(
            identity, run_messages.attach(identity, conversation.pk, execution), execution, question
        )
    model_streams.check_room()
    reply = conversations.add(conversation, lease_until=conversations.new_lease())
    turn = Turn(identity, agent, question, reply)
    transaction.on_commit(partial(reply_threads.start, turn))
    return Exchange(identity, reply, turn, question)


def run(identity: Identity, conversation_id: int | None, start: Callable[[], Execution]) -> Exchange:
    """Start a run and add its message. `start` checks permissions, and runs outside any transaction."""
    if conversation_id:
        conversations.get(identity, conversation_id)
    execution = start()
    with transaction.atomic():
        reply = run_messages.attach(
            identity, conversation_id or _conversation_for(identity, execution).pk, execution
        )
    return Exchange(identity, reply, execution)


@transaction.atomic
def resume(
    identity: Identity,
    conversation_id: int | None,
    execution_id: int,
    wait_id: int,
    *,
    approved: bool,
    edits: dict[str, Any],
    comment: str,
) -> Exchange:
    """Answer a gate and add the run's message, in one transaction so that the run cannot end in between."""
    waits = Wait.rows.of(identity.tenant_id).filter(execution=execution_id, pk=wait_id)
    if executions.todo(identity).filter(pk__in=waits, kind=WaitKind.IN_DOUBT.value).exists():
        raise invalid_feedback(_("A step in doubt takes more than a yes or a no. Answer it in the inbox."))
    execution = executions.resume(identity, execution_id, wait_id, {**edits, DECISION: approved}, comment)
    conversation_id = conversation_id or _conversation_for(identity, execution).pk
    return Exchange(identity, run_messages.attach(identity, conversation_id, execution, anew=True), execution)


def stop(identity: Identity, message_id: int) -> None:
    """Stop a running reply, and cancel its run if the member may. An ended message stays as it is."""
    message, warnings = conversations.get_message(identity, message_id), []
    if message.status != Message.Status.RUNNING:
        return
    if not message.execution_id:
        conversations.close(message, status=Message.Status.CANCELLED)
        return
    try:
        if visibility.get(identity, message.execution_id).status in BUSY:
            identity.require(executions.CANCEL)
            executions.cancel(identity, message.execution_id)
    except PlatformError as error:
        warning = _("The run was not cancelled, and its result will appear here. %(cause)s")
        warnings.append(warning % {"cause": error.message})
    run_messages.close_if_run_stopped(message)
    conversations.close(message, status=Message.Status.CANCELLED, warnings=warnings)


def _checked(content: str) -> str:
    if len(content) > settings.AGENT_MAX_MESSAGE_CHARS:
        message = _("The message has %(length)d characters, and the limit is %(limit)d. Shorten it.")
        message %= {"length": len(content), "limit": settings.AGENT_MAX_MESSAGE_CHARS}
        raise PlatformError("LIMIT_EXCEEDED", message)
    if not content.strip():
        raise PlatformError("REQUEST_INVALID", _("The message is empty. Write something."))
    return content.strip()


def _conversation_for(identity: Identity, execution: Execution) -> Conversation:
    """Return the conversation that has the run, else the one that has its draft, else a new one."""
    own = conversations.own(identity).order_by("-update_time")
    return (
        own.filter(messages__execution_id=execution.pk).first()
        or own.filter(messages__definition_id=execution.definition_id).first()
        or conversations.create(
            identity,
            agents.of(identity.tenant_id).get(code=BUILT_IN),
            conversations.title_from(execution.definition.name),
        )
    )
