from agent_platform.llm.models import UsageLog
from tests.assistant.conftest import Chat
from tests.llm.support import add
from tests.support.dsl import gate, note, script, tool, workflow
from tests.support.provider import Stream
from tests.support.runs import DEFINITIONS, notes
from tests.support.servers import Hang
from tests.support.worker import eventually
from workflows.models import Execution

NOTING = workflow(gate("ask", message="Add it?"), note("add", "hello")) | {
    "name": "Add a note",
    "description": "Asks, and adds a note.",
}


def test_a_request_to_build_gives_a_draft_that_is_confirmed_and_answered_in_the_chat(chat, buyer):
    heard = chat.say("Add a note", '{"intent": "build"}', workflow(tool("add", "no_such_tool")), NOTING)

    assert heard.types == "META PLANNING MESSAGE WORKFLOW_DRAFT DONE"
    assert [each["outcome"] for each in heard.of("PLANNING")] == ["STARTED", "REJECTED", "ACCEPTED"]
    assert (heard.route, heard.content) == ("PLANNER", "Asks, and adds a note.")
    calls = UsageLog.rows.of(buyer.tenant_id).values_list("scene", "agent_code")
    assert set(calls) == {("assistant_classifier", "helper"), ("assistant_planner", "helper")}
    [draft] = heard.of("WORKFLOW_DRAFT")
    assert chat.messages[-1]["draft"]["status"] == draft["status"] == "DRAFT"

    body = {"defId": draft["defId"], "planHash": draft["manifest"]["planHash"]}
    assert chat.run(defId=draft["defId"]).status == 428
    assert chat.run(**body, conversationId=10**6).status == 404
    first, second = chat.hear(chat.run(**body)), chat.hear(chat.run(**body))

    assert first.types == "META MESSAGE WORKFLOW_CONFIRM DONE"
    assert (second.messageId, first.conversationId) == (first.messageId, heard.conversationId)
    assert Execution.rows.of(buyer.tenant_id).count() == 1
    [wait] = first.of("WORKFLOW_CONFIRM")[0]["waits"]
    assert (wait["message"], wait["canAnswer"], notes()) == ("Add it?", True, [])

    done = chat.hear(chat.resume(wait, True))

    assert (done.types, done.content, notes()) == ("META MESSAGE DONE", "Add a note has finished.", ["hello"])
    assert chat.resume(wait, False).status == 409
    _question, drafted, asked, finished = chat.messages
    assert (drafted["draft"]["status"], drafted["draft"]["executionId"]) == ("PUBLISHED", done.executionId)
    [card] = asked["execution"]["waits"]
    assert (card["state"], card["answeredBy"], card["canAnswer"]) == ("APPROVED", "buyer", False)
    assert finished["execution"]["status"] == "SUCCEEDED"


def test_a_later_message_revises_the_draft_or_begins_another(chat, runs):
    first = chat.say("Add a note", "BUILD", NOTING).draft
    assert "REVISE" not in chat.provider.chats[0]["messages"][0]["content"]

    revised = chat.say("Without asking", "Revise.", workflow(note("add"))).draft
    assert "<data>Add a note</data>" in chat.provider.chats[-2]["messages"][0]["content"]
    other = chat.say("Now count", "BUILD", workflow(script("one", "return 1"))).draft

    assert (revised["code"], revised["version"]) == (first["code"], 2)
    assert other["code"] != first["code"]

    runs.client.delete(DEFINITIONS + "delete", id=other["defId"]).ok()
    assert chat.messages[-1]["draft"] is None
    assert "There is no definition" in chat.messages[-1]["warnings"][0]

    refused = chat.say("Make me tea", "BUILD", {"refusal": "No tool makes tea."})
    assert (refused.type, refused.errorMsg) == ("ERROR", "No tool makes tea.")


def test_running_what_another_published_takes_the_permission_to_run(chat, runs, api, owner, provider):
    runs.publish(workflow(note("add")))
    assert chat.run(code="job").status == 403
    assert "either defId" in chat.run().msg

    own = Chat(api(owner), provider)
    heard = own.hear(own.run(code="job"))

    assert (heard.events[0]["title"], heard.content, notes()) == ("job", "job has finished.", ["add"])


def test_what_a_rounds_errors_quote_from_the_model_is_moderated(chat):
    heard = chat.say("Add a note", "BUILD", workflow(tool("add", "note\u202e_add")), NOTING)
    assert "note[U+202E]_add" in heard.of("PLANNING")[1]["errors"][0]["message"]


def test_an_agent_that_names_a_model_plans_with_it(chat, agent, model):
    chat.agent = agent("private", modelId=add(model, "in_house").pk)
    assert chat.say("Add a note", "BUILD", NOTING).draft
    assert [each["model"] for each in chat.provider.chats] == ["in_house"] * 2


def test_a_plan_is_followed_as_it_is_written_so_stopping_ends_its_request(chat, buyer):
    stream = chat.live("Add a note", "BUILD", Stream('{"nodes"', hang := Hang(), ": []}"))
    hang.wait()

    chat.stop(stream.meta["messageId"]).ok()
    assert stream.rest().status == "CANCELLED"
    hang.release()

    planning = UsageLog.rows.of(buyer.tenant_id).filter(scene="assistant_planner")
    eventually(planning.filter(outcome="CANCELLED").exists)
