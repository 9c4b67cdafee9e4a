"""A rejection, a timeout or a cancel says who and why, and reaches whoever asked for the run."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_platform.tenancy.models import User
from tests.support.dsl import each, echo, event, gate, node, pause, workflow
from tests.support.runs import RUNS, work
from tools.approvals import deployment, instances
from workflows.inbox import notices
from workflows.inbox.models import Notice

pytestmark = pytest.mark.usefixtures("teammate")

ASK = workflow(gate("ask", name="Sign", assignees=["teammate"], timeout=60)) | {"name": "Buy lamps"}


def told(client):
    listed = client.get("/agent/notice/page").ok()["list"]
    return [(each["kind"], each["title"], each["message"], each["comment"]) for each in listed]


def progress(run, client=None):
    return (client or run.client).get(RUNS + "execution/progress", id=run.id).ok()


@pytest.fixture
def operator(tenant, api):
    return api(User.objects.create_user("operator", tenant=tenant, permissions=["agent:workflow:cancel"]))


def test_each_rejection_reaches_the_requester_with_its_reason(runs, api, visit, owner, teammate):
    first, second = runs.run(ASK), runs.run("job")
    first.reject(client=api(teammate), comment="Too <dear>")
    second.reject(client=api(teammate), comment="Too late")

    said = "teammate rejected “Sign”."
    assert told(runs.client) == [("REJECTED", "Buy lamps", said, why) for why in ("Too late", "Too <dear>")]
    assert (first.stop["text"], first.stop["comment"], first.timedOut) == (said, "Too <dear>", False)
    assert (first.step("ask")["verdict"], told(api(teammate))) == ("rejected", [])
    for address in "/", "/inbox/", f"/admin/workflows/execution/{first.id}/change/":
        page = visit(owner).get(address).text
        assert said in page and "Too &lt;dear&gt;" in page
    assert "Succeeded" not in page


def test_a_timeout_is_told_apart_from_a_rejection_and_from_a_timer(runs, later, visit, owner):
    run = runs.run(ASK)
    waits = runs.run(workflow(pause("rest", 1), event("news", "never", timeout=1), id="waits"))
    for _each in range(2):
        later(seconds=61)

    assert (run.status, run.timedOut, run.step("ask")["verdict"]) == ("REJECTED", True, "timeout")
    assert told(runs.client) == [("TIMED_OUT", "Buy lamps", "Nobody answered “Sign” in time.", "")]
    assert "Rejected" not in visit(owner).get("/").text
    assert [step["verdict"] for step in waits.steps] == [None, "timeout"]
    assert [each["timedOut"] for each in progress(waits)["nodes"]] == [0, 1]


def test_refusals_that_the_run_outlasts_are_listed_and_stay_in_the_inbox(runs, api, teammate, later):
    asking = gate("ask", assignees=["teammate"], timeout=60)
    run = runs.run(workflow(each("loop", [asking], times=8, concurrency=8)))
    run.approve("loop[0]/ask", client=api(teammate)).reject("loop[1]/ask", client=api(teammate))
    later(seconds=61)

    seen = progress(run)
    assert (run.status, run.stop, seen["refusalCount"], len(seen["refusals"])) == ("SUCCEEDED", None, 7, 5)
    assert (seen["nodes"][1]["rejected"], seen["nodes"][1]["timedOut"]) == (7, 6)
    assert sorted(kind for kind, *_rest in told(runs.client)) == ["REJECTED", "TIMED_OUT"]


def test_an_approvals_rejection_names_the_approver_who_refused(runs, purchase, owner, teammate, api):
    run = runs.run(workflow(node("sign", "hitl.bpm_approval", bpmProcessDefKey=purchase, onReject="stop")))
    for user, approved, comment in (owner, True, "Fine"), (teammate, False, "No budget"):
        instances.decide(user.identity(), instances.todo(user.identity()).get().pk, approved, comment)
    work()

    assert told(runs.client) == [("REJECTED", "job", "teammate rejected “sign”.", "No budget")]
    assert (run.stop["by"], progress(run, api(teammate))["refusals"][0]["comment"]) == (
        "teammate",
        "No budget",
    )


def test_a_cancel_reaches_the_requester_and_its_reason_no_restricted_viewer(runs, api, teammate, operator):
    run = runs.run(ASK)
    operator.post(RUNS + "cancel", {"reason": " Ordered twice "}, executionId=run.id).ok()

    assert told(runs.client) == [("CANCELLED", "Buy lamps", "operator cancelled the run.", "Ordered twice")]
    assert run.stop["comment"] == "Ordered twice"
    stop = progress(run, api(teammate))["execution"]["stop"]
    assert (stop["by"], stop["comment"]) == ("operator", "")


def test_one_assignee_does_not_read_anothers_reason(runs, api, teammate):
    run = runs.run(workflow(gate("first", assignees=["teammate"]), gate("second")))
    run.approve(client=api(teammate)).reject(comment="Private")

    seen = progress(run, api(teammate))
    assert (seen["execution"]["stop"]["text"], "Private" in str(seen)) == ("“second” was rejected.", False)


def test_the_admins_cancel_takes_a_reason(runs, visit, owner):
    run = runs.run(ASK)
    visit(owner).post(f"/admin/workflows/execution/{run.id}/cancel/", {"reason": "Wrong week"})
    assert (run.stop["by"], run.stop["comment"]) == ("owner", "Wrong week")


def test_a_triggers_rejections_fold(runs, unattended, api, teammate):
    runs.publish(ASK)
    for _twice in range(2):
        unattended().reject(client=api(teammate))
    assert [each["count"] for each in runs.client.get("/agent/notice/page").ok()["list"]] == [2]


def test_whoever_added_a_row_hears_of_its_rejection(make_form, use, tenant, owner, teammate, api, visit):
    steps = [{"name": "Review", "users": ["teammate"]}]
    process = {"key": "buy", "name": "Buying", "formDesignCode": make_form(), "steps": steps}
    deployment.deploy(owner.identity(), deployment.NewProcess.model_validate(process))
    buyer = User.objects.create_user("buyer", tenant=tenant, permissions=["form:orders:create"])
    for user in owner, buyer:
        row = use("form_data_create", user=user, code="orders", data={"sku": user.username})["id"]
        instances.decide(
            teammate.identity(), instances.todo(teammate.identity()).get().pk, False, "We have one"
        )

        message = f"teammate rejected row {row} of the form “Orders”."
        assert told(api(user)) == [("REJECTED", "Buying", message, "We have one")]
        assert ("Open the row" in visit(user).get("/inbox/").text) == (user == owner)


def test_a_dismissed_refusal_is_deleted_in_time(runs, api, teammate, owner, later):
    runs.run(ASK).reject(client=api(teammate))
    runs.run("job").reject(client=api(teammate))
    notices.dismiss(owner.identity(), Notice.rows.of(owner.tenant_id).earliest("pk").pk)
    later(days=8)
    notices.clear_dismissed()
    assert [notice.count for notice in Notice.rows.of(owner.tenant_id)] == [1]


def test_the_list_of_runs_asks_no_query_for_each_stop(runs):
    def queries():
        with CaptureQueriesContext(connection) as made:
            assert all(run["stop"] for run in runs.client.get(RUNS + "execution/page").ok()["list"])
        return len(made)

    runs.run(workflow(echo("a"), gate("ask"))).reject()
    few = queries()
    for _twice in range(2):
        runs.run("job").reject()
        runs.run("job").cancel()
    assert queries() == few


@pytest.mark.parametrize("typed", [{"edit_0": "1,000"}, {"edit_0": ""}, {"edit_1": "[1"}, {"edit_1": "7"}])
def test_an_invalid_edit_does_not_stand_in_the_way_of_a_rejection(runs, visit, owner, typed):
    run = runs.run(workflow(gate("ask", editable=["qty", "tags"]), inputs="qty tags"), qty=5, tags=["a"])
    address = f"/inbox/wait/{run.wait_at()['id']}/"
    assert visit(owner).post(address, typed | {"decision": "approve"}).status_code == 400

    for _double_click in range(2):
        assert visit(owner).post(address, typed | {"decision": "reject", "comment": "No"}).status_code == 302
    work()
    assert (run.status, run.state["qty"], run.state["tags"]) == ("REJECTED", 5, ["a"])
