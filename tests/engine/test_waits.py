"""Timers and events."""

from datetime import datetime

import pytest

from tests.support.dsl import each, event, gate, note, parallel, pause, workflow
from tests.support.runs import Crash, Runs, crash, notes
from workflows.engine import waits


def test_a_timer_fires_when_it_is_due_and_not_before(runs, later):
    run = runs.run(workflow(pause("rest", "{{delay}}"), inputs="delay"), delay="PT1H")
    due = datetime.fromisoformat(run.wait_at()["dueAt"])
    later(minutes=59)
    assert run.status == "INTERRUPTED"

    later(minutes=2)
    assert (run.status, run.state["rest_waited"]) == ("SUCCEEDED", True)
    assert datetime.fromisoformat(run.state["rest_resumed_at"]) >= due


def test_a_timer_finer_than_the_sweep_does_not_suspend(runs):
    assert (
        runs.run(workflow(each("loop", [pause("rest", 0.01)], times=3, interval=0.01))).status == "SUCCEEDED"
    )


@pytest.mark.parametrize(
    ("delay", "cause"), [("P367D", "366 days"), ("P1M", "P30D"), (-1, "negative"), (None, "null")]
)
def test_a_duration_from_the_state_is_checked(runs, delay, cause):
    run = runs.run(workflow(pause("rest", "{{delay}}"), inputs="delay"), delay=delay)

    assert run.status == "FAILED"
    assert cause in run.errorMsg


def test_an_event_wakes_every_execution_of_the_tenant_that_waits_on_exactly_its_key(runs, api, outsider):
    dsl = workflow(event("paid", "order-{{id}}"), inputs="id")
    first, second, other_case = runs.run(dsl, id="a"), runs.run("job", id="a"), runs.run("job", id="A")
    elsewhere = Runs(api(outsider)).run(dsl, id="a")

    assert runs.send("order-a", {"amount": 3}) == 2
    assert first.state["paid"] == second.state["paid"] == {"amount": 3}
    assert other_case.status == elsewhere.status == "INTERRUPTED"


def test_an_event_that_arrives_before_its_run_reaches_the_wait_is_kept_for_it(runs):
    runs.send("k", "too early")
    run = runs.run(workflow(gate("ask"), event("one", "k"), event("two", "k"), event("three", "k")))
    assert (runs.send("k", 1), runs.send("k", 2)) == (0, 0)

    run.approve()
    assert (run.state["one"], run.state["two"], run.wait_at()["nodeId"]) == (1, 2, "three")


def test_an_execution_takes_an_event_once(runs):
    run = runs.run(workflow(parallel("fan", [event("one", "k")], [event("two", "k")])))

    assert (runs.send("k"), run.wait_at()["nodeId"]) == (1, "two")


def test_two_events_at_once_answer_two_waits_of_one_run(runs, owner, monkeypatch):
    run = runs.run(workflow(parallel("fan", [event("one", "k")], [event("two", "k")])))
    take, overtakers = waits.take_event, [lambda: waits.send_event(owner.tenant_id, "k", 2)]

    def overtaken(wait):
        if overtakers:
            overtakers.pop()()
        return take(wait)

    monkeypatch.setattr(waits, "take_event", overtaken)
    runs.send("k", 1)

    assert run.status == "SUCCEEDED"
    assert (run.state["one"], run.state["two"]) == (1, 2)


def test_an_event_never_answers_a_gate(runs):
    run = runs.run(workflow(gate("ask")))

    assert (runs.send("ask", {"hitl_approved": True}), run.status) == (0, "INTERRUPTED")


def test_a_wait_for_an_event_can_time_out(runs, later):
    run = runs.run(workflow(event("paid", "k", timeout=60)))
    later(seconds=61)

    assert (run.state["paid_waited"], run.state["paid"]) == (False, None)


def test_the_sweep_delivers_an_event_whose_sender_died(runs, owner, monkeypatch, later):
    run = runs.run(workflow(event("paid", "k"), note("n")))
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(waits, "deliver", lambda event: crash())
        waits.send_event(owner.tenant_id, "k", 1)

    later(seconds=2)
    assert (run.status, notes()) == ("SUCCEEDED", ["n"])


def test_a_driver_that_dies_before_looking_for_a_kept_event_leaves_that_to_the_next(runs, monkeypatch, later):
    run = runs.start(workflow(event("paid", "k")))
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(waits, "take_event", lambda wait: crash())
        runs.send("k", 7)

    later(seconds=31)
    assert run.state["paid"] == 7
