import json
import re

from playwright.sync_api import expect

from tests.planner.conftest import BROKEN, USE
from tests.support.docs import ROOT
from tests.support.dsl import boom, each, event, gate, note, script, workflow
from tests.support.installation import PASSWORD
from tests.support.provider import Provider
from tests.support.runs import DEFINITIONS

BIG = 2**64 + 1
MARKUP = "<img src=x onerror=alert(1)>"
FAULTY_FILES = {
    "": "job.json is empty",
    '{"name": "a package"}': "neither nodes nor edges",
    '{"nodes": [],\n}': "Remove the comma",
    '// Mine\n{"nodes": []}': "no comments",
    '{"name": "C:\\docs"}': "backslash",
    '{"nodes":\u00a0[]}': "does not allow U+00A0",
}


def alert(page, text):
    """Find an alert by its text. A lost connection or session gives one for each request cut off."""
    return page.get_by_role("alert").filter(has_text=text).first


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def opened(installation, page, dsl):
    definition_id = installation.runs.draft(dsl)
    page.goto(f"/designer/{definition_id}")
    return definition_id


def shown_id(page):
    page.wait_for_url(re.compile(r"/designer/\d+$"))
    return int(page.url.rpartition("/")[2])


def stored(installation, definition_id):
    return installation.admin.get(DEFINITIONS + "get", id=definition_id).ok()


def save_elsewhere(installation, definition_id, dsl):
    installation.admin.put(DEFINITIONS + "update", {"id": definition_id, "dsl": dsl}).ok()


def rename(page, name):
    page.get_by_role("region", name="Properties").get_by_role("textbox", name="Name").first.fill(name)


def expect_state(page, words):
    expect(page.locator(".designer-bar").get_by_role("status")).to_have_text(words)


def type_json(page, text):
    page.get_by_label("The definition as JSON").press("Control+a")
    page.keyboard.insert_text(text)


def choose_file(page, text, encoding="utf-8"):
    with page.expect_file_chooser() as chooser:
        button(page, "Import").click()
    content = text.encode(encoding)
    chooser.value.set_files({"name": "job.json", "mimeType": "application/json", "buffer": content})


def test_every_example_opens_and_saves_unchanged(installation, page):
    for path in sorted((ROOT / "examples").glob("*.json")):
        definition_id = opened(installation, page, json.loads(path.read_text()) | {"id": f"kept_{path.stem}"})
        before = stored(installation, definition_id)["dsl"]
        rename(page, "Another name")
        # Each node's form gets its chance to write something back.
        for node in before["nodes"]:
            page.locator(f".react-flow__node[data-id={node['id']}]").dispatch_event("click")
            expect(page.get_by_role("textbox", name="ID", exact=True)).to_have_value(node["id"])
        page.keyboard.press("Control+s")
        expect_state(page, "Saved")
        after = stored(installation, definition_id)["dsl"]
        assert json.dumps(after) == json.dumps(before | {"name": "Another name"}), path.name


def test_edits_outlast_a_conflict_a_lost_connection_and_a_slip_towards_the_door(installation, page, browse):
    browse.expect_refusals()
    variables = [{"key": "sizes", "default": {"2": 1.0, "1": 0}}]
    dsl = workflow(script("one", "return 1"), id="contested", variables=variables) | {"name": "First"}
    first = opened(installation, page, dsl)
    rename(page, "Mine")
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda question: question.dismiss())
        page.get_by_role("link", name="All workflows").click(no_wait_after=True)
    assert asked.value.type == "beforeunload"

    save_elsewhere(installation, first, dsl | {"name": "Hers"})
    page.keyboard.press("Control+s")
    expect(page.get_by_role("dialog").get_by_label("Differences")).to_contain_text(re.compile("Hers.*Mine"))
    button(page, "Take theirs").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Hers")
    button(page, "Save").press("Control+z")
    expect(page.get_by_role("heading", level=1)).to_have_text("Mine")
    save_elsewhere(installation, first, dsl | {"name": "His"})
    button(page, "Save").click()
    button(page, "Overwrite theirs").click()
    expect_state(page, "Saved")
    assert stored(installation, first)["name"] == "Mine"

    page.context.set_offline(True)
    rename(page, "In the tunnel")
    button(page, "Save").click()
    expect(alert(page, "will be saved as soon as it is back")).to_be_visible()
    expect(button(page, "Not checked")).to_be_visible()
    page.context.set_offline(False)
    expect_state(page, "Saved")
    expect(button(page, "No findings")).to_be_visible()

    installation.admin.post(DEFINITIONS + "publish", id=first).ok()
    rename(page, "Too late")
    button(page, "Save").click()
    with page.expect_navigation():
        button(page, "Save as a new draft").dblclick()
    versions = installation.admin.get(DEFINITIONS + "version-list", code="contested").ok()
    assert [version["name"] for version in versions] == ["Too late", "In the tunnel"]
    assert json.dumps(stored(installation, shown_id(page))["dsl"]["variables"]) == json.dumps(variables)


def test_a_file_comes_in_and_goes_out_with_all_its_digits(installation, page):
    dsl = workflow(script("one", "return 1"), id="filed", variables=[{"key": "serial", "default": BIG}])
    dsl["name"] = MARKUP
    page.goto("/designer/")
    choose_file(page, '\ufeff{\r\n  "id": "filed",\r\n  "nodes": [1 2]\r\n}')
    expect(page.get_by_role("alert")).to_contain_text("Line 3, column 15: JSON does not allow 2 here")
    choose_file(page, json.dumps(dsl), "utf-16")
    expect(page.get_by_role("alert")).to_contain_text("Save it as UTF-8")
    for text, cause in FAULTY_FILES.items():
        choose_file(page, text)
        expect(page.get_by_role("alert")).to_contain_text(cause)
    choose_file(page, "\ufeff" + json.dumps(dsl, indent=2).replace("\n", "\r\n"))
    definition_id = shown_id(page)
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)

    button(page, "JSON").click()
    type_json(page, '{"id": "a", "id": "b"}')
    button(page, "Impact").click()
    button(page, "Save").click()
    expect(page.get_by_role("region", name="JSON")).to_contain_text('The key "id" is repeated')
    choose_file(page, json.dumps(dsl))
    expect(page.get_by_role("region", name="JSON")).to_contain_text("Mend or discard that text first")
    button(page, "Discard this text").click()
    choose_file(page, "{")
    expect(page.get_by_role("region", name="JSON")).to_contain_text("ends too early")
    with page.expect_download() as download:
        button(page, "Export").click()
    assert json.loads(download.value.path().read_text()) == dsl
    dsl["variables"] = [{"key": "serial", "default": BIG + 2}, {"key": "rate", "default": 1.0}]
    type_json(page, json.dumps(dsl))
    page.keyboard.press("Control+s")
    expect_state(page, "Saved")
    assert json.dumps(stored(installation, definition_id)["dsl"]) == json.dumps(dsl)

    page.goto("/designer/")
    choose_file(page, json.dumps(dsl))
    button(page, "Import as a separate workflow").click()
    apart = stored(installation, shown_id(page))
    assert re.fullmatch(r"filed_\w{6}", apart["code"])
    assert json.dumps(apart["dsl"]) == json.dumps(dsl | {"id": apart["code"]})

    page.set_viewport_size({"width": 390, "height": 844})
    page.reload()
    assert page.get_by_role("region", name="Canvas").bounding_box()["height"] > 600
    page.get_by_role("link", name="All workflows").click()
    expect(page.get_by_role("row").first.get_by_role("cell").last).to_be_in_viewport()


def test_publishing_leads_to_each_error_and_confirms_only_the_plan_that_was_read(installation, page, browse):
    browse.expect_refusals()
    dsl = workflow(note("jot", "{{nothing}}"), id="gated", variables=[{"key": "who", "type": "string"}])
    first = opened(installation, page, dsl)
    button(page, "Publish").click()
    page.get_by_role("dialog").get_by_role("button", name="reads nothing").click()
    expect(page.get_by_role("textbox", name="ID", exact=True)).to_have_value("jot")
    expect(page.get_by_role("region", name="Findings")).to_contain_text("jot reads nothing")

    button(page, "JSON").click()
    type_json(page, json.dumps(dsl).replace("{{nothing}}", "Hello"))
    button(page, "Publish").click()
    expect(page.get_by_role("dialog")).to_contain_text("Hello")
    save_elsewhere(installation, first, json.dumps(dsl).replace("{{nothing}}", "Bye {{who}}"))
    button(page, "Confirm and publish").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("The plan changed.*Bye", re.S))
    assert stored(installation, first)["status"] == "DRAFT"
    button(page, "Confirm and publish").click()

    button(page, "Run it now").click()
    page.get_by_role("dialog").get_by_role("textbox", name="who").fill("Ann")
    button(page, "Confirm and run").dblclick()
    page.wait_for_url(re.compile(r"/runs/\d+"))
    [run] = installation.admin.get("/agent/workflow/execution/page", workflowCode="gated").ok()["list"]
    assert installation.admin.get("/agent/workflow/execution/get", id=run["id"]).ok()["state"]["who"] == "Ann"

    page.goto(f"/designer/{first}")
    with page.expect_navigation():
        button(page, "Edit as a new draft").click()
    button(page, "Versions").click()
    older = page.get_by_role("listitem", name="Version 1")
    button(older, "Make primary").click()
    expect(older.get_by_text("Primary", exact=True)).to_be_visible()
    button(older, "Disable").click()
    button(page.get_by_role("dialog"), "Disable").click()
    expect(page.get_by_text("No version runs now.")).to_be_visible()
    button(older, "Roll back").click()
    expect(page.get_by_text("v3 · Draft")).to_be_visible()


def test_a_trial_stops_for_answers_takes_pins_and_reports_its_writes(installation, page):
    dsl = workflow(
        boom("fetch"),
        each(
            "loop", [gate("ask", editable=["price"]), note("jot", "{{item}} at {{price}}")], itemsVar="fetch"
        ),
        event("paid", "paid"),
        id="tried",
        variables=[{"key": "price", "type": "number", "required": True}],
    )
    opened(installation, page, dsl)
    trial = page.get_by_role("region", name="Trial")
    button(page, "Try").click()
    trial.get_by_label("price").first.fill("10")
    button(trial, "Start trial").click()
    expect(page.locator(".react-flow__node[data-id=fetch]")).to_contain_text("Failed")

    trial.get_by_role("heading", name="Pinned outputs").click()
    trial.get_by_label("Pin a node").select_option("fetch")
    trial.get_by_role("textbox", name="fetch").fill('["tea", "jam"]')
    button(trial, "Start trial").click()
    asked = trial.get_by_role("region", name="ask")
    asked.get_by_label("price").first.fill("7")
    asked.get_by_label("The same for every item").check()
    button(asked, "Approve").click()
    trial.get_by_role("textbox", name="The event's payload").fill(str(BIG))
    button(trial, "Send the event").click()

    expect(trial.get_by_role("group", name="Result")).to_contain_text(str(BIG))
    expect(page.locator(".react-flow__node[data-id=jot]")).to_contain_text("2 Simulated")
    writes = trial.get_by_role("group", name="Simulated writes")
    writes.locator("details summary").last.click()
    expect(writes).to_contain_text("jam at 7")

    trial.get_by_role("button", name="Succeeded paid").click()
    button(trial, "Pin this output").click()
    button(trial, "Start trial").click()
    expect(trial).to_contain_text("No step used these: answers.paid")
    assert installation.admin.get("/agent/workflow/execution/page", workflowCode="tried").ok()["total"] == 0


def test_the_author_of_a_planned_draft_revises_publishes_and_runs_it(installation, browse):
    # A tenant of its own, so that no other test meets its model.
    installation.command("create_tenant studio")
    installation.command(f"create_user writer --tenant studio --permission {USE} --password-env PASSWORD")
    page = browse(installation.url, "writer", PASSWORD, viewport={"width": 1440, "height": 900})
    [csrf] = [cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "csrftoken"]
    with Provider() as provider:
        installation.command(f"add_model --tenant studio --base-url {provider.url} --model scripted")
        provider.reply(workflow(script("one", "return 1")), BROKEN, workflow(script("one", "return 42")))
        plan_body = {"question": "Count"}
        draft = page.request.post(
            "/agent/planner/plan-workflow", data=plan_body, headers={"X-CSRFToken": csrf}
        )
        page.goto(f"/designer/{draft.json()['data']['defId']}")
        expect(page.get_by_text("You may read this draft")).to_be_visible()

        button(page, "Describe a change").click()
        page.get_by_role("textbox", name="Describe a change").fill("Count further")
        button(page, "Plan the change").click()
        expect(page.get_by_label("Differences")).to_contain_text("return 42", timeout=30_000)
    expect(page.get_by_role("region", name="Describe a change")).to_contain_text("no_such_tool")
    page.get_by_role("link", name="Open the new draft").click()
    expect(page.get_by_text("v2 · Draft")).to_be_visible()
    for name in "Publish", "Confirm and publish", "Run it now", "Confirm and run":
        button(page, name).click()
    page.wait_for_url(re.compile(r"/runs/\d+"))
