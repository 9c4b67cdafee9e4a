import pytest
from playwright.sync_api import expect


class Canvas:
    def __init__(self, page):
        self.page = page
        self.area = page.get_by_role("region", name="Canvas")

    def node(self, name):
        return self.area.get_by_role("group", name=name, exact=True)

    def head(self, name):
        return self.node(name).locator("strong")

    def button(self, name):
        return self.area.get_by_role("button", name=name, exact=True)

    def link(self, source, target):
        return self.area.get_by_label(f"From {source} to {target}", exact=True)

    def pick(self, words):
        expect(self.page.get_by_role("dialog").get_by_role("searchbox")).to_be_focused()
        self.page.keyboard.type(words)
        self.page.keyboard.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def drag(self, source, target, beside=0):
        box = target.bounding_box()
        source.hover()
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + box["width"] / 2 + beside, box["y"] + box["height"] / 2, steps=6)
        self.page.mouse.up()

    def save(self):
        with self.page.expect_response("**/workflow-def/update") as saving:
            self.page.get_by_role("button", name="Save", exact=True).click()
        dsl = saving.value.json()["data"]["dsl"]
        self.nodes = {node["id"]: node for node in dsl["nodes"] if isinstance(node, dict) and "id" in node}
        self.edges = dsl["edges"]
        return dsl


@pytest.fixture
def draw(page, installation):
    def open_draft(**dsl):
        page.goto(f"/designer/{installation.runs.draft(dsl)}")
        return Canvas(page)

    return open_draft


def script(name, code="return 1;"):
    return {"id": name, "type": "script", "config": {"code": code}}


def edge(source, target, **more):
    return {"from": source, "to": target, **more}


def unordered(edges):
    return sorted(edges, key=lambda each: (each["from"], each.get("type", "")))


def test_a_workflow_is_drawn_and_rearranged_with_mouse_and_keyboard(draw):
    canvas = draw(id="drawn", nodes=[], edges=[])
    palette = canvas.area.get_by_role("region", name="Palette")

    # Each new node is wired in after the last, or goes into the block that is still empty.
    for title in "Condition", "Loop", "Script":
        palette.get_by_role("button", name=title, exact=True).click()
    canvas.button("Add a node after Condition: no").click()
    canvas.pick("Wait")
    # A route keeps its connection while its key is cleared and typed anew.
    canvas.head("Condition").click()
    canvas.page.get_by_role("textbox", name="Route").first.click()
    canvas.press("End", *["Backspace"] * 3, *"now")
    canvas.drag(palette.get_by_role("button", name="Use a tool"), canvas.button("Add a node to Loop"))
    canvas.head("Wait").click()
    canvas.button("Connect Wait: on error").press("Enter")
    canvas.pick("Fail")
    canvas.area.get_by_label("Why the run fails").press_sequentially("Too late")
    canvas.save()
    assert canvas.nodes["iteration"]["config"]["body"] == ["tool", "script"]
    assert not any("position" in node for node in canvas.nodes.values())
    assert unordered(canvas.edges) == [
        edge("START", "rule"),
        edge("iteration", "END"),
        {"from": "rule", "type": "conditional", "cases": {"now": "iteration", "no": "wait"}},
        edge("wait", "END"),
        edge("wait", "FAIL", type="error", message="Too late"),
    ]

    for target, reason in ("Condition", "make a circle"), ("Script", "cannot cross the border"):
        canvas.drag(canvas.button("Connect Wait"), canvas.head(target))
        expect(canvas.area.get_by_role("alert")).to_contain_text(reason)
    canvas.drag(canvas.button("Connect Wait"), canvas.head("Loop"))
    expect(canvas.area.get_by_role("alert")).to_have_count(0)
    expect(canvas.link("Wait", "End")).to_have_count(0)

    # Within a block, into it, and out of it.
    canvas.drag(canvas.head("Use a tool"), canvas.button("Add a node after Script"))
    expect(canvas.link("Script", "Use a tool")).to_be_attached()
    canvas.drag(canvas.head("Wait"), canvas.button("Add a node to Loop"))
    expect(canvas.link("Wait", "Script")).to_be_attached()
    canvas.drag(canvas.head("Use a tool"), canvas.button("Add a node after Start"))
    canvas.save()
    assert canvas.nodes["iteration"]["config"]["body"] == ["wait", "script"]
    assert unordered(canvas.edges) == [
        edge("START", "tool"),
        edge("iteration", "END"),
        {"from": "rule", "type": "conditional", "cases": {"now": "iteration", "no": "iteration"}},
        edge("tool", "rule"),
        edge("wait", "FAIL", type="error", message="Too late"),
    ]

    canvas.drag(canvas.head("Condition"), canvas.head("Condition"), beside=150)
    canvas.save()
    assert [name for name, node in canvas.nodes.items() if "position" in node] == [
        "rule",
        "iteration",
        "tool",
    ]
    assert canvas.nodes["rule"]["position"]["x"] > canvas.nodes["tool"]["position"]["x"] + 100
    canvas.button("Tidy").click()

    # A copy has ids of its own, in its members and its edges too. A deletion closes the gap.
    canvas.head("Use a tool").click()
    canvas.press("ArrowDown", "Delete", "ArrowDown", "ArrowDown", "Control+c", "Control+v")
    expect(canvas.node("Loop")).to_have_count(2)
    canvas.save()
    assert not any("position" in node for node in canvas.nodes.values())
    assert canvas.nodes["iteration_2"]["config"]["body"] == ["wait_2", "script_2"]
    assert unordered(canvas.edges) == [
        edge("START", "tool"),
        edge("iteration", "iteration_2"),
        edge("iteration_2", "END"),
        edge("tool", "iteration"),
        edge("wait", "FAIL", type="error", message="Too late"),
        edge("wait_2", "FAIL", type="error", message="Too late"),
    ]

    canvas.head("Use a tool").click()
    canvas.press("n")
    canvas.pick("End")
    expect(canvas.link("Use a tool", "End")).to_be_attached()
    canvas.press("Control+a", "Control+x")
    canvas.save()
    assert (canvas.nodes, canvas.edges) == ({}, [edge("START", "END")])


def test_a_broken_definition_opens_and_keeps_what_is_not_edited(draw):
    markup = "<img src=x onerror=alert(1)>"
    nodes = [
        script("constructor") | {"name": markup, "position": {"x": "far", "y": None}},
        script("twice"),
        script("twice", "return 2;"),
        {"id": 7, "type": "unheard_of", "config": "none"},
        None,
        {"id": "loop", "type": "iteration", "config": {"body": ["shared", "loop", "gone", 3]}},
        {"id": "both", "type": "parallel", "config": {"branches": [["shared"], "oops"]}},
        script("shared"),
        {"id": "ask", "type": "condition.llm", "config": {"choices": ['say "no"', "__proto__"]}},
    ]
    edges = [
        edge("START", "constructor"),
        edge("constructor", "twice"),
        edge("twice", "constructor"),
        edge("twice", "ask"),
        edge("loop", "loop"),
        edge("both", "nowhere"),
        edge("nobody", "END"),
        {"from": "ask", "type": "conditional", "cases": {'say "no"': "shared", "old": "END", "bad": 1}},
        "text",
    ]
    canvas = draw(id="broken", nodes=nodes, edges=edges)

    expect(canvas.head(markup)).to_have_text(markup)
    expect(canvas.node("twice")).to_have_count(2)
    expect(canvas.node("#3")).to_contain_text("Unknown type unheard_of")
    for source, target in ("both", "nowhere"), ("nobody", "End"), ("twice", markup), ("twice", "ask"):
        expect(canvas.link(source, target)).to_be_attached()

    canvas.node("twice").filter(has_text="return 2;").press("Enter")
    canvas.press("Delete")
    assert canvas.save()["nodes"] == nodes[:2] + nodes[3:]
    assert canvas.edges == edges

    canvas = draw(id="no_list", nodes={"a": 1}, edges=5)
    expect(canvas.area.get_by_role("status")).to_contain_text("is not a list")
    expect(canvas.area.get_by_role("region", name="Palette")).to_have_count(0)
