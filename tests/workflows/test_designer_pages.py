import json

from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_platform.tenancy.models import User
from tests.support.dsl import call, script, workflow
from workflows.definitions import operations as definitions
from workflows.pages import pagination


def draft(user, code, *nodes, source="MANUAL", **keys):
    dsl = workflow(*nodes or [script("one", "return 1")], id=code) | keys
    return definitions.create(user.identity(), dsl, source=source)


def props(client, path, **query):
    reply = client.get(path, query)
    assert reply.status_code == 200
    return json.loads(reply.context["props"])


def test_the_list_has_a_row_for_each_code_with_the_version_that_runs(client, owner, outsider, monkeypatch):
    nightly = {"type": "trigger.schedule", "config": {"cron": "0 2 * * *"}}
    definitions.publish(owner.identity(), draft(owner, "backup", trigger=nightly).pk)
    draft(owner, "backup", name="Copy the ledger")
    draft(outsider, "backup"), draft(outsider, "backup"), draft(outsider, "backup")
    client.force_login(owner)
    with CaptureQueriesContext(connection) as for_one:
        [row] = props(client, "/designer/")["rows"]
    queries = len(for_one)
    assert (row["newest"]["version"], row["effective"]["version"], row["trigger"]) == (2, 1, "Schedule")

    for code in "abc":
        definitions.publish(owner.identity(), draft(owner, code).pk)
    with CaptureQueriesContext(connection) as for_four:
        client.get("/designer/")
    assert len(for_four) <= queries

    def codes(**query):
        return [each["newest"]["code"] for each in props(client, "/designer/", **query)["rows"]]

    monkeypatch.setattr(pagination, "PAGE_SIZE", 3)
    assert codes() == codes(page="first") == ["c", "b", "a"]
    assert codes(page=2) == codes(page=99) == codes(q="LEDGER") == codes(q=" backu ") == ["backup"]
    assert codes(q="%") == []


def test_without_query_a_member_opens_only_what_they_planned(client, tenant, owner, teammate, outsider):
    permissions = ["agent:assistant:use", "agent:workflow:update"]
    author = User.objects.create_user("author", tenant=tenant, permissions=permissions)
    planned, others = draft(author, "mine", source="AUTO"), draft(owner, "theirs", source="AUTO")
    definitions.publish(owner.identity(), others.pk)
    prying = draft(author, "prying", call("inner", "theirs"), source="AUTO")

    def statuses(user, *ids):
        client.force_login(user)
        return [client.get(f"/designer/{each}").status_code for each in ids]

    assert statuses(owner, "", planned.pk, 0, 10**30) == [200, 200, 404, 404]
    assert statuses(outsider, planned.pk) == [404]
    assert statuses(teammate, "", planned.pk) == [403, 403]
    assert statuses(author, "", planned.pk, others.pk, prying.pk) == [403, 200, 403, 403]
    assert props(client, f"/designer/{planned.pk}")["may"] == ["plan"]
    assert "agent:workflow:query" in client.get(f"/designer/{others.pk}").text


def test_the_list_sorts_and_searches_as_it_reads(client, owner):
    for code, name in zip("abcd", ["Zürich", "apple", "Émile", "Banana"], strict=True):
        draft(owner, code, name=name)
    client.force_login(owner)

    def names(**query):
        return [each["newest"]["name"] for each in props(client, "/designer/", **query)["rows"]]

    assert names(sort="name") == names(sort="-name")[::-1] == ["apple", "Banana", "Émile", "Zürich"]
    assert names(sort="dsl") == names(sort="updated")[::-1] == ["Banana", "Émile", "apple", "Zürich"]
    assert names(q="emile") == names(q="ÉMILE") == ["Émile"]


def test_a_member_who_may_only_run_is_offered_each_effective_version(client, tenant, owner, outsider):
    def publish(user, code, name):
        return definitions.publish(user.identity(), draft(user, code, name=name).pk)

    publish(owner, "a", "Old"), publish(owner, "a", "Zürich"), draft(owner, "a", name="Unfinished")
    definitions.set_primary(owner.identity(), publish(owner, "b", "apple").pk)
    publish(owner, "b", "Higher"), publish(outsider, "c", "Theirs")
    definitions.disable(owner.identity(), publish(owner, "d", "Disabled").pk)
    client.force_login(User.objects.create_user("starter", tenant=tenant, permissions=["agent:workflow:run"]))

    rows = props(client, "/start/", page=99)["rows"]

    assert [(each["name"], each["version"]) for each in rows] == [("apple", 1), ("Zürich", 2)]
    assert props(client, "/start/", q="zurich")["rows"] == rows[1:]
    assert client.get("/designer/")["Location"] == "/start/"
    assert 'href="/start/"' in client.get("/").text
