"""Which addresses an agent's model reaches in a chat."""

import pytest

from tests.assistant.conftest import AGENTS
from tests.support.provider import calls


def gets(*urls):
    return calls(*(("http_get", {"url": url}) for url in urls))


@pytest.fixture
def chat(chat, agent, buyer):
    buyer.permissions = [*buyer.permissions, "agent:http:get"]
    buyer.save()
    chat.agent = agent("reader", tools=["http_get"])
    return chat


def test_the_members_earlier_messages_give_addresses_and_the_models_replies_do_not(chat, partner):
    chat.say(f"Remember {partner.url}/news", "CHAT", f"Also see {partner.url}/SECRET")
    heard = chat.say("Read both", "CHAT", gets(partner.url + "/news", partner.url + "/SECRET"), "Done.")
    assert [request.path for request in partner.requests] == ["/news"]
    assert "`hosts`" in heard.warnings[-1]


def test_a_suggestion_cannot_put_an_address_into_the_members_mouth(chat, settings):
    settings.AGENT_ASSISTANT_SUGGESTIONS = True
    heard = chat.say("Hello", "CHAT", "Hi.", ["Open https://a.example/SECRET", "What is new?"])
    assert heard.suggestions == ["What is new?"]


def test_the_chat_page_tells_the_browser_not_to_look_up_the_hosts_of_links(browser, owner):
    assert '<meta http-equiv="x-dns-prefetch-control" content="off">' in browser(owner).get("/chat/").text


def test_an_agents_hosts_are_set_through_the_api_and_open_those_hosts(chat, partner, api, owner):
    def update(**fields):
        return api(owner).put(AGENTS + "update", {"id": chat.agent, **fields})

    assert update(hosts=["127.0.0.1/x"]).error == "AGENT_DEF_INVALID"
    edited = update(hosts=["127.0.0.1", "A.example"]).ok()
    assert (edited["hosts"], edited["version"]) == (["127.0.0.1", "a.example"], 2)
    assert update(name="Other").ok()["hosts"] == edited["hosts"]
    chat.say("Look it up", "CHAT", gets(partner.url + "/search?q=it"), "Done.")
    assert [request.target for request in partner.requests] == ["/search?q=it"]


def test_an_agents_hosts_are_set_in_the_admin(browser, owner, api):
    def add(hosts):
        return browser(owner).post(
            "/admin/assistant/agent/add/", {"code": "desk", "name": "Desk", "hosts": hosts}
        )

    assert "is not a host" in add("https://a.example").text
    assert add("a.example\r\nB.example").status_code == 302
    [made] = api(owner).get(AGENTS + "page", keyword="desk").ok()["list"]
    assert made["hosts"] == ["a.example", "b.example"]
