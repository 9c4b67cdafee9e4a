"""Setting a limit in the designer, and reading what a queued run waits behind."""

from playwright.sync_api import expect

from tests.browser.test_properties import Panel
from tests.support.dsl import gate, workflow
from tests.support.runs import DEFINITIONS
from tests.system.remote import settled


def test_a_limit_is_set_without_json_and_a_queued_run_says_what_it_waits_behind(installation, page):
    dsl = workflow(gate("ask"), id="one_each", variables=[{"key": "who", "required": True}])
    panel = Panel(installation, page, dsl)
    panel.press("Add", panel.at("settings.concurrency"))
    panel("Most unfinished runs").fill("1")
    panel("For each").fill("{{$.who}}")
    panel.at("variables[0]").locator("summary").click()
    panel("Name", panel.at("variables[0].key")).fill("customer")
    assert panel.saved()["settings"] == {"concurrency": {"limit": 1, "key": "{{$.customer}}"}}

    installation.admin.post(DEFINITIONS + "publish", id=panel.id).ok()
    first, second = (installation.runs.start("one_each", customer="Ann") for _ in range(2))
    page.goto(f"/runs/{second.id}")
    note = page.get_by_label("What the run waits for")
    expect(note).to_contain_text("for “Ann” to 1. It is number 1 in the queue.")
    expect(note.get_by_role("link", name=f"#{first.id}")).to_have_attribute("href", f"/runs/{first.id}")
    settled(first)
    first.resume({"hitl_approved": True}).ok()
    expect(note).to_contain_text("Waits for your answer.")
