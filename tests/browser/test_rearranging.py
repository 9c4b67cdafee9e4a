"""Deleting, moving, copying and pasting nodes, and what that does to the nodes around them."""

from playwright.sync_api import expect

from tests.browser.test_canvas import Canvas, draw, edge, unordered
from tests.support.dsl import each, echo, gate, parallel, when, workflow

__all__ = ["draw"]


def delete(canvas, name):
    canvas.head(name).click()
    canvas.button("Delete the selection").click()
    expect(canvas.node(name)).to_have_count(0)


def test_a_fallback_never_runs_in_the_place_of_a_node_that_is_deleted_or_moved(draw):
    branch = [echo("risky", on_error="fallback", then="usual"), echo("fallback", then="END"), echo("usual")]
    body = [echo("shaky", on_error="rescue", then="END"), echo("rescue")]
    dsl = workflow(parallel("both", branch, [echo("other")]), each("loop", body, times=2), id="fallbacks")
    canvas = draw(**dsl)

    delete(canvas, "risky")
    expect(canvas.area.get_by_role("alert")).to_contain_text("Nothing leads to “fallback” any more.")
    canvas.head("shaky").click()
    canvas.button("Add a node after other").click()
    canvas.page.get_by_role("button", name="Move the selection here").click()
    expect(canvas.area.get_by_role("alert")).to_contain_text("Nothing leads to “rescue” any more.")

    canvas.save()
    assert canvas.nodes["both"]["config"]["branches"] == [["usual"], ["other", "shaky"]]
    assert canvas.nodes["loop"]["config"]["body"] == []
    assert not {"fallback", "rescue"} & {each.get("to") for each in canvas.edges}


def test_a_deleted_condition_leaves_no_route_running_and_a_deleted_gate_is_announced(draw):
    nodes = [gate("ask"), when("big", "x", yes="rare", no="last"), echo("rare"), echo("last")]
    canvas = draw(**workflow(*nodes, id="routes", inputs="x"))

    delete(canvas, "big")
    expect(canvas.area.get_by_role("alert")).to_contain_text("Nothing leads to “rare” any more.")
    delete(canvas, "ask")
    expect(canvas.area.get_by_role("alert")).to_contain_text("“last” can now run before anyone has approved.")

    canvas.save()
    assert unordered(canvas.edges) == [edge("START", "last"), edge("last", "END"), edge("rare", "last")]


def test_nodes_are_copied_from_a_published_version_and_pasted_without_a_click(installation, page, draw):
    published = installation.runs.publish(workflow(echo("a"), echo("b"), id="original"))

    def open_published(name):
        page.goto(f"/designer/{published}")
        Canvas(page).head(name).click()
        return Canvas(page)

    open_published("a").press("Control+c")
    canvas = draw(id="by_keys", nodes=[], edges=[])
    expect(canvas.button("Paste")).to_be_visible()
    canvas.press("Control+v")
    expect(canvas.link("Start", "a")).to_be_attached()
    canvas.save()

    canvas = open_published("b")
    expect(canvas.button("Cut the selection")).to_have_count(0)
    canvas.button("Copy the selection").click()
    expect(canvas.button("Copied")).to_be_visible()
    canvas = draw(id="by_mouse", nodes=[], edges=[])
    canvas.button("Paste").click()
    expect(canvas.link("Start", "b")).to_be_attached()
