"""Gates whose assignees have left, and handing a gate or an approval task to someone else."""

import pytest

from agent_platform.tenancy.models import Role, User
from tests.approvals.conftest import APPROVAL, as_first_released
from tests.support.dsl import gate, node, note, parallel, pause, post, tool, workflow
from tests.support.records import column
from tests.support.runs import RUNS, Runs, notes, work
from tests.support.servers import Answer
from tools.approvals.tasks import fail_stuck
from workflows.inbox import outbox, tasks

GATED = workflow(gate("ask", name="Sign", message="Pay 500?", assignees=["teammate"]), note("pay"))
APPROVED = workflow(node("ask", "hitl.bpm_approval", bpmProcessDefKey="pay", onReject="stop"), note("pay"))


@pytest.fixture
def member(tenant):
    return lambda name, *permissions, **fields: User.objects.create_user(
        name, tenant=tenant, permissions=[f"agent:workflow:{each}" for each in permissions], **fields
    )


@pytest.fixture
def deputy(member):
    return member("deputy", email="deputy@example.com")


@pytest.fixture
def dispatcher(member):
    return member("dispatcher", "cancel", is_staff=True)


def activate(user, active):
    user.is_active = active
    user.save()


def notices(client):
    return [(each["kind"], each["executionId"]) for each in client.get("/agent/notice/page").ok()["list"]]


def reassign(client, run, *names, wait=None, **more):
    body = {"executionId": run.id, "waitId": wait or run.wait_at()["id"], "assignees": names, **more}
    return client.post(RUNS + "reassign", body)


def todo(client):
    return client.get(APPROVAL + "todo").ok()["list"]


@pytest.mark.parametrize(
    "leave", [lambda user: activate(user, False), User.delete], ids=["inactive", "deleted"]
)
def test_the_runs_user_is_told_when_the_last_assignee_leaves_until_it_is_reassigned(
    runs, teammate, deputy, member, leave
):
    run = runs.run(workflow(gate("ask", name="Sign", assignees=["teammate", "deputy"])))
    leave(deputy)
    assert notices(runs.client) == []

    leave(teammate)
    assert notices(runs.client) == [("NO_ASSIGNEE", run.id)]
    assert runs.client.get(RUNS + "execution/progress", id=run.id).ok()["waits"][0]["stranded"]

    reassign(runs.client, run, member("successor").username).ok()
    assert notices(runs.client) == []


def test_a_dismissed_notice_stays_away_and_a_return_withdraws_one(runs, teammate):
    runs.run(GATED)
    activate(teammate, False)
    activate(teammate, True)
    assert notices(runs.client) == []

    activate(teammate, False)
    [notice] = runs.client.get("/agent/notice/page").ok()["list"]
    runs.client.post("/agent/notice/dismiss", id=notice["id"]).ok()
    tasks.review_stranded()
    assert notices(runs.client) == []


def test_the_administrators_are_told_if_the_runs_user_has_left_too_however_they_left(
    runs, api, member, teammate
):
    starter, admin = member("starter", "run"), member("admin", is_tenant_admin=True)
    runs.publish(workflow(gate("ask", assignees=["teammate"])))
    run = Runs(api(starter)).run("job")
    User.objects.filter(pk__in=[starter.pk, teammate.pk]).update(is_active=False)
    tasks.review_stranded()

    assert notices(api(admin)) == [("NO_ASSIGNEE", run.id)]


def test_a_reassigned_gate_asks_the_new_assignee_alone_and_the_run_says_so(
    runs, api, teammate, deputy, dispatcher, mailbox
):
    run = runs.run(GATED)
    assert reassign(api(teammate), run, "deputy").status == 403

    reply = reassign(api(dispatcher), run, "deputy", comment="On leave").ok()
    outbox.send_due()

    assert (reply["waits"], len(mailbox.messages)) == ([], 1)
    assert api(teammate).get(RUNS + "wait/todo").ok()["total"] == 0
    assert run.resume({"hitl_approved": True}, client=api(teammate)).status == 403
    assert api(deputy).get(RUNS + "wait/todo").ok()["list"][0]["message"] == "Pay 500?"
    run.approve(client=api(deputy))
    [record] = run.reassignments
    assert [record[key] for key in ("by", "former", "assignees", "comment", "path")] == [
        "dispatcher",
        ["teammate"],
        ["deputy"],
        "On leave",
        "ask",
    ]
    assert api(dispatcher).get(RUNS + "execution/progress", id=run.id).ok()["reassignments"] == [record]
    assert notes() == ["pay"]


def test_a_gate_that_a_retry_opens_again_stays_reassigned(runs, api, teammate, deputy, partner):
    partner.on("POST", "/pay", Answer(status=400), {})
    other = [gate("go"), post("pay", partner.url + "/pay")]
    run = runs.run(workflow(parallel("both", [gate("ask", assignees=["teammate"])], other)))
    activate(teammate, False)
    reassign(runs.client, run, "deputy", wait=run.wait_at("both[0]/ask")["id"]).ok()
    assert run.approve("both[1]/go").status == "FAILED"

    assert run.retry().approve("both[0]/ask", client=api(deputy)).status == "SUCCEEDED"


def test_whoever_approved_in_anothers_place_is_asked_again(runs, api, use, make_form, teammate, deputy):
    make_form()
    use("form_data_create", code="orders", data={"sku": "a", "price": "10"})
    reprice = tool("set", "form_data_update", {"code": "orders", "pk": 1, "data": {"price": "12"}})
    run = runs.run(workflow(gate("ask", assignees=["teammate"]), reprice))
    activate(teammate, False)
    reassign(runs.client, run, "deputy").ok()
    use("form_data_update", code="orders", pk=1, data={"price": "11"})
    assert run.approve(client=api(deputy)).errorCode == "PLAN_CHANGED"

    assert run.retry().approve(client=api(deputy)).status == "SUCCEEDED"


def test_a_second_question_that_a_retry_opens_again_stays_reassigned(
    runs, api, use, make_form, teammate, deputy, partner
):
    make_form()
    use("form_data_create", code="orders", data={"sku": "a", "price": "10"})
    partner.on("POST", "/pay", Answer(status=400), {})
    reprice = tool("set", "form_data_update", {"code": "orders", "pk": 1, "data": {"price": "12"}})
    other = [gate("go"), post("pay", partner.url + "/pay")]
    run = runs.run(workflow(parallel("both", [gate("ask", assignees=["teammate"]), reprice], other)))
    use("form_data_update", code="orders", pk=1, data={"price": "11"})
    again = run.approve("both[0]/ask", client=api(teammate)).retry().wait_at("both[0]/set#ask")
    reassign(runs.client, run, "deputy", wait=again["id"]).ok()
    assert run.approve("both[1]/go").status == "FAILED"

    assert run.retry().approve("both[0]/set#ask", client=api(deputy)).status == "SUCCEEDED"


def test_an_answer_is_refused_if_its_gate_is_reassigned_while_it_is_checked(
    runs, api, teammate, deputy, monkeypatch
):
    run = runs.run(GATED)
    monkeypatch.setattr(
        "workflows.executions.operations.check_answerable",
        lambda *_args: reassign(runs.client, run, "deputy").ok(),
    )

    assert run.resume({"hitl_approved": True}, client=api(teammate)).status == 403


def test_a_reassignment_that_cannot_work_is_refused_and_changes_nothing(runs, teammate, deputy, outsider):
    run, timer = runs.run(GATED), runs.run(workflow(pause("nap", "PT1H"), id="nap"))
    wait = run.wait_at()["id"]
    activate(deputy, False)

    for names in [], ["deputy"], ["outsider"], ["OWNER"], ["owner", "nobody"], ["\0"], ["\ud800"]:
        assert reassign(runs.client, run, *names).status == 400, names
    assert reassign(runs.client, timer, "owner").status == 409
    assert reassign(runs.client, timer, "owner", wait=wait).status == 404
    assert reassign(runs.client, run.cancel(), "owner", wait=wait).status == 409
    assert run.reassignments == []


def test_a_task_is_reassigned_outside_its_role_and_the_run_says_so(
    runs, api, use, tenant, teammate, deputy, dispatcher
):
    teammate.roles.add(Role.rows.of(tenant.pk).create(tenant=tenant, name="Finance"))
    use("process_create_and_deploy", key="pay", name="Pay", steps=[{"name": "One", "role": "Finance"}])
    run = runs.run(APPROVED)
    [task] = api(dispatcher).get(RUNS + "execution/progress", id=run.id).ok()["waits"][0]["tasks"]
    body = {"id": task["id"], "assignees": ["deputy"]}

    [new] = api(dispatcher).post(APPROVAL + "reassign", body).ok()

    assert api(dispatcher).post(APPROVAL + "reassign", body).status == 409
    assert "reassigned" in api(teammate).post(APPROVAL + "decide", {"id": task["id"], "approved": True}).msg
    api(deputy).post(APPROVAL + "decide", {"id": new["id"], "approved": True}).ok()
    work()
    assert (run.status, run.reassignments[0]["former"]) == ("SUCCEEDED", ["teammate"])
    old = runs.client.get(APPROVAL + "instance/page").ok()["list"][0]["tasks"][0]
    assert (old["status"], old["reassignedBy"], old["reassignedTo"]) == (
        "REASSIGNED",
        "dispatcher",
        ["deputy"],
    )


def test_a_step_that_needs_everyone_never_counts_one_person_twice(runs, api, use, teammate, deputy):
    step = {"name": "One", "users": ["owner", "teammate"], "mode": "all"}
    use("process_create_and_deploy", key="pay", name="Pay", steps=[step])
    run, theirs = runs.run(APPROVED), todo(api(teammate))[0]["id"]
    assert runs.client.post(APPROVAL + "reassign", {"id": theirs, "assignees": ["owner"]}).status == 409
    runs.client.post(APPROVAL + "decide", {"id": todo(runs.client)[0]["id"], "approved": True}).ok()
    assert runs.client.post(APPROVAL + "reassign", {"id": theirs, "assignees": ["owner"]}).status == 409

    [new] = runs.client.post(APPROVAL + "reassign", {"id": theirs, "assignees": ["deputy"]}).ok()
    work()
    assert run.status == "INTERRUPTED"
    api(deputy).post(APPROVAL + "decide", {"id": new["id"], "approved": True}).ok()
    work()
    assert run.status == "SUCCEEDED"


def test_the_admin_reassigns_without_showing_the_question(runs, visit, teammate, deputy, dispatcher):
    run, browser = runs.run(GATED), visit(dispatcher)
    page = f"/admin/workflows/wait/{run.wait_at()['id']}/"
    shown = browser.get(page + "change/").text + browser.get("/admin/workflows/wait/").text

    assert (page + "reassign/" in shown, "Pay 500?" in shown) == (True, False)
    assert "No active member" in browser.post(page + "reassign/", {"assignees": "nobody"}).text
    after = browser.post(page + "reassign/", {"assignees": "deputy, owner"}, follow=True)
    assert "<td>deputy, owner</td>" in after.text


def test_an_approval_that_fails_for_want_of_approvers_raises_a_notice(
    runs, use, make_table, make_form, teammate
):
    make_form("orders", make_table("biz_orders", column("sku")))
    steps = [{"name": "One", "users": ["teammate"]}]
    use("process_create_and_deploy", key="pay", name="Pay", steps=steps, formDesignCode="orders")
    use("form_data_create", code="orders", data={"sku": "a"})
    run = runs.run(APPROVED)
    activate(teammate, False)
    fail_stuck()
    work()

    assert notices(runs.client) == [("RUN_FAILED", run.id), ("APPROVAL_FAILED", None)]


def test_a_task_of_the_first_release_can_be_read_and_reassigned(runs, use, teammate, deputy):
    use("process_create_and_deploy", key="pay", name="Pay", steps=[{"name": "One", "users": ["teammate"]}])
    runs.run(APPROVED)
    as_first_released()

    [task] = runs.client.get(APPROVAL + "instance/page").ok()["list"][0]["tasks"]
    assert (task["status"], task["reassignedBy"], task["reassignedTo"]) == ("OPEN", "", [])
    runs.client.post(APPROVAL + "reassign", {"id": task["id"], "assignees": ["deputy"]}).ok()
