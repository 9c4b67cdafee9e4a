"""The designer says "Saved" only of what is stored, and loses no edit to a request that goes wrong."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.test_designer import (
    alert,
    button,
    choose_file,
    expect_state,
    opened,
    rename,
    save_elsewhere,
    shown_id,
    stored,
)
from tests.browser.test_failed_requests import log_in
from tests.support.dsl import gate, post, script, workflow
from tests.support.runs import DEFINITIONS
from tests.system.remote import settled


@pytest.fixture(autouse=True)
def refusals(browse):
    browse.expect_refusals()


def two_scripts(code):
    return workflow(script("one", "return 1"), script("two", "return 2"), id=code)


def lose_reply(page, route):
    """Let the next request to this route arrive, and cut the network before its reply."""

    def cut(request):
        request.fetch()
        page.context.set_offline(True)
        request.abort()

    page.route(f"**/agent/{route}*", cut, times=1)


def reconnect(page):
    page.context.set_offline(False)


def versions(installation, code):
    return installation.admin.get(DEFINITIONS + "version-list", code=code).ok()


def node(page, node_id):
    return page.locator(f".react-flow__node[data-id={node_id}]")


def test_a_save_whose_reply_is_lost_is_neither_forgotten_nor_someone_elses(installation, page):
    draft = opened(installation, page, two_scripts("unanswered"))
    node(page, "two").click()
    page.keyboard.press("Delete")
    lose_reply(page, "workflow-def/update")
    button(page, "Save").click()
    expect(alert(page, "will be saved as soon as it is back")).to_be_visible()
    assert len(stored(installation, draft)["dsl"]["nodes"]) == 1
    button(page, "Undo edit").click()
    expect_state(page, "Unsaved changes")
    reconnect(page)
    expect_state(page, "Saved")
    assert len(stored(installation, draft)["dsl"]["nodes"]) == 2

    page.reload()
    rename(page, "First")
    lose_reply(page, "workflow-def/update")
    button(page, "Save").click()
    expect(alert(page, "will be saved as soon as it is back")).to_be_visible()
    rename(page, "Second")
    reconnect(page)
    expect_state(page, "Saved")
    assert stored(installation, draft)["name"] == "Second"
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_hanging_save_is_given_up_and_cannot_overtake_the_next(installation, page):
    page.clock.install()
    draft = opened(installation, page, two_scripts("hanging"))
    hanging = []
    page.route("**/workflow-def/update", lambda route: hanging.append(route), times=1)
    rename(page, "First")
    with page.expect_request("**/workflow-def/update"):
        button(page, "Save").click()
    expect_state(page, "Saving…")
    page.clock.fast_forward(20_000)
    expect(alert(page, "did not answer in time")).to_be_visible()
    expect_state(page, "Unsaved changes")

    rename(page, "Second")
    button(page, "Try again").click()
    expect_state(page, "Saved")
    [late] = hanging
    assert installation.admin.put(DEFINITIONS + "update", late.request.post_data_json).status == 409
    late.abort()
    assert stored(installation, draft)["name"] == "Second"


def test_a_tab_whose_draft_is_overwritten_or_deleted_says_so(installation, page):
    draft = opened(installation, page, two_scripts("overwritten"))
    rename(page, "Mine")
    button(page, "Save").click()
    expect_state(page, "Saved")
    save_elsewhere(installation, draft, two_scripts("overwritten") | {"name": "Hers"})
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect_state(page, "Changed elsewhere")
    button(page, "Publish").click()
    button(page, "Overwrite theirs").click()
    expect_state(page, "Saved")
    assert stored(installation, draft)["name"] == "Mine"

    installation.admin.delete(DEFINITIONS + "delete", id=draft).ok()
    button(page, "Save").click()
    expect_state(page, "Deleted elsewhere")
    with page.expect_navigation():
        button(page, "Save as a new draft").click()
    assert stored(installation, shown_id(page))["name"] == "Mine"


def test_text_that_a_field_cannot_use_stops_saved_try_and_publish(installation, page):
    draft = opened(installation, page, workflow(post("send", "https://example.com/", {"id": 1}), id="held"))
    node(page, "send").click()
    body = page.locator(".form-field[data-path$='.json']")
    body.get_by_label("Enter as").first.select_option("json")
    body.get_by_role("textbox").fill('{"id": 2,')
    expect_state(page, "Unsaved changes")

    button(page, "Try").click()
    expect(page.get_by_role("region", name="Trial").get_by_role("alert")).to_contain_text("JSON body")
    button(page, "Impact").click()
    button(page, "Publish").click()
    button(page, "Go there").click()
    expect(body.get_by_role("textbox")).to_have_text('{"id": 2,')
    expect(page.get_by_role("dialog")).to_have_count(0)

    body.get_by_role("textbox").fill('{"id": 2}')
    expect(button(page, "Go there")).to_have_count(0)
    button(page, "Save").click()
    expect_state(page, "Saved")
    assert stored(installation, draft)["dsl"]["nodes"][0]["config"]["args"]["json"] == {"id": 2}


def test_creating_publishing_and_rolling_back_each_act_once(installation, page):
    page.goto("/designer/")
    button(page, "New workflow").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Just once")
    lose_reply(page, "workflow-def/create")
    button(page, "Create").click()
    expect(alert(page, "cannot be reached")).to_be_visible()
    reconnect(page)
    button(page, "Create").dblclick()
    first = shown_id(page)
    assert installation.admin.get(DEFINITIONS + "page", name="Just once").ok()["total"] == 1

    save_elsewhere(installation, first, two_scripts("just_once"))
    button(page, "Publish").click()
    lose_reply(page, "workflow-def/publish")
    button(page, "Confirm and publish").click()
    expect(page.get_by_role("dialog")).to_contain_text("cannot be reached")
    reconnect(page)
    expect(page.get_by_role("dialog")).to_contain_text("Version 1 is published", timeout=20_000)

    second = opened(installation, page, two_scripts("just_once"))
    rename(page, "Edited")
    button(page, "Versions").click()
    roll_back = button(page.get_by_role("listitem", name="Version 1"), "Roll back")
    roll_back.click()
    button(page, "Cancel").click()
    assert len(versions(installation, "just_once")) == 2
    roll_back.click()
    button(page, "Save and roll back").dblclick()
    expect(page.locator(".designer-bar")).to_contain_text("v3 · Draft")
    assert len(versions(installation, "just_once")) == 3
    assert stored(installation, second)["name"] == "Edited"


def test_an_import_and_a_change_of_versions_are_found_made_after_a_lost_reply(installation, page):
    text = json.dumps(two_scripts("imported"))
    page.goto("/designer/")
    lose_reply(page, "workflow-def/create")
    choose_file(page, text)
    expect(alert(page, "cannot be reached")).to_be_visible()
    reconnect(page)
    choose_file(page, text)
    installation.admin.post(DEFINITIONS + "publish", id=shown_id(page)).ok()
    assert len(versions(installation, "imported")) == 1

    opened(installation, page, two_scripts("imported"))
    button(page, "Versions").click()
    first = page.get_by_role("listitem", name="Version 1")
    button(first, "Disable").click()
    lose_reply(page, "workflow-def/disable")
    button(page.get_by_role("dialog"), "Disable").click()
    expect(page.get_by_role("alert").last).to_contain_text("cannot be reached")
    reconnect(page)
    expect(first).to_contain_text("Disabled", timeout=20_000)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_edits_outlast_a_lost_session(installation, page):
    draft = opened(installation, page, two_scripts("logged_out"))
    rename(page, "Kept")
    page.context.clear_cookies()
    button(page, "Save").click()
    expect(alert(page, "and your edits will be saved")).to_be_visible()
    with page.context.expect_page() as other:
        alert(page, "your edits will be saved").get_by_role("link", name="Log in").click()
    with other.value.expect_navigation(url="/"):
        log_in(other.value)
    other.value.close()
    expect(page.locator(".designer-bar").get_by_role("status")).to_have_text("Saved", timeout=20_000)
    assert stored(installation, draft)["name"] == "Kept"


def test_an_answer_that_the_server_refuses_says_why_and_keeps_its_comment(installation, page):
    run = installation.runs.start(workflow(gate("ask"), id="bad_token"))
    settled(run)
    page.goto(f"/runs/{run.id}")
    button(page, "Answer…").click()
    page.get_by_label("Comment").fill("Checked")
    page.context.add_cookies([{"name": "csrftoken", "value": "damaged", "url": installation.url}])
    with page.expect_response("**/inbox/wait/**") as refusal:
        button(page, "Approve").click()
    expect(page.get_by_role("alert")).to_contain_text(refusal.value.json()["msg"])
    expect(page.get_by_label("Comment")).to_have_value("Checked")


def test_an_answer_outlasts_its_dialog_and_is_shown_as_recorded_after_a_lost_reply(installation, page):
    run = installation.runs.start(workflow(gate("ask"), id="slipped"))
    settled(run)
    page.goto(f"/runs/{run.id}")
    dialog = page.get_by_role("dialog")
    button(page, "Answer…").click()
    page.get_by_label("Comment").fill("Checked")
    page.keyboard.press("Escape")
    button(page, "Answer…").click()
    expect(page.get_by_label("Comment")).to_have_value("Checked")

    def lose(request):
        request.fetch()
        request.abort()

    page.route("**/inbox/wait/**", lose, times=1)
    button(page, "Approve").click()
    expect(dialog).to_contain_text("Approved", timeout=20_000)
    expect(dialog).to_contain_text("Checked")
    expect(dialog.get_by_role("alert")).to_have_count(0)


def test_a_page_whose_code_does_not_arrive_says_so_and_can_be_tried_again(page):
    page.route("**/assets/Page-*.js", lambda request: request.abort(), times=1)
    page.goto("/runs/")
    button(page, "Try again").click()
    expect(page.get_by_role("heading", name="Runs", exact=True)).to_be_visible()
