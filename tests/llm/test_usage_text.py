"""Who reads a prompt in the usage log, and how long it stays there."""

from importlib import import_module

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from agent_platform.llm import failover
from agent_platform.llm.models import UsageLog
from agent_platform.tenancy.models import User
from planner.assistant.models import Conversation, Message
from tests.assistant.conftest import ASSISTANT, Chat, _quick, agent, chat_workflow
from tests.sandbox.conftest import post, trial
from tests.support.dsl import gate, node, workflow
from tests.support.knowledge import knowledge_base
from tests.support.provider import Stream, outage
from tests.support.runs import DEFINITIONS
from tests.support.servers import Hang
from workflows.executions import retention
from workflows.models import Execution

__all__ = ["_quick", "agent", "post", "trial"]

PAGE = "/agent/usage/page"


def llm(node_id="ask", out="output"):
    return node(node_id, "llm", prompt="About {{input}}", outputVar=out)


def holding(word):
    """The scenes of the rows whose stored text has this word."""
    rows = UsageLog.rows.across_tenants().filter(input_text__contains=word)
    return list(rows.order_by("pk").values_list("scene", flat=True))


def delete(chat):
    chat.client.delete(ASSISTANT + "conversation/delete", id=chat.id).ok()


@pytest.fixture
def chats(api, owner, provider, model):
    def begin(agent_id):
        chat = Chat(api(owner), provider)
        chat.agent = agent_id
        return chat

    return begin


def test_a_prompt_is_shown_only_to_the_user_it_was_sent_for(
    runs, trial, api, client, provider, model, tenant
):
    provider.reply(lambda request: "fine")
    dsl = workflow(llm(), gate("check", assignees=["auditor"]), inputs="input")
    auditor = User.objects.create_user(
        "auditor", tenant=tenant, is_staff=True, permissions=["agent:usage:query"]
    )
    runs.run(dsl, input="salary")
    trial(dsl, input={"input": "salary"})
    assert [row["inputText"] for row in api(auditor).get(PAGE).ok()["list"]] == [None, None]
    assert ["salary" in row["inputText"] for row in runs.client.get(PAGE).ok()["list"]] == [True, True]

    client.force_login(auditor)
    for row in UsageLog.rows.of(tenant.pk):
        page = client.get(f"/admin/llm/usagelog/{row.pk}/change/")
        assert (page.status_code, "salary" in page.text) == (200, False)
    assert "/change/" not in client.get("/admin/llm/usagelog/", {"q": "salary"}).text


def test_a_deleted_conversation_takes_its_texts_along_and_leaves_the_figures(
    chats, agent, owner, embedding_model, settings, provider
):
    settings.AGENT_ASSISTANT_SUGGESTIONS = True
    base = knowledge_base(owner, {"a.md": "Hotels are paid."}, embedding_model=embedding_model)
    helper = agent(knowledgeBaseId=base.pk)
    gone, kept = chats(helper), chats(helper)
    gone.say("my illness", "CHAT", "Sorry.", "[]")
    gone.say("plan for my illness", "BUILD", {"refusal": "No."})
    kept.say("my holiday", "CHAT", "Enjoy.", "[]")
    assert len(set(holding("illness"))) == 5

    delete(gone)
    assert (holding("illness"), len(holding("holiday"))) == ([], 4)
    assert gone.client.get("/agent/usage/summary").ok()["totalTokens"] == provider.total_tokens


def test_a_reply_that_is_being_written_at_the_deletion_leaves_no_text(chats, agent):
    chat, hang = chats(agent()), Hang()
    stream = chat.live("my illness", "CHAT", Stream("So ", hang, "sorry"))
    stream.until("MESSAGE")
    delete(chat)
    hang.release()
    stream.rest()
    assert holding("illness") == []


def test_a_request_that_is_repeated_after_the_deletion_leaves_no_text(chats, agent, monkeypatch, provider):
    chat = chats(agent())
    chat.say("hello", "CHAT", "Hi.")

    def pause(*_times):
        delete(chat)
        return True

    monkeypatch.setattr(failover, "_pause", pause)
    chat.say("my illness", "CHAT", outage()[0], "Sorry.")
    assert (len(provider.chats), holding("illness")) == (5, [])


def test_a_chat_workflow_leaves_no_text_before_or_after_its_conversations_deletion(
    chats, agent, runs, browser, later
):
    chat = chats(agent())
    nap = node("nap", "wait", waitType="duration", duration=600)
    runs.publish(chat_workflow(llm("first", "draft"), nap, llm()))
    chat.say("my illness", "One.", "Two.")
    assert holding("illness") == ["workflow"]

    browser.post(f"/admin/assistant/conversation/{chat.id}/delete/", {"post": "yes"})
    later(seconds=601)
    assert (len(chat.provider.chats), holding("illness")) == (2, [])


def test_a_run_that_is_deleted_or_cleared_away_takes_its_prompts_along(
    runs, provider, model, settings, later
):
    provider.reply(lambda request: "fine")
    deleted = runs.publish(workflow(llm(), inputs="input"))
    runs.run("job", input="salary")
    runs.run(workflow(llm(), inputs="input", id="other"), input="bonus")
    runs.client.post(DEFINITIONS + "force-delete", id=deleted).ok()
    assert (holding("salary"), holding("bonus")) == ([], ["workflow"])

    settings.AGENT_RETENTION_DAYS = 1
    later(days=2)
    retention.clear()
    assert holding("bonus") == []


def test_the_upgrade_erases_what_deletions_left_behind_and_links_the_rest(chats, agent, runs, provider):
    helper, desk = agent(), agent("desk")
    runs.publish(chat_workflow(llm(), agent="desk", id="answers"))
    gone, kept, gone_flow, kept_flow = chats(helper), chats(helper), chats(desk), chats(desk)
    gone.say("my illness", "CHAT", "Sorry.")
    kept.say("my holiday\n<data>", "CHAT", "Enjoy.")
    kept.say("thanks", "CHAT", "Welcome.")
    gone.say("thanks", "CHAT", "Welcome.")
    gone_flow.say("my illness", "Sorry.")
    kept_flow.say("my party", "Enjoy.")
    provider.reply(lambda request: "fine")
    run = runs.run(workflow(llm(), inputs="input"), input="illness")
    runs.run("job", input="party")

    # As the released version left them: no row names its conversation, and deletions erased nothing.
    rows = UsageLog.rows.across_tenants()
    rows.update(conversation_id=None)
    before = list(rows.all())
    Conversation.rows.across_tenants().filter(pk__in=[gone.id, gone_flow.id]).delete()
    Execution.rows.across_tenants().filter(pk=run.id).delete()
    rows.bulk_update(before, ["input_text", "text_time"])
    assert (len(holding("illness")), Message.rows.across_tenants().count()) == (6, 6)

    name = "0002_erase_deleted_texts"
    apps = MigrationLoader(connection).project_state(("assistant", name)).apps
    import_module(f"planner.assistant.migrations.{name}").erase_deleted_texts(apps, None)
    assert (holding("illness"), len(holding("holiday")), len(holding("party"))) == ([], 4, 2)
    delete(kept)
    delete(kept_flow)
    assert (holding("holiday"), holding("party")) == ([], ["workflow"])
