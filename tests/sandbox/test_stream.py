"""What may be tried, how a trial compares with a real run, and how its stream ends."""

import asyncio
import gc
import json
import threading
from contextlib import aclosing

from asgiref.sync import async_to_sync

from agent_platform.tenancy.models import AgentConfig
from tests.sandbox.conftest import NO, SANDBOX, YES, Tried, events_in, events_of
from tests.support.dsl import (
    bell,
    boom,
    call,
    each,
    echo,
    event,
    gate,
    parallel,
    script,
    tool,
    when,
    workflow,
)
from tests.support.runs import RUNS
from tests.support.servers import Hang
from workflows import sandbox
from workflows.sandbox import trials

LOG = {"key": "log", "merge": "append"}


def test_a_draft_that_could_not_be_published_is_tried_and_one_that_cannot_run_is_refused(
    post, trial, runs, api, teammate, outsider, tenant, settings
):
    draft = workflow(gate("ask", onReject="continue"), bell("ring"), echo("lost", "{{unwritten}}"))
    assert not runs.validate(draft)["passed"]
    tried = trial(json.dumps(draft), answers={"ask": NO})
    assert tried.trace == [("ask", "SUCCESS"), ("ring", "SUCCESS"), ("lost", "FAILURE")]

    runs.publish(workflow(each("loop", [echo("inner")], times=1), id="child"))
    needy = workflow(echo("a"), variables=[{"key": "order", "required": True}])
    settings.AGENT_MAX_NESTING = 1
    for dsl, status, told in [
        ("{", 400, "line 1"),
        ({}, 400, "nodes"),
        (workflow(echo("a", then="nowhere")), 400, "nowhere"),
        (workflow(echo("a"), echo("b", then="a")), 400, "cannot run"),
        (workflow(echo("a"), when("b", "a", yes="a", no="END")), 400, "cycle"),
        (workflow(call("again", "job")), 400, "cycle"),
        (workflow(call("sub", "child")), 400, "nest deeper"),
        (workflow(call("sub", "absent")), 409, "absent"),
        (needy, 400, "order is required"),
    ]:
        answer = post(dsl)
        assert (answer.status, told in answer.msg) == (status, True), answer
    assert post(workflow(call("sub", "child")), user=outsider).error == "WORKFLOW_SUB_WORKFLOW_NOT_FOUND"
    assert (post(draft, user=teammate).status, api(None).post(SANDBOX).status) == (403, 401)
    AgentConfig.rows.of(tenant.pk).update(enabled=False)
    assert post(draft).error == "AGENT_DISABLED"


def test_nested_workflows_end_as_real_runs_of_them_do(trial, runs):
    doubling = script("double", "if (state.x == 3) throw new Error('three'); return state.x * 2")
    runs.publish(workflow(doubling, gate("inner"), id="child", inputs="x"))
    sub = call("sub", "child", inputMap={"x": "{{item}}"}, outputMap={"log": "{{double}}"})
    fork = parallel(
        "fork",
        [when("big", "item", "gt", 1, yes="large", no="END"), echo("large", "{{item}}", "log")],
        [script("square", "return state.item ** 2")],
    )
    editing = gate("ask", editable=["items"])
    edited = {**YES, "items": [5, 3]}
    loop = {"itemsVar": "items", "outputVar": "all"}
    for number, (nodes, answers, status) in enumerate(
        [
            ([each("loop", [fork], collect="{{square}}", concurrency=2, **loop)], {}, "SUCCEEDED"),
            (
                [editing, each("loop", [sub], onItemError="continue", **loop)],
                {"ask": edited, "inner": YES},
                "SUCCEEDED",
            ),
            ([each("loop", [sub, echo("after", out="log")], **loop)], {"inner": NO}, "FAILED"),
            ([each("outer", [each("loop", [fork], **loop)], times=2), editing], {"ask": NO}, "REJECTED"),
            (
                [parallel("both", [echo("a", out="log")], [boom("b")], on_error="c"), echo("c")],
                {},
                "SUCCEEDED",
            ),
            ([echo("first"), parallel("both", [echo("a")], [event("paid", "order")])], {}, "INTERRUPTED"),
        ]
    ):
        dsl = workflow(*nodes, id=f"job{number}", inputs="items", variables=[LOG])
        tried, run = trial(dsl, input={"items": [1, 2, 3]}, answers=answers), runs.run(dsl, items=[1, 2, 3])
        while gates := [wait for wait in run.waits if wait["kind"] == "confirm"]:
            run.answer(answers[gates[0]["nodeId"]], gates[0]["path"])
        assert (tried.status, run.status, tried.state) == (status, status, run.state)
        assert tried.last.get("errorMsg") == run.errorMsg


def test_its_events_and_changes_have_the_shapes_of_a_real_run(trial, runs, make_form):
    adding = tool("add", "form_data_create", {"code": make_form(), "data": {"sku": "A"}})
    for number, ending in enumerate([gate("ask", message="Go on?"), boom("fails"), echo("last")]):
        dsl = workflow(each("loop", [echo("item")], times=1), ending, id=f"job{number}")
        tried, run = trial(dsl), runs.run(dsl)
        meta, *real = events_of(runs.client.get(RUNS + "execution/stream", id=run.id))
        assert (tried.meta.keys(), tried.meta["executionId"]) == (meta.keys(), None)
        for ours, theirs in zip([*tried.nodes, tried.last], real, strict=True):
            for wait, real_wait in zip(ours.get("waits", []), theirs.get("waits", []), strict=True):
                real_wait |= {"id": None, "executionId": None, "createTime": wait["createTime"]}
                real_wait["manifest"]["workflow"]["version"] = None
            assert {key: ours[key] for key in theirs} == theirs | {"executionId": None, "seq": ours["seq"]}

    [change] = trial(workflow(adding)).changes
    receipt = runs.client.get(RUNS + "execution/receipt", id=runs.run(workflow(adding)).id).ok()
    [written] = receipt["changes"]
    assert change | {"time": written["time"], "dryRun": None} == written


def test_it_ends_at_the_step_limit_and_at_the_time_limit(trial, post, settings, monkeypatch, partner, hooks):
    settings.AGENT_MAX_STEPS = 5
    tried = trial(workflow(each("loop", [echo("item")], times=100, onItemError="continue")))
    assert (tried.errorCode, "5 steps" in tried.errorMsg, len(tried.trace)) == ("LIMIT_EXCEEDED", True, 7)

    partner.on("GET", "/slow", Hang())
    slow = tool("slow", "http_get", {"url": f"{partner.url}/slow"}, on_error="END")
    tried = trial(workflow(slow | {"timeoutSeconds": 0.05}))
    assert (tried.status, list(tried.state)) == ("SUCCEEDED", ["slow_error"])

    monkeypatch.setattr(trials, "MAX_SECONDS", 0.3)
    released = threading.Event()
    hooks["deaf"] = released.wait
    for stuck in slow, echo("deaf"):
        tried = trial(workflow(stuck))
        assert (tried.type, tried.errorCode, tried.nodes) == ("ERROR", "LIMIT_EXCEEDED", [])
        assert "limit of 0.3 s" in tried.errorMsg
    released.set()


def test_nothing_happens_until_the_next_event_is_asked_for_and_a_deactivated_user_stops_it(
    owner, hooks, monkeypatch
):
    monkeypatch.setattr("tools.gateway.ADMISSION_SECONDS", 0)
    hooks["second"] = lambda: 1 / 0
    dsl = workflow(echo("first"), echo("second", on_error="END"))
    events = sandbox.start(owner.identity(), dsl, {}, {}, {}).events()
    seen = [next(events), next(events)]
    owner.is_active = False
    owner.save()
    tried = Tried([*seen, *events])
    assert (tried.state, tried.errorCode) == ({"first": "first"}, "AGENT_NO_LOGIN_CONTEXT")


def test_it_keeps_pace_with_its_client_and_stops_with_it(post, hooks, monkeypatch):
    ran = []
    hooks["item"] = lambda: ran.append(1)
    dsl = workflow(each("loop", [echo("item")], times=5000))

    async def leave(response):
        async with aclosing(response._iterator) as lines:
            for _line in range(5):
                await anext(lines)
            await asyncio.sleep(0.05)

    async def stall(response):
        lines = aiter(response)
        first = await anext(lines)
        await asyncio.sleep(trials.MAX_SECONDS)
        return events_in(first + b"".join([line async for line in lines]))

    async_to_sync(leave)(post(dsl).response)
    assert len(ran) == 3

    monkeypatch.setattr(trials, "MAX_SECONDS", 0.2)
    tried = Tried(async_to_sync(stall)(post(dsl).response))
    assert (tried.errorCode, tried.nodes) == ("LIMIT_EXCEEDED", [])


def test_a_tenant_has_only_so_many_trials_at_once_and_each_frees_its_seat(post, settings, outsider):
    settings.AGENT_MAX_TRIALS = 1
    dsl = workflow(echo("a"))
    first, second = post(dsl), post(dsl)
    assert (second.status, second.error, second.response["Retry-After"]) == (429, "SANDBOX_BUSY", "5")
    assert events_of(post(dsl, user=outsider))[-1]["status"] == "SUCCEEDED"

    events_of(first)
    never_read = post(dsl)
    assert (never_read.status, post(dsl).status) == (200, 429)
    del never_read
    gc.collect()
    assert events_of(post(dsl))[-1]["status"] == "SUCCEEDED"
