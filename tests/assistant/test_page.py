import json

from tests.assistant.conftest import Chat
from tests.planner.conftest import loans


def props(response):
    return json.loads(response.context["props"])


def test_the_page_is_for_those_who_may_chat_and_shows_nobody_anothers_conversation(
    chat, browser, buyer, owner, teammate
):
    chat.say("Hello", "CHAT", "Hello.")

    mine = browser(buyer).get(f"/chat/{chat.id}")
    assert [agent["name"] for agent in props(mine)["agents"]] == ["Assistant", "Helper"]
    assert props(mine)["hasModel"]
    assert browser(owner).get(f"/chat/{chat.id}").status_code == 404
    refused = browser(teammate).get("/chat/")
    assert refused.status_code == 403
    assert ['href="/chat/"' in page.text for page in (mine, refused)] == [True, False]


def test_without_a_model_only_those_who_may_add_one_are_led_there(browser, buyer, owner):
    member, administrator = (props(browser(user).get("/chat/")) for user in (buyer, owner))

    assert (member["hasModel"], member["addModelUrl"]) == (False, None)
    assert browser(owner).get(administrator["addModelUrl"]).status_code == 200


def test_a_runs_card_links_to_the_form_that_it_published(api, owner, provider, model):
    chat = Chat(api(owner), provider)
    draft = chat.say("Make a form for loans", "BUILD", loans()).draft

    card = chat.hear(chat.run(defId=draft["defId"], planHash=draft["manifest"]["planHash"])).execution

    assert (card["ended"], card["forms"]) == (True, [{"name": "Loans", "url": "/forms/loans"}])
