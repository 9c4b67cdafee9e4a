"""Findings in the designer use its own words."""

import re

from playwright.sync_api import expect

from tests.browser.test_properties import Panel
from tests.support.dsl import call, echo, note, script, workflow


def test_findings_name_nodes_fields_and_warnings_as_the_designer_does(installation, page):
    installation.runs.publish(workflow(echo("a"), id="counter", variables=[{"key": "n", "required": True}]))
    dsl = workflow(
        call("child", "counter", name="Count"),
        script("say", "return `Total ${state.total}`", name="Sum up"),
        note("keep", name="Keep a note"),
        id="worded",
    )
    panel = Panel(installation, page, dsl)

    page.get_by_role("button", name="3 findings").click()
    findings = page.get_by_role("region", name="Findings")
    expect(findings).to_contain_text("Fill in n under “Input”.")
    expect(findings).to_contain_text("“Sum up” reads state.total, and nothing before it supplies that.")
    expect(findings).to_contain_text("can write without an approval: “Keep a note”.")
    expect(findings).not_to_contain_text(re.compile(r"V\d|inputMap|acknowledge"))

    panel.select("keep")
    panel.root.get_by_text("Findings: 1").click()
    panel.press("Accept this warning")
    expect(page.get_by_role("button", name="2 findings")).to_be_visible()
    panel.root.get_by_text("Accepted warnings").click()
    expect(panel.root.get_by_text("A write without an approval")).to_be_visible()
    assert panel.saved()["nodes"]["keep"]["acknowledge"] == ["V11"]
