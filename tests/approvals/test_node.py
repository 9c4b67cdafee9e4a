import pytest

from tests.approvals.conftest import approval, step
from tests.support.dsl import each, echo, node, note, parallel, tool, workflow
from tests.support.runs import DEFINITIONS, Crash, crash, notes, once, work
from tools.approvals.signals import instance_ended, task_opened
from workflows.engine import lifecycle
from workflows.models import Execution
from workflows.signals import wait_opened

JOB = workflow(approval(), note("pay"))


@pytest.fixture
def on():
    """`on(signal, action)` acts the first time that the signal is sent."""
    connected = []

    def connect(signal, action):
        first_time = once(action)
        connected.append((signal, lambda **_signal: first_time()))
        signal.connect(connected[-1][1])

    yield connect
    for signal, receiver in connected:
        signal.disconnect(receiver)


def test_each_item_has_an_approval_of_its_own(runs, deploy, manager):
    deploy(step("manager"))
    body = [approval(formVars={"item": "{{$.item}}"}), note("pay", "{{$.item}}")]
    loop = each("loop", body, itemsVar="items", itemVar="item", concurrency=3)
    run = runs.run(workflow(loop, inputs="items"), items=["a", "b", "c"])
    tasks = {task["formVars"]["item"]: task for task in manager.todo}

    manager.approve(tasks["c"])
    manager.reject(tasks["b"])
    assert (notes(), run.wait_at()["path"]) == (["c"], "loop[0]/ask")
    manager.approve(tasks["a"])
    assert (notes(), run.status) == (["c", "a"], "SUCCEEDED")


def test_a_timeout_cancels_the_approval_and_the_trace_keeps_what_was_decided(
    runs, deploy, manager, deputy, later, approvals
):
    deploy(step("manager", "deputy", mode="all"))
    run = runs.run(workflow(approval(timeout="P2D"), note("pay")))
    late = deputy.task
    manager.approve(comment="Fine by me")
    later(days=2)

    assert (run.status, run.state) == ("REJECTED", {"bpm_approved": False, "bpm_status": 4})
    assert (approvals()[0]["status"], deputy.todo) == ("CANCELLED", [])
    assert "time ran out" in deputy.decide(True, late).msg
    answer = run.step("ask")["answer"]
    assert (answer["timeout"], [each["comment"] for each in answer["decisions"]]) == (True, ["Fine by me"])


def test_cancelling_or_deleting_a_run_leaves_no_open_task(runs, deploy, manager, approvals, tenant):
    deploy(step("manager"))
    cancelled, removed, _forced = runs.run(JOB), runs.run("job"), runs.run("job")

    cancelled.cancel()
    lifecycle.remove(Execution.rows.of(tenant.pk).filter(pk=removed.id))
    assert len(manager.todo) == 1
    runs.client.post(DEFINITIONS + "force-delete", id=cancelled.workflowDefId).ok()

    assert manager.todo == []
    assert [each["status"] for each in approvals()] == ["CANCELLED"] * 3
    assert approvals(executionId=removed.id)[0]["reason"] == "Its run was deleted."


def test_a_siblings_failure_cancels_the_approval_and_retry_starts_another(
    runs, deploy, manager, approvals, hooks
):
    deploy(step("manager"))
    hooks["flaky"] = once(lambda: 1 / 0)
    run = runs.run(workflow(parallel("both", [approval()], [echo("flaky")])))
    assert (run.status, manager.todo) == ("FAILED", [])

    run.retry()
    manager.approve()
    assert run.status == "SUCCEEDED"
    assert [each["status"] for each in approvals()] == ["CANCELLED", "APPROVED"]


@pytest.mark.parametrize("signal", [task_opened, wait_opened], ids=["before the wait", "after the wait"])
def test_a_crash_while_it_starts_leaves_exactly_one_approval(
    runs, deploy, manager, approvals, later, on, signal
):
    deploy(step("manager"))
    run = runs.start(JOB)
    on(signal, crash)
    with pytest.raises(Crash):
        work()
    assert approvals() == []

    later(seconds=60)
    manager.approve()
    assert (run.status, len(approvals())) == ("SUCCEEDED", 1)


def test_the_last_decision_and_the_waking_of_the_run_commit_together(runs, deploy, manager, on):
    deploy(step("manager"))
    run = runs.run(JOB)
    on(instance_ended, crash)
    with pytest.raises(Crash):
        manager.decide(True)
    assert (len(run.waits), manager.done) == (1, [])

    manager.decide(True).ok()
    assert (run.waits, run.status) == ([], "RUNNING")


def test_a_workflow_can_deploy_its_process_and_one_under_way_keeps_its_version(runs, deploy, manager, deputy):
    process = {"key": "purchase", "name": "Purchase", "steps": [step("{{$.boss}}"), step("manager")]}
    run = runs.run(
        workflow(tool("make", "process_create_and_deploy", process), approval(), inputs="boss"), boss="deputy"
    )
    deploy(step("deputy"))

    deputy.approve()
    assert manager.task["processVersion"] == 1
    manager.approve()
    assert run.status == "SUCCEEDED"


def test_a_missing_process_and_unfit_values_are_named(runs, deploy, manager, settings):
    deploy(step("manager"))
    [misspelt] = runs.validate(workflow(approval(bpmProcessDefKey="purchse")))["errors"]
    assert "no approval process purchse. Did you mean purchase?" in misspelt["message"]

    runs.publish(workflow(approval(formVars="{{$.given}}"), id="whole", inputs="given"))
    assert "formVars is not valid" in runs.run("whole", given=[1]).errorMsg

    settings.AGENT_MAX_VALUE_BYTES = 1000
    twice = workflow(approval(formVars={"a": "{{$.text}}", "b": "{{$.text}}"}), id="twice", inputs="text")
    assert "larger than the limit of 1,000 bytes" in runs.run(twice, text="x" * 600).errorMsg
    assert manager.todo == []


def test_the_process_key_cannot_be_a_template(runs):
    report = runs.validate(
        workflow(node("ask", "hitl.bpm_approval", bpmProcessDefKey="{{$.key}}"), inputs="key")
    )
    assert "cannot be a template" in report["errors"][0]["fix"]
