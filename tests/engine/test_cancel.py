import threading

from tests.support.dsl import each, echo, gate, node, note, parallel, pause, post, workflow
from tests.support.runs import DEFINITIONS, RUNS, meanwhile, notes, work
from tests.support.servers import Answer, Hang, Reset
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.models import Step


def cancel(run):
    return run.client.post(RUNS + "cancel", executionId=run.id)


def test_after_a_cancel_at_item_two_of_a_hundred_no_later_item_starts(runs, hooks):
    reached, release = threading.Event(), threading.Event()
    hooks["1"] = lambda: (reached.set(), release.wait())
    run = runs.start(
        workflow(each("loop", [echo("look", "{{i}}"), note("n", "#{{i}}")], times=100, indexVar="i"))
    )

    with meanwhile(work):
        reached.wait()
        assert cancel(run).ok()["status"] == "CANCELLED"
        release.set()

    assert (run.status, notes()) == ("CANCELLED", ["#0"])


def test_a_cancel_closes_open_waits_and_the_run_cannot_be_resumed(runs, later):
    run = runs.run(workflow(parallel("fan", [gate("ask")], [pause("rest", 60), note("never")])))
    answer = {
        "executionId": run.id,
        "waitId": run.wait_at("fan[0]/ask")["id"],
        "feedback": {"hitl_approved": True},
    }

    cancelled = cancel(run).ok()
    later(seconds=61)

    assert (cancelled["status"], cancelled["waits"], notes()) == ("CANCELLED", [], [])
    assert runs.client.post(RUNS + "resume", answer).status == 409
    assert runs.client.post(RUNS + "retry", {"executionId": run.id}).status == 409
    assert cancel(run).status == 409
    assert {status for _path, status in run.trace} == {"SKIPPED"}


def test_a_run_cancelled_before_any_worker_had_it_runs_nothing(runs):
    assert (runs.start(workflow(note("never"))).cancel().status, notes()) == ("CANCELLED", [])


def test_an_outside_write_under_way_is_seen_through_and_recorded(runs, partner):
    partner.on("POST", "/pay", hang := Hang({"paid": True}))
    run = runs.start(workflow(post("pay", partner.url + "/pay"), post("never", partner.url + "/pay")))

    with meanwhile(work):
        hang.wait()
        assert cancel(run).ok()["status"] == "RUNNING"
        hang.release()

    assert (run.status, run.trace, len(partner.requests)) == ("CANCELLED", [("pay", "SUCCESS")], 1)


def test_a_held_run_can_be_cancelled(runs):
    run = runs.run(workflow(gate("ask")))
    runs.client.post(DEFINITIONS + "disable", id=run.workflowDefId).ok()

    assert run.cancel().status == "CANCELLED"


def test_a_held_run_that_is_cancelled_ends_once_its_doubt_is_settled(runs, partner):
    partner.on("POST", "/pay", Reset())
    run = runs.run(workflow(post("pay", partner.url + "/pay")))
    runs.client.post(DEFINITIONS + "disable", id=run.workflowDefId).ok()

    assert run.cancel().answer({"outcome": "failed"}).status == "CANCELLED"


def test_disabling_a_definition_holds_up_no_undo(runs, partner, later):
    partner.on("POST", "/undo", Answer(status=503), Reset())
    undo = {
        "compensate_ref": "http_request",
        "before_image": {"method": "POST", "url": partner.url + "/undo"},
    }
    write = echo("a", compensation=undo, retry={"maxAttempts": 2, "backoffMs": 60_000})
    run = runs.run(workflow(write, gate("ask", then="FAIL"), recovery="compensate")).approve()
    runs.client.post(DEFINITIONS + "disable", id=run.workflowDefId).ok()

    later(seconds=61)
    assert run.wait_at("a#undo")["kind"] == "in_doubt"
    assert run.answer({"outcome": "happened"}).status == "COMPENSATED"


def test_a_cancel_that_could_not_be_carried_out_still_holds_after_a_retry(runs, monkeypatch):
    write = note("kept", compensation={"builtin": True})
    rest = parallel("fan", [pause("rest", 0), note("never")], [gate("ask")])
    run = runs.run(workflow(write, gate("go"), rest, node("shout", "plugin.shout", text="x")))
    run.resume({"hitl_approved": True}).ok()
    with monkeypatch.context() as patch:
        patch.delitem(NODE_TYPES, "plugin.shout")
        patch.setattr("workflows.analysis.versions._parsed", {})
        assert run.cancel().errorCode == "WORKFLOW_DEFINITION_UNREADABLE"

    assert (run.retry().status, run.waits, notes()) == ("CANCELLED", [], ["kept"])


def test_force_deleting_a_definition_stops_its_running_execution(runs, hooks):
    reached, release = threading.Event(), threading.Event()
    hooks["slow"] = lambda: (reached.set(), release.wait())
    run = runs.start(workflow(echo("slow"), note("never")))

    with meanwhile(work):
        reached.wait()
        runs.client.post(DEFINITIONS + "force-delete", id=run.workflowDefId).ok()
        release.set()

    assert runs.client.get(RUNS + "execution/get", id=run.id).status == 404
    assert (notes(), Step.rows.across_tenants().count()) == ([], 0)
