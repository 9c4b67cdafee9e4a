import json
import threading

import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import AgentConfig
from tests.ai.conftest import TWICE, agent, offered, told
from tests.support.dsl import each, echo, parallel, workflow
from tests.support.provider import calls
from tests.support.runs import notes
from tests.support.servers import Hang
from tools import gateway
from tools.agents import MAX_CALLS
from tools.models import ToolDef
from workflows.models import Execution, Step

pytestmark = pytest.mark.usefixtures("model")


def echoes(*texts):
    return calls(*(("echo", {"text": text}) for text in texts))


def echo_the_goal(request):
    """A model that looks its goal up once, and answers with what it was told."""
    results = told(request.json)
    return results[0] if results else echoes(request.json["messages"][1]["content"])


def test_each_call_is_a_step_and_only_the_answer_and_trajectory_are_written(runs, provider):
    provider.reply(echoes("a"), calls(("note_add", {"text": "b"})), "It is a.")
    look = agent(goal="Find {{message}}", systemPrompt="Be brief.", trajectoryVar="trail", maxTokens=50)
    run = runs.run(workflow(look, inputs="message"), message="my order")

    assert [(s["path"], s["nodeType"], s["toolId"], s["totalTokens"] > 0) for s in run.steps] == [
        ("look[0]/model", "llm", None, True),
        ("look[0]/tool_0", "tool", "echo", False),
        ("look[1]/model", "llm", None, True),
        ("look[1]/tool_0", "tool", None, False),
        ("look[2]/model", "llm", None, True),
        ("look", "agent_loop", None, False),
    ]
    error = {"code": "AGENT_TOOL_NOT_OFFERED", "message": "note_add was not offered. Choose from: echo."}
    assert run.state == {
        "message": "my order",
        "answer": "It is a.",
        "trail": [
            {"round": 0, "tool": "echo", "args": {"text": "a"}, "result": "a", "error": None},
            {"round": 1, "tool": "note_add", "args": {"text": "b"}, "result": None, "error": error},
        ],
    }
    assert run.step("look[0]/model")["input"][1]["content"] == "Find <data>my order</data>"
    assert run.step("look[0]/tool_0")["input"] == {"text": "a"}
    assert [each["content"] for each in run.step("look[1]/model")["input"]] == ["<data>a</data>"]
    assert error["message"] in run.step("look[1]/tool_0")["warnings"][0]
    last = provider.chats[-1]
    assert [each["role"] for each in last["messages"]] == ["system", "user", *["assistant", "tool"] * 2]
    assert (last["messages"][0]["content"][:9], last["max_tokens"], notes()) == ("Be brief.", 50, [])


def test_the_goal_may_be_a_prompt_or_a_variable_but_only_one(runs, provider, found, settings):
    settings.AGENT_MAX_PROMPT_VALUE_CHARS = 4
    provider.reply("ok", "ok")
    runs.run(workflow(agent(goal="", prompt="Look.")))
    cut = runs.run(workflow(agent(goal="", inputVar="mail.body"), inputs="mail"), mail={"body": "Where?"})
    assert [chat["messages"][1]["content"] for chat in provider.chats] == [
        "Look.",
        'Answer this request: <data cut="first 4 of 6 characters">Wher</data>',
    ]
    assert "$.mail.body has 6 characters" in cut.step("look[0]/model")["warnings"][0]
    for keys in {"goal": ""}, {"prompt": "Too."}, {"trajectoryVar": "answer"}, {"tools": ["{{tool}}"]}:
        assert found(workflow(agent(**keys)), "V0") == [("E", "look")]


def test_the_calls_of_a_round_run_side_by_side_and_are_answered_in_order(runs, provider, hooks):
    hooks["a"] = hooks["b"] = lambda barrier=threading.Barrier(2): barrier.wait(20)  # noqa: B008
    provider.reply(echoes("a", "b", *range(MAX_CALLS - 1)), "ok")
    run = runs.run(workflow(agent(trajectoryVar="trail")))

    assert told(provider.chats[1])[:3] == ["<data>a</data>", "<data>b</data>", "0"]
    assert sum(step["nodeType"] == "tool" for step in run.steps) == MAX_CALLS
    assert "Only the first" in told(provider.chats[1])[-1]
    assert "Only the first" in run.step("look[0]/model")["warnings"][0]
    assert run.state["trail"][-1]["error"]["code"] == "LIMIT_EXCEEDED"


@pytest.mark.parametrize(
    ("lost", "requests", "made"), [("look[1]/model", 4, ["a", "b"]), ("look[1]/tool_0", 3, ["a", "b", "b"])]
)
def test_a_crash_loses_at_most_one_call(crashed, crash_before, provider, hooks, lost, requests, made):
    seen = []
    hooks["a"], hooks["b"] = lambda: seen.append("a"), lambda: seen.append("b")
    provider.reply(lambda request: [echoes("a"), echoes("b"), "ab"][len(told(request.json))])
    crash_before(lost)
    run = crashed(workflow(agent()))

    assert (run.state, len(provider.chats), seen) == ({"answer": "ab"}, requests, made)
    assert told(provider.chats[-1]) == ["<data>a</data>", "<data>b</data>"]
    assert run.totalTokens == provider.total_tokens


def test_stored_bytes_grow_as_the_rounds_do(runs, provider):
    def stored(rounds):
        provider.reply(*[echoes("x" * 3000)] * rounds, "ok")
        run = runs.run(workflow(agent(maxSteps=30, trajectoryVar="trail")))
        assert len(run.state["trail"]) == rounds
        journal = Step.of(Execution.rows.across_tenants().get(pk=run.id))
        return len(json.dumps(list(journal.values_list("input", "writes", "detail"))))

    assert stored(12) < 4.1 * stored(3)


def test_retry_and_the_timeout_are_for_each_model_call(runs, provider):
    provider.reply("", echoes("a"), "", "ok")
    run = runs.run(workflow(agent(retry=TWICE)))
    assert [(step["path"], step["status"], step["attempt"]) for step in run.steps[:5]] == [
        ("look[0]/model", "FAILURE", 1),
        ("look[0]/model", "SUCCESS", 2),
        ("look[0]/tool_0", "SUCCESS", 1),
        ("look[1]/model", "FAILURE", 1),
        ("look[1]/model", "SUCCESS", 2),
    ]

    provider.reply(Hang("late"))
    slow = runs.run(workflow(agent(timeoutSeconds=0.2)))
    assert slow.trace[0] == ("look[0]/model", "FAILURE")
    assert slow.errorCode in ("MODEL_NO_ANSWER", "WORKFLOW_STEP_TIMEOUT")


def test_a_loop_without_an_answer_fails_and_a_retry_asks_only_its_last_round(runs, provider):
    provider.reply(echoes("a"), echoes("b"), "At last.")
    run = runs.run(workflow(agent(maxSteps=2)))
    assert (run.errorCode, run.failedAtNode) == ("WORKFLOW_AGENT_LOOP_NOT_CONVERGED", "look")
    assert run.step("look[1]/model")["totalTokens"] > 0
    assert (run.retry().state, list(map(offered, provider.chats))) == (
        {"answer": "At last."},
        [["echo"], [], []],
    )

    provider.reply(echoes("a"))
    caught = runs.run(workflow(agent(maxSteps=1, on_error="sorry"), echo("sorry", "{{look_error.code}}")))
    assert caught.state["sorry"] == "WORKFLOW_AGENT_LOOP_NOT_CONVERGED"


def test_a_tool_that_has_become_a_write_since_publishing_is_not_called(runs, provider, lookup, partner):
    runs.publish(workflow(agent(tools=["lookup", "echo"])))
    provider.reply(*[calls(("lookup", {})), "ok"] * 2)
    runs.run("job")
    ToolDef.rows.across_tenants().update(risk_level="LOW")  # The API refuses this while it is in use.
    run = runs.run("job")

    assert list(map(offered, provider.chats[::2])) == [["lookup", "echo"], ["echo"]]
    assert "first" in told(provider.chats[1])[0] and "NOT_READ_ONLY" in told(provider.chats[3])[0]
    assert "was not offered lookup" in run.step("look[0]/model")["warnings"][0]
    assert len(partner.requests) == 1


def test_a_refusal_of_the_whole_run_fails_the_step_and_never_reaches_the_model(
    runs, provider, hooks, tenant, monkeypatch
):
    def spent():
        raise PlatformError("AGENT_QUOTA_EXCEEDED", "The quota is spent.")

    monkeypatch.setattr(gateway, "ADMISSION_SECONDS", 0)
    switch = AgentConfig.rows.of(tenant.pk)
    hooks["a"] = spent
    provider.reply(echoes("a"), "ok")
    run = runs.run(workflow(agent()))
    assert (run.errorCode, run.trace[1]) == ("AGENT_QUOTA_EXCEEDED", ("look[0]/tool_0", "FAILURE"))

    hooks["a"] = lambda: switch.update(enabled=False)
    assert (run.retry().errorCode, len(provider.chats)) == ("AGENT_DISABLED", 1)
    switch.update(enabled=True)
    assert (run.retry().state, told(provider.chats[1])) == ({"answer": "ok"}, ["<data>a</data>"])


def test_it_runs_in_items_and_branches_and_alike_in_the_sandbox(runs, provider, trial):
    provider.reply(echo_the_goal)
    items = each("all", [agent(goal="{{n}}")], times=2, indexVar="n", concurrency=2)
    items["config"] |= {"collect": "{{answer}}", "outputVar": "answers"}
    dsl = workflow(parallel("both", [items], [agent("other", goal="x", outputVar="more")]))
    run, tried = runs.run(dsl), trial(dsl)

    assert (run.state["answers"], run.state["more"]) == (
        ["<data>0</data>", "<data>1</data>"],
        "<data>x</data>",
    )
    assert ("both[0]/all[1]/look[0]/tool_0", "SUCCESS") in run.trace
    assert (tried.state, sorted(tried.trace), tried.totalTokens) == (
        run.state,
        sorted(run.trace),
        run.totalTokens,
    )

    provider.requests.clear()
    assert (trial(workflow(agent()), pinned={"look": "Pinned."}).state, provider.chats) == (
        {"answer": "Pinned."},
        [],
    )
