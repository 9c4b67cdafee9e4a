"""The chat loses no message and no reply, finds what a message means, and says why it failed."""

import re

import pytest
from playwright.sync_api import expect

from planner.assistant import prompts
from tests.browser.test_chat import say
from tests.browser.test_designer import alert, button
from tests.planner.conftest import USE, loans
from tests.support.dsl import gate, note, when, workflow
from tests.support.installation import PASSWORD
from tests.support.provider import Provider, Stream
from tests.support.servers import Answer, Hang
from tests.system.remote import Remote

SEND = "**/assistant/send-stream"
SLOW = {"timeout": 30_000}


@pytest.fixture(scope="package")
def admin(installed):
    """Calls the API in a tenant of its own, so that no other module's tests meet its model."""
    installed.start()
    token = installed.command("create_tenant talk --password-env PASSWORD").splitlines()[-1]
    return Remote(lambda: installed.url, token)


@pytest.fixture(scope="package")
def provider(installed, admin):
    with Provider() as server:
        installed.command(f"add_model --tenant talk --base-url {server.url} --model scripted")
        yield server


@pytest.fixture
def script(provider):
    """Scripts each kind of call by itself, since suggestions may overlap the next message."""

    def reply(answer, *, sorted_as="CHAT", suggestions="[]"):
        def respond(request):
            instructions = request.json["messages"][0]["content"]
            if prompts.CLASSIFIER in instructions:
                return sorted_as
            return suggestions if prompts.SUGGESTIONS in instructions else answer

        provider.reply(respond)

    return reply


@pytest.fixture
def page(installation, browse, provider):
    desktop = {"viewport": {"width": 1440, "height": 900}, "timezone_id": "Asia/Shanghai"}
    page = browse(installation.url, "talk-admin", PASSWORD, **desktop)
    browse.expect_refusals()
    page.goto("/chat/")
    return page


def box_of(page):
    return page.get_by_role("textbox", name="Message")


def test_a_reply_and_typed_text_survive_a_reload_and_suggestions_block_nothing(page, script):
    rest, suggestions = Hang(), Hang(["And then?"])
    script(Stream("The first half ", rest, "and the rest."), suggestions=suggestions)
    log, box = page.get_by_role("log"), box_of(page)

    say(page, "Tell me a story")
    expect(log).to_contain_text("The first half", **SLOW)
    box.fill("Half a thought")
    page.reload()

    expect(box).to_have_value("Half a thought")
    expect(log).to_contain_text("The first half", **SLOW)
    expect(button(page, "Stop")).to_be_visible()
    rest.release()
    expect(log).to_contain_text("The first half and the rest.", **SLOW)
    expect(button(page, "Send")).to_be_enabled()

    script("A second story.", suggestions=(later := Hang(["Another?"])))
    box.press("Enter")
    expect(log).to_contain_text("A second story.", **SLOW)
    later.wait()
    box.fill("Meanwhile")
    expect(button(page, "Send")).to_be_enabled()
    for each in suggestions, later:
        each.release()
    expect(button(page, "Another?")).to_be_visible(**SLOW)

    button(page, "New conversation").click()
    expect(box).to_have_value("")
    page.go_back()
    expect(box).to_have_value("Meanwhile")


def test_a_message_is_neither_lost_nor_sent_twice(page, script):
    script("Noted.")
    questions, box = page.locator(".chat-question"), box_of(page)

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    # It arrives, and the page finds that out by itself.
    page.route(SEND, lose_the_reply, times=1)
    say(page, "One")
    expect(questions).to_have_text(["One"], **SLOW)
    expect(box).to_have_value("")
    expect(page.get_by_role("alert")).to_have_count(0)

    # It arrives, and is sent again after a reload, by a page that could not find that out.
    page.route("**/message/find", lambda route: route.abort())
    page.route(SEND, lose_the_reply, times=1)
    say(page, "Two")
    expect(alert(page, "cannot be reached")).to_be_visible(**SLOW)
    page.reload()
    expect(questions).to_have_text(["One", "Two"])
    box.press("Enter")
    expect(box).to_have_value("")

    # The same words are a new message once the first is known to have arrived.
    box.fill("Two")
    page.context.clear_cookies()
    button(page, "Send").click()
    expect(page.get_by_role("alert").last).to_contain_text("You have been logged out")
    page.reload()
    page.get_by_label("Username").fill("talk-admin")
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Log in").click()
    expect(box).to_have_value("Two")
    button(page, "Send").dblclick()

    expect(page.get_by_text("Noted.", exact=True)).to_have_count(3, **SLOW)
    page.reload()
    expect(questions).to_have_text(["One", "Two", "Two"])


def test_a_follow_up_and_a_chinese_question_find_their_passages(installation, admin, page, script, tmp_path):
    references = page.get_by_role("region", name="References")
    script("See [1].")

    say(page, "如何设置定时触发器")
    expect(references).to_contain_text("Triggers", **SLOW)

    (tmp_path / "leave.md").write_text(
        "# Annual leave\nYou get 25 vacation days. Unused days last until May."
    )
    (tmp_path / "pay.md").write_text("# Pay\nSalary comes monthly.")
    installation.command(f"sync_docs {tmp_path} --base handbook --tenant talk")
    agent = {"code": "hr", "name": "HR", "persona": "Help.", "knowledgeBaseId": "handbook"}
    admin.post("/agent/def/publish", id=admin.post("/agent/def/create", agent).ok()).ok()
    page.goto("/chat/")
    page.get_by_role("combobox", name="Agent").select_option(label="HR")
    for number, question in enumerate(["How many vacation days do I get?", "Can I carry them over?"], 1):
        say(page, question)
        expect(page.locator("article[aria-busy=false]")).to_have_count(number, **SLOW)
    expect(references.locator("summary")).to_have_text(["[1] Annual leave"] * 2)


def test_a_failure_names_its_true_cause(installation, browse, script):
    installation.command(f"create_user clerk --tenant talk --permission {USE} --password-env PASSWORD")
    page = browse(installation.url, "clerk", PASSWORD)
    page.goto("/chat/")
    reply = page.get_by_role("article").last

    script(loans(), sorted_as="BUILD")
    say(page, "Make a table and a form for loans")
    expect(reply.locator(".error")).to_contain_text("agent:datamodel:create", **SLOW)
    expect(reply).not_to_contain_text(re.compile("(another|stronger) model|`"))

    wrong_key = Answer({"error": {"message": "Incorrect API key."}}, 401)
    script(wrong_key, sorted_as=wrong_key)
    say(page, "Hello")
    expect(reply).to_contain_text("The model's provider refused its API key.", **SLOW)
    expect(reply).not_to_contain_text(re.compile("Incorrect|http"))
    expect(reply.locator(".message")).to_have_count(1)


def test_a_drafts_card_has_the_members_zone_and_says_which_paths_are_gated(page, script):
    ask = gate("ask", name="Manager", assignees=["talk-admin"])
    nodes = when("size", "input", yes="ask", no="pay"), ask, note("pay")
    daily = {"type": "schedule", "config": {"cron": "0 9 * * *"}}
    script(workflow(*nodes) | {"name": "Mornings", "trigger": daily}, sorted_as="BUILD")

    say(page, "Every day at 9, pay, and ask first if it is large")

    card = page.get_by_role("region", name="Draft: Mornings")
    expect(card).to_contain_text("Next starts, in Asia/Shanghai", **SLOW)
    expect(card).to_contain_text("09:00:00 UTC+8")
    expect(card).to_contain_text("Once approved at “Manager”: when “size” takes the route “yes”.")
    expect(card).to_contain_text("With no approval: when “size” takes the route “no”.")
