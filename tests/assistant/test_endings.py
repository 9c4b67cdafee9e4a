"""However a reply ends, it keeps what had arrived."""

import threading
from time import monotonic

import pytest
from django.db import OperationalError
from django.db.backends.signals import connection_created

from agent_platform.api.streams import KEEP_ALIVE
from agent_platform.guards import network, transport
from agent_platform.llm import chat as llm_chat
from agent_platform.llm import failover
from agent_platform.llm.models import UsageLog
from planner.assistant import reply_generation, reply_threads, streams
from planner.assistant.models import Message
from tests.assistant.conftest import ASSISTANT, Live
from tests.llm.support import add
from tests.support.provider import Stream
from tests.support.runs import at_once
from tests.support.servers import Hang
from tests.support.worker import eventually


@pytest.fixture
def midway(chat):
    """A stream that has delivered "Half ", and what holds back the rest."""
    hang = Hang()

    def begin():
        stream = chat.live("Hello", "CHAT", Stream("Half ", hang, "and the rest."))
        assert stream.until("MESSAGE")["content"] == "Half "
        return stream, hang

    yield begin
    hang.release()


def last(chat):
    message = chat.messages[-1]
    return message["status"], message["content"]


def test_while_the_model_writes_the_text_is_saved_and_no_connection_is_held(chat, midway, monkeypatch):
    monkeypatch.setattr(streams, "KEEP_ALIVE_SECONDS", 0)
    opened = set()

    def note(connection, **_signal):
        if threading.current_thread().name == "answer":
            opened.add(connection)

    connection_created.connect(note)
    stream, hang = midway()
    connection_created.disconnect(note)

    eventually(lambda: last(chat) == ("RUNNING", "Half ") and KEEP_ALIVE in stream.chunks)
    assert [each.connection for each in opened] == [None]
    hang.release()
    assert stream.rest().content == "Half and the rest."


def test_the_stop_button_ends_the_stream_and_the_request_to_the_model(chat, midway, api, owner, monkeypatch):
    monkeypatch.setattr(reply_threads, "SAVE_SECONDS", 3600)
    stream, hang = midway()
    message_id = stream.meta["messageId"]
    assert api(owner).post(ASSISTANT + "stop", {"messageId": message_id}).status == 404

    chat.stop(message_id).ok()

    heard = stream.rest()
    assert (heard.type, heard.status, heard.content) == ("DONE", "CANCELLED", "Half ")
    hang.release()
    eventually(UsageLog.rows.of(owner.tenant_id).filter(scene="assistant", outcome="CANCELLED").exists)
    assert last(chat) == ("CANCELLED", "Half ")

    whole = chat.say("Again", "CHAT", "Whole.")
    chat.stop(whole.messageId).ok()
    assert last(chat) == ("SUCCESS", "Whole.")


def test_a_reply_is_finished_and_stored_after_its_client_has_left(chat, midway):
    stream, hang = midway()

    stream.leave()
    eventually(lambda: last(chat) == ("RUNNING", "Half "))
    hang.release()

    eventually(lambda: last(chat) == ("SUCCESS", "Half and the rest."))


def test_a_reply_is_written_even_if_its_stream_is_never_read(chat, buyer):
    chat.post("Hello", "CHAT", "Whole.")
    chat.id = Message.rows.of(buyer.tenant_id).first().conversation_id

    eventually(lambda: last(chat) == ("SUCCESS", "Whole."))


def test_stop_ends_the_request_to_the_model_after_the_client_has_left(chat, midway, buyer):
    stream, hang = midway()
    stream.leave()
    [keeper] = [thread for thread in threading.enumerate() if thread.name == "reply"]

    chat.stop(stream.meta["messageId"]).ok()
    keeper.join(30)
    hang.release()

    eventually(UsageLog.rows.of(buyer.tenant_id).filter(scene="assistant", outcome="CANCELLED").exists)
    assert last(chat) == ("CANCELLED", "Half ")


def test_a_save_that_finds_the_database_busy_loses_nothing(chat, midway, monkeypatch):
    refused = threading.Event()

    def busy(_turn):
        refused.set()
        raise OperationalError("database is locked")

    monkeypatch.setattr(reply_threads, "_save", busy)
    stream, hang = midway()
    assert refused.wait(30)
    hang.release()

    assert stream.rest().content == "Half and the rest."


def test_a_message_that_is_sent_again_with_its_key_gets_the_first_reply(chat, provider):
    hang = Hang()
    first = Live(chat.post("Hello", "CHAT", Stream("Half ", hang, "and the rest."), idempotencyKey="k"))
    first.leave()

    again = Live(chat.post("Hello", idempotencyKey="k"))
    assert again.until("MESSAGE")["content"] == "Half "
    hang.release()

    assert (again.meta, again.rest().content) == (first.meta, "Half and the rest.")
    assert len(provider.chats) == 2
    other = chat.hear(chat.post("Goodbye", "CHAT", "Bye.", idempotencyKey="k"))
    assert other.content == "Bye."


def test_only_its_sender_finds_a_message_by_its_key(chat, api, owner):
    sent = {"content": " Hello ", "idempotencyKey": "k"}
    assert chat.client.post(ASSISTANT + "message/find", sent).ok() is None

    chat.hear(chat.post(" Hello ", "CHAT", "Hi.", idempotencyKey="k"))

    assert chat.client.post(ASSISTANT + "message/find", sent).ok() == chat.messages[0]
    assert api(owner).post(ASSISTANT + "message/find", sent).ok() is None


def test_two_requests_with_one_key_at_once_store_one_message(chat, buyer):
    chat.provider.reply("CHAT", "Hi.")

    answers = at_once(*[lambda: chat.post("Hello", idempotencyKey="k")] * 2)

    assert [chat.hear(answer).content for answer in answers] == ["Hi.", "Hi."]
    assert Message.rows.of(buyer.tenant_id).count() == 2


def test_an_answer_has_ended_while_its_suggestions_are_made_and_they_are_stored_later(chat, settings):
    settings.AGENT_ASSISTANT_SUGGESTIONS = True
    stream = chat.live("Hello", "CHAT", "Whole.", hang := Hang(["More?"]))

    answered = stream.until("ANSWERED")
    hang.wait()
    assert (answered["status"], answered["content"], answered["suggesting"]) == ("SUCCESS", "Whole.", True)
    assert last(chat) == ("SUCCESS", "Whole.")
    stream.leave()
    hang.release()

    eventually(lambda: chat.messages[-1]["suggestions"] == ["More?"])
    assert not chat.messages[-1]["suggesting"]


def test_a_silent_stream_ends_with_an_error(chat, midway, monkeypatch):
    stream, _hang = midway()

    monkeypatch.setattr(reply_threads, "SILENCE_SECONDS", 0)

    heard = stream.rest()
    assert (heard.type, heard.errorCode) == ("ERROR", "AGENT_STREAM_SILENT")
    assert last(chat) == ("FAILURE", "Half ")


def test_a_silent_model_gives_way_to_the_next_before_the_stream_is_given_up(chat, model, monkeypatch):
    add(model, "spare")
    passed = []
    for module in failover, llm_chat, transport, network:
        monkeypatch.setattr(module, "monotonic", lambda: monotonic() + sum(passed))

    def answer(request):
        if not request.json.get("stream"):
            return "CHAT"
        if request.json["model"] == "spare":
            return "From the spare."
        passed.append(reply_threads.SILENCE_SECONDS - 20)
        # A comment too long for one read, so that the clock is looked at again before the text.
        return Stream(b":" * 200_000 + b"\n\n", "Only just in time.")

    assert chat.say("Hello", answer).content == "From the spare."


def test_a_provider_that_dies_midway_or_a_fault_of_the_server_is_a_failure(chat, monkeypatch, caplog):
    heard = chat.say("Hello", "CHAT", Stream("Half ", finish_reason=None))
    assert (heard.types, heard.errorCode) == ("META MESSAGE ERROR", "MODEL_STREAM_BROKEN")
    assert last(chat) == ("FAILURE", "Half ")

    monkeypatch.setattr(reply_generation, "answer", lambda _turn: 1 / 0)
    assert chat.say("Hello").errorCode == "INTERNAL_ERROR"
    assert "ZeroDivisionError" in caplog.text


def test_a_reply_whose_server_died_is_closed_when_it_is_next_read(chat, buyer, later, monkeypatch):
    monkeypatch.setattr(reply_threads, "start", lambda _turn: None)
    chat.post("Hello")
    replies = Message.rows.of(buyer.tenant_id).filter(role="ASSISTANT")
    replies.update(content="Half ")
    chat.id = replies.get().conversation_id
    assert last(chat) == ("RUNNING", "Half ")

    later(seconds=61)

    assert last(chat) == ("FAILURE", "Half ")
    assert chat.messages[-1]["errorCode"] == "AGENT_MESSAGE_INTERRUPTED"


def test_deleting_the_conversation_ends_its_stream(chat, midway):
    stream, _hang = midway()

    chat.client.delete(ASSISTANT + "conversation/delete", id=chat.id).ok()

    assert stream.rest().errorCode == "AGENT_CONVERSATION_NOT_FOUND"
