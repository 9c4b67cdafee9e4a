"""A run that has failed, or was given up, can be cancelled and undone, and leaves nothing in an inbox."""

import pytest

from tests.approvals.conftest import approval, approver, deploy, manager, step
from tests.support.dsl import bell, boom, gate, node, note, parallel, pause, post, workflow
from tests.support.runs import RUNS, Crash, crash, notes, once, work
from tests.support.servers import Reset
from workflows.analysis import versions
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.engine import journal_sync

__all__ = ["approver", "deploy", "manager"]

UNDOABLE = note("row", compensation={"builtin": True})
SHOUT = node("shout", "plugin.shout", text="a")


@pytest.fixture
def plug_in(monkeypatch):
    """`plug_in(False)` takes the node type away, so that no driver can load a run that has it."""
    kind = NODE_TYPES["plugin.shout"]

    def install(present):
        if present:
            monkeypatch.setitem(NODE_TYPES, "plugin.shout", kind)
        else:
            monkeypatch.delitem(NODE_TYPES, "plugin.shout")
        versions._parsed.clear()
        journal_sync._folded.clear()

    return install


@pytest.fixture
def given_up(runs, plug_in, later):
    """Returns a run that was given up while these branches waited."""

    def run_it(*branches):
        run = runs.run(workflow(UNDOABLE, parallel("all", *branches, [pause("rest", 60)]), SHOUT))
        plug_in(False)
        later(seconds=61)
        assert (run.status, run.errorCode) == ("FAILED", "WORKFLOW_DEFINITION_UNREADABLE")
        return run

    return run_it


def todo(run):
    return run.client.get(RUNS + "wait/todo").ok()["list"]


@pytest.mark.parametrize(
    ("compensate", "status", "left"), [(True, "COMPENSATED", []), (False, "CANCELLED", ["row"])]
)
def test_a_failed_run_can_be_cancelled_and_undone(runs, compensate, status, left):
    run = runs.run(workflow(UNDOABLE, parallel("both", [boom("fail")], [gate("ask")])))
    assert (run.status, notes()) == ("FAILED", ["row"])

    run.cancel(compensate=compensate)
    assert (run.status, notes(), run.failedAtNode, bool(run.endTime)) == (status, left, "fail", True)
    assert run.client.post(RUNS + "retry", {"executionId": run.id}).status == 409
    assert run.client.post(RUNS + "cancel", executionId=run.id).status == 409


def test_a_failed_run_with_nothing_to_undo_is_cancelled_at_once(runs):
    run = runs.run(workflow(boom("fail")))

    assert run.client.post(RUNS + "cancel", executionId=run.id, compensate=True).ok()["status"] == "CANCELLED"


def test_a_run_that_is_given_up_leaves_the_inboxes_and_asks_again_when_retried(
    given_up, plug_in, deploy, manager
):
    deploy(step("manager"))
    run = given_up([gate("ask")], [approval("sign")])
    assert (run.waits, todo(run), manager.todo) == ([], [], [])
    assert (run.step("all[0]/ask")["status"], run.step("all[0]/ask")["nodeId"]) == ("SKIPPED", "ask")

    plug_in(True)
    run.retry().approve("all[0]/ask")
    manager.approve()
    assert run.status == "SUCCEEDED"


def test_a_run_that_was_given_up_can_be_cancelled_though_it_cannot_be_loaded(given_up):
    run = given_up([gate("ask")], [pause("long", 3600)])
    refusal = run.client.post(RUNS + "cancel", executionId=run.id, compensate=True)
    assert (refusal.error, run.status) == ("WORKFLOW_DEFINITION_UNREADABLE", "FAILED")

    assert (run.cancel().status, run.waits) == ("CANCELLED", [])


def test_a_run_that_was_given_up_can_be_undone_once_it_can_be_loaded(given_up, plug_in):
    run = given_up([gate("ask")])
    plug_in(True)

    assert (run.cancel(compensate=True).status, notes()) == ("COMPENSATED", [])


def test_a_doubt_in_a_run_that_was_given_up_can_be_answered_and_must_be(given_up, partner):
    partner.on("POST", "/pay", Reset())
    run = given_up([post("pay", partner.url + "/pay")])
    assert run.client.post(RUNS + "cancel", executionId=run.id).status == 409

    run.resume({"outcome": "happened"}).ok()
    work()
    assert (todo(run), run.cancel().status) == ([], "CANCELLED")


def test_a_write_that_was_under_way_when_its_run_was_given_up_is_in_doubt(runs, plug_in, hooks, later):
    hooks["ring"] = once(crash)
    run = runs.start(workflow(bell("earlier"), bell("ring"), SHOUT))
    with pytest.raises(Crash):
        work()
    plug_in(False)
    later(seconds=31)
    assert run.client.get(RUNS + "execution/receipt", id=run.id).ok()["inDoubt"] == ["ring"]
    assert (run.status, run.client.post(RUNS + "cancel", executionId=run.id).status) == ("FAILED", 409)

    plug_in(True)
    assert run.answer({"outcome": "happened"}).retry().status == "SUCCEEDED"
