import json
import os
from io import StringIO

import pytest

from tests.support.dsl import (
    bell,
    boom,
    call,
    each,
    echo,
    event,
    gate,
    node,
    note,
    parallel,
    pause,
    post,
    script,
    workflow,
)
from tests.support.runs import Run, meanwhile, notes, work
from tests.support.servers import Reset
from tests.support.worker import eventually
from tests.workflows.test_command import command, save
from tools.approvals import instances
from workflows.engine.driver import drive
from workflows.models import Execution
from workflows.terminal import local_worker


class Watched(StringIO):
    def shows(self, text):
        eventually(lambda: text in self.getvalue())


@pytest.fixture
def run(tmp_path, owner):
    return lambda dsl, *more, **streams: command("run", save(tmp_path, dsl), *more, **streams)


@pytest.fixture
def terminal():
    keys, device = os.openpty()
    yield keys, device
    os.close(keys)


def started(client):
    return Run(client, Execution.rows.across_tenants().get().pk)


def test_it_shows_each_step_and_fires_its_own_timers_but_drives_no_other_run(run, runs):
    other = runs.start(workflow(note("theirs"), id="other"))
    outcome = run(workflow(script("a", "return 1"), pause("nap", 1), script("b", "return 2")))
    steps = [line.split()[:2] for line in outcome.out.splitlines()[2:6]]
    assert steps == [["ok", "a"], ["waiting", "nap"], ["ok", "nap"], ["ok", "b"]]
    assert (outcome.status, other.status) == (0, "CREATED")


def test_a_queued_run_says_what_it_waits_behind_and_goes_on_in_its_turn(run, runs):
    dsl = workflow(script("a", "return 1"), concurrency={"limit": 1})
    holder, out = runs.start(dsl), Watched()
    with meanwhile(lambda: run(dsl, out=out)) as outcome:
        out.shows(f"It is number 1 in the queue. It waits behind: #{holder.id}")
        drive(holder.id)
    assert outcome[0].status == 0


def test_a_failed_run_says_why_and_how_to_retry(run):
    outcome = run(workflow(boom("a")), "--json")
    assert (outcome.status, outcome.json["status"]) == (1, "FAILED")
    assert outcome.json["errorMsg"] in outcome.err
    assert "/agent/workflow/retry" in outcome.err


def test_a_failed_run_says_how_to_undo_it(run, runs):
    outcome = run(workflow(note("row", compensation={"builtin": True}), boom("a")))
    [address] = [word for word in outcome.out.split() if "/cancel" in word]

    runs.client.post(address).ok()
    work()
    assert started(runs.client).status == "COMPENSATED"


def test_piped_answers_approve_reject_and_edit_in_turn(run):
    body = [gate("ask", message="Pay {{$.item}}?", editable=["item"]), note("pay", "paid {{$.item}}")]
    dsl = workflow(each("all", body, itemsVar="items"), inputs="items")
    given = '{"items": [1, 2, 10, "text"]}'
    outcome = run(dsl, "--input", given, stdin="\ufeffY\r\nno\nitem=7\nyes\nitem = 007 x\ny")
    assert (outcome.status, notes()) == (0, ["paid 1", "paid 7", "paid 007 x"])
    assert "Pay 10?" in outcome.out


def test_a_rejected_run_is_a_failure(run):
    outcome = run(workflow(gate("ask"), note("pay")), "--json", stdin="n\n")
    assert (outcome.status, outcome.json["status"], notes()) == (1, "REJECTED", [])


@pytest.mark.parametrize("piped", ["", "\n", "n=2\n", "yse\ny\n", "n=many\ny\n", "other=1\ny\n"])
def test_input_that_ends_or_is_not_understood_decides_nothing(run, runs, piped):
    dsl = workflow(gate("ask", editable=["n"]), note("pay"), inputs="n")
    outcome = run(dsl, "--input", '{"n": 1}', stdin=piped)
    assert (outcome.status, notes()) == (3, [])
    assert "still waits" in outcome.out
    route, request = outcome.out.split("POST ")[1].split()[:2]
    runs.client.post(route, json.loads(request)).ok()
    work()
    assert notes() == ["pay"]


def test_a_terminal_asks_again(run, terminal):
    keys, device = terminal
    os.write(keys, b"maybe\ny\n")
    outcome = run(workflow(gate("ask")), stdin=device)
    assert (outcome.status, outcome.out.count("Approve?")) == (0, 2)


def test_a_question_that_times_out_is_withdrawn_with_what_was_half_typed(run, terminal):
    keys, device = terminal
    out = Watched()
    dsl = workflow(parallel("block", [gate("first", timeout=1)]), gate("second"))
    os.write(keys, b"y")
    with meanwhile(lambda: run(dsl, stdin=device, out=out)) as outcome:
        out.shows("? second")
        os.write(keys, b"\nn\n")
    assert "ended as REJECTED" in outcome[0].out


@pytest.mark.parametrize(
    ("answer", "status", "requests"),
    [("repeat", "SUCCEEDED", 2), ('happened {"id": 7}', "SUCCEEDED", 1), ("failed", "FAILED", 1)],
)
def test_a_step_in_doubt_asks_for_its_outcome(run, partner, answer, status, requests):
    partner.on("POST", "/pay", Reset(), {})
    result = run(workflow(post("pay", partner.url + "/pay")), "--json", stdin=answer).json
    assert (result["status"], len(partner.requests)) == (status, requests)
    assert (result["state"].get("pay") == {"id": 7}) == answer.startswith("happened")


def test_it_follows_through_someone_elses_gate_and_an_event(run, runs, api, teammate):
    out = Watched()
    dsl = workflow(parallel("both", [gate("ask", assignees=["teammate"])], [event("news", "paid")]))
    with meanwhile(lambda: run(dsl, stdin="n\n", out=out)) as outcome:
        out.shows("for teammate to answer")
        out.shows("for the event paid")
        started(api(teammate)).resume({"hitl_approved": True}, "both[0]/ask").ok()
        runs.client.post("/agent/workflow/event", {"eventKey": "paid"}).ok()
    assert outcome[0].status == 0
    assert '"hitl_approved": true' in outcome[0].out


def test_it_shows_and_asks_the_same_when_a_worker_takes_the_run_first(run, worker, monkeypatch):
    monkeypatch.setattr(local_worker, "drive", lambda execution_id: None)
    outcome = run(workflow(note("before"), gate("ask"), note("after")), stdin="y\n")
    assert (outcome.status, notes()) == (0, ["before", "after"])
    assert (
        outcome.out.index("ok      before")
        < outcome.out.index("Approve?")
        < outcome.out.index("ok      after")
    )


def test_ctrl_c_records_the_running_step_and_leaves_the_rest_to_a_worker(run, runs, hooks, ctrl_c):
    def interrupt():
        ctrl_c()
        assert local_worker.stopping.wait(30)

    hooks["slow"] = interrupt
    outcome = run(workflow(echo("slow"), note("after")))
    assert (outcome.status, notes()) == (130, [])
    assert "is saved and unfinished" in outcome.out
    drive(started(runs.client).id)
    assert started(runs.client).trace == [("slow", "SUCCESS"), ("after", "SUCCESS")]


@pytest.mark.parametrize(("typed", "runs_made"), [(b"maybe\nY\n", 1), (b"n\n", 0), (b"\x04", 0)])
def test_a_terminal_shows_an_irreversible_change_and_asks_first(run, terminal, typed, runs_made):
    keys, device = terminal
    os.write(keys, typed)
    outcome = run(workflow(bell("ring", "loudly")), stdin=device)
    assert outcome.out.index("loudly") < outcome.out.index("Run it?")
    assert (outcome.status, Execution.rows.across_tenants().count()) == (1 - runs_made, runs_made)


def test_what_changes_while_the_terminal_asks_is_not_run(run, runs, terminal):
    keys, device = terminal
    out = Watched()
    runs.publish(workflow(bell("ring"), id="child"))
    with meanwhile(lambda: run(workflow(call("sub", "child")), stdin=device, out=out)) as outcome:
        out.shows("Run it?")
        runs.publish(workflow(bell("ring", "loudly"), id="child"))
        os.write(keys, b"y\n")
    assert "PLAN_CHANGED" in outcome[0].err
    assert not Execution.rows.across_tenants().exists()


def test_a_gate_shows_its_manifest_moderated_and_the_end_shows_the_receipt(run):
    dsl = workflow(
        gate("ask", message="Pay {{$.to}}?", editable=["to"]), note("pay", "{{$.to}}"), inputs="to"
    )
    outcome = run(dsl, "--input", '{"to": "[red]stores\\u200b"}', stdin="y\n")
    question, rest = outcome.out.split("Approve?")
    assert question.count("[red]stores[U+200B]") == 3  # The message, the manifest and the editable value.
    assert all(part in rest.split("Receipt:")[1] for part in ("Made 1 change", "[red]stores[U+200B]"))
    assert notes() == ["[red]stores\u200b"]


def test_an_approval_says_at_each_step_who_must_decide_and_where(run, use, owner, teammate, settings):
    steps = [{"name": "Manager", "users": ["owner", "teammate"]}, {"name": "Finance", "users": ["teammate"]}]
    use("process_create_and_deploy", key="purchase", name="Purchase", steps=steps)
    out, dsl = (
        Watched(),
        workflow(node("sign", "hitl.bpm_approval", bpmProcessDefKey="purchase", onReject="stop")),
    )
    with meanwhile(lambda: run(dsl, out=out)) as outcome:
        for user, who in (
            (owner, "one of owner, teammate to decide Purchase (Manager)"),
            (teammate, "teammate to decide Purchase (Finance)"),
        ):
            out.shows(f"for {who} at {settings.AGENT_PUBLIC_URL}/inbox/")
            instances.decide(user.identity(), instances.todo(user.identity()).get().pk, True)
    assert (outcome[0].status, outcome[0].out.count("waiting")) == (0, 2)
