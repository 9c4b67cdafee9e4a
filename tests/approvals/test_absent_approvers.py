from agent_platform.celery import app
from tests.approvals.conftest import approval, step
from tests.support.dsl import note, workflow
from tests.support.runs import notes, work
from tools.approvals.tasks import fail_stuck

JOB = workflow(approval(), note("pay"))


def beat():
    app.tasks[app.conf.beat_schedule[fail_stuck.name]["task"]]()
    work()


def test_a_first_step_with_nobody_fails_the_node_and_retry_asks_whoever_has_come(
    runs, deploy, approver, finance, approvals
):
    assert "has no active member" in deploy(step(role="Finance"))["warnings"][0]
    leaver = approver("leaver", finance)
    runs.publish(JOB)
    leaver.deactivate()
    run = runs.run("job")
    assert (run.status, run.errorCode, approvals()) == ("FAILED", "APPROVAL_NO_APPROVER", [])
    assert "Nobody can decide the step “Review”: the role Finance has no active member" in run.errorMsg

    accountant = approver("accountant", finance)
    run.retry()
    accountant.approve()
    assert run.status == "SUCCEEDED"


def test_a_later_step_with_nobody_takes_the_error_edge_and_is_no_rejection(
    runs, deploy, manager, finance, approver
):
    approver("accountant", finance)
    deploy(step("manager"), step(name="Finance", role="Finance"))
    run = runs.run(workflow(approval(on_error="tell", then="END"), note("tell", "{{$.ask_error.message}}")))
    finance.delete()
    manager.approve(comment="Yes")

    assert (run.status, "bpm_approved" in run.state) == ("SUCCEEDED", False)
    assert "the role Finance has been deleted" in notes()[0]
    assert [each["comment"] for each in run.step("ask")["answer"]["decisions"]] == ["Yes"]


def test_an_any_step_waits_while_one_approver_is_left_and_fails_with_the_last(runs, deploy, manager, deputy):
    deploy(step("manager", "deputy"))
    run = runs.run(JOB)

    manager.deactivate()
    beat()
    assert (run.status, len(deputy.todo)) == ("INTERRUPTED", 1)

    deputy.user.delete()
    beat()
    assert run.status == "FAILED"
    assert "Deactivated or deleted: deputy, manager." in run.errorMsg


def test_an_all_step_never_passes_without_someone_it_needs(runs, deploy, manager, deputy, approver):
    director = approver("director")
    deploy(step("manager", "deputy", "director", mode="all"))
    run = runs.run(JOB)
    manager.approve()
    manager.deactivate()
    beat()
    assert run.status == "INTERRUPTED", "An approval that was given stands."

    deputy.deactivate()
    director.approve()
    assert run.status == "INTERRUPTED"
    beat()
    assert (run.status, notes()) == ("FAILED", [])
    assert "Deactivated or deleted: deputy." in run.errorMsg

    assert "needs everyone's approval" in run.retry().errorMsg
    assert director.todo == []


def test_someone_who_has_left_the_role_can_no_longer_decide(runs, deploy, approver, finance):
    accountant, controller = approver("accountant", finance), approver("controller", finance)
    deploy(step(role="Finance", mode="all"))
    run = runs.run(JOB)
    task = accountant.task
    accountant.user.roles.clear()

    assert (accountant.todo, accountant.decide(True, task).status) == ([], 403)
    beat()
    assert "No longer active in the role Finance: accountant." in run.errorMsg
    assert controller.todo == []


def test_a_new_account_with_an_old_name_inherits_nothing(runs, deploy, manager, approver):
    deploy(step("manager"))
    runs.publish(JOB)
    manager.user.delete()
    namesake = approver("manager")

    assert (runs.run("job").errorCode, namesake.todo) == ("APPROVAL_NO_APPROVER", [])
