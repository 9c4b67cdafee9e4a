"""Reads a chat completion in any server's dialect. A whole reply is read as a stream of one chunk."""

import json
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import AliasChoices, BaseModel, Field

from agent_platform.guards import jsontext
from agent_platform.guards.redaction import redact
from agent_platform.llm import finish_reasons, thinking, tokens
from agent_platform.llm.finish_reasons import FinishReason
from agent_platform.llm.reasoning_details import Details
from agent_platform.llm.replies import ChatReply, Delta, ModelError, OutageError, ToolCall, Usage


class _Part(BaseModel):
    text: str = ""


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _CallPiece(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: Any = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_CallPiece] | None = None
    extra_content: Any = None


class _Choice(BaseModel):
    index: int | None = None
    message: _Message | None = Field(None, validation_alias=AliasChoices("delta", "message"))
    finish_reason: str | None = None
    native_finish_reason: Any = None


class Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: Any = None


class Completion(Chunk):
    choices: list[_Choice] = Field(min_length=1)


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)

    def is_followed_by(self, name: str, arguments: str) -> bool:
        """Return whether a piece begins a new call. Some servers give no ids, and repeat the name."""
        if not (name and self.name):
            return False
        return name != self.name or (arguments.startswith("{") and _is_json("".join(self.arguments)))


class ReplyReader:
    """Assembles one reply from its chunks, and masks `secrets` in it.

    `sent` is the prompt's text, from which the usage is estimated if the server reports none.
    """

    def __init__(self, model_id: int, sent: str, secrets: list[str]) -> None:
        self.begun = False
        self.finish_reason = ""
        self.size = 0
        self.given_usage: Any = None
        """The last count of tokens, as the server wrote it."""
        self._model_id, self._sent, self._secrets = model_id, sent, secrets
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self._reasoning_key = ""
        self._details = Details()
        self._refusal = ""
        self._extra: dict[str, Any] = {}
        self._calls: list[_Call] = []
        self._calls_by_id: dict[str, _Call] = {}
        self._calls_by_index: dict[int | None, _Call] = {}
        self._splitter = thinking.Splitter()
        self._held: dict[str, str] = {}

    def add(self, chunk: Chunk) -> list[Delta]:
        """Take in a chunk, and return the deltas that can now go to a listener."""
        self.begun = True
        if tokens.reported(self._model_id, chunk.usage):
            self.given_usage = chunk.usage
        choice = chunk.choices[0] if chunk.choices else _Choice()
        whole = isinstance(chunk, Completion)
        if choice.index and not whole:
            return []
        self.finish_reason = finish_reasons.decisive(
            self.finish_reason, choice.finish_reason, str(choice.native_finish_reason)
        )
        message = choice.message or _Message()
        content = message.content or ""
        text = content if isinstance(content, str) else "".join(part.text for part in content)
        if reasoning := message.reasoning_content or message.reasoning or "":
            self._reasoning_key = "reasoning_content" if message.reasoning_content else "reasoning"
        self._content.append(text)
        self._reasoning.append(reasoning)
        self._refusal = (self._refusal + (message.refusal or ""))[:500]
        self._extra |= _extra_of(message)
        self.size += len(text) + len(reasoning)
        for detail in message.reasoning_details or ():
            self._details.add(detail, whole=whole)
        for piece in message.tool_calls or ():
            self._add_call(piece, whole)
        jsontext.check_size(self.size, _("The reply"), settings.AGENT_MAX_VALUE_BYTES)
        if whole:
            return self._masked([("reasoning", self.reasoning), ("text", self.text)])
        return self._masked([("reasoning", reasoning), *self._splitter.feed(text)])

    def flush(self) -> list[Delta]:
        return self._masked([("reasoning", ""), ("text", ""), *self._splitter.flush()], last=True)

    def check_not_broken_off(self, code: str) -> None:
        """Raise an outage with this code if the finish reason says that the server gave the reply up."""
        if self.finish_reason and finish_reasons.of(self.finish_reason) is FinishReason.BROKEN_OFF:
            message = _("The server broke off its reply, with the finish reason %(reason)r. Try again.")
            raise OutageError(code, message % {"reason": redact(self.finish_reason, self._secrets)[:100]})

    @property
    def text(self) -> str:
        content = "".join(self._content)
        # Beside a field of its own for reasoning, a lone closing tag is part of the answer.
        if not self._reasoning_key or content.lstrip().startswith(thinking.OPEN):
            content = thinking.split(content)[0]
        return redact(content, self._secrets)

    @property
    def reasoning(self) -> str:
        return redact("".join(self._reasoning) or thinking.split("".join(self._content))[1], self._secrets)

    @property
    def usage(self) -> Usage:
        calls = (part for call in self._calls for part in (call.name, *call.arguments))
        received = "".join([*self._reasoning, *self._content, *calls])
        reported = tokens.reported(self._model_id, self.given_usage)
        return reported or tokens.estimated(self._model_id, self._sent, received)

    def reply(self, max_tokens: int | None) -> ChatReply:
        text, reasoning, ending = self.text, self.reasoning, finish_reasons.of(self.finish_reason)
        if ending is FinishReason.TOKEN_LIMIT:
            raise ModelError("MODEL_REPLY_TRUNCATED", _cut_off(max_tokens))
        if ending is FinishReason.REFUSED or self._refusal:
            message = _("The provider declined to answer (%(cause)s). Reword the prompt.")
            cause = redact(self._refusal or self.finish_reason, self._secrets)[:500]
            raise ModelError("MODEL_REFUSED", message % {"cause": cause})
        if not text.strip() and not self._calls:
            cause = _("The reply holds reasoning and no answer.") if reasoning else _("The reply is empty.")
            message = _("%(cause)s Try again, or choose another model.") % {"cause": cause}
            raise ModelError("MODEL_REPLY_EMPTY", message, retryable=True)
        calls = [
            ToolCall(call.id, *redact([call.name, "".join(call.arguments).strip() or "{}"], self._secrets))
            for call in self._calls
        ]
        return ChatReply(text, reasoning, self.usage, calls, self._message(text, reasoning, calls))

    def _message(self, text: str, reasoning: str, calls: list[ToolCall]) -> dict[str, Any]:
        message = {"role": "assistant", "content": text or None, **self._extra}
        if calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments_text},
                    **source.extra,
                }
                for call, source in zip(calls, self._calls, strict=True)
            ]
            # DeepSeek refuses the next round without it. After a plain answer, servers drop or refuse it.
            if self._reasoning_key:
                message[self._reasoning_key] = reasoning
            if details := self._details.blocks():
                message["reasoning_details"] = details
        return redact(message, self._secrets)

    def _add_call(self, piece: _CallPiece, whole: bool) -> None:
        function = piece.function or _Function()
        name, given = function.name or "", function.arguments or ""
        arguments = jsontext.as_text(given)
        if not (piece.id or name or arguments or piece.extra_content):
            return
        call = None if whole else self._continued(piece, name, arguments)
        if call is None:
            # A tool's result is matched to its call by the id, so each call needs one of its own.
            call = _Call(
                piece.id if piece.id and piece.id not in self._calls_by_id else f"call_{token_hex(8)}"
            )
            self._calls.append(call)
            self._calls_by_id[piece.id or call.id] = call
        self._calls_by_index[piece.index] = call
        call.name = call.name or name
        call.arguments.append(arguments)
        call.extra |= _extra_of(piece)
        self.size += len(name) + len(arguments)

    def _continued(self, piece: _CallPiece, name: str, arguments: str) -> _Call | None:
        if name and piece.index not in self._calls_by_index:
            return None
        if piece.id:
            call = self._calls_by_id.get(piece.id)
        else:
            call = self._calls_by_index.get(piece.index, self._calls[-1] if self._calls else None)
        return None if call and call.is_followed_by(name, arguments) else call

    def _masked(self, deltas: list[Delta], *, last: bool = False) -> list[Delta]:
        """Return the deltas with secrets masked. What may be the start of one waits for the next chunk."""
        ready: list[Delta] = []
        for kind, piece in deltas:
            text = redact(self._held.pop(kind, "") + piece, self._secrets)
            if self._secrets and not last:
                text, self._held[kind] = min(
                    thinking.split_partial_match(text, each) for each in self._secrets
                )
            if text:
                ready.append((kind, text))
        return ready


def _extra_of(part: _Message | _CallPiece) -> dict[str, Any]:
    """Return Gemini's thought signatures, which must be sent back in the place where they came."""
    return {"extra_content": part.extra_content} if part.extra_content else {}


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _cut_off(max_tokens: int | None) -> str:
    if max_tokens is None:
        return _("The reply was cut off at the server's token limit. Raise maxTokens, or ask for less.")
    message = _("The reply was cut off at %(limit)d tokens. Raise maxTokens, or ask for less.")
    return message % {"limit": max_tokens}
