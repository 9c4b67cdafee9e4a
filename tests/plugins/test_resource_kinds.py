"""The plug-in's kind of resource is listed, validated, pinned and copied, with no edit outside it."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from agent_platform.resources import ResourceKind, resource_kind
from agent_platform.tenancy.models import User
from tests.planner.conftest import member, planner, planner_of
from tests.plugin.models import Shelf
from tests.sandbox.conftest import post, trial
from tests.support.dsl import call, echo, gate, node, script, tool, workflow
from tests.support.runs import DEFINITIONS, RUNS, Runs

__all__ = ["member", "planner", "planner_of", "post", "trial"]


def build(code="tea"):
    return tool("build", "shelf_build", {"code": code})


def fill(code="tea"):
    return tool("write", "shelf_fill", {"code": code, "amount": 3})


def clear(code="tea"):
    return node("write", "plugin.clear_shelf", shelf=code)


@pytest.fixture
def shelf(tenant):
    shelf = Shelf(tenant=tenant, code="tea", description="By the door", stock=2)
    shelf.save()
    return shelf


def edit(shelf, **values):
    Shelf.rows.of(shelf.tenant_id).filter(pk=shelf.pk).update(**values)


def stock(tenant):
    return dict(Shelf.rows.of(tenant.pk).values_list("code", "stock"))


def errors(runs, *nodes):
    report = runs.validate(workflow(*nodes, inputs="x"))
    return [f"{each['rule']} {each['path']} {each['message']}" for each in report["errors"]]


def test_the_designer_offers_shelves_to_those_who_may_know_them(api, owner, outsider, shelf):
    def lists(user):
        return api(user).get(DEFINITIONS + "name-catalog").ok()

    reader = User.objects.create_user("reader", tenant=owner.tenant, permissions=["agent:workflow:query"])
    assert lists(owner)["shelves"] == [{"name": "tea", "title": "tea", "description": "By the door"}]
    assert lists(reader)["shelves"] == lists(outsider)["shelves"] == []
    fields = {each["name"]: each["schema"].get("properties") for each in lists(owner)["tools"]}
    assert fields["shelf_fill"]["code"]["x-names"] == "shelves"
    assert "x-names" not in fields["shelf_build"]["code"]


def test_the_planner_is_told_of_shelves_and_mends_a_draft_that_names_none(planner, member, tenant, shelf):
    assert '## Shelves\n<data>{"code":"tea","about":"By the door"}' in planner.prompt_for()[1]
    assert "Shelves" not in member("clerk").prompt_for()[1]

    draft = planner.plan(workflow(fill("tee")), workflow(fill()))
    assert "There is no shelf tee. Did you mean tea?" in planner.prompts[-1][-1]["content"]
    assert (planner.run(draft).status, stock(tenant)) == ("SUCCEEDED", {"tea": 5})


@pytest.mark.parametrize(("write", "place"), [(fill, "args.code"), (clear, "shelf")])
def test_a_shelf_that_is_missing_or_closed_or_lacks_its_secret_is_a_finding(runs, shelf, write, place):
    at = f"V42 nodes[0].config.{place} write:"
    assert errors(runs, write("TEA")) == errors(runs, write("{{x}}")) == []
    assert errors(runs, write("tee")) == [f"{at} There is no shelf tee. Did you mean tea?"]
    assert errors(runs, build("Tee"), write("tee")) == errors(runs, build("{{x}}"), write("tee")) == []
    assert errors(runs, write("tee"), build("tee")) == [f"{at} There is no shelf tee."]
    edit(shelf, secret_name="key")
    assert errors(runs, write()) == [f"{at} The shelf tea cannot be used here. There is no secret key."]
    edit(shelf, is_open=False)
    assert errors(runs, write()) == [f"{at} The shelf tea is closed."]


def test_a_blocks_call_needs_a_shelf_or_makes_one_as_a_tool_step_does(runs):
    def audited(tool_name, member):
        keys = {"recordWith": tool_name, "record": {"code": "tea"}}
        return node("block", "plugin.audited", members=[member], body=[member["id"]], **keys)

    assert errors(runs, audited("shelf_fill", build())) == []
    assert errors(runs, audited("shelf_build", echo("a")), fill()) == []
    assert errors(runs, audited("shelf_fill", echo("a")), build()) == [
        "V42 nodes[0].config.record.code block: There is no shelf tea."
    ]
    assert errors(runs, audited("shelf_build", fill())) == [
        "V42 nodes[1].config.args.code write: There is no shelf tea."
    ]


def test_a_member_who_may_not_know_of_shelves_learns_nothing_more_from_a_finding(api, tenant, shelf):
    editor = User.objects.create_user(
        "editor", tenant=tenant, permissions=["agent:workflow:query", "agent:workflow:update"]
    )
    edit(shelf, secret_name="key")
    assert errors(Runs(api(editor)), fill("tee"), clear() | {"id": "clear"}) == [
        "V42 nodes[0].config.args.code write: There is no shelf tee.",
        "V42 nodes[1].config.shelf clear: The shelf tea cannot be used here.",
    ]


@pytest.mark.parametrize(("write", "after"), [(fill, 5), (clear, 0)])
@pytest.mark.parametrize("code", ["Tea", "{{which}}"])
def test_an_edit_after_approval_stops_the_write_until_the_gate_has_asked_again(
    runs, tenant, shelf, write, after, code
):
    run = runs.run(workflow(script("which", "return 'tea'"), gate("ask"), write(code)))
    edit(shelf, aisle="B")
    run.approve()
    assert (run.status, run.errorCode, stock(tenant)) == ("FAILED", "PLAN_CHANGED", {"tea": 2})
    assert "The shelf tea has been edited." in run.errorMsg

    run.retry(planHash=run.client.get(RUNS + "execution/manifest", id=run.id).ok()["planHash"])
    assert (run.approve().status, stock(tenant)) == ("SUCCEEDED", {"tea": after})


@pytest.mark.parametrize("write", [fill, clear])
def test_the_plans_hash_covers_a_shelfs_settings_and_nothing_else_of_it(runs, shelf, write):
    runs.publish(workflow(write("{{code}}"), id="child", inputs="code"))

    def hashes():
        direct, passed_on = workflow(write()), workflow(call("go", "child", inputMap={"code": "tea"}))
        return {runs.manifest(dsl)["planHash"] for dsl in (direct, passed_on)}

    before = hashes()
    edit(shelf, description="By the till", stock=9)
    assert hashes() == before
    edit(shelf, aisle="B")
    assert hashes().isdisjoint(before)


def test_a_copy_builds_and_fills_a_shelf_of_its_own(runs, tenant):
    original = runs.run(workflow(gate("ask"), build(), fill("TEA"))).approve()
    Shelf(tenant=tenant, code="TEA_twin").save()
    copied = runs.client.post(DEFINITIONS + "copy", {"id": original.workflowDefId, "newCode": "twin"}).ok()
    assert copied["rewritten"] == [{"kind": "shelf", "from": "tea", "to": "tea_twin_2"}]

    runs.client.post(DEFINITIONS + "publish", id=copied["id"]).ok()
    assert runs.run("twin").approve().status == original.status == "SUCCEEDED"
    assert stock(tenant) == {"tea": 3, "TEA_twin": 0, "tea_twin_2": 3}


def test_a_trial_leaves_the_shelf_alone(trial, tenant, shelf):
    tried = trial(workflow(fill(), clear() | {"id": "clear"}))
    assert [change["tool"] for change in tried.changes] == ["shelf_fill", "plugin.clear_shelf"]
    assert stock(tenant) == {"tea": 2}


def test_a_kind_needs_a_name_of_its_own_and_must_say_who_may_know_of_it():
    with pytest.raises(ImproperlyConfigured, match="already registered by tests"):
        resource_kind("shelves")(type("Twin", (ResourceKind,), {"model": Shelf, "permissions": ()}))
    with pytest.raises(ImproperlyConfigured, match="who may know of it"):
        resource_kind("racks")(type("Racks", (ResourceKind,), {"model": Shelf}))
