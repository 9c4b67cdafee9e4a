import json

import pytest

from agent_platform.tenancy.models import AgentConfig
from tests.support.dsl import echo, gate, node, post, script, tool, workflow
from tests.support.runs import RUNS, Runs, at_once

VARIABLES = [
    {"key": "order", "type": "object", "required": True},
    {"key": "count", "type": "number", "default": 3},
    {"key": "log", "merge": "append"},
]


def test_the_input_is_the_initial_state_with_defaults(runs):
    run = runs.run(workflow(echo("a"), variables=VARIABLES), order={}, extra="kept")

    assert run.state == {"order": {}, "extra": "kept", "count": 3, "log": [], "a": "a"}
    assert (run.status, run.workflowVersion, run.durationMs >= 0) == ("SUCCEEDED", 1, True)


@pytest.mark.parametrize(
    ("given", "status", "words"),
    [
        ({}, 400, "order is required"),
        ({"order": {}, "count": "3"}, 400, 'count must be of type number, and it is "3"'),
        ({"order": {}, "count": True}, 400, "count must be of type number"),
        ({"order": {"big": "x" * 2**22}}, 413, "input is larger than the limit"),
        ([], 400, "input"),
    ],
    ids=["missing", "text", "boolean", "large", "no object"],
)
def test_a_bad_input_is_refused_and_stores_nothing(runs, given, status, words):
    runs.publish(workflow(echo("a"), variables=VARIABLES))
    reply = runs.client.post(RUNS + "run", {"code": "job", "input": given})

    assert (reply.status, words in reply.msg) == (status, True), reply
    assert runs.client.get(RUNS + "execution/page").ok()["total"] == 0


@pytest.mark.parametrize("code", ["nothing", "JOB", "job ", "\0"])
def test_an_unknown_code_is_404_on_every_database(runs, code):
    runs.publish(workflow(echo("a")))

    assert runs.client.post(RUNS + "run", {"code": code}).status == 404


def test_every_json_value_survives_the_trip(runs, partner):
    value = {
        "z": 2**80,
        "a": 'quote " slash \\ line \n nul \0 😀 \ud800',
        "list": [1, 1.5, None, True, {"k": []}],
    }
    partner.on("POST", "/in", lambda request: request.json)
    send = post("sent", partner.url + "/in", {"v": "{{copy}}"})
    run = runs.run(
        workflow(script("copy", "return state.v"), gate("ask"), send, inputs="v"), v=value
    ).approve()

    assert json.dumps(partner.requests[0].json["v"]) == json.dumps(value)
    assert json.dumps(run.state["sent"]["body"]["v"]) == json.dumps(value)


def test_a_value_in_a_tools_url_stays_a_value(runs, partner):
    runs.run(
        workflow(tool("get", "http_get", {"url": partner.url + "/a/{{id}}?q=1"}), inputs="id"),
        id="x/y?admin=1",
    )

    assert partner.requests[0].target == "/a/x%2Fy%3Fadmin%3D1?q=1"


def test_a_prompt_holds_readable_json(runs, provider, model):
    provider.reply("ok")
    ask = node("ask", "llm", prompt="Read {{who}}", systemPrompt="Be brief", temperature="{{heat}}")
    run = runs.run(workflow(ask, inputs="who heat"), who={"名": "张三", "n": None, "b": True}, heat=0.5)

    sent = provider.requests[0].json
    assert '{"名":"张三","n":null,"b":true}' in sent["messages"][-1]["content"]
    assert (sent["temperature"], run.state["llm_output"]) == (0.5, "ok")
    assert (run.step("ask")["modelId"], run.step("ask")["tokenSource"]) == (model.pk, "PROVIDER")


def test_an_empty_reply_is_retried_and_both_attempts_are_charged(runs, provider, model):
    provider.reply("", "at last")
    run = runs.run(workflow(node("ask", "llm", prompt="Say it", retry={"maxAttempts": 2, "backoffMs": 0})))

    assert run.trace == [("ask", "FAILURE"), ("ask", "SUCCESS")]
    assert run.totalTokens == sum(step["totalTokens"] for step in run.steps) == provider.total_tokens


def test_an_idempotency_key_gives_one_execution_for_a_user_and_code(runs, api, owner, teammate):
    teammate.permissions = ["agent:workflow:run"]
    teammate.save()
    runs.publish(workflow(echo("a")))

    def start(client, key="k"):
        return lambda: client.post(RUNS + "run", {"code": "job", "idempotencyKey": key}).ok()["id"]

    same = set(at_once(*[start(api(owner)) for _each in range(5)]))
    assert len(same) == 1
    assert len(same | {start(api(teammate))(), start(api(owner), "K")()}) == 3


def test_nothing_starts_while_the_tenants_switch_is_off(runs, tenant):
    runs.publish(workflow(echo("a")))
    AgentConfig.rows.of(tenant.pk).update(enabled=False)

    assert runs.client.post(RUNS + "run", {"code": "job"}).error == "AGENT_DISABLED"


def test_a_run_has_the_permissions_of_whoever_started_it(runs, api, teammate, partner):
    teammate.permissions = ["agent:workflow:run"]
    teammate.save()
    runs.publish(workflow(post("pay", partner.url)))
    run = Runs(api(teammate)).run("job")

    assert (run.errorCode, partner.requests) == ("AGENT_PERMISSION_DENIED", [])
    assert "agent:http:request" in run.errorMsg


def test_a_member_sees_the_runs_that_wait_for_them_and_no_others(runs, api, teammate, outsider):
    asked, private = runs.run(workflow(gate("ask", assignees=["teammate"]))), runs.run(workflow(gate("ask")))

    [row] = api(teammate).get(RUNS + "execution/page").ok()["list"]
    assert (row["id"], "state" in row, "waits" in row) == (asked.id, False, False)
    for client in api(teammate), api(outsider):
        assert client.get(RUNS + "execution/get", id=private.id).status == 404
        assert client.get(RUNS + "execution/stream", id=private.id).status == 404
        assert client.get(RUNS + "node-trace/list", executionId=private.id).status == 404
    assert api(outsider).post(RUNS + "cancel", executionId=private.id).status == 404


def test_the_page_filters_and_its_queries_do_not_grow(runs, django_assert_num_queries):
    runs.run(workflow(echo("a"), id="done"))
    waiting = [runs.run(workflow(gate("ask"))).id, runs.run("job").id]

    with django_assert_num_queries(4):
        found = runs.client.get(RUNS + "execution/page", status="INTERRUPTED", workflowCode="job").ok()
    assert [row["id"] for row in found["list"]] == waiting[::-1]


def test_wait_answers_when_the_run_can_only_wait_and_again_when_it_has_ended(runs, worker):
    runs.publish(workflow(echo("a"), gate("ask"), echo("b")))
    run = runs.client.post(RUNS + "run", {"code": "job"}, wait=30).ok()
    assert (run["status"], run["state"]) == ("INTERRUPTED", {"a": "a"})

    answer = {"executionId": run["id"], "waitId": run["waits"][0]["id"], "feedback": {"hitl_approved": True}}
    assert runs.client.post(RUNS + "resume", answer, wait=30).ok()["status"] == "SUCCEEDED"
