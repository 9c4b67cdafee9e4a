"""In the designer, readers follow a rename, and new nodes get names of their own."""

from playwright.sync_api import expect

from tests.browser.test_canvas import Canvas
from tests.browser.test_properties import Panel
from tests.support.dsl import each, echo, script, when, workflow

LINES = {
    "const {total} = state;": "const {sum_all: total} = state;",
    "if (!Object.hasOwn(state, 'total')) return;": "if (!Object.hasOwn(state, 'sum_all')) return;",
    "[].map((state) => state.total); // state.total": None,
    "(() => { { var state = {}; } return state.total; })();": None,
    "const s = st\\u0061te; s?.t\\u006ftal;": "const s = st\\u0061te; s?.sum_all;",
    "return `${state.total} ${state.sum} ${total}`": "return `${state.sum_all} ${state.sum} ${total}`",
    "function last(state) { return state.total; }": None,
}
"""Each line of a script, and what becomes of it, if anything, when `total` is renamed."""


def retype(control, text):
    """Type over a name key by key, through every name on the way."""
    control.select_text()
    control.press_sequentially(text)
    control.blur()


def test_readers_follow_the_rename_of_an_output_an_item_and_an_input(installation, page):
    dsl = workflow(
        script("add", "return state.rows.length", out="total"),
        echo("other", "total", out="sum"),
        when("big", "total", "gt", 1, yes="say", no="END"),
        script("say", "\n".join(LINES)),
        each("loop", [echo("tell", "{{row.id}} of {{$.total}}, {{sum}}")], itemsVar="rows", itemVar="row"),
        id="renaming",
        inputs="rows",
    )
    panel = Panel(installation, page, dsl)

    panel.select("add")
    retype(panel("Save the result as"), "sum_all")
    panel.select("loop")
    retype(panel("Call each item"), "line")
    page.locator(".react-flow__pane").click(position={"x": 5, "y": 5})
    panel.at("variables[0]").locator("summary").first.click()
    retype(panel("Name", panel.at("variables[0]")), "lines")

    configs = {key: node["config"] for key, node in panel.saved()["nodes"].items()}
    assert configs["add"] == {"code": "return state.lines.length", "outputVar": "sum_all"}
    assert configs["other"]["args"] == {"text": "total"}
    assert configs["big"]["branches"][0]["conditions"][0]["var"] == "sum_all"
    assert configs["say"]["code"] == "\n".join(after or before for before, after in LINES.items())
    assert configs["loop"]["itemsVar"] == "lines"
    assert configs["tell"]["args"] == {"text": "{{line.id}} of {{$.sum_all}}, {{sum}}"}
    expect(page.get_by_role("button", name="No findings")).to_be_visible()


def test_readers_wait_for_a_name_that_is_left_invalid_or_blank(installation, page):
    dsl = workflow(echo("add", out="total"), echo("say", "{{total}} {{rows}}"), id="misnamed", inputs="rows")
    panel = Panel(installation, page, dsl)

    def name_input(name):
        page.locator(".react-flow__pane").click(position={"x": 5, "y": 5})
        panel.at("variables[0]").evaluate("item => item.querySelector('details').open = true")
        panel("Name", panel.at("variables[0]")).fill(name)

    for result, given in ("grand total", ""), ("grand_total", "lines"):
        panel.select("add")
        retype(panel("Save the result as"), result)
        name_input(given)

    assert panel.saved()["nodes"]["say"]["config"]["args"] == {"text": "{{grand_total}} {{lines}}"}


def test_only_the_readers_of_the_renamed_node_follow_where_two_share_a_name(installation, page):
    nodes = [echo("a", out="x"), echo("after_a", "{{x}}"), echo("b", out="x"), echo("after_b", "{{x}}")]
    panel = Panel(installation, page, workflow(*nodes, id="sharing"))

    panel.select("a")
    expect(panel.root).to_contain_text("x also comes from “b”")
    retype(panel("Save the result as"), "first")

    saved = panel.saved()["nodes"]
    assert [saved[key]["config"]["args"]["text"] for key in ("after_a", "after_b")] == ["{{first}}", "{{x}}"]


def test_each_new_or_duplicated_node_writes_a_name_of_its_own(installation, page):
    dsl = workflow(script("a", "return 1", out="script_result"), echo("b", "{{script_result}}"), id="naming")
    page.goto(f"/designer/{installation.runs.draft(dsl)}")
    canvas = Canvas(page)

    canvas.button("Select several").click()
    canvas.head("a").click()
    canvas.head("b").click()
    canvas.button("Duplicate the selection").click()
    for title in "Script", "Use a tool", "Use a tool":
        canvas.area.get_by_role("region", name="Palette").get_by_role(
            "button", name=title, exact=True
        ).click()

    canvas.save()
    assert {key: node["config"].get("outputVar") for key, node in canvas.nodes.items()} == {
        "a": "script_result",
        "b": "b",
        "a_2": "script_result_2",
        "b_2": "b_2",
        "script": "script_result_3",
        "tool": None,
        "tool_2": "tool_result_2",
    }
    assert canvas.nodes["b"]["config"]["args"] == {"text": "{{script_result}}"}
    assert canvas.nodes["b_2"]["config"]["args"] == {"text": "{{script_result_2}}"}


def test_a_node_that_is_cut_and_pasted_keeps_its_readers(installation, page):
    dsl = workflow(echo("a", out="x"), echo("b", out="x"), echo("c", "{{x}}"), id="cutting")
    page.goto(f"/designer/{installation.runs.draft(dsl)}")
    canvas = Canvas(page)

    canvas.head("a").click()
    canvas.button("Cut the selection").click()
    canvas.button("Add a node after b").click()
    page.get_by_role("button", name="Paste here").click()
    expect(canvas.link("a", "c")).to_be_attached()

    canvas.save()
    assert canvas.nodes["a"]["config"]["outputVar"] == "x"
