"""A reply that fails says what happened, and what would help the member who reads it."""

from tests.assistant.conftest import Chat
from tests.llm.support import add
from tests.support.knowledge import knowledge_base
from tests.support.provider import Completion, outage
from tests.support.servers import Answer
from tools.knowledge import bases

WRONG_KEY = Answer({"error": {"message": "Incorrect API key."}}, 401)


def test_a_wrong_key_is_said_once_and_nothing_is_said_to_have_been_answered(chat, api, owner, provider):
    heard = chat.say("Hello", WRONG_KEY, WRONG_KEY)

    assert (heard.status, heard.warnings) == ("FAILURE", [])
    assert heard.errorMsg.endswith("API key. An administrator can test and change the model, under Models.")
    assert (
        Chat(api(owner), provider).say("Hello", WRONG_KEY, WRONG_KEY).errorMsg.endswith("Check the API key.")
    )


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
    bases.delete(base)

    chat.agent = with_model
    assert chat.say("Hello").errorMsg.startswith("The model of One was deleted.")
    chat.agent = with_base
    assert chat.say("Hello", "CHAT").errorMsg.startswith("The knowledge base of Two was deleted.")
