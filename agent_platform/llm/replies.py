"""The arguments, results and errors of a model call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from agent_platform.errors import PlatformError

Messages = Sequence[Mapping[str, Any]]
DeltaKind = Literal["text", "reasoning"]
Delta = tuple[DeltaKind, str]


@dataclass(frozen=True, slots=True)
class Purpose:
    """The reason for a call, under which the usage log and the quotas count it."""

    scene: str
    workflow_code: str = ""
    execution_id: int | None = None
    agent_code: str = ""
    conversation_id: int | None = None


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A tool call as the model wrote it: the tool may not exist, and the arguments may not be JSON."""

    id: str
    name: str
    arguments_text: str


@dataclass(frozen=True, slots=True)
class Usage:
    model_id: int
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    source: Literal["PROVIDER", "ESTIMATED"]


@dataclass(frozen=True, slots=True)
class ChatReply:
    text: str
    reasoning: str
    usage: Usage
    tool_calls: list[ToolCall] = field(default_factory=list)
    message: dict[str, Any] = field(default_factory=dict)
    """The assistant's message, to store and to send back in the next round."""
    value: Any = None
    """The parsed, valid value, if there is an output schema and the reply calls no tools."""


class ModelError(PlatformError):
    """A failed model call. It changes nothing, so it is never in doubt.

    `usage` is set if tokens were spent, and `text` is what the model had answered by then.
    """

    provider_status: int | None = None
    """The HTTP status with which the server refused the request."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        status: int = 502,
        retryable: bool = False,
        usage: Usage | None = None,
        text: str = "",
    ) -> None:
        super().__init__(code, message, status=status, retryable=retryable)
        self.usage = usage
        self.text = text
        # The message goes on to gather the failures of all the models that were tried.
        self.last_cause = message


class OutageError(ModelError):
    """A failure of the server and not of the prompt, which a pause or another model may get past."""

    def __init__(self, code: str, message: str, *, retryable: bool = True, retry_after: float = 0) -> None:
        super().__init__(code, message, retryable=retryable)
        self.retry_after = retry_after
