"""The designer's property panel. What it has done is read from the saved definition."""

import json

from playwright.sync_api import expect

from tests.support.docs import ROOT
from tests.support.dsl import each, node, pause, script, tool, when, workflow
from tests.support.runs import DEFINITIONS

BIG = 2**70 + 1


class Panel:
    def __init__(self, installation, page, dsl):
        self.page, self.admin = page, installation.admin
        self.id = installation.runs.draft(dsl)
        self.root = page.get_by_role("group", name="Properties", exact=True)
        page.goto(f"/designer/{self.id}")

    def __call__(self, label, within=None):
        return (within or self.root).get_by_label(label, exact=True)

    def select(self, node_id):
        self.page.locator(f'.react-flow__node[data-id="{node_id}"]').dispatch_event("click")
        expect(self("ID")).to_have_value(node_id)

    def at(self, path):
        return self.root.locator(f'[data-path$="{path}"]').first

    def press(self, name, within=None):
        (within or self.root).get_by_role("button", name=name, exact=True).first.click()

    def type(self, control, text, *keys):
        control.press_sequentially(text)
        for key in keys:
            self.page.keyboard.press(key)

    def saved(self):
        with self.page.expect_response("**/workflow-def/update"):
            self.page.keyboard.press("Control+s")
        dsl = self.admin.get(DEFINITIONS + "get", id=self.id).ok()["dsl"]
        return dsl | {"nodes": {each["id"]: each for each in dsl["nodes"]}}


def test_a_plug_in_is_in_the_palette_with_a_form_and_edits_touch_only_their_keys(installation, page):
    odd = {"zeta": BIG, "timeoutMs": ["wrong"], "code": "return 1;"}
    dsl = workflow(
        tool("fetch", "http_get", {"url": "https://shop.example/"}, out="reply"),
        {**script("odd", ""), "config": odd},
        id="shouting",
        inputs="who",
    )
    panel = Panel(installation, page, dsl)
    panel.select("odd")
    expect(panel("zeta")).to_have_value(str(BIG))
    expect(panel.at("timeoutMs")).to_contain_text("not the kind of value")
    panel.type(panel.at("timeoutMs").get_by_role("textbox"), "half", "Escape")
    panel.select("fetch")
    panel.select("odd")
    expect(panel.at("timeoutMs")).to_contain_text("half")
    panel("JavaScript").fill("return ")
    panel.type(panel("JavaScript"), "state.reply.st")
    page.get_by_role("option", name="status").click()

    page.get_by_role("region", name="Palette").get_by_role("button", name="Shout").click()
    expect(panel.root.get_by_role("heading", name="Shout")).to_be_visible()
    expect(panel("Marks")).to_have_attribute("placeholder", "1")
    panel.type(panel("Text"), "Hi {{wh", "Enter")
    panel.press("Pick a variable", panel.at("text"))
    page.get_by_role("option", name="reply.status").click()
    panel.type(panel("Marks"), "1e")
    expect(panel.at("marks")).to_contain_text("This is not a number.")
    panel.root.get_by_text("Findings: 1").click()
    expect(panel.root.get_by_role("list", name="Findings here")).to_contain_text("“Marks” is not valid")
    expect(panel.at("marks").locator(".field-finding")).to_contain_text("whole number")
    page.get_by_role("button", name="Undo edit").click()
    expect(panel("Marks")).to_have_value("")
    panel.type(panel("Marks"), str(BIG))
    panel.type(panel("Output var"), "x", "Backspace")

    panel("ID").fill("odd")
    expect(panel.root.get_by_role("alert")).to_have_text("Another node has this ID.")
    panel("ID").fill("greet")
    panel("ID").press("Enter")
    page.get_by_role("button", name="Undo edit").click()
    expect(panel("ID")).to_have_value("shout")
    page.get_by_role("button", name="Redo edit").click()
    expect(panel("ID")).to_have_value("greet")

    saved = panel.saved()
    assert saved["nodes"]["greet"]["config"] == {"text": "Hi {{$.who}}{{$.reply.status}}", "marks": BIG}
    assert {"from": "odd", "to": "greet"} in saved["edges"]
    kept = odd | {"code": "return state.reply.status"}
    assert list(saved["nodes"]["odd"]["config"].items()) == list(kept.items())
    assert saved["nodes"]["fetch"] == dsl["nodes"][0]


def test_triggers_inputs_conditions_and_tools_are_set_up_without_json(installation, page):
    installation.runs.publish(json.loads((ROOT / "examples" / "price_shipping.json").read_text()))
    orders = {"key": "orders", "default": [{"total": 5}]}
    body = [
        when("size", "orders", yes="post", no="END"),
        tool("post", ""),
        pause("rest", "PT5M"),
        node("quote", "sub_workflow", workflowId="price_shipping"),
        node("judge", "llm", prompt="Well?"),
    ]
    dsl = workflow(each("all", body, itemsVar="orders", itemVar="order"), id="forms", variables=[orders])
    panel = Panel(installation, page, dsl)

    start = page.get_by_role("region", name="Canvas").get_by_role("group", name="Start", exact=True)
    panel.select("size")
    # So low that the panel has to scroll, and must then stay put when a finding comes.
    page.set_viewport_size({"width": 1440, "height": 400})
    start.dispatch_event("click")
    expect(panel("How a run starts")).to_be_focused()
    panel("How a run starts").select_option(label="Schedule")
    expect(page.locator(".properties-findings")).to_contain_text("Cron expression")
    expect(panel("How a run starts")).to_be_in_viewport()
    page.set_viewport_size({"width": 1440, "height": 900})
    panel("Usual schedules").select_option(label="Weekdays at 9:00")
    expect(start).to_contain_text("Start: Schedule")
    expect(start).to_contain_text("Weekdays at 9:00 · Asia/Shanghai")
    panel.press("Add input")
    page.keyboard.type("limit")
    panel("Type").select_option(label="Number")
    panel.type(panel("Default"), "1.50")
    expect(panel("Default")).to_have_value("1.50")
    panel.press("Move Input 2 up")

    panel.select("size")
    panel("Variable").fill("")
    panel.type(panel("Variable"), "order.t", "ArrowDown", "Enter")
    panel("Test").select_option(label="is between")
    panel.type(panel("Value 1"), "1")
    panel.type(panel("Value 2"), "{{lim", "Enter")
    panel("Route").fill("large")
    panel("Route").press("Enter")

    panel.select("post")
    panel.type(panel("Tool"), "web request", "Enter")
    expect(panel.at("toolId")).to_contain_text("High risk")
    panel.type(panel("Address"), "https://shop.example/{{input.cr", "Enter")
    panel("Method").select_option("POST")
    panel("Enter as", panel.at("args.json")).select_option(label="Object")
    for key, kind in ("count", "Number"), ("urgent", "Yes or no"):
        panel.press("Add a field", panel.at("args.json"))
        page.keyboard.type(f"{key}\n")
        panel("Enter as", panel.at(f"json.{key}")).select_option(label=kind)
    panel.type(panel("count"), "3")
    panel.press("Move urgent up")

    panel.select("rest")
    expect(panel("Duration")).to_have_value("5")
    panel("Unit").select_option(label="days")
    expect(panel("Event")).to_have_count(0)

    panel.select("quote")
    panel.type(panel("kilograms"), "2")
    panel.press("Add", panel.at("outputMap"))
    page.keyboard.type("postage\n")
    panel.type(panel("postage"), "{{pri", "Enter")

    panel.select("judge")
    panel.press("Add", panel.at("outputSchema"))
    panel.press("Add a field")
    page.keyboard.type("verdict\n")
    panel("Required").check()

    saved = panel.saved()
    configs = {name: each["config"] for name, each in saved["nodes"].items()}
    assert saved["trigger"] == {
        "type": "trigger.schedule",
        "config": {"cron": "0 9 * * 1-5", "timezone": "Asia/Shanghai"},
    }
    assert saved["variables"] == [{"key": "limit", "type": "number", "default": 1.5}, orders]
    condition = {"var": "order.total", "op": "between", "value": [1, "{{$.limit}}"]}
    assert configs["size"]["branches"] == [{"target": "large", "conditions": [condition]}]
    assert [edge["cases"]["large"] for edge in saved["edges"] if "cases" in edge] == ["post"]
    assert configs["post"]["toolId"] == "http_request"
    assert json.dumps(configs["post"]["args"]) == json.dumps(
        {
            "url": "https://shop.example/{{$.input.cron}}",
            "method": "POST",
            "json": {"urgent": False, "count": 3},
        }
    )
    assert configs["rest"]["duration"] == "P5D"
    assert configs["quote"]["inputMap"] == {"kilograms": 2}
    assert configs["quote"]["outputMap"] == {"postage": "{{$.price}}"}
    shape = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}
    assert configs["judge"]["outputSchema"] == shape
