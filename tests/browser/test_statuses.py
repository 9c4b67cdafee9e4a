"""A run's status says what happened: who stopped it, what was sent, and what is still in place."""

import re

from playwright.sync_api import expect

from tests.browser.test_runs import node, part, status
from tests.support.dsl import boom, each, echo, gate, note, post, workflow
from tests.support.installation import PASSWORD
from tests.support.servers import Answer, Reset
from tests.system.remote import settled


def stops(page):
    return page.get_by_role("list", name="Who stopped it")


def test_a_cancelled_run_in_doubt_shows_what_was_sent_and_sends_nothing_again(installation, page, partner):
    partner.on("POST", "/pay", Reset())
    pay = post("pay", f"{partner.url}/pay", {"amount": 1250, "password": "hunter2"}, name="Pay")
    run = installation.runs.start(workflow(each("once", [pay], times=1), id="doubted"))
    settled(run)
    page.goto(f"/runs/{run.id}")
    page.get_by_role("button", name="Cancel…").click()
    page.get_by_label("Reason").fill("Paid by hand")
    page.get_by_role("button", name="Cancel the run").click()

    expect(status(page)).to_contain_text("Cancelled, in doubt")
    expect(stops(page)).to_contain_text("acme-admin cancelled the run. Paid by hand")
    expect(page.get_by_role("main")).not_to_contain_text(re.compile("Waiting|Running"))
    page.goto("/runs/?workflow=doubted&status=INTERRUPTED")
    expect(page.get_by_text("No run matches")).to_be_visible()
    page.get_by_label("Status", exact=True).select_option(label="Cancelled, in doubt")
    page.get_by_role("link", name=f"Run {run.id}").click()
    page.get_by_role("button", name="Answer…").click()
    expect(part(page, "What was sent")).to_contain_text(re.compile(r"/pay.*1250.*\[secret\]", re.DOTALL))
    expect(page.get_by_role("button", name="send it again")).to_have_count(0)
    page.get_by_role("button", name="It did not happen").click()

    expect(status(page)).to_have_text(re.compile("Cancelled$"))
    node(page, "Pay").click()
    expect(part(page, "Answer")).to_contain_text("It did not happen")
    assert len(partner.requests) == 1


def test_a_refused_gate_has_no_tick_and_its_requester_is_told_why(installation, page, browse):
    assert installation.teammate
    dsl = workflow(
        each("once", [gate("early", name="Early", timeout=1)], times=1),
        gate("sign", name="Sign", message="Buy the lamps?", assignees=["teammate"], editable=["amount"]),
        id="refused",
        inputs="amount",
    )
    run = installation.runs.start(dsl | {"name": "Lamps for the hall"}, amount=5)
    page.goto(f"/runs/{run.id}")
    expect(node(page, "Sign")).to_contain_text("Waiting", timeout=30_000)

    approver = browse(installation.url, "teammate", PASSWORD)
    approver.goto("/inbox/")
    card = approver.get_by_role("article").filter(has_text="Buy the lamps?")
    card.get_by_label("amount").fill("")
    card.get_by_label("Comment").fill("Too dear")
    card.get_by_role("button", name="Reject").click()

    expect(status(page)).to_contain_text("Rejected")
    expect(node(page, "Early")).to_contain_text("Timed out")
    expect(node(page, "Sign")).to_contain_text("Rejected")
    expect(stops(page)).to_contain_text("teammate rejected “Sign”. Too dear")
    steps = page.get_by_role("list", name="Steps")
    expect(steps.get_by_role("img", name=re.compile("Timed out|Rejected"))).to_have_count(2)
    page.goto("/inbox/")
    notices = page.get_by_role("article").filter(has=page.get_by_role("heading", name="Lamps for the hall"))
    expect(notices.first).to_contain_text(re.compile("teammate rejected.*Too dear", re.DOTALL))
    for left in 1, 0:
        notices.first.get_by_role("button", name="Dismiss").click()
        expect(notices).to_have_count(left)

    page.goto("/runs/?workflow=refused&page=99")
    expect(page.get_by_role("row").last).to_contain_text("teammate rejected “Sign”. Too dear")


def test_all_that_an_undo_leaves_in_place_is_listed(installation, page, browse, partner):
    for path in "/hotel", "/mail":
        partner.on("POST", path, {"ok": True})
    partner.on("POST", "/release", Answer(status=400), {"ok": True})
    release = {"method": "POST", "url": f"{partner.url}/release"}
    undo = {"compensate_ref": "http_request", "before_image": release}
    dsl = workflow(
        note("book", name="Book", compensation={"builtin": True}),
        post("hotel", f"{partner.url}/hotel", name="Hotel", compensation=undo),
        post("mail", f"{partner.url}/mail", name="Mail"),
        boom("bad"),
        id="leftovers",
        recovery="compensate",
    )
    page.goto(f"/runs/{installation.runs.start(dsl).id}")

    left = part(page, "Still in place").get_by_role("listitem")
    expect(left).to_have_text([re.compile("Hotel.*its undo failed"), re.compile("Mail.*it has no undo")])
    expect(node(page, "Hotel")).to_contain_text("Undo failed")
    expect(node(page, "Hotel")).not_to_contain_text("Succeeded")
    page.get_by_role("button", name="Retry the undo").click()
    expect(status(page)).to_contain_text("Partly undone")
    expect(left).to_have_text([re.compile("Mail")])

    chinese = browse(installation.url, "acme-admin", PASSWORD, locale="zh-CN")
    chinese.goto(page.url)
    expect(chinese.get_by_role("main")).to_contain_text("发送 POST 请求")


def test_an_answer_on_the_runs_page_outlasts_a_lost_session(installation, page, browse):
    browse.expect_refusals()
    dsl = workflow(gate("ask", name="Ask", editable=["amount"]), echo("say"), id="relogin", inputs="amount")
    run = installation.runs.start(dsl, amount=5)
    page.goto(f"/runs/{run.id}")
    page.get_by_role("button", name="Answer…").click()
    dialog = page.get_by_role("dialog", name="Ask")
    dialog.get_by_label("amount").fill("7")
    dialog.get_by_label("Comment").fill("Checked twice")
    page.context.clear_cookies(name="sessionid")

    dialog.get_by_role("button", name="Approve").click()
    with page.context.expect_page() as opened:
        dialog.get_by_role("link", name="Log in").click()
    opened.value.get_by_label("Username").fill("acme-admin")
    opened.value.get_by_label("Password").fill(PASSWORD)
    with opened.value.expect_navigation():
        opened.value.get_by_role("button", name="Log in").click()
    dialog.get_by_role("button", name="Approve").click()

    expect(status(page)).to_contain_text("Succeeded")
    assert (run.state["amount"], run.step("ask")["answer"]["comment"]) == (7, "Checked twice")
