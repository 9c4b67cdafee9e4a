"""What a model call gives back, and how that is read from the many dialects of a chat completion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, ValidationError

from agent_platform.errors import PlatformError

Messages = Sequence[Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Usage:
    model_id: int
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int
    source: Literal["PROVIDER", "ESTIMATED"]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    reasoning: str
    usage: Usage


class ModelError(PlatformError):
    """`usage` is there when tokens were spent. A call changes nothing, so it is never in doubt."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        status: int = 502,
        retryable: bool = False,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(code, message, status=status, retryable=retryable)
        self.usage = usage


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Any = None


_Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Counts(BaseModel):
    prompt_tokens: _Count
    completion_tokens: _Count
    total_tokens: _Count | None = None


def read_reply(completion: Completion, model_id: int, messages: Messages, max_tokens: int | None) -> Reply:
    choice = completion.choices[0]
    text, reasoning = _answer_and_reasoning(choice.message)
    usage = _reported(model_id, completion.usage) or _estimated(model_id, messages, reasoning + text)
    if choice.finish_reason == "length":
        if max_tokens is None:
            message = _(
                "The reply was cut off at the server's token limit. Raise maxTokens, or ask for less."
            )
        else:
            message = _("The reply was cut off at %(limit)d tokens. Raise maxTokens, or ask for less.") % {
                "limit": max_tokens
            }
        raise ModelError("MODEL_REPLY_TRUNCATED", message, usage=usage)
    if choice.finish_reason == "content_filter" or choice.message.refusal:
        message = _("The provider declined to answer (%(cause)s). Reword the prompt.") % {
            "cause": (choice.message.refusal or "content_filter")[:500]
        }
        raise ModelError("MODEL_REFUSED", message, usage=usage)
    if not text.strip():
        cause = _("The reply holds reasoning and no answer.") if reasoning else _("The reply is empty.")
        message = _("%(cause)s Try again, or choose another model.") % {"cause": cause}
        raise ModelError("MODEL_REPLY_EMPTY", message, retryable=True, usage=usage)
    return Reply(text, reasoning, usage)


def _answer_and_reasoning(message: _Message) -> tuple[str, str]:
    content = message.content or ""
    text = content if isinstance(content, str) else "".join(part.text for part in content)
    if reasoning := message.reasoning_content or message.reasoning:
        return text, reasoning
    thought, closed, answer = text.lstrip().partition("</think>")
    # Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
    if thought.startswith("<think>") or (closed and "<think>" not in thought):
        return answer.lstrip(), thought.removeprefix("<think>").strip()
    return text, ""


def _reported(model_id: int, usage: Any) -> Usage | None:
    try:
        counts = _Counts.model_validate(usage)
    except ValidationError:
        return None
    # Some providers count reasoning in the total alone, and some send zeros for "not counted".
    total = max(counts.total_tokens or 0, counts.prompt_tokens + counts.completion_tokens)
    return (
        Usage(model_id, counts.prompt_tokens, counts.completion_tokens, total, "PROVIDER") if total else None
    )


def _estimated(model_id: int, messages: Messages, output: str) -> Usage:
    prompt = sum(_tokens_in(str(message.get("content") or "")) for message in messages)
    completion = _tokens_in(output)
    return Usage(model_id, prompt, completion, prompt + completion, "ESTIMATED")


def _tokens_in(text: str) -> int:
    """Roughly four ASCII characters to a token, and one of any other script."""
    in_ascii = len(text.encode("ascii", errors="ignore"))
    return math.ceil(in_ascii / 4) + len(text) - in_ascii
