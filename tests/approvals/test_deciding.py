import pytest

from agent_platform.errors import PlatformError
from tests.approvals.conftest import APPROVAL, approval, step
from tests.support.dsl import note, when, workflow
from tests.support.runs import DEFINITIONS, RUNS, at_once, notes, work
from tools.approvals import instances

JOB = workflow(approval(), note("pay"))


def test_any_then_all_passes_a_request_and_the_trace_has_every_decision(
    runs, deploy, manager, deputy, approver, finance
):
    accountant, controller = approver("accountant", finance), approver("controller", finance)
    deploy(step("manager", "deputy", name="Manager"), step(name="Finance", role="Finance", mode="all"))
    order = {"z": 2**70, "名": "a\0\ud800"}
    run = runs.run(
        workflow(approval(formVars={"order": "{{$.order}}"}), note("pay"), inputs="order"), order=order
    )

    task, wait = manager.task, run.wait_at("ask")
    shown = {"z": 2**70, "名": "a[U+0000][U+D800]"}
    assert (task["executionId"], task["formVars"]) == (run.id, {"order": shown})
    assert [change["nodeId"] for change in task["manifest"]["changes"]] == ["pay"]
    assert (wait["kind"], wait["message"], wait["instanceId"]) == ("approval", "Purchase", task["instanceId"])
    assert accountant.todo == []

    manager.approve(comment="Needed 👍")
    accountant.approve()
    assert (deputy.todo, run.status, notes()) == ([], "INTERRUPTED", [])
    assert [each["by"] for each in run.step("ask")["answer"]["decisions"]] == ["manager", "accountant"]

    controller.approve(comment="In budget")
    assert (run.status, notes()) == ("SUCCEEDED", ["pay"])
    assert (run.state["bpm_approved"], run.state["bpm_status"]) == (True, 2)
    assert [
        (d["step"], d["by"], d["approved"], d["comment"]) for d in run.step("ask")["answer"]["decisions"]
    ] == [
        ("Manager", "manager", True, "Needed 👍"),
        ("Finance", "accountant", True, ""),
        ("Finance", "controller", True, "In budget"),
    ]
    assert [(each["approved"], each["instanceStatus"]) for each in manager.done] == [(True, "APPROVED")]
    assert deputy.done == []


def test_one_rejection_ends_it_and_the_node_stops_or_goes_on(runs, deploy, manager, deputy):
    deploy(step("manager", "deputy", mode="all"), step("manager"))
    stopped = runs.run(JOB)
    manager.reject(comment="Too dear")
    assert (stopped.status, deputy.todo, manager.todo, notes()) == ("REJECTED", [], [], [])

    ask = approval(onReject="continue", approveVar="ok", statusVar="how")
    went_on = runs.run(workflow(ask, when("heed", "ok", yes="END", no="END"), id="other"))
    manager.approve()
    deputy.reject()
    assert (went_on.status, went_on.state) == ("SUCCEEDED", {"ok": False, "how": 3})


def test_only_its_person_decides_a_task_only_once_and_only_with_a_boolean(
    runs, deploy, manager, api, owner, outsider
):
    deploy(step("manager"), step("manager", name="Again"))
    run = runs.run(JOB)
    task = manager.task
    body = {"id": task["id"], "approved": True}

    assert [manager.decide(bad, task).status for bad in ("true", "false", 1, 0, None)] == [400] * 5
    assert manager.client.post(APPROVAL + "decide", {"id": task["id"]}).status == 400
    assert manager.decide(True, task, comment="x" * 10_001).status == 400
    assert manager.client.get(APPROVAL + "decide", **body).status == 405
    assert [api(user).post(APPROVAL + "decide", body).status for user in (owner, outsider, None)] == [
        403,
        404,
        401,
    ]
    assert "/agent/approval/decide" in run.resume({"bpm_approved": True}, client=manager.client).msg
    with pytest.raises(PlatformError, match="true or false"):
        instances.decide(manager.user.identity(), task["id"], "no")
    assert manager.todo == [task]

    manager.approve(task)
    assert manager.decide(True, task).error == "APPROVAL_TASK_CLOSED"
    assert (manager.task["stepName"], run.status) == ("Again", "INTERRUPTED")


def test_of_two_who_decide_an_any_step_at_once_one_wins(runs, deploy, manager, deputy):
    deploy(step("manager", "deputy"))
    run = runs.run(JOB)
    first, second = manager.task, deputy.task

    yes, no = at_once(lambda: manager.decide(True, first), lambda: deputy.decide(False, second))
    work()

    assert (yes.status, no.status, run.status) in [(200, 409, "SUCCEEDED"), (409, 200, "REJECTED")]
    assert len(run.step("ask")["answer"]["decisions"]) == 1


def test_two_who_decide_an_all_step_at_once_both_count_and_it_advances_once(
    deploy, manager, deputy, approver, owner
):
    director = approver("director")
    deploy(step("manager", "deputy", mode="all"), step("director"))
    instances.start(owner.identity(), "purchase", {})
    first, second = manager.task, deputy.task

    replies = at_once(lambda: manager.decide(True, first), lambda: deputy.decide(True, second))

    assert ([reply.status for reply in replies], len(director.todo)) == ([200, 200], 1)


def test_a_decision_and_a_cancel_at_once_leave_the_run_and_the_approval_in_agreement(
    runs, deploy, manager, approvals
):
    deploy(step("manager"))
    run = runs.run(JOB)
    task = manager.task

    decided, cancelled = at_once(
        lambda: manager.decide(True, task), lambda: runs.client.post(RUNS + "cancel", executionId=run.id)
    )
    work()

    assert (decided.status, approvals()[0]["status"]) in [(200, "APPROVED"), (409, "CANCELLED")]
    assert (cancelled.status, run.status, manager.todo, notes()) == (200, "CANCELLED", [], [])


def test_a_decision_for_a_disabled_workflow_is_refused_and_can_be_made_later(runs, deploy, manager):
    deploy(step("manager"))
    run = runs.run(JOB)
    runs.client.post(DEFINITIONS + "disable", id=run.workflowDefId).ok()
    assert manager.decide(True).error == "WORKFLOW_DEF_DISABLED"

    runs.client.post(DEFINITIONS + "publish", id=run.workflowDefId).ok()
    manager.approve()
    assert run.status == "SUCCEEDED"


def test_approvers_see_the_run_and_the_approval_from_when_they_are_asked(
    runs, deploy, manager, deputy, api, teammate, outsider
):
    deploy(step("manager"), step("deputy"))
    run = runs.run(JOB)
    instance_id = manager.task["instanceId"]

    def sees(client):
        replies = (
            client.get(RUNS + "execution/get", id=run.id),
            client.get(APPROVAL + "instance/get", id=instance_id),
        )
        return {reply.status for reply in replies}

    assert (sees(manager.client), sees(deputy.client)) == ({200}, {404})
    manager.approve()
    deputy.approve()
    assert [sees(each) for each in (manager.client, deputy.client)] == [{200}, {200}]
    assert [sees(api(user)) for user in (teammate, outsider)] == [{404}, {404}]
    assert api(outsider).get(APPROVAL + "instance/page").ok()["total"] == 0


def test_the_routes_are_in_the_openapi_document(manager):
    paths = manager.client.get("/agent/schema").envelope["paths"]
    assert {APPROVAL + name for name in ("todo", "done", "decide")} <= paths.keys()
