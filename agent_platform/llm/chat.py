"""Builds a chat request in a model's dialect, sends it, and reads its reply, whole or streamed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from time import monotonic
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.guards import jsontext
from agent_platform.json_schema import pool as schema_checks
from agent_platform.llm import finish_reasons, provider, strict_schema, structured, tokens, truncated_prompts
from agent_platform.llm.dialects import Chunk, Completion, ReplyReader
from agent_platform.llm.failover import RequestAttempt
from agent_platform.llm.models import LanguageModel
from agent_platform.llm.replies import ChatReply, Delta, DeltaKind, Messages, OutageError, ToolSpec

SILENCE_SECONDS = 120.0
"""The max time for which a stream may add nothing to its reply."""
_UNCOUNTED_CHARS = 400
"""A stream's usage is saved each time that it grows by this much, or by a tenth if that is more."""
_STREAM_OVERHEAD = 16
"""A stream wraps each token in an event, so it may be this many times the size of a whole reply."""


@dataclass(frozen=True)
class ChatRequest:
    messages: Messages
    temperature: float | None
    max_tokens: int | None
    tools: Sequence[ToolSpec]
    output_schema: dict[str, Any] | None
    on_delta: Callable[[DeltaKind, str], object] | None
    deadline: float

    def send(self, attempt: RequestAttempt) -> ChatReply:
        body, model_deadline = self._body(attempt.model), attempt.deadline
        sent = _text_of(body)
        attempt.entry.count(tokens.estimated(attempt.model.pk, sent), self.deadline)
        if self.on_delta is not None:
            attempt.deadline = self._next_piece_due(attempt, model_deadline)
        with provider.post(attempt.model, "/chat/completions", body, attempt.deadline) as response:
            reader = ReplyReader(attempt.model.pk, sent, response.secrets)
            try:
                if response.is_stream:
                    self._read_stream(response, reader, attempt, model_deadline)
                else:
                    self._read_whole(response, reader, attempt)
                self._deliver(reader.flush(), attempt)
            finally:
                if reader.begun:
                    attempt.usage, attempt.text = reader.usage, reader.text
        # First, because a cut prompt is the cause of whatever else is wrong with the reply.
        truncated_prompts.check([message.get("content") for message in body["messages"]], reader.given_usage)
        reply = reader.reply(self.max_tokens)
        if self.output_schema is None or reply.tool_calls:
            return reply
        with schema_checks.until(self.deadline):
            value = structured.value_in(attempt.model.tenant_id, reply.text, self.output_schema)
        return replace(reply, value=value)

    def _read_whole(
        self, response: provider.ProviderResponse, reader: ReplyReader, attempt: RequestAttempt
    ) -> None:
        deltas = reader.add(response.whole(Completion))
        reader.check_not_broken_off("MODEL_CALL_FAILED")
        self._deliver(deltas, attempt)

    def _read_stream(
        self,
        response: provider.ProviderResponse,
        reader: ReplyReader,
        attempt: RequestAttempt,
        model_deadline: float,
    ) -> None:
        response.limits.max_bytes *= _STREAM_OVERHEAD
        count_at = _UNCOUNTED_CHARS
        try:
            for chunk in response.events(Chunk):
                size = reader.size
                self._deliver(reader.add(chunk), attempt)
                if reader.size > size:
                    attempt.deadline = response.limits.deadline = self._next_piece_due(
                        attempt, model_deadline
                    )
                if reader.size >= count_at:
                    attempt.entry.count(reader.usage, self.deadline)
                    count_at = reader.size + max(_UNCOUNTED_CHARS, reader.size // 10)
        except OutageError:
            # After the finish reason, only the count of tokens was still to come.
            if (
                attempt.stopped
                or finish_reasons.of(reader.finish_reason) is finish_reasons.FinishReason.BROKEN_OFF
            ):
                raise
        reader.check_not_broken_off("MODEL_STREAM_BROKEN")
        if not reader.finish_reason:
            raise OutageError("MODEL_STREAM_BROKEN", _("The stream ended before the reply did. Try again."))

    def _next_piece_due(self, attempt: RequestAttempt, model_deadline: float) -> float:
        """Return the deadline for the stream's next piece.

        While failover is still possible, this model gets only half of SILENCE_SECONDS, and leaves the rest to
        the next.
        """
        if model_deadline < self.deadline and not attempt.delivered:
            return min(model_deadline, monotonic() + SILENCE_SECONDS / 2)
        return min(self.deadline, monotonic() + SILENCE_SECONDS)

    def _deliver(self, deltas: list[Delta], attempt: RequestAttempt) -> None:
        if self.on_delta is None:
            return
        for kind, text in deltas:
            attempt.delivered = True
            try:
                self.on_delta(kind, text)
            except BaseException:
                attempt.stopped = True
                raise

    def _body(self, model: LanguageModel) -> dict[str, Any]:
        body: dict[str, Any] = {"messages": self.messages}
        if self.temperature is not None and model.accepts_temperature:
            body["temperature"] = self.temperature
        if self.max_tokens is not None:
            body[model.token_limit_parameter] = self.max_tokens
        if tools := self.tools or _called_earlier(self.messages):
            body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in tools]
            if not self.tools and "tool_choice" not in (model.extra_body or {}):
                body["tool_choice"] = "none"
        if self.on_delta is not None:
            body["stream"] = True
            if "stream_options" not in (model.extra_body or {}):
                body["stream_options"] = {"include_usage": True}
        if (schema := self.output_schema) is not None:
            body["messages"] = structured.asking_for(schema, self.messages)
            # Servers' JSON modes make only objects, and would keep the model from calling tools.
            if model.json_mode != model.JsonMode.PROMPT and schema.get("type") == "object" and not self.tools:
                body["response_format"] = {"type": model.json_mode}
                if model.json_mode == model.JsonMode.SCHEMA:
                    enforced = {"strict": True} if strict_schema.allows(schema) else {}
                    body["response_format"]["json_schema"] = {"name": "output", "schema": schema, **enforced}
        return body


def _called_earlier(messages: Messages) -> list[ToolSpec]:
    """Return stand-ins for the tools in a history. Bedrock refuses tool calls in a request without tools."""
    called = [call["function"]["name"] for message in messages for call in message.get("tool_calls") or ()]
    # A model may have made up a name that no server would take.
    names = dict.fromkeys(re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "_" for name in called)
    return [ToolSpec(name, "Not available any more.", {"type": "object", "properties": {}}) for name in names]


def _text_of(body: dict[str, Any]) -> str:
    parts = [message.get(key) for message in body["messages"] for key in ("content", "tool_calls")]
    return "".join(jsontext.as_text(part) for part in [*parts, body.get("tools")] if part)
