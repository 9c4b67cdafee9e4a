"""A run that did not succeed is reported as it ended, in the reader's language."""

from django.utils import translation

from planner.assistant import agents
from planner.assistant.models import BUILT_IN, Message
from planner.assistant.serializers import MessageView
from tests.assistant.conftest import chat_workflow
from tests.support.dsl import boom, echo, gate, note


def in_chinese(user):
    with translation.override("zh-hans"):
        return MessageView.of(user.identity(), Message.rows.of(user.tenant_id).latest("pk"))


def test_a_rejection_says_who_and_why(chat, runs, buyer):
    runs.publish(chat_workflow(gate("ask", name="Manager"), echo("reply", out="output")))
    [wait] = chat.say("Hello").execution["waits"]

    stop = chat.hear(chat.resume(wait, False, comment="Too dear")).execution["stop"]

    assert (stop["text"], stop["comment"]) == ("buyer rejected “Manager”.", "Too dear")
    assert chat.messages[1]["execution"]["waits"][0]["comment"] == "Too dear"
    assert "工作流" in in_chinese(buyer).content


def test_a_timeout_is_not_called_a_rejection(chat, runs, later):
    runs.publish(chat_workflow(gate("ask", timeout=60), echo("reply", out="output")))
    chat.say("Hello")

    later(minutes=2)

    assert chat.messages[-1]["content"].startswith("No answer came in time")
    assert chat.messages[-1]["execution"]["timedOut"]


def test_a_change_without_an_undo_is_not_said_to_be_undone(chat, runs):
    nodes = note("stays"), note("goes", compensation={"builtin": True}), boom("fail")
    runs.publish(chat_workflow(*nodes) | {"settings": {"recovery": "compensate"}})

    heard = chat.say("Hello")

    assert heard.errorMsg.endswith("Only a part of what it had written was undone.")
    assert [each["path"] for each in heard.execution["remains"]["nodes"]] == ["stays"]


def test_a_workflows_own_reply_is_never_translated(chat, runs, buyer):
    runs.publish(chat_workflow(echo("reply", "The run was cancelled.", out="output")))
    chat.say("Hello")

    assert in_chinese(buyer).content == "The run was cancelled."


def test_the_built_in_agent_is_named_in_the_readers_language_until_it_is_renamed(tenant):
    with translation.override("zh-hans"):
        agent = agents.of(tenant.pk).get(code=BUILT_IN)

    assert agent.name != agents.labels(agent)["name"] == "Assistant"
    agent.name = "小助手"
    assert agents.labels(agent)["name"] == "小助手"


def test_a_queued_run_frees_the_chat_says_why_and_reports_later(chat, runs):
    dsl = chat_workflow(gate("ask"), echo("reply", out="output"))
    runs.publish(dsl | {"settings": {"concurrency": {"limit": 1}}})
    [wait] = chat.say("First").execution["waits"]

    assert chat.say("Second").execution["queued"]
    assert chat.messages[-1]["content"].endswith("It is number 1 in the queue. Its result will appear here.")
    chat.hear(chat.resume(wait, True))
    second = [each for each in chat.messages if each["executionId"] not in (None, wait["executionId"])]
    assert [each["nodeId"] for each in second[-1]["execution"]["waits"]] == ["ask"]
