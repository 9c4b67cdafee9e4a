from agent_platform.llm.models import Quota
from planner.assistant import reply_threads
from tests.assistant.conftest import AGENTS, ASSISTANT, Chat, chat_workflow
from tests.support.dsl import (
    bell,
    boom,
    call,
    each,
    echo,
    event,
    gate,
    node,
    note,
    parallel,
    pause,
    script,
    tool,
    when,
    workflow,
)
from tests.support.runs import DEFINITIONS, Run, at_once, notes, work
from workflows.models import Definition, Execution

REPLY = echo("reply", "You said {{input}}", "output")


def found(runs, dsl, rule):
    report = runs.validate(dsl)
    return [
        (it["severity"], it["nodeId"]) for it in report["errors"] + report["warnings"] if it["rule"] == rule
    ]


def transcript(chat):
    return [(message["status"], message["content"]) for message in chat.messages[1:]]


def test_a_chat_workflow_replies_as_the_member_with_the_sub_workflows_it_was_published_with(
    chat, runs, buyer
):
    runs.publish(workflow(script("word", "return 'old'"), id="child"))
    reply = script("reply", "return {said: state.text, word: state.word}", "answer")
    nodes = call("child", "child", outputMap={"word": "{{word}}"}), reply
    runs.publish(chat_workflow(*nodes, agent=" Helper ", inputVar="text", outputVar="answer"))
    runs.publish(workflow(script("word", "return 'new'"), id="child"))

    heard = chat.say("你好")

    assert (heard.types, heard.route) == ("META MESSAGE DONE", "WORKFLOW")
    assert heard.content == heard.joined() == '{"said":"你好","word":"old"}'
    execution = Execution.rows.of(buyer.tenant_id).get()
    assert (execution.user_id, execution.headless, chat.provider.requests) == (buyer.pk, False, [])

    runs.publish(chat_workflow(tool("tables", "datamodel_list", out="output")))
    assert chat.say("List them").errorCode == "AGENT_PERMISSION_DENIED"


def test_a_chat_workflow_spends_its_agents_quota_and_is_stopped_by_it(chat, runs, tenant):
    runs.publish(chat_workflow(node("ask", "llm", prompt="{{input}}", outputVar="output")))
    Quota(tenant=tenant, dimension="AGENT", target="helper", period="DAY", token_limit=1).save()

    assert chat.say("Hello", "Hi.").content == "Hi."
    heard = chat.say("Hello again")

    assert (heard.types, heard.errorCode) == ("META ERROR", "AGENT_QUOTA_EXCEEDED")
    assert len(chat.provider.requests) == 1


def test_the_usage_log_shows_a_chat_workflows_prompt_to_its_member_alone(chat, runs, api, owner):
    runs.publish(chat_workflow(node("ask", "llm", prompt="{{input}}", outputVar="output")))
    chat.say("I am ill", "Rest.")

    [row] = api(owner).get("/agent/usage/page").ok()["list"]
    assert (row["scene"], row["inputText"]) == ("workflow", None)


def test_each_way_that_a_run_ends_is_told(chat, runs):
    runs.publish(chat_workflow(echo("other")))
    assert "wrote no reply to output" in chat.say("Hello").content

    runs.publish(
        chat_workflow(note("add", compensation={"builtin": True}), boom("fail"))
        | {"settings": {"recovery": "compensate"}}
    )
    heard = chat.say("Hello")
    assert (heard.type, heard.status) == ("ERROR", "FAILURE")
    assert "boom" in heard.errorMsg and heard.errorMsg.endswith("What it had written was undone.")

    runs.publish(chat_workflow(gate("ask"), REPLY))
    [wait] = chat.say("Hello").execution["waits"]
    assert "not approved" in chat.hear(chat.resume(wait, False)).content
    assert chat.messages[-2]["execution"]["waits"][0]["state"] == "REJECTED"

    runs.publish(chat_workflow(REPLY, variables=[{"key": "order", "required": True}]))
    count = len(chat.messages)
    assert (chat.post("Hello").error, len(chat.messages)) == ("WORKFLOW_INPUT_INVALID", count)


def test_a_reply_that_comes_after_answers_given_elsewhere_appears_in_the_conversation(chat, runs, later):
    nodes = gate("boss", assignees=["owner"]), gate("me", editable=["input"]), pause("nap", 60), REPLY
    runs.publish(chat_workflow(*nodes))
    heard = chat.say("Hello")
    [wait] = heard.of("WORKFLOW_CONFIRM")[0]["waits"]
    assert not wait["canAnswer"]
    assert chat.resume(wait, True).status == 403

    Run(runs.client, heard.executionId).approve()

    boss, mine = chat.messages[-1]["execution"]["waits"]
    assert (boss["state"], boss["answeredBy"], mine["state"]) == ("APPROVED", "owner", "OPEN")
    assert chat.hear(chat.resume(mine, True, edits={"input": "Bye\u202e"})).types == "META MESSAGE DONE"

    later(seconds=61)

    assert transcript(chat) == [
        ("SUCCESS", "The workflow is waiting for a decision. Its result will appear here."),
        ("SUCCESS", "The workflow is waiting. Its result will appear here."),
        ("SUCCESS", "You said Bye[U+202E]"),
    ]


def test_a_run_goes_on_when_its_client_leaves_or_its_stream_falls_silent(chat, runs, monkeypatch):
    runs.publish(chat_workflow(REPLY))
    chat.live("one").leave()
    work()
    assert transcript(chat) == [("SUCCESS", "You said one")]

    stream = chat.live("two")
    work()
    assert stream.rest().content == "You said two"

    with monkeypatch.context() as patch:
        patch.setattr(reply_threads, "SILENCE_SECONDS", 0)
        assert chat.live("three").rest().errorCode == "AGENT_STREAM_SILENT"
    work()
    assert transcript(chat)[-2:] == [("FAILURE", ""), ("SUCCESS", "You said three")]

    runs.publish(chat_workflow(gate("ask"), REPLY))
    chat.live("four").leave()
    work()
    last = chat.messages[-1]
    assert (last["status"], last["execution"]["waits"][0]["canAnswer"]) == ("SUCCESS", True)

    chat.client.delete(ASSISTANT + "conversation/delete", id=chat.id).ok()
    assert Run(chat.client, last["executionId"]).approve().status == "SUCCEEDED"


def test_stopping_cancels_the_run_only_for_one_who_may_cancel(chat, runs, api, owner, provider):
    runs.publish(chat_workflow(note("add", "{{input}}"), REPLY))
    boss = Chat(api(owner), provider)
    boss.agent = chat.agent

    for member, text in (chat, "buyer's"), (boss, "owner's"):
        stream = member.live(text)
        member.stop(stream.meta["messageId"]).ok()
        assert stream.rest().status == "CANCELLED"
    work()

    assert notes() == ["buyer's"]
    assert transcript(boss) == [("CANCELLED", "The run was cancelled.")]
    assert transcript(chat) == [("CANCELLED", ""), ("SUCCESS", "You said buyer's")]
    assert "The run was not cancelled" in chat.messages[1]["warnings"][0]


def test_an_agent_has_one_effective_chat_workflow(chat, runs, tenant):
    drafts = [runs.draft(chat_workflow(REPLY, id=code)) for code in ("one", "two")]
    replies = at_once(*(lambda it=it: runs.client.post(DEFINITIONS + "publish", id=it) for it in drafts))
    assert sorted(reply.status == 200 for reply in replies) == [False, True]
    holder = Definition.rows.of(tenant.pk).get(trigger_armed=True)
    assert runs.client.delete(AGENTS + "delete", id=chat.agent).error == "AGENT_DEF_IN_USE"

    newer = runs.publish(workflow(echo("plain"), id=holder.code))
    assert chat.say("Hello", "CHAT", "From the model.").route == "CHAT"
    runs.publish(chat_workflow(echo("reply", "From three", "output"), id="three"))

    assert runs.client.post(DEFINITIONS + "disable", id=newer).error == "WORKFLOW_AGENT_TAKEN"
    assert chat.say("Hello").content == "From three"


def test_v28_finds_an_agent_that_is_unknown_taken_or_not_named(runs, agent, api, outsider):
    agent()
    api(outsider).post(AGENTS + "create", {"code": "theirs", "name": "Theirs"}).ok()
    [finding] = runs.validate(chat_workflow(REPLY, agent="helpr"))["errors"]
    assert (finding["rule"], finding["path"]) == ("V28", "trigger.config.agentId")
    assert finding["fix"] == "Did you mean helper?"
    assert found(runs, chat_workflow(REPLY, agent="theirs"), "V28") == [("ERROR", None)]
    assert found(runs, chat_workflow(REPLY, agent=None), "V28") == [("WARNING", None)]
    assert found(runs, chat_workflow(REPLY, agent="platform_assistant"), "V28") == []

    runs.publish(chat_workflow(REPLY))
    assert found(runs, chat_workflow(REPLY), "V28") == []
    assert found(runs, chat_workflow(REPLY, id="rival"), "V28") == [("ERROR", None)]


def test_v20_finds_each_ending_without_a_reply(runs, agent):
    agent()
    runs.publish(workflow(script("own", "return 1", "output"), id="child"))
    test, yes = when("test", "input", "not_empty", yes="yes", no="no"), echo("yes", out="output", then="END")

    def silent(*nodes, **more):
        return [node for _severity, node in found(runs, chat_workflow(*nodes, **more), "V20")]

    assert found(runs, chat_workflow(test, yes, echo("no")), "V20") == [("WARNING", "no")]
    assert silent(test, yes, echo("no", out="output")) == []
    assert silent(test, echo("yes", out="output", then="join"), echo("no"), echo("join")) == ["join"]
    assert silent(test, yes, echo("no"), variables=[{"key": "output", "default": "Sorry."}]) == []
    assert silent(test, yes, echo("no", acknowledge=["V20"])) == []
    assert silent(test, yes, echo("no", then="FAIL")) == []
    assert silent(REPLY, outputVar="answer") == ["reply"]
    assert silent(call("sub", "child")) == ["sub"]
    assert silent(call("sub", "child", outputMap={"output": "{{output}}"})) == []
    assert silent(parallel("both", [echo("a")], [echo("b")])) == ["both"]
    assert silent(parallel("both", [echo("a")], [REPLY])) == []
    assert silent(each("loop", [REPLY], itemsVar="input", itemVar="item")) == ["loop"]


def test_a_chat_workflow_has_a_person_but_no_plan_hash_and_its_message_is_untrusted(runs, agent):
    agent()
    attended = chat_workflow(gate("ask"), event("news", "key"), bell("ring", "{{input}}"), REPLY)
    report = runs.validate(attended)

    assert report["errors"] + report["warnings"] == []
    flow = report["manifest"]["untrustedInputs"][0]
    assert (flow["sourceKind"], flow["sourceVar"], flow["sinkNodeId"]) == ("TRIGGER_CHAT", "input", "ring")
    assert found(runs, chat_workflow(bell("ring"), REPLY), "V11") == [("ERROR", "ring")]
    assert found(runs, chat_workflow(gate("ask", assignees=["nobody"]), REPLY), "V13") == [("ERROR", "ask")]
