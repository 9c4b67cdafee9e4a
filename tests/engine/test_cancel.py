import threading

from tests.support.dsl import each, echo, gate, note, parallel, pause, post, workflow
from tests.support.runs import DEFINITIONS, RUNS, meanwhile, notes, work
from tests.support.servers import Hang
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
