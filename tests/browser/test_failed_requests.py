"""A request that fails shows a page of ours, and loses nothing that was typed."""

from playwright.sync_api import expect

from tests.support.dsl import gate, workflow
from tests.support.installation import PASSWORD
from tests.system.remote import settled


def log_in(page):
    page.get_by_label("Username").fill("acme-admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()


def test_an_answer_outlasts_a_lost_session(installation, page, browse):
    browse.expect_refusals()
    run = installation.runs.start(workflow(gate("ask", message="Outlast the session?"), id="outlasts"))
    settled(run)
    page.goto("/inbox/")
    card = page.get_by_role("article").filter(has_text="Outlast the session?")
    card.get_by_label("Comment").fill("Checked\ntwice")
    page.context.clear_cookies(name="sessionid")

    card.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("your entry is not saved yet")
    log_in(page)
    page.get_by_role("button", name="Send my entry again").click()

    expect(page.get_by_role("status")).to_contain_text("Your answer is recorded")
    page.goto("/inbox/decided/")
    expect(card).to_contain_text("Checked twice")


def test_an_admins_dialog_outlasts_a_login_in_another_tab(installation, page, browse):
    browse.expect_refusals()
    agent = installation.admin.post(
        "/agent/def/create", {"name": "Outlasts", "code": "outlasts", "persona": "Help."}
    ).ok()
    page.goto(f"/admin/assistant/agent/{agent}/change/")
    page.get_by_role("link", name="Publish").click()
    confirm = page.locator("#dialog [type=submit]")
    expect(confirm).to_be_visible()
    page.context.clear_cookies()
    other = page.context.new_page()
    other.goto("/login/")
    with other.expect_navigation():
        log_in(other)

    confirm.click()
    page.get_by_role("button", name="Send my entry again").click()

    expect(page.get_by_text("Published.")).to_be_visible()


def test_a_page_that_cannot_be_opened_says_why_and_leads_back(installation, page, browse):
    browse.expect_refusals()
    page.goto("/runs/")
    for address, status, cause in [
        ("/no/such/page", 404, "There is no page at this address"),
        ("/admin/tenancy/role/999999/change/", 404, "There is no such role"),
        ("/admin/workflows/execution/add/", 403, "You lack the permission"),
        ("/logout/", 405, "belongs to a button"),
    ]:
        assert page.goto(address).status == status
        expect(page.get_by_role("main")).to_contain_text(cause)
        page.get_by_role("button", name="Go back").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Runs")

    page.context.clear_cookies()
    page.goto("/no/such/page")
    page.get_by_role("link", name="Go to the home page").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Log in")
