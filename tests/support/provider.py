"""A scripted OpenAI-compatible server.

provider.reply("first", "second")                      queued, one for each request
provider.reply({"a": 1})                               the model's text is this JSON
provider.reply(Completion("cut", finish_reason="length"))
provider.reply(Answer(status=503), Hang("late"))       anything that `partner` can do
provider.reply(lambda request: "...")                  a function answers all that follow
"""

import json
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import pytest

from agent_platform.llm.models import LanguageModel
from tests.support.servers import Answer, Server


@dataclass
class Completion:
    content: Any
    finish_reason: str | None = "stop"
    message: dict[str, Any] = field(default_factory=dict)
    """Further keys of the message, such as `reasoning_content`."""
    reports_usage: bool = True


class Provider(Server):
    """It counts a word as a token, and `total_tokens` is what it has charged."""

    def __init__(self):
        super().__init__()
        self.url += "/v1"
        self.total_tokens = 0
        self._script = deque()
        self.on("POST", "/v1/chat/completions", self._next)

    def reply(self, *replies):
        with self._lock:
            if self._script and callable(self._script[-1]):
                self._script.pop()
            self._script.extend(replies)

    def _next(self, request):
        with self._lock:
            if not self._script:
                return Answer({"error": {"message": "The test scripted no further reply."}}, 400)
            stays = len(self._script) == 1 and callable(self._script[0])
            return self._script[0] if stays else self._script.popleft()

    def _wrap(self, value, request):
        if not isinstance(value, Completion):
            value = Completion(value if isinstance(value, str | None) else json.dumps(value))
        prompt = sum(len(str(message["content"]).split()) for message in request.json["messages"])
        completion = len(str(value.content or "").split())
        with self._lock:
            self.total_tokens += prompt + completion
        message = {"role": "assistant", "content": value.content, **value.message}
        body = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": request.json["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": value.finish_reason}],
        }
        if value.reports_usage:
            body["usage"] = {
                "prompt_tokens": prompt,
                "completion_tokens": completion,
                "total_tokens": prompt + completion,
            }
        return Answer(body)


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture
def model(tenant, provider):
    """The tenant's chat model, served by `provider`."""
    row = LanguageModel(tenant=tenant, name="scripted", base_url=provider.url, provider_model="scripted-1")
    row.save()
    return row
