"""Try and Run ask for all that a workflow takes, and anyone who may run one can find it."""

import json
import re

from playwright.sync_api import expect

from tests.browser.test_designer import button
from tests.browser.test_saving import lose_reply, reconnect
from tests.support.dsl import script, workflow
from tests.support.installation import PASSWORD
from tests.support.runs import RUNS
from tests.triggers.support import TOKEN, hook

BIG = 2**64 + 1


def started_input(installation, page):
    page.wait_for_url(re.compile(r"/runs/\d+"))
    return installation.admin.get(RUNS + "execution/input", id=page.url.rpartition("/")[2]).ok()


def test_try_and_run_ask_for_the_payload_and_offer_the_last_real_one(installation, page):
    total = script("total", "return `Total ${state.order.total}`")
    published = installation.runs.publish(hook(total, id="asks", path="asks", inputVar="order"))
    real = {"id": BIG, "total": 42}
    headers = {**TOKEN, "Content-Type": "application/json"}
    assert page.request.post("/agent/webhook/asks", data=json.dumps(real), headers=headers).ok
    page.goto(f"/designer/{published}")

    button(page, "Try").click()
    trial = page.get_by_role("region", name="Trial")
    payload = trial.get_by_role("textbox", name="The trigger's payload")
    payload.fill('{"total": 7,')
    button(trial, "Start trial").click()
    expect(trial.get_by_role("alert")).to_contain_text("The trigger's payload: Line 1")
    button(trial, "Use the last real one").click()
    expect(payload).to_contain_text(str(BIG))
    button(trial, "Put back what was here").click()
    expect(payload).to_have_text('{"total": 7,')
    payload.fill('{"total": 7}')
    button(trial, "Start trial").click()
    expect(trial.get_by_role("group", name="Result")).to_contain_text("Total 7")

    button(page, "Run").click()
    dialog = page.get_by_role("dialog")
    button(dialog, "Use the last real one").click()
    expect(dialog.get_by_role("textbox", name="The trigger's payload")).to_contain_text(str(BIG))
    button(dialog, "Confirm and run").click()
    assert started_input(installation, page) == {"order": real}


def test_a_member_who_may_only_run_starts_a_workflow_once(installation, browse):
    browse.expect_refusals()
    variables = [{"key": "who", "type": "string", "required": True}]
    dsl = workflow(script("greet", "return state.who"), id="greets", variables=variables)
    installation.runs.publish(dsl | {"name": "Greet Émile"})
    installation.member("starter", "agent:workflow:run")
    page = browse(installation.url, "starter", PASSWORD)

    page.get_by_role("navigation").get_by_role("link", name="Start a workflow").click()
    page.get_by_role("searchbox").fill("emile")
    with page.expect_navigation():
        button(page, "Search").click()
    run = button(page.get_by_role("listitem", name="Greet Émile"), "Run")
    run.click()
    page.get_by_role("textbox", name="who").fill("Ann")
    button(page, "Cancel").click()
    run.click()
    lose_reply(page, "workflow/run")
    button(page, "Confirm and run").click()
    expect(page.get_by_role("dialog")).to_contain_text("The run may have started")
    reconnect(page)
    button(page, "Confirm and run").dblclick()

    assert started_input(installation, page) == {"who": "Ann"}
    assert installation.admin.get(RUNS + "execution/page", workflowCode="greets").ok()["total"] == 1
