"""The types of the events in which the assistant's reply is streamed, for the OpenAPI document."""

from typing import Literal

from agent_platform.api.schemas import Reply
from planner.assistant.serializers import Confirmation, MessageView
from planner.drafts import Draft
from planner.planning import Round


class BaseChatEvent(Reply):
    conversation_id: int
    message_id: int
    """The id of the reply."""


class ChatMetaEvent(BaseChatEvent):
    type: Literal["META"]
    title: str
    agent_def_id: int | None
    user_message_id: int | None
    execution_id: int | None


class ChatTextEvent(BaseChatEvent):
    type: Literal["MESSAGE", "REASONING"]
    content: str
    """The next piece."""


class ChatPlanningEvent(BaseChatEvent, Round):
    type: Literal["PLANNING"]
    round: int
    """The round's number from 1, or 0 for STARTED."""
    outcome: Literal["STARTED", "ACCEPTED", "REJECTED", "CALL_FAILED"]  # type: ignore[assignment]


class ChatSuggestionsEvent(BaseChatEvent):
    type: Literal["SUGGESTIONS"]
    suggestions: list[str]


class ChatDraftEvent(BaseChatEvent, Draft):
    type: Literal["WORKFLOW_DRAFT"]


class ChatConfirmEvent(BaseChatEvent):
    type: Literal["WORKFLOW_CONFIRM"]
    execution_id: int
    waits: list[Confirmation]


class ChatStoredEvent(BaseChatEvent, MessageView):
    """The reply as it is stored. Suggestions may follow ANSWERED."""

    type: Literal["ANSWERED", "DONE", "ERROR"]


class ChatDeletedEvent(BaseChatEvent):
    """The conversation was deleted before its reply ended."""

    type: Literal["ERROR"]
    status: Literal["FAILURE"]
    error_code: str
    error_msg: str


ChatEvent = (
    ChatMetaEvent
    | ChatTextEvent
    | ChatPlanningEvent
    | ChatSuggestionsEvent
    | ChatDraftEvent
    | ChatConfirmEvent
    | ChatStoredEvent
    | ChatDeletedEvent
)
