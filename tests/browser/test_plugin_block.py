"""A plug-in's block is drawn, filled in and run with nothing but what its type declares."""

import re

from playwright.sync_api import expect

from tests.browser.test_canvas import draw

__all__ = ["draw"]


def test_a_plug_ins_block_is_drawn_with_a_member_and_a_tool_and_its_call_is_in_the_trace(draw, page):
    canvas = draw(id="audited", nodes=[], edges=[])
    palette = canvas.area.get_by_role("region", name="Palette")
    for title in "Audited", "Script":
        palette.get_by_role("button", name=title, exact=True).click()
    canvas.head("Audited").first.click()
    page.get_by_role("combobox", name="Record with").click()
    page.get_by_role("option", name="Note add").click()
    page.get_by_role("textbox", name="Text").fill("done")
    expect(page.get_by_text("Retries and time limit")).to_be_visible()
    canvas.save()
    config = {"body": ["script"], "recordWith": "note_add", "record": {"text": "done"}}
    assert canvas.nodes["audited"]["config"] == config

    for name in "Publish", "Confirm and publish", "Run it now", "Confirm and run":
        page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_url(re.compile(r"/runs/\d+$"))
    expect(page.get_by_role("status", name="Status of the run")).to_contain_text("Succeeded")
    canvas.head("Note add").first.click()
    expect(page.get_by_text("audited/#call").first).to_be_visible()


def test_a_block_with_two_lists_of_members_has_a_named_lane_for_each(draw, page):
    canvas = draw(id="paired", nodes=[], edges=[])
    palette = canvas.area.get_by_role("region", name="Palette")
    for title in "Pair", "Script", "Wait":
        palette.get_by_role("button", name=title, exact=True).click()
        canvas.head("Pair").first.click()
    expect(canvas.area.locator(".canvas-lane")).to_have_text(["Left hand", "Right hand"])
    canvas.save()
    assert canvas.nodes["pair"]["config"] == {"left": ["script"], "right": ["wait"]}
