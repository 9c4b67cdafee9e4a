"""Lists sort and search as they read."""

from tests.assistant.conftest import AGENTS, ASSISTANT

NAMES = ["apple", "Banana", "Émile", "Zürich"]
TEMPLATES = "/agent/prompt-template/"


def test_agents_templates_and_conversations_sort_and_are_found_without_case_or_accents(api, owner, agent):
    client = api(owner)
    for number, name in enumerate(reversed(NAMES)):
        agent(f"agent{number}", name=name)
        client.post(TEMPLATES + "create", {"name": name, "content": "Hello"}).ok()
        client.post(ASSISTANT + "conversation/create", {"title": name}).ok()

    assert [each["name"] for each in client.get(AGENTS + "list").ok()] == ["Assistant", *NAMES]
    assert [each["name"] for each in client.get(TEMPLATES + "page").ok()["list"]] == NAMES
    for route in AGENTS, TEMPLATES, ASSISTANT + "conversation/":
        found = [client.get(route + "page", keyword=word).ok()["total"] for word in ("émile", "ZURICH", "%")]
        assert found == [1, 1, 0], route
