"""A form's rows and their approvals, as members meet them."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_failed_requests import log_in
from tests.support.dsl import tool, workflow
from tests.support.installation import PASSWORD
from tests.support.records import column
from tests.system.remote import settled

KINDS = [{"value": "a", "label": "Travel"}, {"value": "b", "label": "meals"}]
COLUMNS = [column("item"), column("amount", "INT"), column("kind"), column("spent_at", "DATETIME")]
FIELDS = [
    {"field": "item", "title": "Item", "widget": "text", "searchable": True},
    {"field": "amount", "title": "Sum", "widget": "number"},
    {"field": "kind", "title": "Kind of cost", "widget": "select", "options": KINDS},
    {"field": "spentAt", "title": "When", "widget": "datetime"},
]


@pytest.fixture
def publish(installation):
    """Publish a form under a code of the test's own, with this many further fields."""

    def form(code, notes=0):
        names = [f"note{number}" for number in range(notes)]
        model = {"tableName": f"biz_{code}", "columns": [*COLUMNS, *map(column, names)]}
        fields = [
            *FIELDS,
            *({"field": name, "title": f"A longer {name}", "widget": "text"} for name in names),
        ]
        draft = {"code": code, "name": code.title(), "mainTable": f"biz_{code}", "fields": fields}
        steps = (
            tool("table", "datamodel_create", {"model": model}),
            tool("draft", "form_save_draft", draft),
            tool("publish", "form_publish_bundle", {"code": code}),
        )
        assert settled(installation.runs.start(workflow(*steps, id=f"make_{code}")))["status"] == "SUCCEEDED"

    return form


def rows_of(installation, code):
    return installation.admin.get("/agent/form-data/page", code=code).ok()["list"]


def fill_process(page, key, name, form=""):
    page.goto("/admin/approvals/process/add/")
    page.get_by_label("Key").fill(key)
    page.locator("#id_name").fill(name)
    page.locator("#id_form_design_code").fill(form)
    page.locator("#id_steps-0-name").fill("Review")
    page.locator("#id_steps-0-users").fill("acme-admin")


def test_a_double_click_deploys_once_and_a_key_in_use_is_refused(page, publish):
    publish("orders")
    fill_process(page, "ordering", "Ordering", "orders")
    page.get_by_role("button", name="Deploy").dblclick()
    expect(page.get_by_text("Version 1 of ordering is deployed.")).to_be_visible()

    fill_process(page, "Ordering", "Something else")
    page.get_by_role("button", name="Deploy").click()
    expect(page.get_by_text("has the key ordering already")).to_be_visible()
    expect(page.locator("#id_name")).to_have_value("Something else")

    page.goto("/admin/approvals/process/?q=ordering")
    expect(page.locator("#result_list tbody tr")).to_have_count(1)
    expect(page.locator("#result_list tbody tr")).to_contain_text("orders")


def test_an_edit_of_an_approved_row_asks_again(installation, page, publish):
    publish("claims")
    fill_process(page, "claiming", "Expense claim", "claims")
    page.get_by_role("button", name="Deploy").click()
    expect(page.get_by_text("Version 1 of claiming is deployed.")).to_be_visible()
    data = {"item": "Taxi", "amount": 100, "kind": "a", "spentAt": "2030-01-31T20:30:00Z"}
    installation.admin.post("/agent/form-data/create", {"code": "claims", "data": data}).ok()
    card, row = page.get_by_role("article").filter(has_text="Expense claim"), page.locator("tbody tr")

    page.goto("/inbox/")
    expect(card.get_by_role("term")).to_have_text(["Item", "Sum", "Kind of cost", "When"])
    expect(card.get_by_role("definition")).to_have_text(["Taxi", "100", "Travel", "2030-02-01 04:30 UTC+8"])
    card.get_by_label("Comment").fill("Within budget")
    card.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("Your answer is recorded")
    page.goto("/forms/claims")
    expect(row).to_contain_text("Approved")
    expect(row).to_contain_text("acme-admin: Within budget")

    page.get_by_role("link", name="Edit row 1").click()
    page.get_by_label("Sum").fill("99999")
    page.get_by_role("button", name="Save").click()
    expect(row).to_contain_text("Waiting")
    page.goto("/inbox/")
    expect(card.get_by_role("definition").nth(1)).to_have_text("99999")
    card.get_by_role("link", name="Row 1 of Claims").click()
    expect(card.locator("header .badge")).to_have_text(["Waiting", "Changed since approval"])
    expect(card.last).to_contain_text("Within budget")

    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("status")).to_contain_text("Row 1 was deleted")
    page.goto("/inbox/")
    expect(card).to_have_count(0)


def test_an_entry_is_stored_once_through_a_double_click_a_reload_and_a_lost_session(
    installation, page, browse, publish
):
    browse.expect_refusals()
    publish("entries")
    page.goto("/forms/entries/add")
    page.get_by_label("Item").fill("Clicked twice")
    page.get_by_role("button", name="Add another after this").dblclick()
    expect(page.get_by_role("status").first).to_contain_text("Row 1 was added")
    page.reload()

    page.get_by_label("Item").fill("Logged out")
    page.get_by_label("When").fill("2030-02-01T04:30")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Save").click()
    log_in(page)
    page.get_by_role("button", name="Send my entry again").dblclick()

    expect(page.get_by_role("status").first).to_contain_text("Row 2 was added")
    assert [(each["item"], each["spentAt"]) for each in rows_of(installation, "entries")] == [
        ("Clicked twice", None),
        ("Logged out", "2030-01-31T20:30:00Z"),
    ]


def test_a_time_that_the_members_clocks_show_twice_is_asked_about_and_kept(installation, browse, publish):
    browse.expect_refusals()
    publish("visits")
    installation.member("visitor", *(f"form:visits:{verb}" for verb in ("query", "create", "update")))
    page = browse(installation.url, "visitor", PASSWORD, timezone_id="America/New_York")
    page.goto("/forms/visits/add")
    page.get_by_label("When").fill("2030-11-03T01:30")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("The second time, at UTC-5").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("tbody tr")).to_contain_text("2030-11-03 01:30 UTC-5")

    page.get_by_role("link", name="Edit row 1").click()
    page.get_by_label("Item").fill("Night shift")
    page.get_by_role("button", name="Save").click()

    expect(page.locator("tbody tr")).to_contain_text("Night shift")
    assert rows_of(installation, "visits")[0]["spentAt"] == "2030-11-03T06:30:00Z"


def test_a_wide_list_sorts_as_it_reads_and_shows_that_it_scrolls(installation, page, publish):
    publish("wide", notes=12)
    for item in "Zürich", "Banana", "apple", "Émile":
        installation.admin.post("/agent/form-data/create", {"code": "wide", "data": {"item": item}}).ok()
    items = page.locator("td[data-title=Item]")

    page.goto("/forms/wide?page=9")
    page.get_by_role("link", name="Item").click()
    expect(items).to_have_text(["apple", "Banana", "Émile", "Zürich"])
    shade = "getComputedStyle(document.querySelector('.table'), '::after')"
    page.wait_for_function(f"() => {shade}.opacity === '1'")
    buttons = page.locator("th.rows-actions").bounding_box()
    assert page.evaluate(f"parseFloat({shade}.right)") == pytest.approx(buttons["width"], abs=1)
    page.locator(".table").hover()
    page.mouse.wheel(5000, 0)
    page.wait_for_function(f"() => {shade}.opacity === '0'")

    page.get_by_role("searchbox").fill("emile")
    page.keyboard.press("Enter")
    expect(items).to_have_text(["Émile"])
