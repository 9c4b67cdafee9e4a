"""Text that is typed into a field means what it reads as, and is never dropped or replaced unasked."""

from playwright.sync_api import expect

from tests.browser.test_designer import expect_state
from tests.browser.test_properties import Panel
from tests.support.dsl import echo, node, script, tool, when, workflow
from tests.support.runs import DEFINITIONS
from tests.support.servers import Answer
from tests.system.remote import settled


def request(node_id, url, **args):
    return tool(node_id, "http_request", {"method": "POST", "url": url, **args})


def test_typed_json_and_truth_values_are_run_as_they_read(installation, page, partner):
    partner.on("POST", "/orders", Answer({}))
    send = request("send", f"{partner.url}/orders")
    dsl = workflow(when("check", "o.paid", "eq", "", yes="send", no="END"), send, id="typed", inputs="o")
    panel = Panel(installation, page, dsl)
    card = page.locator('.react-flow__node[data-id="check"]')

    panel.select("check")
    panel.type(panel("Value"), "true")
    expect(card).to_contain_text("o.paid is true")
    panel.press("Keep it as text")
    expect(card).to_contain_text('o.paid is "true"')
    panel.press("Take it as: Yes or no")
    panel.select("send")
    panel.type(panel("JSON body"), '{"id": "{{$.o.id}}", "lines": [{{$.o.id}}, null]}')

    saved = panel.saved()
    assert saved["nodes"]["check"]["config"]["branches"][0]["conditions"][0]["value"] is True
    stored = installation.admin.get(DEFINITIONS + "get", id=panel.id).ok()["dsl"]
    assert settled(installation.runs.start(stored, o={"id": 7, "paid": True}))["status"] == "SUCCEEDED"
    assert [each.json for each in partner.requests] == [{"id": 7, "lines": [7, None]}]


def test_numbers_nulls_lists_and_times_are_stored_as_they_read(installation, page):
    dsl = workflow(when("check", "o", "eq", "", yes="END", no="END"), id="operands", inputs="o")
    panel = Panel(installation, page, dsl)

    def stored():
        return panel.saved()["nodes"]["check"]["config"]["branches"][0]["conditions"][0]["value"]

    panel.select("check")
    for typed, meant in [
        ("12.5", 12.5),
        ("007", "007"),
        ("null", None),
        ("[Urgent] call", "[Urgent] call"),
        ("2030-01-31 09:30", "2030-01-31T09:30:00+08:00"),
        ("2030-01-31T09:30:00.5", "2030-01-31T09:30:00.5+08:00"),
        ('["2030-01-31 09:30"]', ["2030-01-31T09:30:00+08:00"]),
    ]:
        panel("Value").fill("")
        panel.type(panel("Value"), typed)
        expect(panel("Value")).to_have_value(typed)
        assert stored() == meant
    panel("Value").fill("")
    panel("Test").select_option(label="is one of")
    panel.type(panel("Value 1"), "red, 7")
    panel.press("Make it 2 values")
    assert stored() == ["red", 7]


def test_text_that_cannot_be_used_stays_in_its_field(installation, page):
    send = request("send", "https://shop.example/", json="old")
    panel = Panel(installation, page, workflow(send, echo("other"), id="unfinished"))

    panel.select("send")
    panel("JSON body").select_text()
    page.keyboard.type('{\n"id": 7,')
    panel("ID").fill("other")
    panel.select("other")
    panel("Name").fill("Renamed")
    assert panel.saved()["nodes"]["send"] == {key: send[key] for key in ("id", "type", "config")}

    page.locator('.react-flow__node[data-id="send"]').dispatch_event("click")
    expect(panel("JSON body").locator(".cm-line")).to_have_text(["{", '"id": 7,'])
    expect(panel.at("args.json")).to_contain_text("This is not valid JSON.")
    expect(panel("ID")).to_have_value("other")
    panel("ID").press("Escape")
    panel("JSON body").fill('{"id": 7}')
    assert panel.saved()["nodes"]["send"]["config"]["args"]["json"] == {"id": 7}


def test_text_that_cannot_be_used_belongs_to_its_node_whatever_its_id(installation, page):
    add = script("script", "return 1")
    send = request("send", "https://shop.example/", json="old")
    panel = Panel(installation, page, workflow(send, add, id="belonging"))

    panel.select("send")
    panel("JSON body").fill("[{{$.id}}, 7")
    panel("ID").fill("post")
    panel("ID").press("Enter")
    panel.select("script")
    page.get_by_role("button", name="Undo edit").click()
    expect_state(page, "Unsaved changes")
    with page.expect_event("dialog") as question:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.evaluate("location.reload()")
    assert question.value.type == "beforeunload"
    panel.select("send")
    expect(panel("JSON body")).to_have_text("[{{$.id}}, 7")

    panel.select("script")
    panel("ID").fill("Not an id")
    page.locator('.react-flow__node[data-id="script"]').click()
    page.keyboard.press("Delete")
    page.get_by_role("region", name="Palette").get_by_role("button", name="Script").click()
    expect(panel("ID")).to_have_value("script")


def test_enter_keeps_what_is_typed_and_pickers_go_by_label(installation, page):
    for code, name in ("pick_1", "Zürich"), ("pick_2", "Émile"), ("pick_3", "Banana"), ("pick_4", "apple"):
        installation.runs.publish(workflow(echo("only"), id=code) | {"name": name})
    steps = node("call", "sub_workflow", workflowId=""), script("sum", "")
    check = when("check", "order_total", yes="END", no="END")
    panel = Panel(installation, page, workflow(*steps, check, id="entering", inputs="order_total"))
    options = panel.root.get_by_role("listbox").get_by_role("option")

    panel.select("call")
    panel("Workflow").fill("pick_")
    expect(options).to_have_text(["Use “pick_”", "apple", "Banana", "Émile", "Zürich"])
    panel("Workflow").press("Enter")
    expect(panel("Workflow")).to_have_value("pick_")
    panel("Workflow").fill("emile")
    panel("Workflow").press("Enter")
    expect(panel("Workflow")).to_have_value("Émile")

    panel.select("check")
    panel("Variable").fill("order")
    expect(options).to_contain_text(["order_total"])
    panel("Variable").press("Enter")
    expect(panel("Variable")).to_have_value("order")

    panel.select("sum")
    panel.type(panel("JavaScript"), "return state.order")
    expect(page.get_by_role("option", name="order_total")).to_be_visible()
    page.keyboard.press("Enter")
    configs = {name: each["config"] for name, each in panel.saved()["nodes"].items()}
    assert configs["sum"]["code"].strip() == "return state.order"
    assert configs["call"]["workflowId"] == "pick_2"


def test_a_reload_asks_before_it_drops_a_described_change(installation, page):
    Panel(installation, page, workflow(script("a", "return 1"), id="described_change"))
    page.get_by_role("button", name="Describe a change").click()
    page.get_by_role("textbox", name="Describe a change").fill("Ask a manager first")

    with page.expect_event("dialog") as question:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.evaluate("location.reload()")

    assert question.value.type == "beforeunload"
