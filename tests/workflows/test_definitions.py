import json

import pytest

from tests.support.dsl import call, echo, gate, tool, workflow
from tests.support.runs import DEFINITIONS, RUNS, at_once
from workflows.definitions import operations as definitions


def says(text):
    return workflow(echo("said", text))


@pytest.fixture
def defs(runs):
    class Definitions:
        def __getattr__(self, route):
            method = {
                "get": "get",
                "page": "get",
                "version_list": "get",
                "delete": "delete",
                "delete_list": "delete",
            }
            send = getattr(runs.client, method.get(route, "post"))
            return lambda **query: send(DEFINITIONS + route.replace("_", "-"), **query)

        def update(self, **body):
            return runs.client.put(DEFINITIONS + "update", body)

    return Definitions()


def test_a_draft_takes_its_code_and_name_from_the_dsl_and_comes_back_unchanged(runs, defs):
    dsl = {"id": "half_drawn", "name": "Half drawn", "z": [2**70, "\0😀\ud800"], "a": {"y": 1, "x": 2}}
    draft = defs.get(id=runs.draft("\ufeff" + json.dumps(dsl))).ok()

    assert json.dumps(draft["dsl"]) == json.dumps(dsl)
    assert (draft["code"], draft["name"], draft["version"]) == ("half_drawn", "Half drawn", 1)
    assert (draft["status"], draft["effective"], draft["source"]) == ("DRAFT", False, "MANUAL")


def test_what_javascript_respelled_is_saved_as_it_was_spelled(runs, defs):
    def save(*nodes):
        dsl = defs.update(id=draft, dsl=workflow(*nodes), spelledLike=draft).ok()["dsl"]
        return [json.dumps(node["config"]["args"]) for node in dsl["nodes"]]

    stored = {"b": [1.0, 2.0, 1e20], "2": 0, "a": True, "1": 0}
    draft = runs.draft(workflow(tool("gone", "none", {"b": [1]}), tool("kept", "none", stored)))

    read = {"1": 0, "2": 0, "b": [1, 3, 10**20], "a": 1}
    assert save(tool("kept", "none", read)) == ['{"b": [1.0, 3, 1e+20], "2": 0, "a": 1, "1": 0}']
    shifted = read | {"b": [0, 1, 3, 10**20]}
    assert save(tool("renamed", "none", shifted)) == ['{"b": [0, 1.0, 3, 1e+20], "2": 0, "a": 1, "1": 0}']
    assert save(tool("kept", "none", {"1": 0, "a": 1, "b": []})) == ['{"1": 0, "a": 1, "b": []}']


def test_a_spelling_that_is_an_error_is_not_kept(runs, defs):
    wrong, right = (workflow(echo("said", "Hi") | {"retry": {"maxAttempts": n}}) for n in (2.0, 2))
    body = {"dsl": right, "spelledLike": runs.draft(wrong)}

    assert not runs.validate(wrong)["passed"]
    assert defs.publish(id=runs.client.post(DEFINITIONS + "create", body).ok()).ok()


@pytest.mark.parametrize("body", [{"dsl": {}}, {"dsl": {"id": "Refund"}}, {"dsl": {}, "code": "a b"}])
def test_a_draft_needs_a_code(runs, body):
    assert runs.client.post(DEFINITIONS + "create", body).error == "WORKFLOW_CODE_INVALID"


def test_simultaneous_drafts_get_their_own_versions(api, owner, defs):
    clients = [api(owner) for _each in range(4)]
    at_once(
        *[
            lambda client=client: client.post(DEFINITIONS + "create", {"dsl": says("x")}).ok()
            for client in clients
        ]
    )

    assert [row["version"] for row in defs.version_list(code="job").ok()] == [4, 3, 2, 1]


def test_the_second_of_two_tabs_conflicts_and_loses_nothing(runs, defs):
    draft = runs.draft(says("old"))
    assert defs.update(id=draft, dsl=says("first"), revision=1).ok()["revision"] == 2

    second = defs.update(id=draft, dsl=says("second"), revision=1)
    assert (second.status, second.data) == (409, {"revision": 2})
    assert defs.get(id=draft).ok()["dsl"] == says("first")


def test_only_a_draft_can_be_edited(runs, defs):
    assert defs.update(id=runs.publish(says("x")), dsl=says("y")).status == 409


def test_a_broken_draft_can_be_neither_published_nor_run(runs, defs):
    draft = runs.draft(workflow(tool("a", "nothing")))
    refusal = defs.publish(id=draft)

    assert (refusal.status, refusal.error) == (400, "WORKFLOW_VALIDATION_FAILED")
    assert [error["rule"] for error in refusal.data["errors"]] == ["V1"]
    assert runs.client.post(RUNS + "run", {"code": "job", "version": 1}).status == 409


def test_the_effective_version_is_the_primary_one_else_the_highest_published(runs, defs):
    first, second, _third = runs.publish(says(1)), runs.publish(says(2)), runs.draft(says(3))
    assert runs.run("job").state["said"] == 2

    assert defs.set_primary(id=first).ok()["effectiveVersion"] == 1
    again = defs.publish(id=second).ok()
    assert (again["effective"], again["effectiveId"]) == (False, first)
    assert [row["effective"] for row in defs.page().ok()["list"]] == [False, False, True]
    assert runs.run("job").state["said"] == 1

    assert defs.disable(id=first).ok()["effectiveVersion"] == 2
    assert defs.disable(id=second).ok()["effectiveVersion"] is None
    assert runs.client.post(RUNS + "run", {"code": "job"}).error == "WORKFLOW_DEF_NOT_PUBLISHED"


def test_rollback_copies_a_version_into_a_new_draft(runs, defs):
    first, _second = runs.publish(says(1)), runs.publish(says(2))
    copy = defs.get(id=defs.rollback(id=first).ok()).ok()

    assert (copy["version"], copy["status"], copy["dsl"]) == (3, "DRAFT", says(1))


def test_a_run_stays_on_its_version(runs):
    run = runs.run(workflow(gate("ask"), echo("said", "old")))
    runs.publish(says("new"))

    assert run.approve().state["said"] == "old"


def test_delete_refuses_what_is_published_has_run_or_is_pinned(runs, defs):
    published = runs.publish(workflow(echo("a"), id="live"))
    ran = runs.run(says("x")).workflowDefId
    pinned = runs.publish(workflow(echo("a"), id="child"))
    runs.publish(workflow(call("sub", "child", version=1), id="parent"))
    for disabled in ran, pinned:
        defs.disable(id=disabled).ok()

    reasons = {published: "is published", ran: "has run", pinned: "sub-workflow by parent"}
    for definition_id, reason in reasons.items():
        refusal = defs.delete(id=definition_id)
        assert (refusal.status, reason in refusal.msg) == (409, True)


def test_a_list_is_deleted_whole_or_not_at_all(runs, defs):
    drafts, published = [runs.draft(says(1)), runs.draft(says(2))], runs.publish(says(3))

    assert defs.delete_list(ids=[*drafts, published]).status == 409
    assert defs.page().ok()["total"] == 3
    assert defs.delete_list(ids=drafts).ok() is True
    assert [row["id"] for row in defs.page().ok()["list"]] == [published]


def test_force_delete_takes_the_executions_and_their_waits_along(runs, defs):
    run = runs.run(workflow(gate("ask")))
    defs.force_delete(id=run.workflowDefId).ok()

    for route in DEFINITIONS + "page", RUNS + "execution/page", RUNS + "wait/todo":
        assert runs.client.get(route).ok()["total"] == 0


def test_the_page_filters_and_its_queries_do_not_grow(runs, defs, django_assert_num_queries):
    for code in "refund", "refund_all", "invoice":
        runs.publish(workflow(echo("a"), id=code))

    with django_assert_num_queries(4):
        found = defs.page(name="REFUND", status="PUBLISHED").ok()
    assert [row["code"] for row in found["list"]] == ["refund_all", "refund"]


BY_ID = [
    ("get", "get", "query"),
    ("post", "publish", "publish"),
    ("post", "set-primary", "publish"),
    ("post", "disable", "publish"),
    ("post", "rollback", "publish"),
    ("delete", "delete", "delete"),
    ("post", "force-delete", "delete"),
]


@pytest.mark.parametrize(("method", "route", "verb"), BY_ID)
def test_a_route_needs_its_permission_and_knows_no_other_tenant(
    runs, api, teammate, outsider, method, route, verb
):
    published = runs.publish(says("x"))

    refusal = getattr(api(teammate), method)(DEFINITIONS + route, id=published)
    assert (refusal.status, refusal.data) == (403, {"permission": f"agent:workflow:{verb}"})
    assert getattr(api(outsider), method)(DEFINITIONS + route, id=published).status == 404


def test_a_repeated_idempotency_key_gives_the_first_draft(runs, defs, api, outsider):
    def create(client, key):
        return client.post(DEFINITIONS + "create", {"dsl": says("a"), "idempotencyKey": key}).ok()

    first = create(runs.client, "one")
    assert create(runs.client, "one") == first
    assert first not in (create(runs.client, "two"), create(api(outsider), "one"))

    copy = defs.rollback(id=first, idempotencyKey="three").ok()
    assert defs.rollback(id=first, idempotencyKey="three").ok() == copy
    assert [each["version"] for each in defs.version_list(code="job").ok()] == [3, 2, 1]


def test_two_requests_at_once_with_one_key_make_one_draft(owner):
    def create():
        return definitions.create(owner.identity(), says("a"), idempotency_key="one").pk

    one, other = at_once(create, create)
    assert one == other
    assert definitions.versions_of(owner.identity(), "job").count() == 1


def test_the_summary_tells_the_revision_without_the_dsl(runs, defs):
    draft = runs.draft(says("a"))
    whole = defs.update(id=draft, dsl=says("b")).ok()
    del whole["dsl"]
    assert runs.client.get(DEFINITIONS + "summary", id=draft).ok() == whole
