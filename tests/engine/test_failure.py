"""Retries, timeouts, error edges, FAIL, and `retry` from the failed step."""

import threading

import pytest

from tests.support.dsl import (
    boom,
    call,
    each,
    echo,
    gate,
    node,
    note,
    parallel,
    post,
    script,
    tool,
    when,
    workflow,
)
from tests.support.runs import RUNS, meanwhile, notes, work
from tests.support.servers import Answer, Hang
from tests.support.worker import eventually
from workflows.engine import driver

THRICE = {"maxAttempts": 3, "backoffMs": 0}


def get(node_id, url, **keys):
    return tool(node_id, "http_get", {"url": url}, **keys)


def test_a_passing_failure_is_retried_and_each_attempt_is_a_step(runs, partner):
    partner.on("GET", "/x", Answer(status=503), Answer(status=429), {"ok": True})
    run = runs.run(workflow(get("fetch", partner.url + "/x", retry={"maxAttempts": 3, "backoffMs": 5})))

    assert [(step["attempt"], step["status"]) for step in run.steps] == [
        (1, "FAILURE"),
        (2, "FAILURE"),
        (3, "SUCCESS"),
    ]
    assert (run.status, run.state["fetch"]["body"]) == ("SUCCEEDED", {"ok": True})


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (500, 3)])
def test_attempts_stop_at_the_limit_or_at_a_failure_that_will_not_pass(runs, partner, status, requests):
    partner.on("GET", "/x", Answer(b"no such luck", status))
    run = runs.run(workflow(get("fetch", partner.url + "/x", retry=THRICE)))

    assert (run.status, run.failedAtNode, len(partner.requests)) == ("FAILED", "fetch", requests)
    assert "no such luck" in run.errorMsg


def test_a_long_back_off_is_a_timer_that_doubles(runs, partner, later):
    partner.on("GET", "/x", Answer(status=503), Answer(status=503), {})
    run = runs.run(workflow(get("fetch", partner.url + "/x", retry={"maxAttempts": 3, "backoffMs": 60_000})))
    assert (run.status, run.wait_at()["kind"]) == ("INTERRUPTED", "timer")

    later(seconds=61)
    later(seconds=61)
    assert (run.status, len(partner.requests)) == ("INTERRUPTED", 2)

    later(seconds=61)
    assert run.status == "SUCCEEDED"


def test_an_error_edge_is_taken_after_the_last_attempt(runs, partner):
    partner.on("GET", "/x", Answer(status=500))
    fetch = get("fetch", partner.url + "/x", retry=THRICE, then="END", on_error="mend")
    run = runs.run(workflow(fetch, echo("mend", "{{fetch_error}}")))

    assert (run.status, len(partner.requests)) == ("SUCCEEDED", 3)
    assert run.state["mend"].keys() == {"message", "code", "status", "headers", "body"}


def test_an_error_edge_on_a_block_catches_its_members_and_closes_their_waits(runs):
    fan = parallel(
        "fan", [echo("kept"), gate("ask")], [gate("first"), boom("bad")], then="END", on_error="mend"
    )
    run = runs.run(workflow(fan, note("mend", "{{fan_error.code}}"))).approve("fan[1]/first")

    assert (run.status, run.waits, run.state["kept"]) == ("SUCCEEDED", [], "kept")
    assert notes() == ["WORKFLOW_SCRIPT_FAILED"]
    assert ("fan[0]/ask", "SKIPPED") in run.trace


def test_when_a_branch_fails_running_steps_are_recorded_and_no_new_one_starts(runs, hooks):
    began, release = threading.Event(), threading.Event()
    hooks["slow"] = lambda: (began.set(), release.wait())
    hooks["first"] = began.wait
    run = runs.start(workflow(parallel("fan", [echo("slow"), note("never")], [echo("first"), boom("bad")])))

    with meanwhile(work):
        eventually(lambda: ("fan[1]/bad", "FAILURE") in run.trace)
        assert run.status == "RUNNING"
        release.set()

    assert run.trace[-2:] == [("fan[0]/slow", "SUCCESS"), ("fan", "FAILURE")]
    assert (run.status, run.failedAtNode, notes()) == ("FAILED", "bad", [])


def test_retry_goes_on_from_the_failed_step_and_the_model_is_called_once_in_all(
    runs, partner, provider, model
):
    provider.reply("a fine reply")
    partner.on("POST", "/x", Answer(status=400), {"ok": True})
    ask = node("ask", "llm", prompt="Say something")
    run = runs.run(workflow(ask, post("send", partner.url + "/x", {"text": "{{llm_output}}"})))
    assert run.status == "FAILED"

    run.retry()
    assert (run.status, run.errorMsg, run.failedAtNode) == ("SUCCEEDED", None, None)
    assert (len(provider.requests), partner.requests[-1].json) == (1, {"text": "a fine reply"})
    assert run.totalTokens == run.step("ask")["totalTokens"] == provider.total_tokens > 0


def test_retry_keeps_finished_items_and_reopens_closed_waits_under_new_ids(runs, partner):
    partner.on("GET", "/0", {})
    partner.on("GET", "/1", Answer(status=404), {})
    loop = each("loop", [get("fetch", partner.url + "/{{i}}"), note("n", "{{i}}")], times=2, indexVar="i")
    run = runs.run(workflow(parallel("fan", [gate("ask")], [gate("go"), loop])))
    closed = run.wait_at("fan[0]/ask")["id"]

    run.approve("fan[1]/go")
    assert (run.status, run.waits, notes()) == ("FAILED", [], ["0"])

    run.retry()
    assert notes() == ["0", "1"]
    assert run.wait_at("fan[0]/ask")["id"] != closed
    assert run.approve().status == "SUCCEEDED"


def test_only_a_failed_run_can_be_retried(runs):
    run = runs.run(workflow(gate("ask")))
    reply = runs.client.post(RUNS + "retry", {"executionId": run.id})

    assert (reply.status, reply.error) == (409, "WORKFLOW_EXECUTION_STATE_INVALID")


def test_an_edge_to_fail_fails_the_run_with_its_message(runs):
    dsl = workflow(when("check", "stock", "gt", 0, yes="END", no="FAIL"), inputs="stock")
    dsl["edges"][-1]["message"] = "Only {{stock}} left"
    run = runs.run(dsl, stock=0)

    assert (run.status, run.errorMsg, run.failedAtNode) == ("FAILED", "Only 0 left", "check")


def test_fail_passes_the_blocks_of_its_own_workflow_and_is_caught_by_a_caller(runs):
    runs.publish(
        workflow(each("loop", [note("n", then="FAIL")], times=2, onItemError="continue"), id="child")
    )
    run = runs.run(workflow(call("sub", "child", then="END", on_error="mend"), note("mend")))

    assert (run.status, notes()) == ("SUCCEEDED", ["n", "mend"])


def test_retry_after_an_error_edge_to_fail_tries_the_step_again(runs, partner):
    partner.on("GET", "/x", Answer(status=404), {})
    run = runs.run(workflow(get("fetch", partner.url + "/x", on_error="FAIL")))

    assert (run.status, run.retry().status) == ("FAILED", "SUCCEEDED")


def test_a_step_that_is_told_its_deadline_times_out(runs, partner):
    partner.on("GET", "/x", Hang())
    run = runs.run(workflow(get("fetch", partner.url + "/x", timeoutSeconds=0.1)))

    assert (run.status, run.failedAtNode) == ("FAILED", "fetch")


@pytest.mark.parametrize("beside", [[], [[gate("ask")]]], ids=["alone", "on a thread"])
def test_a_step_that_ignores_its_deadline_is_given_up(runs, hooks, monkeypatch, beside):
    monkeypatch.setattr(driver, "GRACE_SECONDS", 0)
    release = threading.Event()
    hooks["stuck"] = release.wait
    run = runs.start(workflow(parallel("fan", [echo("stuck")], *beside), executionTimeoutSeconds=0.1))

    with meanwhile(work):
        eventually(lambda: ("fan[0]/stuck", "FAILURE") in run.trace)
        release.set()
    work()

    assert (run.status, run.errorCode) == ("FAILED", "WORKFLOW_STEP_TIMEOUT")
    assert ("fan[0]/stuck", "SUCCESS") not in run.trace


@pytest.mark.parametrize(
    "code",
    ["for (;;) {}", "return 'x'.repeat(5e6)", "const a = []; for (;;) a.push('x'.repeat(1e6) + a.length)"],
)
def test_a_looping_or_huge_script_fails_its_own_step_and_nothing_else(runs, code):
    bad = script("bad", code, timeoutMs=300, then="END", on_error="fine")
    run = runs.run(workflow(bad, script("fine", "console.log('still', 'here'); return 1")))

    assert run.trace == [("bad", "FAILURE"), ("fine", "SUCCESS")]
    assert run.step("fine")["logs"] == ["still here"]


def test_an_exception_in_a_tool_fails_its_step_and_shows_none_of_its_text(runs, hooks):
    hooks["a"] = lambda: {}["a password"]
    run = runs.run(workflow(echo("a")))

    assert run.errorCode == "WORKFLOW_STEP_CRASHED"
    assert "KeyError" in run.errorMsg
    assert "password" not in run.errorMsg


def test_a_route_that_nothing_takes_fails_the_step(runs):
    dsl = workflow(when("check", "x", yes="END", no="END"), inputs="x")
    del dsl["nodes"][0]["config"]["default"]

    assert runs.run(dsl, x=False).errorCode == "WORKFLOW_ROUTE_MISSING"


def test_only_objects_can_be_merged(runs):
    run = runs.run(workflow(echo("a", out="facts"), variables=[{"key": "facts", "merge": "merge"}]))

    assert (run.errorCode, run.state) == ("WORKFLOW_MERGE_INVALID", {"facts": {}})


def test_the_limit_on_steps_ends_a_run_past_any_error_handling(runs, settings):
    settings.AGENT_MAX_STEPS = 3
    run = runs.run(workflow(each("loop", [note("n")], times=10, onItemError="continue")))

    assert (run.status, run.errorCode, len(notes())) == ("FAILED", "LIMIT_EXCEEDED", 3)


def test_the_limit_on_output_counts_across_waits_and_still_lets_the_run_be_undone(runs, settings):
    settings.AGENT_MAX_RUN_BYTES = 2500
    write = note("n", compensation={"builtin": True})
    nodes = write, echo("a", "{{x}}"), gate("ask"), echo("b", "{{x}}"), note("never")
    run = runs.run(workflow(*nodes, inputs="x", recovery="compensate"), x="名" * 1500)
    assert run.status == "INTERRUPTED"

    run.approve()
    assert (run.status, run.errorCode, run.failedAtNode) == ("COMPENSATED", "LIMIT_EXCEEDED", "never")
    assert "limit of 2,500 bytes" in run.errorMsg


def test_the_limit_on_output_counts_what_is_kept_for_undos_across_waits(runs, settings):
    settings.AGENT_MAX_RUN_BYTES = 2500
    undo = {"compensate_ref": "note_add", "before_image": {"text": "{{x}}"}}
    nodes = echo("a", compensation=undo), gate("ask"), echo("b", compensation=undo), note("never")
    run = runs.run(workflow(*nodes, inputs="x"), x="名" * 1500).approve()

    assert (run.errorCode, run.failedAtNode) == ("LIMIT_EXCEEDED", "never")


def test_a_state_too_large_for_one_row_is_read_from_the_journal(runs, settings):
    settings.AGENT_MAX_VALUE_BYTES = 5000
    run = runs.run(workflow(echo("a", "{{x}}"), echo("b", "{{x}}"), inputs="x"), x="y" * 3000)

    assert run.state == dict.fromkeys("xab", "y" * 3000)
    assert run.step("a")["input"]["$cut"] is True
