"""The state of a model's reply in progress. One thread adds to it, one saves it, and a stream sends it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from django.db import connection

from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.identity import Identity
from planner.assistant.conversations import sanitized
from planner.assistant.models import Agent, Message

Event = dict[str, Any]


class Abandoned(Exception):
    """Raised in the answering thread once its reply has been stopped or given up."""


@dataclass
class Turn:
    identity: Identity
    agent: Agent
    question: Message
    reply: Message
    route: str = ""
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    references: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    definition_id: int | None = None
    answered: bool = False
    abandoned: bool = False
    active_at: float = field(default_factory=monotonic)
    events: list[Event] = field(default_factory=list)
    ended: bool = False
    """The message is stored, and no event will follow."""
    listener: Callable[[], object] = lambda: None
    """Called after each event, and at the end."""

    def purpose(self, scene: str) -> Purpose:
        return Purpose(scene, agent_code=self.agent.code, conversation_id=self.question.conversation_id)

    def keep_alive(self) -> None:
        """Record progress, or raise `Abandoned` if the reply is no longer wanted."""
        if self.abandoned:
            raise Abandoned
        self.active_at = monotonic()

    def emit(self, kind: str, **fields: Any) -> None:
        self.keep_alive()
        self.events.append({"type": kind, **fields})
        self.listener()

    def end(self) -> None:
        self.ended = True
        self.listener()

    def add_delta(self, kind: str, piece: str) -> None:
        self.keep_alive()
        connection.close()  # The rest of the reply may take minutes, and needs no connection.
        (self.reasoning if kind == "reasoning" else self.text).append(piece)
        self.emit("REASONING" if kind == "reasoning" else "MESSAGE", content=sanitized(piece))

    def finish(self, text: str) -> None:
        self.keep_alive()
        self.text, self.answered = [text], True

    def message_fields(self) -> dict[str, Any]:
        """Return the reply so far as message fields. It is moderated whole: a phrase may span pieces."""
        return {
            "route": self.route,
            "content": sanitized("".join(self.text)),
            "reasoning": sanitized("".join(self.reasoning)),
            "references": self.references,
            "warnings": [sanitized(warning) for warning in dict.fromkeys([*self.warnings])],
            "definition_id": self.definition_id,
        }
