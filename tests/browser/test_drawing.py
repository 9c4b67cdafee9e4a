"""A newcomer's way from an empty canvas to a published workflow, by mouse and keyboard alone."""

import re

from playwright.sync_api import expect

from tests.browser.test_canvas import Canvas, edge, unordered
from tests.browser.test_designer import button, shown_id, stored
from tests.planner.conftest import loans
from tests.system.remote import settled


def write(field, text, *keys):
    field.click()
    field.page.keyboard.type(text)
    for key in keys:
        field.page.keyboard.press(key)


def choose(select, label):
    """By typing, as a browser draws a `select`'s own list outside the page."""
    select.press_sequentially(label)
    expect(select.locator("option:checked")).to_have_text(label)


def test_a_workflow_is_drawn_mended_tried_and_published(installation, page):
    assert settled(installation.runs.start(loans()))["status"] == "SUCCEEDED"
    canvas = Canvas(page)
    palette, form, trial, impact = (
        page.get_by_role("region", name=name, exact=True)
        for name in ("Palette", "Properties", "Trial", "Impact")
    )
    dialog = page.get_by_role("dialog")

    def box(name, role="textbox"):
        return form.get_by_role(role, name=name, exact=True)

    page.get_by_role("navigation").get_by_role("link", name="Workflows").click()
    button(page, "New workflow").click()
    write(dialog.get_by_label("Name"), "Lend things", "Enter")
    definition_id = shown_id(page)
    expect(canvas.area).to_contain_text("What should happen first?")

    for name, kind in ("things", "List"), ("days", "Number"):
        button(form, "Add input").click()
        page.keyboard.type(name)
        choose(box("Type", "combobox").last, kind)
        box("Required", "checkbox").last.click()

    canvas.drag(button(palette, "Condition"), canvas.button("Add a node after Start"))
    box("Variable").click()
    page.get_by_role("option", name="days").click()
    choose(box("Test", "combobox"), "is more than")
    write(box("Value"), "30")
    expect(canvas.node("Condition")).to_contain_text("days is more than 30")

    button(palette, "Ask for confirmation").click()
    write(box("Message"), "Lend for {{da", "Enter")
    page.keyboard.type(" days?")
    canvas.button("Add a node after Ask for confirmation").click()
    canvas.pick("Loop")
    write(palette.get_by_role("searchbox"), "row")
    canvas.drag(button(palette, "Add a row"), canvas.button("Add a node to Loop"))
    write(box("Form", "combobox"), "Loans", "Enter")
    write(box("Equipment"), "{{iten}}")
    # A short loan needs nobody's consent.
    canvas.drag(canvas.button("Connect Condition: no"), canvas.head("Loop"))
    expect(canvas.link("Condition: no", "Loop")).to_be_attached()

    # What was forgotten and what was mistyped are both found, and named as the forms name them.
    page.get_by_role("button", name=re.compile(r"^\d findings?$")).click()
    page.get_by_role("button", name="“Loop” is not set up correctly. Give either “List” or").click()
    write(box("List"), "thi", "ArrowDown", "Enter")
    expect(canvas.node("Add a row").get_by_role("button", name="Findings: 2")).to_be_visible()
    canvas.head("Condition").click()
    button(page, "Publish").click()
    expect(dialog).to_contain_text("It cannot be published yet.")
    dialog.get_by_role("button", name="Did you mean item?").click()
    expect(box("Equipment")).to_be_focused()
    canvas.press("Control+a")
    page.keyboard.type("{{item}}")
    # What is left is meant: the short way leads past the gate.
    expect(button(page, "1 finding")).to_be_visible()
    form.get_by_text("can write without an approval").first.click()
    button(form, "Accept this warning").click()
    expect(button(page, "No findings")).to_be_visible()

    button(page, "Try").click()
    button(trial, "Add").click()
    page.keyboard.type("Drill")
    button(trial, "Add item").click()
    page.keyboard.type("Ladder")
    write(trial.get_by_role("textbox", name="days"), "45?")
    button(trial, "Start trial").click()
    expect(trial.get_by_role("alert")).to_contain_text("cannot be read")
    canvas.press("Backspace")
    button(trial, "Start trial").click()
    expect(trial).to_contain_text("Lend for 45 days?")
    expect(canvas.node("Ask for confirmation")).to_contain_text("Waiting")
    button(trial, "Approve").click()
    expect(canvas.node("Add a row")).to_contain_text("2 Simulated")
    writes = trial.get_by_role("group", name="Simulated writes")
    writes.get_by_text("Add a row to loans").last.click()
    expect(writes).to_contain_text(re.compile("Would pass.*Would pass.*Ladder"))

    button(page, "Impact").click()
    expect(impact).to_contain_text(
        re.compile("write to 1 form.*Add a row to loans.*once for each item", re.S)
    )
    expect(impact).to_contain_text("asks whoever started the run")

    button(page, "Publish").click()
    expect(dialog).to_contain_text("Add a row to loans")
    button(dialog, "Confirm and publish").click()
    button(dialog, "Done").click()
    expect(page.get_by_text("v1 · Published")).to_be_visible()

    definition = stored(installation, definition_id)
    dsl = definition["dsl"]
    assert (definition["code"], definition["status"]) == ("lend_things", "PUBLISHED")
    assert dsl["variables"] == [
        {"key": "things", "type": "array", "required": True},
        {"key": "days", "type": "number", "required": True},
    ]
    assert {node["id"]: node["config"] for node in dsl["nodes"]} == {
        "rule": {
            "branches": [{"target": "yes", "conditions": [{"var": "days", "op": "gt", "value": 30}]}],
            "default": "no",
        },
        "confirm": {"message": "Lend for {{$.days}} days?", "onReject": "stop"},
        "iteration": {"itemsVar": "things", "body": ["tool"]},
        "tool": {"toolId": "form_data_create", "args": {"code": "loans", "data": {"equipment": "{{item}}"}}},
    }
    assert unordered(dsl["edges"]) == [
        edge("START", "rule"),
        edge("confirm", "iteration"),
        edge("iteration", "END"),
        {"from": "rule", "type": "conditional", "cases": {"yes": "confirm", "no": "iteration"}},
    ]
    page.goto("/forms/loans")
    expect(page.get_by_role("main")).to_contain_text("No rows yet")
