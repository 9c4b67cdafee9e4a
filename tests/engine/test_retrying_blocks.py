"""What `retry` finds, and leaves, inside blocks."""

import pytest

from agent_platform.errors import PlatformError
from tests.support.dsl import call, each, gate, note, parallel, script, workflow
from tests.support.runs import notes, once


def test_a_step_that_fails_again_deep_inside_fails_the_run_again(runs):
    runs.publish(workflow(parallel("both", [note("write", "refused")]), id="child"))
    run = runs.run(workflow(each("loop", [call("sub", "child")], times=1), note("after")))
    for _retry in range(2):
        assert (run.retry().status, run.errorCode, notes()) == ("FAILED", "NOTE_REFUSED", [])


def test_a_step_that_led_to_fail_and_then_succeeds_leaves_no_error_behind(runs, hooks):
    def refuse():
        raise PlatformError("BUSY", "Not now.")

    hooks["write"] = once(refuse)
    run = runs.run(workflow(note("write", on_error="FAIL")))
    assert (run.state["write_error"]["code"], run.retry().status) == ("BUSY", "SUCCEEDED")
    assert "write_error" not in run.state


@pytest.mark.parametrize("kind", ["loop", "parallel", "sub-workflow"])
def test_a_block_that_led_to_fail_goes_on_from_its_failed_member(runs, hooks, kind):
    def refuse():
        raise PlatformError("BUSY", "Not now.")

    body = [note("first"), script("one", "return 1", "log"), note("second"), script("two", "return 2", "log")]
    log = [{"key": "log", "merge": "append"}]
    runs.publish(workflow(*body, id="child", variables=log))
    block = {
        "loop": each("block", body, times=1, on_error="FAIL"),
        "parallel": parallel("block", body, on_error="FAIL"),
        "sub-workflow": call("block", "child", outputMap={"log": "{{$.log}}"}, on_error="FAIL"),
    }
    hooks["second"] = refuse
    run = runs.run(workflow(block[kind], variables=[] if kind == "sub-workflow" else log))
    assert run.retry().state["block_error"]["code"] == "BUSY"

    del hooks["second"]
    assert (run.retry().status, notes(), run.state["log"]) == ("SUCCEEDED", ["first", "second"], [1, 2])
    assert "block_error" not in run.state


def test_an_edit_is_asked_for_again_within_a_block_that_led_to_fail(runs):
    body = [note("first"), gate("ask", editable=["text"]), note("write", "{{$.text}}")]
    run = runs.run(workflow(each("loop", body, times=1, on_error="FAIL"), inputs="text"), text="a")
    run.answer({"hitl_approved": True, "text": "refused"}).retry()

    assert (run.answer({"hitl_approved": True, "text": "b"}).status, notes()) == ("SUCCEEDED", ["first", "b"])
