import threading

import pytest

from tests.support.dsl import each, echo, event, gate, note, parallel, pause, when, workflow
from tests.support.runs import DEFINITIONS, RUNS, Run, at_once, meanwhile, notes, work
from tests.support.worker import eventually


def test_three_items_approved_rejected_and_edited_give_two_writes(runs):
    body = [
        gate("ask", message="Pay {{item.amount}}?", editable=["item.amount"]),
        note("pay", "{{item.amount}}"),
    ]
    items = [{"amount": 5}, {"amount": 8}, {"amount": 10}]
    run = (
        runs.run(workflow(each("loop", body, itemsVar="items"), inputs="items"), items=items)
        .approve()
        .reject()
    )
    assert (run.wait_at()["message"], run.wait_at()["editable"]) == ("Pay 10?", {"item.amount": 10})

    run.answer({"hitl_approved": True, "item.amount": 7}, comment="Too dear")

    assert (run.status, notes(), run.state["items"]) == ("SUCCEEDED", ["5", "7"], items)
    answer = run.step("loop[2]/ask")["answer"]
    assert answer["edits"] == [{"path": "item.amount", "before": 10, "after": 7}]
    assert (answer["by"], answer["comment"], answer["approved"]) == ("owner", "Too dear", True)


def test_gates_in_two_branches_are_answered_apart(runs):
    run = runs.run(
        workflow(parallel("fan", [note("a"), gate("left")], [note("b"), gate("right")]), note("after"))
    )
    left, right = run.waits
    assert left["id"] != right["id"]

    run.approve("fan[0]/left")
    assert (run.status, run.waits) == ("INTERRUPTED", [right])
    assert (run.approve().status, notes()) == ("SUCCEEDED", ["a", "b", "after"])


def test_a_gate_on_a_leg_that_is_not_taken_opens_no_wait(runs):
    run = runs.run(
        workflow(when("big", "amount", "gt", 100, yes="ask", no="END"), gate("ask"), inputs="amount"),
        amount=5,
    )

    assert (run.status, runs.client.get(RUNS + "wait/todo").ok()["total"]) == ("SUCCEEDED", 0)


def test_a_rejection_at_the_top_ends_the_run_as_rejected(runs):
    run = runs.run(workflow(gate("ask"), note("never")))
    assert (run.status, run.suspendNode) == ("INTERRUPTED", "ask")

    assert (run.reject().status, notes()) == ("REJECTED", [])
    assert run.state == {"ask_confirmed": "rejected", "hitl_approved": False}


def test_a_rejection_can_be_left_to_a_condition(runs):
    ask = gate("ask", onReject="continue", approveVar="ok")
    run = runs.run(workflow(ask, when("check", "ok", yes="END", no="tell"), note("tell"))).answer(
        {"ok": False}
    )

    assert (run.status, notes()) == ("SUCCEEDED", ["tell"])


def test_a_gate_that_times_out_counts_as_rejected(runs, later):
    run = runs.run(workflow(gate("ask", timeout="P2D")))
    later(days=1)
    assert run.status == "INTERRUPTED"

    later(days=1, seconds=1)
    assert (run.status, run.state["ask_confirmed"]) == ("REJECTED", "timeout")


@pytest.mark.parametrize(
    ("feedback", "cause"),
    [
        ({}, "true or false under ok"),
        ({"ok": "yes"}, "true or false under ok"),
        ({"ok": 1}, "true or false under ok"),
        ({"ok": True, "hitl_approved": False}, "one decision"),
        ({"order.price": 1}, "true or false under ok"),
        ({"ok": True, "order.id": 2}, "order.id cannot be changed at this gate. What can: order.price"),
        ({"ok": True, "order.price": "cheap"}, "must stay of type number"),
    ],
)
def test_feedback_that_cannot_be_taken_whole_is_refused_and_the_gate_stays_open(runs, feedback, cause):
    ask = gate("ask", approveVar="ok", editable=["order.price"])
    run = runs.run(workflow(ask, inputs="order"), order={"id": 1, "price": 5})
    reply = run.resume(feedback)

    assert (reply.status, reply.error, len(run.waits)) == (400, "WORKFLOW_FEEDBACK_INVALID", 1)
    assert cause in reply.msg


def test_a_repeated_request_cannot_answer_the_next_gate(runs):
    run = runs.run(workflow(gate("first"), gate("second")))
    body = {"executionId": run.id, "waitId": run.wait_at()["id"], "feedback": {"hitl_approved": True}}
    runs.client.post(RUNS + "resume", body).ok()
    work()

    assert runs.client.post(RUNS + "resume", body).status == 409
    assert run.wait_at()["nodeId"] == "second"


def test_of_simultaneous_answers_exactly_one_wins(runs, api, owner):
    run = runs.run(workflow(gate("ask", onReject="continue"), note("n", "{{hitl_approved}}")))
    body = {"executionId": run.id, "waitId": run.wait_at()["id"]}
    clients = [api(owner) for _each in range(6)]

    def answering(index):
        return lambda: (
            clients[index].post(RUNS + "resume", {**body, "feedback": {"hitl_approved": index < 3}}).status
        )

    statuses = at_once(*map(answering, range(6)))
    work()

    assert sorted(statuses) == [200] + [409] * 5
    assert notes() == [str(statuses.index(200) < 3)]


def test_only_an_assignee_answers_and_needs_no_permission(runs, api, teammate, outsider):
    run = runs.run(workflow(gate("ask", assignees=["{{boss}}"]), inputs="boss"), boss="teammate")
    yes = {"hitl_approved": True}

    assert run.resume(yes).status == 403
    assert run.resume(yes, client=api(outsider)).status == 404
    assert [wait["executionId"] for wait in api(teammate).get(RUNS + "wait/todo").ok()["list"]] == [run.id]
    assert Run(api(teammate), run.id).approve().status == "SUCCEEDED"


def test_a_gate_that_nobody_could_answer_fails(runs, teammate):
    run = runs.run(workflow(gate("ask", assignees=["{{boss}}"]), inputs="boss"), boss="TEAMMATE")

    assert (run.status, run.errorCode) == ("FAILED", "WORKFLOW_ASSIGNEE_UNKNOWN")


def test_opening_the_route_decides_nothing(runs):
    run = runs.run(workflow(gate("ask")))
    query = {"executionId": run.id, "waitId": run.wait_at()["id"], "hitl_approved": "true"}

    assert runs.client.get(RUNS + "resume", **query).status == 405
    assert runs.client.client.head(RUNS + "resume", query).status_code == 405
    assert len(run.waits) == 1


@pytest.mark.parametrize("wait", [pause("w", 60), event("w", "key")], ids=["timer", "event"])
def test_resume_answers_no_other_kind_of_wait(runs, wait):
    assert runs.run(workflow(wait)).resume({"hitl_approved": True}).status == 409


def test_an_answered_branch_goes_on_while_another_is_still_in_a_step(runs, hooks):
    release = threading.Event()
    hooks["slow"] = release.wait
    run = runs.start(workflow(parallel("fan", [gate("ask"), note("answered")], [echo("slow")])))

    with meanwhile(work):
        eventually(lambda: run.waits)
        run.resume({"hitl_approved": True}).ok()
        eventually(notes)
        release.set()

    assert run.status == "SUCCEEDED"


def test_a_run_of_a_disabled_definition_is_held_with_what_arrives_for_it(runs, later):
    run = runs.run(
        workflow(parallel("fan", [event("paid", "k")], [pause("rest", 60), note("n")], [gate("ask")]))
    )
    runs.client.post(DEFINITIONS + "disable", id=run.workflowDefId).ok()

    assert run.resume({"hitl_approved": True}, "fan[2]/ask").error == "WORKFLOW_DEF_DISABLED"
    runs.send("k", 42)
    later(seconds=61)
    assert (run.status, notes()) == ("INTERRUPTED", [])
    assert "disabled" in run.errorMsg

    runs.client.post(DEFINITIONS + "publish", id=run.workflowDefId).ok()
    work()
    assert (notes(), run.errorMsg) == (["n"], None)
    assert run.approve().state["paid"] == 42
