import pytest

from agent_platform.errors import PlatformError
from agent_platform.llm import chat
from agent_platform.llm.replies import OutageError
from tests.llm.support import KEY, add, failure, logged
from tests.support.provider import STREAM_HEAD, Stream, event
from tests.support.servers import Answer, Hang, Raw


class Listener(list):
    def __call__(self, kind, text):
        self.append(text)


def test_each_piece_is_heard_before_the_next_is_sent(ask, model, provider):
    gate, heard = Hang(), []
    provider.reply(Stream("a\u2028名", b": still here\n\n", gate, " b"))

    def listen(kind, text):
        heard.append((kind, text))
        gate.release()

    assert ask(on_delta=listen).text == "a\u2028名 b"
    assert heard == [("text", "a\u2028名"), ("text", " b")]


def test_a_server_that_does_not_stream_is_heard_at_once(ask, model, provider):
    provider.reply(Answer({"choices": [{"message": {"content": "hm</think>all of it"}}]}))
    ask(on_delta=(heard := Listener()))
    assert heard == ["hm", "all of it"]


def test_a_listeners_exception_ends_the_request_unchanged_and_the_use_is_logged(ask, model, provider):
    add(model, "spare")
    for reason in [KeyError("gone"), PlatformError("LEFT", "Left."), OutageError("OWN", "Its own.")]:
        provider.reply(Stream("12345678", Hang()))

        def leave(kind, text, reason=reason):
            raise reason

        with pytest.raises(type(reason)) as caught:
            ask("1234", on_delta=leave)
        assert caught.value is reason
    assert logged(model, "outcome", "total_tokens", "source") == [("CANCELLED", 3, "ESTIMATED")] * 3


def test_a_stream_that_breaks_after_it_was_heard_is_not_begun_again(ask, model, provider):
    add(model, "spare")
    text = event({"choices": [{"delta": {"content": "half"}}]})
    broken = {
        "MODEL_STREAM_BROKEN": Stream("half", b"data: [DONE]\n\n", finish_reason=None),
        "MODEL_CALL_FAILED": Stream("half", event({"error": {"message": "overloaded"}})),
        "MODEL_REPLY_INVALID": Stream("half", b"data: <html>\n\n"),
        "OUTBOUND_REPLY_BROKEN": Raw(STREAM_HEAD.replace(b"OK", b"OK\r\nContent-Length: 999") + text),
    }
    for code, stream in broken.items():
        provider.reply(stream)
        error = failure(ask, on_delta=(heard := Listener()))
        assert (error.code, error.text, error.usage.source, heard) == (code, "half", "ESTIMATED", ["half"])
    assert logged(model, "error_code") == list(broken)


def test_a_stream_that_breaks_before_it_was_heard_is_tried_again(ask, model, provider):
    call = {"tool_calls": [{"id": "a", "function": {"name": "lost", "arguments": "{"}}]}
    provider.reply(Stream(call, finish_reason=None), "whole")
    reply = ask(on_delta=(heard := Listener()))
    assert (heard, reply.tool_calls, logged(model, "outcome")) == (["whole"], [], ["FAILURE", "SUCCESS"])


def test_a_stream_that_adds_nothing_is_given_up_once(ask, model, provider, monkeypatch):
    monkeypatch.setattr(chat, "SILENCE_SECONDS", 0.3)
    provider.reply(Raw(STREAM_HEAD, drip=event({"choices": [{"delta": {"content": ""}}]})))
    assert "the time ran out" in failure(ask, seconds=3600, on_delta=Listener()).message
    assert len(logged(model, "pk")) == 1


def test_a_stream_that_is_being_heard_has_the_whole_deadline(ask, model, provider, monkeypatch):
    add(model, "spare")
    gate = Hang()
    # The first model's share runs out while the listener holds its first piece.
    real, late = chat.monotonic, []
    monkeypatch.setattr("agent_platform.guards.network.monotonic", lambda: real() + sum(late))
    provider.reply(Stream("a", gate, "b"))

    def listen(kind, text):
        late[:] = [60]
        gate.release()

    assert ask(seconds=100, on_delta=listen).text == "ab"


def test_the_size_limit_is_on_the_reply_and_not_on_its_events(ask, model, provider, settings):
    settings.AGENT_MAX_VALUE_BYTES = 1000
    provider.reply(Stream(*["abcde"] * 100), Stream(*["abcde" * 10] * 100))
    assert len(ask(on_delta=Listener()).text) == 500
    assert failure(ask, on_delta=Listener()).code == "LIMIT_EXCEEDED"


def test_a_key_that_is_echoed_in_pieces_is_masked(ask, model, provider):
    model.set_api_key(KEY)
    model.save()
    provider.reply(Stream("sent ", KEY[:5], KEY[5:], " to us"))
    reply = ask(on_delta=(heard := Listener()))
    assert "".join(heard) == reply.text == "sent [secret] to us"
