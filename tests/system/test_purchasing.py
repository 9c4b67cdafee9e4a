"""The purchasing examples on real processes, with a browser and with kills."""

import hmac
import json
from copy import deepcopy

import pytest
import requests

from tests.support.installation import PASSWORD
from tests.support.runs import RUNS, Run
from tests.support.servers import Answer, Hang
from tests.support.worker import eventually
from tests.system.remote import settled
from workflows import demo

EXAMPLES = demo.examples()
SECRET = "shared with the sender"


@pytest.fixture(scope="package")
def people(installed):
    installed.start()
    members = {name: installed.member(name) for name in ("manager", "deputy", "controller", "treasurer")}
    steps = {"managers": ["manager", "deputy"], "finance": ["controller", "treasurer"]}
    assert settled(installed.runs.start(EXAMPLES[demo.SET_UP], **steps))["status"] == "SUCCEEDED"
    return members


def rows(installation, keyword):
    return installation.admin.get(
        "/agent/form-data/page", code="purchases", keyword=keyword, pageSize=1000
    ).ok()["list"]


def test_a_row_that_a_second_member_adds_in_the_browser_starts_another_workflow(installation, people, browse):
    installation.member("buyer", "form:purchases:create", "form:purchases:query")
    installation.runs.publish(EXAMPLES["flag_purchase"])
    page = browse(installation.url, "buyer", PASSWORD)
    page.get_by_label("Main").get_by_text("Purchases").click()
    page.get_by_role("link", name="Add").first.click()
    page.get_by_label("Item").fill("<b>Forklift</b>")
    page.get_by_label("Price").fill("12000.50")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("was added").wait_for()

    eventually(lambda: [row["status"] for row in rows(installation, "Forklift")] == ["review"])
    page.goto("/forms/purchases")
    assert "To review" in page.get_by_role("row", name="<b>Forklift</b>").inner_text()
    [flagged] = installation.admin.get(RUNS + "execution/page", workflowCode="flag_purchase").ok()["list"]
    installation.admin.post("/agent/workflow-def/disable", id=flagged["workflowDefId"]).ok()


def test_a_signed_request_is_approved_written_and_ordered_or_undone_through_a_kill(
    installation, people, partner
):
    installation.add_interface("supplier_orders", f"{partner.url}/orders")
    dsl = deepcopy(EXAMPLES["request_purchase"])
    dsl["trigger"]["config"]["secret"] = SECRET
    installation.runs.publish(dsl)

    def approved_request(item):
        body = json.dumps({"item": item, "price": 90}).encode()
        headers = {"X-Webhook-Signature": hmac.new(SECRET.encode(), body, "sha256").hexdigest()}
        reply = requests.post(f"{installation.url}/agent/webhook/purchase-requests", body, headers=headers)
        assert reply.status_code == 202
        run = Run(installation.admin, reply.json()["data"]["executionId"])
        for name in "deputy", "controller", "treasurer":
            assert settled(run)["status"] == "INTERRUPTED"
            [task] = people[name].get("/agent/approval/todo").ok()["list"]
            people[name].post("/agent/approval/decide", {"id": task["id"], "approved": True}).ok()
        return run

    partner.on("POST", "/orders", {"accepted": True}, Answer(status=422))
    assert settled(approved_request("Ladder"))["status"] == "SUCCEEDED"
    [ladder] = rows(installation, "Ladder")
    assert partner.requests[0].json == {"reference": ladder["id"], "item": "Ladder"}

    partner.on("GET", "/refused/create", {})
    partner.on("GET", "/refused/delete", undoing := Hang(), {})
    run = approved_request(f"{partner.url}/refused")
    undoing.wait()
    assert len(rows(installation, "refused")) == 1
    installation.caller_of(partner).kill()
    installation.start()
    assert (settled(run)["status"], rows(installation, "refused")) == ("COMPENSATED", [])
    assert run.trace[1:] == [("record", "SUCCESS"), ("order", "FAILURE"), ("record#undo", "SUCCESS")]


def test_a_loop_of_200_row_writes_leaves_200_rows_however_often_its_worker_is_killed(
    installation, people, partner
):
    items = [f"bulk {number}" for number in range(200)]
    holds = {number: Hang({}) for number in (20, 60, 100, 140)}
    for number, hold in holds.items():
        items[number] = f"{partner.url}/bulk{number}"
        partner.on("GET", f"/bulk{number}/create", hold, {})
    run = installation.runs.start(
        EXAMPLES["import_purchases"], purchases=[{"item": item, "price": 1} for item in items]
    )
    settled(run)
    run.resume({"hitl_approved": True}).ok()
    for number, hold in holds.items():
        hold.wait()
        worker = installation.caller_of(partner)
        if number == 140:
            # Not between the write and its commit, as before, but wherever it has got to after that.
            hold.release()
            eventually(lambda number=number: rows(installation, f"/bulk{number}"))
        worker.kill()
        installation.start()

    assert settled(run)["status"] == "SUCCEEDED"
    written = rows(installation, "bulk")
    assert sorted(row["item"] for row in written) == sorted(items)
    assert sorted(row["id"] for row in written) == run.state["ids"]
