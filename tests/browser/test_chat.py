import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_designer import alert, button
from tests.planner.conftest import BROKEN, USE, loans
from tests.support.dsl import gate, script, workflow
from tests.support.installation import PASSWORD
from tests.support.provider import Provider, Stream
from tests.support.runs import DEFINITIONS, RUNS
from tests.support.servers import Hang

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture(scope="package")
def provider(installed):
    """It serves the other tenant, so that no other module's tests meet its model."""
    installed.start()
    assert installed.outsider
    with Provider() as server:
        installed.command(f"add_model --tenant other --base-url {server.url} --model scripted")
        yield server


def say(page, text):
    page.get_by_role("textbox", name="Message").fill(text)
    page.keyboard.press("Enter")


def test_a_sentence_becomes_a_form_that_takes_a_row(installation, browse, provider):
    page = browse(installation.url, "other-admin", PASSWORD, viewport={"width": 1440, "height": 900})
    page.goto("/chat/?ask=Make a table and a form for loans")
    provider.reply("BUILD", BROKEN, second_round := Hang(json.dumps(loans())))
    button(page, "Send").click()

    expect(page.get_by_role("list", name="Planning rounds")).to_contain_text("no_such_tool", timeout=30_000)
    second_round.release()
    card = page.get_by_role("region", name="Draft: Equipment loans")
    expect(card).to_contain_text("Create the table biz_loans")
    expect(card).to_contain_text("Publish the form loans")

    browse.expect_refusals()
    draft_id = card.get_by_role("link", name="Open in designer").get_attribute("href").split("/")[-1]
    draft = installation.outsider.get(DEFINITIONS + "get", id=draft_id).ok()
    dsl = draft["dsl"]
    dsl["nodes"][1]["config"]["args"]["fields"][1]["title"] = "Back by"
    installation.outsider.put(DEFINITIONS + "update", {"id": int(draft_id), "dsl": dsl}).ok()
    button(card, "Confirm and run").click()
    expect(card.get_by_role("alert")).to_contain_text("The plan has changed")
    expect(card).to_contain_text("Back by")
    button(card, "Confirm and run").dblclick()

    expect(page.get_by_role("link", name="Open Loans")).to_be_visible(timeout=30_000)
    [run] = installation.outsider.get(RUNS + "execution/page", workflowCode=draft["code"]).ok()["list"]
    page.reload()
    expect(card).to_contain_text(f"Confirmed, as run {run['id']}.")
    expect(page.get_by_role("link", name=f"Run {run['id']}")).to_have_attribute("href", f"/runs/{run['id']}")

    page.get_by_role("link", name="Open Loans").click()
    page.get_by_role("link", name="Create the first row").click()
    page.get_by_label("Equipment").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    expect(page.locator("main :is(img, b)")).to_have_count(0)


def test_a_member_on_a_phone_reads_a_stream_stops_it_and_answers_a_gate(installation, browse, provider):
    installation.command(f"create_user asker --tenant other --permission {USE} --password-env PASSWORD")
    page = browse(installation.url, "asker", PASSWORD, viewport={"width": 390, "height": 800})
    page.goto("/chat/")
    log, box = page.get_by_role("log"), page.get_by_role("textbox", name="Message")
    text = f"**Gates** wait. {MARKUP} ![chart]({provider.url}/chart.png) [go](javascript:alert(1))"
    provider.reply("CHAT", Stream({"reasoning_content": "Let me see."}, text, Hang()))

    box.fill("What is a gate?")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(button(page, "Send")).to_be_enabled()
    expect(log).to_have_count(0)
    box.press("Enter")
    expect(log.locator("strong")).to_have_text("Gates", timeout=30_000)
    button(page, "Stop").click()
    expect(log).to_contain_text("This reply was stopped.")

    page.reload()
    expect(log).to_contain_text(f"Gates wait. {MARKUP} Image, not loaded: chart go")
    expect(log.locator("img, b, a[href^=javascript]")).to_have_count(0)
    assert not [request for request in provider.requests if "chart" in request.path]
    expect(log.get_by_text("Let me see.")).to_be_hidden()
    expect(log.get_by_role("region", name="References")).to_contain_text("[1]")

    browse.expect_refusals()
    page.context.set_offline(True)
    say(page, "Greet me, but ask first")
    expect(alert(page, "cannot be reached")).to_be_visible()
    expect(box).to_have_value("Greet me, but ask first")
    page.context.set_offline(False)

    asking = workflow(gate("ask", message="Greet {{$.who}}?"), script("greet", "return 1"), inputs="who")
    provider.reply("BUILD", asking | {"name": "Greeting"})
    box.press("Enter")
    page.get_by_role("region", name="Draft: Greeting").get_by_role("textbox", name="who").fill("the team")
    button(page, "Confirm and run").click()
    card = page.get_by_role("region", name="Confirmation: ask")
    expect(card).to_contain_text("Greet the team?", timeout=30_000)
    page.reload()
    button(card, "Approve").click()
    expect(log).to_contain_text("Greeting has finished.", timeout=30_000)
    expect(card).to_contain_text("Approved")

    button(page, "Conversations").click()
    page.get_by_role("link", name="What is a gate?").hover()
    button(page, "Rename").click()
    page.get_by_role("textbox", name="Title").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    button(page, "Conversations").click()
    page.get_by_role("link", name=MARKUP).hover()
    button(page, "Pin").click()
    page.get_by_role("list", name="Pinned conversations").get_by_role("link").hover()
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page).to_have_url(re.compile("/chat/$"))
