"""The routes under `/agent/assistant/`: messages, conversations, and runs started from a chat."""

from functools import partial
from typing import Any, Self

from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, ById, Id, Page, PageQuery
from agent_platform.api.streams import EventStream
from agent_platform.db.collation import contains
from agent_platform.tenancy.identity import Identity
from planner import drafts
from planner.assistant import agents, chat_operations, conversations, run_messages, streams
from planner.assistant.api.schemas import Title
from planner.assistant.events import ChatEvent
from planner.assistant.models import TITLE_CHARS
from planner.assistant.serializers import ConversationView, MessageView
from planner.permissions import USE
from tools.api.schemas import TrimmedBody
from workflows.models import Execution

router = Router("assistant")


class SendMessageBody(Body):
    content: str
    conversation_id: Id | None = None
    """Leave it out to begin a new conversation."""
    agent_def_id: Id | None = None
    """The conversation's agent from now on. A new conversation has the built-in one."""
    idempotency_key: str | None = None
    """A repeat with the same key, content and conversation gets the first reply, and stores nothing."""


@router.post("send-stream", USE)
def send(identity: Identity, body: SendMessageBody) -> EventStream[ChatEvent]:
    """Sends a message, and streams the reply as server-sent events from META to DONE or ERROR."""
    return streams.respond(
        chat_operations.send(
            identity, body.content, body.conversation_id, body.agent_def_id, body.idempotency_key
        )
    )


class FindMessageBody(Body):
    content: str
    conversation_id: Id | None = None
    idempotency_key: str


@router.post("message/find", USE)
def find_message(identity: Identity, body: FindMessageBody) -> MessageView | None:
    """Returns the message that `send-stream` stored for this body, or null if that request never arrived."""
    message = chat_operations.find_sent(identity, body.content, body.conversation_id, body.idempotency_key)
    return MessageView.of(identity, message) if message else None


class RunInChatBody(Body):
    conversation_id: Id | None = None
    """The default is the conversation that has the run or its draft, or else a new one."""


class RunWorkflowBody(RunInChatBody):
    def_id: Id | None = None
    """A draft to confirm: it is published and run, once however often this is sent."""
    code: str | None = None
    """A published workflow to run, in place of `defId`."""
    plan_hash: str | None = None
    """The hash of the manifest that the caller read. A draft needs it."""
    input: dict[str, Any] | None = None
    idempotency_key: str | None = None
    """Applies to `code`. A repeat with the same key gets the first execution."""

    @model_validator(mode="after")
    def _names_one_workflow(self) -> Self:
        if (self.def_id is None) == (self.code is None):
            raise ValueError(_("Give either defId, to confirm a draft, or code, to run what is published."))
        return self

    def start(self, identity: Identity) -> Execution:
        if self.def_id:
            return drafts.confirm(identity, self.def_id, self.plan_hash or "", self.input)
        options: dict[str, Any] = {"idempotency_key": self.idempotency_key, "plan_hash": self.plan_hash}
        return drafts.run(identity, self.code or "", self.input or {}, **options)


@router.post("run-workflow-stream", USE)
def run_workflow(identity: Identity, body: RunWorkflowBody) -> EventStream[ChatEvent]:
    """Runs a workflow, and replies when it has ended or can only wait."""
    return streams.respond(chat_operations.run(identity, body.conversation_id, partial(body.start, identity)))


class DecisionBody(RunInChatBody):
    execution_id: Id
    wait_id: Id
    approved: bool
    edits: dict[str, Any] | None = None
    """New values, by the wait's `editable` paths."""
    comment: str | None = Field(None, max_length=10_000)


@router.post("resume-workflow-stream", USE)
def resume_workflow(identity: Identity, body: DecisionBody) -> EventStream[ChatEvent]:
    """Answers a confirmation card, and replies when the run has ended or can only wait."""
    return streams.respond(
        chat_operations.resume(
            identity,
            body.conversation_id,
            body.execution_id,
            body.wait_id,
            approved=body.approved,
            edits=body.edits or {},
            comment=body.comment or "",
        )
    )


class StopBody(Body):
    message_id: Id


@router.post("stop", USE)
def stop(identity: Identity, body: StopBody) -> bool:
    """Ends a reply as CANCELLED. A run is cancelled with it only for holders of `agent:workflow:cancel`."""
    chat_operations.stop(identity, body.message_id)
    return True


class MessageQuery(PageQuery):
    conversation_id: Id
    page_size: int = Field(50, ge=1, le=200)


@router.get("message/list", USE)
def messages(identity: Identity, query: MessageQuery) -> Page[MessageView]:
    """Lists a conversation's messages. Page 1 has the newest, and each page is in chronological order."""
    rows = conversations.get(identity, query.conversation_id).messages.all()
    run_messages.close_stale(rows)
    page = Page[MessageView].of(rows, query, partial(MessageView.of, identity))
    page.list.reverse()
    return page


class ConversationQuery(PageQuery):
    keyword: str | None = None
    """Part of the title."""


@router.get("conversation/page", USE)
def page(identity: Identity, query: ConversationQuery) -> Page[ConversationView]:
    """Lists the caller's conversations: the pinned ones first, and then by their last message."""
    rows = conversations.own(identity).filter(contains((query.keyword or "").strip(), "title"))
    return Page[ConversationView].of(rows.order_by("-pinned", "-update_time", "-pk"), query)


@router.get("conversation/get", USE)
def get(identity: Identity, query: ById) -> ConversationView:
    return ConversationView.model_validate(conversations.get(identity, query.id))


class CreateConversationBody(TrimmedBody):
    title: str | None = Field(None, max_length=TITLE_CHARS)
    """The default is taken from the first message."""
    agent_def_id: Id | None = None


@router.post("conversation/create", USE)
def create(identity: Identity, body: CreateConversationBody) -> int:
    return conversations.create(
        identity, agents.to_chat_with(identity, body.agent_def_id), body.title or ""
    ).pk


class UpdateTitleBody(TrimmedBody):
    id: Id
    title: Title


@router.put("conversation/update-title", USE)
def update_title(identity: Identity, body: UpdateTitleBody) -> ConversationView:
    return ConversationView.model_validate(conversations.change(identity, body.id, title=body.title))


class UpdatePinnedBody(Body):
    id: Id
    pinned: bool


@router.put("conversation/update-pinned", USE)
def update_pinned(identity: Identity, body: UpdatePinnedBody) -> ConversationView:
    return ConversationView.model_validate(conversations.change(identity, body.id, pinned=body.pinned))


@router.delete("conversation/delete", USE)
def delete(identity: Identity, query: ById) -> bool:
    """Deletes a conversation and its messages. Its drafts and runs stay."""
    conversations.delete(conversations.own(identity).filter(pk=conversations.get(identity, query.id).pk))
    return True
