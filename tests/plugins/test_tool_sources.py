"""The plug-in's source of tools is treated like the platform's own, with no edit outside the plug-in."""

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_platform.errors import PlatformError
from agent_platform.resources import Inventory
from agent_platform.tenancy.models import User
from tests.interfaces.conftest import register
from tests.planner.conftest import member, planner, planner_of
from tests.plugin.models import Shelf
from tests.sandbox.conftest import post, trial
from tests.support.dsl import boom, gate, note, tool, workflow
from tests.support.runs import DEFINITIONS, RUNS, Runs
from tools.catalog import Catalog
from tools.models import ToolDef
from tools.sources import TOOL_SOURCES, ToolSource, tool_source

__all__ = ["member", "planner", "planner_of", "post", "register", "trial"]

COUNT = tool("count", "tea__count", out="counted")
UNDO = {"compensation": {"builtin": True}}


def restock(amount=5, **keys):
    return tool("add", "tea__restock", {"amount": amount}, **keys)


@pytest.fixture
def shelf(tenant):
    shelf = Shelf(tenant=tenant, code="tea", stock=2)
    shelf.save()
    return shelf


def stock_of(shelf):
    return Shelf.rows.of(shelf.tenant_id).get(pk=shelf.pk).stock


def present_hash(run):
    return run.client.get(RUNS + "execution/manifest", id=run.id).ok()["planHash"]


def author(tenant, *permissions):
    rights = ["agent:workflow:create", "agent:workflow:query", *permissions]
    return User.objects.create_user(f"author{len(permissions)}", tenant=tenant, permissions=rights)


def findings(runs, *nodes):
    return [
        (each["rule"], f"{each['message']} {each['fix']}")
        for each in runs.validate(workflow(*nodes))["errors"]
    ]


def test_its_tools_run_with_the_schemas_defaults_and_are_undone(runs, shelf):
    assert runs.run(workflow(tool("add", "tea__restock"), COUNT)).state["counted"] == {"stock": 3}

    failing = runs.run(workflow(restock(**UNDO), boom("fail"), id="failing", recovery="compensate"))
    assert (failing.status, stock_of(shelf)) == ("COMPENSATED", 3)


def test_the_manifest_shows_its_write_and_takes_its_results_for_data_from_outside(runs, shelf):
    manifest = runs.manifest(
        workflow(COUNT, restock("{{$.counted.stock}}", out="added"), note("n", "{{$.added}}"))
    )

    assert [each["tool"] for each in manifest["changes"]] == ["tea__restock", "note_add"]
    assert {(each["sourceKind"], each["sourceVar"]) for each in manifest["untrustedInputs"]} == {
        ("TOOL_RESULT", "counted"),
        ("TOOL_RESULT", "added"),
    }
    assert runs.manifest(workflow(restock()))["changes"][0]["summary"] == "Restock in aisle A"


def test_the_rules_check_its_names_arguments_and_results(runs, shelf):
    assert findings(runs, restock(), COUNT, note("n", "{{$.counted.stock}}")) == []
    for nodes, rule, words in [
        ([tool("add", "tea__restok")], "V1", "tea__restock"),
        ([restock("five")], "V21", "amount"),
        ([restock(1001)], "V21", "A shelf holds 1000 at most."),
        ([COUNT, note("n", "{{$.counted.stok}}")], "V35", "stock"),
    ]:
        [(found, text)] = findings(runs, *nodes)
        assert (found, words in text) == (rule, True), text


def test_a_trial_simulates_its_write_its_read_and_its_undo(trial, shelf):
    tried = trial(workflow(restock(**UNDO), COUNT, boom("fail"), recovery="compensate"))

    assert (tried.status, tried.state["counted"], stock_of(shelf)) == ("COMPENSATED", {"stock": 7}, 2)
    assert [(each["detail"]["amount"], each["dryRun"]["outcome"]) for each in tried.changes] == [
        (5, "PASSED"),
        (-5, "PASSED"),
    ]


def test_a_write_whose_settings_changed_after_approval_waits_for_a_new_approval(runs, shelf):
    run = runs.run(workflow(gate("ask"), restock()))
    Shelf.rows.of(shelf.tenant_id).update(aisle="B")

    assert (run.approve().errorCode, stock_of(shelf)) == ("PLAN_CHANGED", 2)
    run.retry(planHash=present_hash(run))
    assert run.wait_at()["manifest"]["changes"][0]["summary"] == "Restock in aisle B"
    assert (run.approve().status, stock_of(shelf)) == ("SUCCEEDED", 7)


def test_a_tool_that_vanishes_after_approval_is_a_change_of_plan(runs, shelf):
    run = runs.run(workflow(gate("ask"), restock()))
    Shelf.rows.of(shelf.tenant_id).update(code="coffee")

    assert run.approve().errorCode == "PLAN_CHANGED"
    assert "tea__restock has been removed or replaced" in run.errorMsg
    run.retry(planHash=present_hash(run))
    assert run.approve().errorCode == "AGENT_TOOL_NOT_FOUND"


def test_an_edit_that_decides_nothing_leaves_an_approval_standing(runs, shelf):
    run = runs.run(workflow(gate("ask"), restock(), COUNT))
    Shelf.rows.of(shelf.tenant_id).update(description="Loose leaves.", stock=10)

    assert run.approve().state["counted"] == {"stock": 15}


def test_only_those_who_may_call_its_tools_are_offered_them_or_told_their_names(api, tenant, outsider, shelf):
    def offered(user):
        tools = api(user).get(DEFINITIONS + "name-catalog").ok()["tools"]
        return {each["name"]: each for each in tools if each["name"].startswith("tea")}

    keeper, other = author(tenant, "shelf:tea"), author(tenant)

    assert offered(keeper)["tea__restock"]["schema"]["properties"]["amount"]["type"] == "integer"
    assert "stock" in offered(keeper)["tea__count"]["outputSchema"]["properties"]
    assert offered(other) == offered(outsider) == {}
    [(_rule, text)] = findings(Runs(api(other)), tool("add", "tea__restok"))
    assert "tea__restock" not in text
    assert "amount" not in str(findings(Runs(api(other)), restock("five")))


def test_the_planner_is_told_of_its_tools_and_its_draft_runs(planner, member, shelf):
    assert '"toolId":"tea__restock"' in planner.prompt_for("Restock the tea")[1]
    assert "tea__" not in member("visitor").prompt_for("Restock the tea")[1]

    assert planner.run(planner.plan(workflow(restock()))).status == "SUCCEEDED"
    assert stock_of(shelf) == 7


def test_the_admin_and_the_api_list_its_tools_and_give_them_no_override(api, client, owner, shelf):
    listed = {each["name"]: each["source"] for each in api(owner).get("/agent/config/tool-list").ok()["list"]}
    assert (listed["tea__count"], listed["http_get"]) == ("shelves", "built_in")
    refusal = api(owner).post("/agent/config/tool-override", {"tool": "tea__count", "enabled": False})
    assert refusal.error == "AGENT_TOOL_NOT_BUILT_IN"

    client.force_login(owner)
    assert "tea__restock" in client.get("/admin/tools/tooloverride/").text


def test_a_custom_tool_cannot_take_the_name_of_another_sources_tool(api, owner, register, shelf):
    register("crm", "POST /a")
    reply = api(owner).post("/agent/tool-def/create", {"toolKey": "tea__count", "config": {"code": "crm"}})

    assert reply.error == "AGENT_TOOL_KEY_TAKEN"


def test_a_name_that_two_sources_give_means_neither_tool_and_is_reported(
    runs, client, owner, register, shelf
):
    register("crm", "POST /a")
    run = runs.run(workflow(gate("ask"), restock()))
    for key in "tea__restock", "http_get":
        ToolDef(tenant=owner.tenant, tool_key=key, interface_code="crm").save()

    assert (run.approve().errorCode, stock_of(shelf)) == ("PLAN_CHANGED", 2)
    [(rule, text)] = findings(runs, restock())
    assert (rule, "several tools (Custom, Shelf)" in text) == ("V1", True)
    with pytest.raises(PlatformError, match="several tools"):
        Catalog(owner.tenant_id).resolve("tea__restock", owner.identity())
    client.force_login(owner)
    page = client.get("/admin/tools/tooloverride/").text
    assert "tea__restock is the name of several tools" in page
    assert "http_get is the name of several tools (Built-in, Custom). Only the built-in one is used." in page


def test_a_built_in_tool_asks_no_source_and_a_listing_asks_each_once(tenant):
    Shelf.rows.of(tenant.pk).bulk_create(Shelf(tenant=tenant, code=f"s{n}") for n in range(250))
    catalog = Catalog(tenant.pk)
    with CaptureQueriesContext(connection) as queries:
        assert catalog.declared("http_get") and not queries
        assert sum(each.source == "shelves" for each in catalog.all()) == 500
        assert catalog.get("s7__count")

    assert sum("plugin_shelf" in each["sql"] for each in queries) == 1


def test_a_source_that_matches_names_loosely_gives_a_tool_no_second_name(monkeypatch, shelf):
    source, exact = TOOL_SOURCES["shelves"], TOOL_SOURCES["shelves"].get
    monkeypatch.setattr(source, "get", lambda self, name: exact(self, name.lower()))
    catalog = Catalog(shelf.tenant_id)

    assert [bool(catalog.get(name)) for name in ("tea__count", "TEA__count")] == [True, False]


def test_a_need_of_a_kind_that_nobody_has_registered_names_the_fix(tenant):
    with pytest.raises(ImproperlyConfigured, match=r"suppliers is not registered.*@resource_kind"):
        Inventory(tenant.pk).find("suppliers", "acme")


def test_a_source_needs_a_name_of_its_own_and_a_label():
    with pytest.raises(ImproperlyConfigured, match="named custom too"):
        tool_source("custom")(TOOL_SOURCES["shelves"])
    with pytest.raises(ImproperlyConfigured, match="needs a label"):
        tool_source("bare")(type("Bare", (ToolSource,), {}))
