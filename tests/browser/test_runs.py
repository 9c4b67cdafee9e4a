"""The run view, from the first step to the receipt."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.support.dsl import boom, each, echo, gate, note, post, script, tool, workflow
from tests.support.installation import PASSWORD
from tests.support.servers import Answer, Hang, Reset
from tests.system.remote import settled

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
BIG = 2**70 + 1


def node(page, name):
    return page.get_by_role("region", name="Canvas").get_by_role("group", name=name, exact=True)


def status(page):
    return page.get_by_role("status", name="Status of the run")


def part(page, name):
    return page.get_by_role("region", name=name, exact=True)


def press(control):
    control.focus()
    control.page.keyboard.press("Enter")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_a_run_is_watched_through_a_reload_and_an_approval_on_a_phone(installation, page, browse, partner):
    assert installation.teammate
    partner.on("GET", "/stock", stock := Hang({"left": BIG}))
    dsl = workflow(
        tool("stock", "http_get", {"url": f"{partner.url}/stock"}, name="Check <b>stock</b>"),
        gate("ask", name="Ask", message="Order these?", assignees=["teammate"]),
        each("rows", [note("add", "Lamp {{i}}", name="Add")], times=3, indexVar="i"),
        id="watched",
    )
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"/designer/{installation.runs.publish(dsl)}")
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Confirm and run").click()
    page.wait_for_url(re.compile(r"/runs/\d+$"))

    expect(node(page, "Check <b>stock</b>")).to_contain_text("Running")
    stock.release()
    expect(node(page, "Ask")).to_contain_text("Waiting")
    node(page, "Check <b>stock</b>").click()
    expect(part(page, "Output")).to_contain_text(str(BIG))

    page.reload()
    expect(node(page, "Check <b>stock</b>")).to_contain_text("Succeeded")
    expect(part(page, "Output")).to_contain_text(str(BIG))
    expect(page.get_by_role("list", name="What the run waits for")).to_contain_text("Waits for teammate.")
    expect(page.get_by_role("button", name="Answer…")).to_have_count(0)

    phone = browse(installation.url, "teammate", PASSWORD, **PHONE)
    phone.goto("/inbox/")
    card = phone.get_by_role("article").filter(has_text="Order these?")
    assert fits(phone)
    expect(card.locator("time").first).to_contain_text("UTC")
    card.get_by_label("Comment").fill("Yes, <i>three</i>")
    card.get_by_role("button", name="Approve").tap()

    expect(status(page)).to_contain_text("Succeeded")
    expect(node(page, "Add")).to_contain_text("×3")
    press(node(page, "Ask"))
    expect(part(page, "Answer")).to_contain_text(re.compile("Approved teammate.*Yes, <i>three</i>"))
    assert [url for url in fetched if "execution/progress" in url] == [], "It came over the socket."

    phone.get_by_role("link", name="Open the run").tap()
    phone.get_by_role("list", name="Steps").get_by_role("button", name="Check <b>stock</b>").tap()
    expect(phone.get_by_role("list", name="Steps")).to_contain_text("http_get")
    expect(part(phone, "Output").or_(phone.get_by_role("link", name="Receipt"))).to_have_count(0)
    assert fits(phone)
    page.get_by_role("link", name="Receipt").click()
    expect(page.get_by_role("heading", name="Made 3 changes")).to_be_visible()


def test_a_gate_is_reassigned_on_the_runs_page(installation, page):
    assert installation.teammate
    run = installation.runs.start(workflow(gate("ask", name="Sign", assignees=["teammate"]), id="handed"))
    page.goto(f"/runs/{run.id}")
    page.get_by_role("button", name="Reassign…").click()
    page.get_by_label("Who is asked").fill("acme-admin")
    page.keyboard.press("Enter")

    expect(page.get_by_role("list", name="Reassignments")).to_contain_text("from teammate to acme-admin")
    expect(page.get_by_role("button", name="Answer…")).to_be_visible()


def test_a_failure_is_found_mended_and_retried_from_its_step(installation, page, browse, partner):
    partner.on("POST", "/old", Answer({"error": "This address has moved."}, 410))
    partner.on("POST", "/new", {"ok": True})
    installation.add_interface("orders", f"{partner.url}/old")
    call = {"code": "orders", "params": {"text": "{{letter}}"}}
    dsl = workflow(
        script("letter", "return 'Dear supplier. '.repeat(200) + 'Regards'"),
        note("record", name="Record"),
        each("all", [tool("order", "data_interface_invoke", call, name="Order")], times=2),
        id="mended",
    )
    run = installation.runs.start(dsl)
    assert settled(run)["status"] == "FAILED"

    page.goto("/runs/")
    page.get_by_label("Status", exact=True).select_option("Failed")
    page.get_by_label("Workflow", exact=True).select_option("mended")
    expect(page.get_by_role("row")).to_have_count(2)
    page.get_by_role("link", name=f"Run {run.id}").click()
    began = datetime.fromisoformat(settled(run)["beginTime"]).astimezone(ZoneInfo("Asia/Shanghai"))
    expect(page.get_by_role("main")).to_contain_text(f"{began:%Y-%m-%d %H:%M:%S} UTC+8")
    cause = page.get_by_role("alert", name="Why it failed")
    expect(cause).to_contain_text(re.compile("failed at “Order”.*This address has moved"))
    press(cause.get_by_role("button", name="Show the step"))
    part(page, "Input").get_by_role("button", name="Show more").click()
    expect(part(page, "Input")).to_contain_text("Regards")

    admin = page.context.new_page()
    admin.goto("/admin/interfaces/datainterface/")
    admin.get_by_role("link", name="orders", exact=True).click()
    admin.locator("[name=url]").fill(f"{partner.url}/new")
    with admin.expect_navigation():
        admin.get_by_role("button", name="Save", exact=True).click()

    browse.expect_refusals()
    cause.get_by_role("button", name="Retry from this step").click()
    dialog = page.get_by_role("dialog", name="The plan has changed")
    expect(dialog).to_contain_text("/new")
    dialog.get_by_role("button", name="Confirm and retry").click()

    expect(status(page)).to_contain_text("Succeeded")
    expect(cause).to_have_count(0)
    expect(page.get_by_role("list", name="Steps", exact=True)).to_contain_text("Attempt 2")
    assert [request.path for request in partner.requests] == ["/old", "/new", "/new"]
    assert run.trace.count(("record", "SUCCESS")) == 1


def test_a_failed_run_is_cancelled_and_undone(installation, page):
    book = note("book", name="Book", compensation={"builtin": True})
    run = installation.runs.start(workflow(book, boom("fail"), id="abandoned"))
    assert settled(run)["status"] == "FAILED"

    page.goto(f"/runs/{run.id}")
    page.get_by_role("button", name="Cancel…").click()
    expect(page.get_by_role("dialog")).to_contain_text("it can no longer be retried")
    page.get_by_role("radio", name="Undo its changes").check()
    page.get_by_role("button", name="Cancel and undo").click()

    expect(status(page)).to_contain_text("Undone")
    expect(node(page, "Book")).to_contain_text("Undone")
    expect(page.get_by_role("button", name=re.compile("Cancel|Retry"))).to_have_count(0)


def test_runs_are_found_by_time_and_retried_and_cancelled_together(installation, page):
    failed = installation.runs.start(workflow(boom("fail"), id="batch"))
    waiting = installation.runs.start(workflow(gate("ask"), id="batch"))
    assert [settled(run)["status"] for run in (failed, waiting)] == ["FAILED", "INTERRUPTED"]
    began = datetime.fromisoformat(failed.beginTime).astimezone(ZoneInfo("Asia/Shanghai"))
    dialog = page.get_by_role("dialog")

    page.goto("/runs/?workflow=batch")
    page.get_by_role("combobox", name="Began").select_option("between")
    page.get_by_label("Before this time").fill(f"{began:%Y-%m-%dT%H:%M}")
    expect(page.get_by_text("No run matches")).to_be_visible()
    page.get_by_role("combobox", name="Began").select_option("hour")

    page.get_by_role("checkbox", name="Select this page").check()
    page.get_by_role("button", name="Retry…").click()
    page.get_by_role("button", name="Retry the runs").click()
    expect(dialog).to_contain_text(re.compile(f"Retried: 1 of 2.*Only a failed run.*Run {waiting.id}"))
    page.get_by_role("button", name="Done").click()

    page.get_by_role("button", name="Select all 2 that match").click()
    page.get_by_role("button", name="Cancel…").click()
    page.get_by_role("button", name="Cancel the runs").click()
    expect(dialog).to_contain_text("Cancelled: 2 of 2.")


def test_a_lost_connection_is_shown_and_the_run_is_then_answered_and_undone_in_place(
    installation, page, browse, partner
):
    browse.expect_refusals()
    partner.on("POST", "/pay", pay := Hang(Reset()))
    dsl = workflow(
        note("book", name="Book", compensation={"builtin": True}),
        post("pay", f"{partner.url}/pay", name="Pay"),
        gate("ask", name="Ask", editable=["amount"]),
        echo("say", "{{amount}}", name="Say"),
        gate("last"),
        id="answered",
        inputs="amount",
    )
    run = installation.runs.start(dsl, amount=5)
    page.goto(f"/runs/{run.id}")
    expect(node(page, "Pay")).to_contain_text("Running")
    inbox = page.locator("#navigation a[href='/inbox/']")
    before = inbox.text_content()

    lost = page.get_by_role("alert").filter(has_text="The connection is lost")
    page.context.set_offline(True)
    expect(lost).to_be_visible()
    pay.release()
    assert settled(run)["status"] == "INTERRUPTED"
    expect(node(page, "Pay")).to_contain_text("Running")
    page.context.set_offline(False)
    expect(lost).to_have_count(0, timeout=15_000)
    expect(node(page, "Pay")).to_contain_text("Waiting")
    expect(inbox).not_to_have_text(before)

    # The card is asked for again by itself, once the server answers.
    page.route("**/inbox/wait/**", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Answer…").click()
    page.get_by_role("button", name="It happened: go on").click()
    expect(node(page, "Ask")).to_contain_text("Waiting")
    press(page.get_by_role("button", name="Answer…"))
    dialog = page.get_by_role("dialog", name="Ask")
    dialog.get_by_label("amount").fill("1,000")
    dialog.get_by_role("button", name="Approve").click()
    expect(dialog).to_contain_text("with no comma")
    dialog.get_by_label("amount").fill(str(BIG))
    dialog.get_by_role("button", name="Approve").click()
    expect(node(page, "last")).to_contain_text("Waiting")
    page.get_by_role("link", name="State").click()
    expect(part(page, "Variables")).to_contain_text(f"say {BIG}")

    page.get_by_role("button", name="Cancel…").click()
    page.get_by_role("radio", name="Undo its changes").check()
    page.get_by_role("button", name="Cancel and undo").click()
    expect(status(page)).to_contain_text("Partly undone")
    expect(node(page, "Book")).to_contain_text("Undone")
    expect(inbox).to_have_text(before)
