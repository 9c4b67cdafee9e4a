"""On a busy machine, whatever is on the screen already works, and no key goes astray."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_canvas import draw
from tests.browser.test_designer import button
from tests.support.dsl import echo, gate, workflow

__all__ = ["draw"]

SLOW = {"timeout": 30_000}


@pytest.fixture
def busy(page):
    """`busy(ms)` delays each task that React puts off, from the next page on.

    React draws in one task and runs effects in a later one. It queues both with `setImmediate`, if any.
    """
    return lambda ms: page.add_init_script(f"window.setImmediate = (task) => setTimeout(task, {ms})")


def test_the_designer_takes_a_paste_as_soon_as_it_is_drawn(draw, busy):
    canvas = draw(**workflow(echo("a"), id="busy_source"))
    canvas.head("a").click()
    canvas.press("Control+c")

    busy(800)
    canvas = draw(id="busy_target", nodes=[], edges=[])
    expect(canvas.button("Paste")).to_be_visible(**SLOW)
    canvas.press("Control+v")

    expect(canvas.link("Start", "a")).to_be_attached(**SLOW)


def test_the_chat_takes_keys_as_soon_as_it_is_drawn(page, busy):
    busy(800)
    page.goto("/chat/")
    box = page.get_by_role("textbox", name="Message")

    box.press_sequentially("Hello")

    expect(box).to_have_value("Hello")


def test_a_new_row_gets_the_focus_right_after_the_findings_arrive(draw, page, busy):
    busy(800)
    canvas = draw(**workflow(echo("a"), id="busy_rows", inputs="first"))
    # This looks at every frame, where `expect` looks ever more rarely.
    page.wait_for_function("() => document.querySelector('.designer-verdict.success')")

    button(page, "Add input").click()
    page.keyboard.type("second\n")

    assert [each.get("key") for each in canvas.save()["variables"]] == ["first", "second"]


def test_a_load_is_repeated_however_soon_the_connection_is_back(installation, page, browse, busy):
    browse.expect_refusals()
    run = installation.runs.start(workflow(gate("ask"), id="busy_load"))
    # It outlasts the pause after which the page finds the server again.
    busy(1600)
    page.goto(f"/runs/{run.id}")
    page.route("**/inbox/**/?alone", lambda route: route.abort(), times=1)

    button(page, "Answer…").click()

    expect(button(page, "Approve")).to_be_visible(**SLOW)
