"""What `retry` finds, and leaves, inside blocks."""

from agent_platform.errors import PlatformError
from tests.support.dsl import call, each, note, parallel, workflow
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
