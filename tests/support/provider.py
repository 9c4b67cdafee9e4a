"""A scripted OpenAI-compatible server.

provider.reply("first", "second")                      queued, one for each chat request
provider.reply({"a": 1})                               the model's text is this JSON
provider.reply(Completion("cut", finish_reason="length"))
provider.reply(Completion("4", message={"reasoning_content": "add"}))
provider.reply(calls(("lookup", {"id": 1}), ("other", "{broken")), "done")    tool calls, then an answer
provider.reply(Answer(status=503), Hang("late"))       anything that `partner` can do
provider.reply(lambda request: "...")                  a function answers all that follow
provider.reply(*outage(), "from the next model")       a 503 for each try that one model gets

A request that asks for a stream gets any of these word by word. To choose the chunks:

provider.reply(Stream("Hel", {"reasoning_content": "hm"}, "lo"))     a piece of text, or a whole delta
provider.reply(Stream("Hel", finish_reason=None))                    dies midway
provider.reply(Stream("Hel", gate := Hang(), "lo"))                  gate.wait(), then gate.release()

/v1/embeddings needs no script: texts that share words get near vectors. `embedding_model` is its model.

provider.vector = lambda text: [1.0, 0.0]              other vectors
provider.embed_reply(*outage(), Answer({"data": []}))  queued; after them it answers as usual
provider.embedded                                      each batch of texts that it was sent
provider.chats                                         the JSON of each chat request

The `provider` fixture takes the pauses out of retries, in this process.
"""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from zlib import crc32

import pytest

from agent_platform.llm import failover
from agent_platform.llm.models import LanguageModel
from tests.support.servers import Answer, Hang, Raw, Reset, Server

CHAT, EMBEDDINGS = "/v1/chat/completions", "/v1/embeddings"
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
_call_numbers = count(1)


@dataclass
class Completion:
    content: Any
    finish_reason: str | None = "stop"
    message: dict[str, Any] = field(default_factory=dict)
    """Further keys of the message, such as `reasoning_content`."""
    reports_usage: bool = True


class Stream:
    """A streamed reply. Each piece is text, a delta, a Hang, or bytes that are sent as they are."""

    def __init__(self, *pieces, finish_reason="stop", reports_usage=True):
        self.pieces, self.finish_reason, self.reports_usage = pieces, finish_reason, reports_usage


def calls(*wanted, content=None, **message):
    """Return a reply that calls tools, each a name and its arguments. Text arguments are sent unencoded."""
    message["tool_calls"] = [
        {
            "id": f"call_{next(_call_numbers)}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for name, given in wanted
    ]
    return Completion(content, "tool_calls", message)


def outage(status=503):
    return [Answer({"error": {"message": "Try later."}}, status)] * (len(failover.BACKOFF_SECONDS) + 1)


def event(chunk):
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")


def bag_of_words(text, dimensions=64):
    vector = [0.0] * dimensions
    for word in re.findall(r"[a-z0-9]+|\w", text.lower()) or [text]:
        vector[crc32(word.encode()) % dimensions] += 1
    return vector


class Provider(Server):
    """The scripted server. A word or a tool call counts as a token, and `total_tokens` is their sum."""

    def __init__(self, keep_alive=False):
        super().__init__(keep_alive=keep_alive)
        self.url += "/v1"
        self.total_tokens = 0
        self.vector = bag_of_words
        self._script = deque()
        self._embed_script = deque()
        self._http.RequestHandlerClass = _streaming(self._http.RequestHandlerClass)
        self._exchange = self._http.RequestHandlerClass.current
        self.on("POST", CHAT, self._next)
        self.on("POST", EMBEDDINGS, self._embed)

    @property
    def chats(self):
        return [request.json for request in self.requests if request.path == CHAT]

    @property
    def embedded(self):
        return [request.json["input"] for request in self.requests if request.path == EMBEDDINGS]

    def reply(self, *replies):
        with self._lock:
            if self._script and callable(self._script[-1]):
                self._script.pop()
            self._script.extend(replies)

    def embed_reply(self, *replies):
        self._embed_script.extend(replies)

    def _next(self, request):
        with self._lock:
            if not self._script:
                return Answer({"error": {"message": "The test scripted no further reply."}}, 400)
            stays = len(self._script) == 1 and callable(self._script[0])
            return self._script[0] if stays else self._script.popleft()

    def _embed(self, request):
        with self._lock:
            return self._embed_script.popleft() if self._embed_script else None

    def _wrap(self, value, request):
        if request.path == EMBEDDINGS:
            texts = request.json["input"]
            data = [{"index": index, "embedding": self.vector(text)} for index, text in enumerate(texts)]
            return Answer({"data": data, "usage": self._charge(texts, [])})
        if isinstance(value, Stream):
            return self._stream(value, request)
        if not isinstance(value, Completion):
            value = Completion(value if isinstance(value, str | None) else json.dumps(value))
        if request.json.get("stream"):
            return self._stream(_in_pieces(value), request)
        message = {"role": "assistant", "content": value.content, **value.message}
        body = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": request.json["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": value.finish_reason}],
        }
        usage = self._charge(_prompt(request), [message])
        return Answer(body | {"usage": usage} if value.reports_usage else body)

    def _stream(self, stream, request):
        send, deltas = self._exchange.wfile.write, []
        send(STREAM_HEAD)
        for piece in stream.pieces:
            if isinstance(piece, Hang):
                if isinstance(self._hold(piece), Reset):
                    return Reset()
            elif isinstance(piece, bytes):
                send(piece)
            else:
                deltas.append(piece if isinstance(piece, dict) else {"content": piece})
                send(event({"choices": [{"index": 0, "delta": deltas[-1], "finish_reason": None}]}))
        usage = self._charge(_prompt(request), deltas)
        if stream.finish_reason is None:
            return Raw(b"")
        end = event({"choices": [{"index": 0, "delta": {}, "finish_reason": stream.finish_reason}]})
        if stream.reports_usage and request.json.get("stream_options") == {"include_usage": True}:
            end += event({"choices": [], "usage": usage})
        return Raw(end + b"data: [DONE]\n\n")

    def _charge(self, texts, deltas):
        prompt = sum(len(text.split()) for text in texts)
        completion = len("".join(str(delta.get("content") or "") for delta in deltas).split())
        completion += sum(bool(call.get("id")) for delta in deltas for call in delta.get("tool_calls", []))
        with self._lock:
            self.total_tokens += prompt + completion
        return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}


def _streaming(handler):
    """Return a handler class that lets an answer write to the socket before it is complete."""

    class Streaming(handler):
        current = threading.local()

        def setup(self):
            super().setup()
            self.current.wfile = self.wfile

    return Streaming


def _prompt(request):
    return [str(message.get("content") or "") for message in request.json["messages"]]


def _in_pieces(completion):
    message = dict(completion.message)
    tool_calls = [
        {"tool_calls": [{"index": n, **call}]} for n, call in enumerate(message.pop("tool_calls", []))
    ]
    content = completion.content or ""
    words = re.findall(r"\s*\S+\s*|\s+", content) if isinstance(content, str) else [{"content": content}]
    return Stream(
        {"role": "assistant", **message},
        *words,
        *tool_calls,
        finish_reason=completion.finish_reason,
        reports_usage=completion.reports_usage,
    )


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setattr(failover, "BACKOFF_SECONDS", [0] * len(failover.BACKOFF_SECONDS))
    with Provider() as server:
        yield server


@pytest.fixture
def model(tenant, provider):
    """The tenant's chat model, served by `provider`."""
    row = LanguageModel(tenant=tenant, name="scripted", base_url=provider.url, provider_model="scripted-1")
    row.save()
    return row


@pytest.fixture
def embedding_model(tenant, provider):
    """The tenant's embedding model, served by `provider`."""
    row = LanguageModel(
        tenant=tenant, name="vectors", kind="embedding", base_url=provider.url, provider_model="vectors-1"
    )
    row.save()
    return row
