"""A reply that fails says what happened, and what would help the member who reads it."""

import pytest

from tests.assistant.conftest import Chat, chat_workflow
from tests.llm.support import add
from tests.support.dsl import node
from tests.support.knowledge import knowledge_base
from tests.support.provider import EMBEDDINGS, Completion, outage
from tests.support.servers import Answer

WRONG_KEY = Answer({"error": {"message": "Incorrect API key."}}, 401)
REFUSED = "The model's provider refused its API key."


def test_a_wrong_key_is_said_once_and_nothing_is_said_to_have_been_answered(chat, api, owner, provider):
    heard = chat.say("Hello", WRONG_KEY, WRONG_KEY)

    assert (heard.status, heard.warnings) == ("FAILURE", [])
    assert heard.errorMsg == f"{REFUSED} An administrator can test and change the model, under Models."
    details = Chat(api(owner), provider).say("Hello", WRONG_KEY, WRONG_KEY).errorMsg
    assert details.startswith(REFUSED) and provider.url in details and details.endswith("Check the API key.")


@pytest.mark.parametrize(
    "replies",
    [
        pytest.param([WRONG_KEY, "An answer"], id="sorting"),
        pytest.param(["CHAT", Answer("Incorrect page")], id="unreadable"),
        pytest.param(["BUILD", *[Answer({"error": "Incorrect load"}, 503)] * 9], id="planning"),
    ],
)
def test_a_member_reads_neither_the_providers_address_nor_its_reply(chat, provider, replies):
    told = repr(chat.say("Hello", *replies))

    assert "provider" in told
    assert provider.url not in told and "Incorrect" not in told


def test_nor_when_a_search_or_a_chat_workflow_calls_the_model(
    chat, agent, runs, owner, provider, embedding_model
):
    runs.publish(chat_workflow(node("ask", "llm", prompt="{{input}}", outputVar="output")))
    failed = chat.say("Hello", WRONG_KEY).errorMsg
    assert "provider" in failed and provider.url not in failed and "Incorrect" not in failed

    base = knowledge_base(owner, {"a.md": "Leave"}, embedding_model=embedding_model)
    provider.on("POST", EMBEDDINGS, WRONG_KEY)
    chat.id, chat.agent = None, agent("reader", knowledgeBaseId=base.pk)
    [warning] = chat.say("Leave?", "CHAT", "Yes").warnings
    assert warning.endswith(REFUSED)


def test_an_outage_is_said_to_be_worth_another_try_once_on_either_route(chat):
    for verdict, tries in ("CHAT", 1), ("BUILD", 3):
        assert chat.say("Hello", verdict, *outage() * tries).errorMsg.count("try again in a while") == 1


def test_a_reply_that_is_cut_off_keeps_its_text_and_names_no_setting_of_a_node(chat):
    heard = chat.say("Hello", "CHAT", Completion("It was a dark", finish_reason="length"))

    assert (heard.errorCode, heard.content) == ("MODEL_REPLY_TRUNCATED", "It was a dark")
    assert "Ask for less" in heard.errorMsg and "maxTokens" not in heard.errorMsg


def test_a_deleted_model_or_base_is_named_by_its_agent(chat, agent, owner, model):
    spare, base = add(model, "spare"), knowledge_base(owner, {"a.md": "Leave"})
    with_model, with_base = agent("one", modelId=spare.pk), agent("two", knowledgeBaseId=base.pk)
    spare.delete()
    base.delete()  # An earlier release allowed this.

    chat.agent = with_model
    assert chat.say("Hello").errorMsg.startswith("The model of One was deleted.")
    chat.agent = with_base
    assert chat.say("Hello", "CHAT").errorMsg.startswith("The knowledge base of Two was deleted.")
