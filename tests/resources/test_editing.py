"""An edit that would break what uses a resource is refused. Harmless ones and emergency switches are not."""

import json

import pytest
from django.core.management import CommandError, call_command

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import AgentConfig
from tests.resources.scenery import INTEGER, PARAMETERS, STEPS, TEXT, has
from tests.rules.support import draft, field, new_table
from tests.support.admin import edit, notices_of, page_of, refusal_of
from tests.support.dsl import node, note, tool, workflow
from tests.support.records import column
from tests.support.runs import DEFINITIONS
from tests.tenancy.conftest import admin, browser, staff

__all__ = ["admin", "browser", "has", "staff"]

SCHEDULE = {"type": "trigger.schedule", "config": {"cron": "0 9 * * *", "timezone": "UTC"}}
BREAKING_SCHEMAS = {
    "renamed": {"properties": {"mail": TEXT, "limit": INTEGER}},
    "removed": {"properties": {"limit": INTEGER}},
    "retyped": {"properties": {"email": INTEGER, "limit": INTEGER}},
    "newly required": {"properties": {**PARAMETERS["properties"], "team": TEXT}, "required": ["team"]},
}
HARMLESS_SCHEMAS = [
    {"properties": {**PARAMETERS["properties"], "team": TEXT}},
    {"properties": {"email": TEXT, "team": {**TEXT, "default": "a"}}, "required": ["email"]},
    {},
    {"properties": {"email": {"type": ["string", "null"]}}},
]


def stored(row):
    return type(row).rows.of(row.tenant_id).filter(pk=row.pk).values().get()


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("secret", {"name": "other"}, "no secret “crm”"),
        ("secret", {"hosts": "old.example.com"}, "may not be sent to crm.example.com"),
        ("model", {"name": "other"}, "no model “writer”"),
        ("model", {"kind": "embedding"}, "no chat model"),
        ("model", {"name": "other", "enabled": None}, "no model “writer”"),
        ("base", {"name": "Other"}, "no knowledge base “Handbook”"),
        ("member", {"username": "other"}, "no member “maria”"),
        ("interface", {"read_only": None}, "writes"),
        ("interface", {"url": "https://crm.example.com/leads/{{limit}}"}, "limit"),
    ],
)
def test_the_admin_refuses_a_breaking_edit_until_the_workflow_is_disabled(
    has, runs, admin, name, changes, cause
):
    job, row = has.job(name), getattr(has, name)
    before = stored(row)

    refusal = refusal_of(edit(admin, row, **changes))
    assert ("job v1" in refusal, cause in refusal, stored(row)) == (True, True, before), refusal

    runs.client.post(DEFINITIONS + "disable", id=job).ok()
    if name == "secret":
        has.interface.delete()
    assert refusal_of(edit(admin, row, **changes)) == ""


def test_harmless_edits_are_saved(has, runs, admin):
    has.tool = has.wrap()
    runs.publish(workflow(*(each | {"id": name} for name, each in STEPS.items()), inputs="who"))

    for row, changes in (
        (has.secret, {"value": "new", "hosts": "crm.example.com"}),
        (has.interface, {"url": "https://crm.example.com/v2/leads", "description": "Leads."}),
        (has.tool, {"description": "Looks up."}),
        (has.model, {"provider_model": "larger", "sort_order": 5}),
        (has.base, {"name": "HANDBOOK"}),
        # These are needed by their ids.
        (has.role, {"name": "Accounts"}),
        (has.embedder, {"name": "vectors"}),
    ):
        before = stored(row)
        assert (refusal_of(edit(admin, row, **changes)), stored(row) != before) == ("", True)


@pytest.mark.parametrize("name", ["interface", "tool"])
def test_a_parameter_that_a_workflow_passes_or_lacks_cannot_be_changed_under_it(has, admin, name):
    if name == "tool":
        has.tool = has.wrap()
    has.job(name)

    for schema in BREAKING_SCHEMAS.values():
        assert "job v1" in refusal_of(edit(admin, getattr(has, name), params_schema=json.dumps(schema)))
    for schema in HARMLESS_SCHEMAS:
        assert refusal_of(edit(admin, getattr(has, name), params_schema=json.dumps(schema))) == ""


def test_an_interface_keeps_the_parameters_that_its_custom_tool_passes_on(has, admin):
    has.wrap()
    has.job("tool")

    for schema in BREAKING_SCHEMAS.values():
        refusal = refusal_of(edit(admin, has.interface, params_schema=json.dumps(schema)))
        assert ("lookup" in refusal, "job v1" in refusal) == (True, True)


def test_a_constant_that_a_narrower_schema_would_refuse_keeps_the_schema(has, runs, admin):
    runs.publish(workflow(tool("use", "data_interface_query", {"code": "leads", "params": {"limit": 50}})))

    def with_maximum(maximum):
        schema = {"properties": {"limit": {**INTEGER, "maximum": maximum}}}
        return refusal_of(edit(admin, has.interface, params_schema=json.dumps(schema)))

    assert ("job v1" in with_maximum(10), with_maximum(100)) == (True, "")


def test_only_an_administrator_is_shown_the_finding_itself(has, runs, admin, browser, staff):
    runs.publish(workflow(tool("use", "data_interface_query", {"code": "leads", "params": {"limit": 50}})))
    schema = json.dumps({"properties": {"limit": {**INTEGER, "maximum": 10}}})
    clerk = browser(staff("interface:query", "interface:update", "workflow:query"))

    assert "limit" in refusal_of(edit(admin, has.interface, params_schema=schema))
    assert "job v1: It would no longer pass" in refusal_of(edit(clerk, has.interface, params_schema=schema))


def test_the_api_refuses_breaking_edits_with_the_cause(has, runs):
    wrapper = has.wrap()
    runs.publish(workflow(STEPS["tool"], STEPS["base"] | {"id": "search"}, inputs="who"))

    renamed = runs.client.put("/agent/knowledge/update", {"id": has.base.pk, "name": "Other"})
    changed = runs.client.put(
        "/agent/tool-def/update", {"id": wrapper.pk, "paramsSchema": BREAKING_SCHEMAS["renamed"]}
    )

    assert [(each.status, each.error) for each in (renamed, changed)] == [(409, "RESOURCE_IN_USE")] * 2
    assert changed.data["usedBy"][0]["cause"] == "It passes the parameter email, which would be gone."


@pytest.mark.parametrize("reader", ["agent", "agent_loop"])
def test_a_tool_that_a_model_may_call_cannot_become_a_write(has, runs, admin, reader):
    wrapper = has.wrap()
    if reader == "agent":
        has.agent.tools = ["lookup"]
        has.agent.save()
    else:
        runs.publish(
            workflow(
                node("think", "agent_loop", prompt="Find it", tools=["lookup"], outputVar="found"),
                id="helper",
            )
        )

    assert "helper" in refusal_of(edit(admin, wrapper, risk_level="LOW"))
    assert refusal_of(edit(admin, wrapper, params_schema=json.dumps(BREAKING_SCHEMAS["renamed"]))) == ""


def test_the_command_cannot_change_the_kind_of_a_model_in_use(has):
    with pytest.raises(CommandError, match=r"Handbook.*RESOURCE_IN_USE"):
        call_command("add_model", base_url=has.embedder.base_url, model="embedder", kind="chat")


@pytest.mark.parametrize(
    "user",
    [STEPS["form"], tool("use", "form_data_page", {"code": "orders", "sortField": "sku"})],
    ids=["write", "read"],
)
def test_a_form_cannot_be_published_again_without_a_field_that_is_used(has, runs, use, admin, user):
    runs.publish(workflow(user, inputs="who"))

    def publish_without(field):
        use("form_update", code="orders", patch={"formFields": [{"field": field, "remove": True}]})
        use("form_publish_bundle", code="orders")

    publish_without("price")
    with pytest.raises(PlatformError, match=r"job v1.*sku") as refused:
        publish_without("sku")

    assert (refused.value.code, "sku" in stored(has.form)["published"]) == ("FORM_IN_USE", True)
    seen = {"seen_revision": stored(has.form)["revision"]}
    assert "job v1" in admin.post(page_of(has.form).replace("change", "publish"), seen).text


def test_a_form_cannot_come_to_require_a_field_that_a_workflow_leaves_out(has, use):
    has.job("form")
    use("form_update", code="orders", patch={"formFields": [{"field": "price", "required": True}]})

    with pytest.raises(PlatformError, match=r"job v1.*(?i:price)"):
        use("form_publish_bundle", code="orders")


def test_a_sub_workflow_cannot_come_to_require_an_input_that_its_parent_lacks(has, runs):
    demanding = workflow(note("b"), id="child", variables=[{"key": "amount", "required": True}])
    second = runs.publish(demanding)
    runs.client.post(DEFINITIONS + "set-primary", id=has.child.pk).ok()
    has.job("child")

    for verb, version in ("set-primary", second), ("disable", has.child.pk):
        assert "amount" in runs.client.post(DEFINITIONS + verb, id=version).data["usedBy"][0]["cause"]
    assert runs.run("job").status == "SUCCEEDED"


def test_a_sub_workflows_new_version_is_published_only_if_its_parent_still_fits(has, runs):
    has.job("child")

    def publish_with(**variable):
        draft = runs.draft(workflow(note("b"), id="child", variables=[{"key": "amount", **variable}]))
        return runs.client.post(DEFINITIONS + "publish", id=draft).status

    assert (publish_with(required=True), publish_with(required=True, default=1)) == (409, 200)


def test_what_is_broken_already_does_not_stand_in_the_way(has, admin):
    has.job("interface")
    has.interface.params_schema = BREAKING_SCHEMAS["newly required"]
    has.interface.save()

    assert refusal_of(edit(admin, has.interface, url="https://crm.example.com/v2")) == ""
    assert refusal_of(edit(admin, has.interface, params_schema=json.dumps(PARAMETERS))) == ""


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("member", {"is_active": None}),
        ("model", {"enabled": None}),
        ("tool", {"enabled": None}),
        ("tool", {"enabled": None, "params_schema": json.dumps(HARMLESS_SCHEMAS[0])}),
    ],
)
def test_a_switch_is_never_refused_and_says_what_it_affects(has, admin, name, changes):
    has.tool = has.wrap()
    has.job(name)

    saved = edit(admin, getattr(has, name), **changes)

    assert (refusal_of(saved), "job v1" in notices_of(saved)) == ("", True)


def test_taking_permissions_away_or_switching_off_says_which_triggers_it_affects(
    has, runs, api, admin, tenant
):
    has.role.permissions = ["agent:workflow:publish", "agent:workflow:run"]
    has.role.save()
    has.member.roles.add(has.role)
    draft = runs.draft(workflow(note("a"), trigger=SCHEDULE))
    api(has.member).post(DEFINITIONS + "publish", id=draft).ok()

    for saved in (
        admin.post("/admin/tools/tooloverride/note_add/override/", {"shown_risk": "LOW"}, follow=True),
        edit(admin, has.role, permissions=[]),
        edit(admin, has.member, roles=[]),
        edit(admin, AgentConfig.rows.of(tenant.pk).get(), enabled=None),
    ):
        assert (refusal_of(saved), "job v1" in notices_of(saved)) == ("", True)


def test_a_form_keeps_a_field_that_a_workflow_reads_from_its_rows(has, runs, use):
    runs.publish(
        workflow(tool("row", "form_data_get", {"code": "orders", "pk": 1}), note("a", "{{row.price}}"))
    )
    use("form_update", code="orders", patch={"formFields": [{"field": "price", "remove": True}]})

    with pytest.raises(PlatformError, match=r"job v1: a reads row\.price"):
        use("form_publish_bundle", code="orders")


ORDER = tool(
    "use", "form_data_create", {"code": "orders", "data": {"sku": "ABCDEFGH", "quantity": "{{who}}"}}
)
BREAKING_ALTERATIONS = {
    "a new required column": {"addColumns": [column("buyer", nullable=False)]},
    "a column made required": {"modifyColumns": [{"columnName": "price", "nullable": False}]},
    "a column made too short": {"modifyColumns": [{"columnName": "sku", "length": 4}]},
}


@pytest.mark.parametrize("change", BREAKING_ALTERATIONS)
def test_a_table_cannot_change_so_that_a_workflows_rows_no_longer_fit(has, runs, use, change):
    runs.publish(workflow(ORDER, inputs="who"))
    before = stored(has.table)
    alteration = {"tableName": "biz_orders", **BREAKING_ALTERATIONS[change]}

    with pytest.raises(PlatformError, match="job v1") as refused:
        use("datamodel_update", **alteration)
    [foreseen] = runs.validate(workflow(tool("alter", "datamodel_update", alteration), id="other"))["errors"]

    assert (refused.value.code, stored(has.table)) == ("RESOURCE_IN_USE", before)
    assert (foreseen["rule"], "job v1" in foreseen["message"]) == ("V4", True)
    assert runs.run("job", who=1).status == "SUCCEEDED"


def test_a_table_cannot_require_a_column_that_no_row_from_a_template_could_fill(has, runs, use):
    runs.publish(
        workflow(tool("use", "form_data_create", {"code": "orders", "data": "{{who}}"}), inputs="who")
    )

    with pytest.raises(PlatformError, match=r"job v1.*buyer.*disable the one listed"):
        use("datamodel_update", tableName="biz_orders", addColumns=[column("buyer", nullable=False)])
    use("datamodel_update", tableName="biz_orders", modifyColumns=[{"columnName": "sku", "nullable": False}])


def test_a_table_may_change_in_ways_that_its_workflows_can_bear(has, runs, use):
    use("form_data_create", code="orders", data={"sku": "A"})
    change = tool("change", "form_data_update", {"code": "orders", "pk": 1, "data": {"quantity": 2}})
    runs.publish(workflow(ORDER, change, inputs="who"))

    for alteration in (
        {"addColumns": [column("note"), column("state", nullable=False, defaultValue="new")]},
        {"addColumns": [column("buyer")], "modifyColumns": [{"columnName": "sku", "length": 10}]},
        {"modifyColumns": [{"columnName": "price", "nullable": False, "defaultValue": 0}]},
    ):
        use("datamodel_update", tableName="biz_orders", **alteration)

    assert runs.run("job", who=1).status == "SUCCEEDED"


def test_a_run_may_change_the_table_that_it_has_made_and_uses(runs):
    widened = {"tableName": "{{table.tableName}}", "modifyColumns": [{"columnName": "item", "length": 500}]}
    run = runs.run(
        workflow(
            new_table(),
            draft("biz_loans", field("item")),
            tool("publish", "form_publish_bundle", {"id": "{{form.id}}"}),
            tool("widen", "datamodel_update", widened),
            tool("lend", "form_data_create", {"code": "loans", "data": {"item": "a"}}),
        )
    )

    assert run.status == "SUCCEEDED"


def test_the_dry_run_foresees_that_a_form_in_use_cannot_be_published_so(has, runs):
    def redesign(code, **changes):
        patch = {"code": "orders", "patch": {"formFields": [changes]}}
        publish = tool("publish", "form_publish_bundle", {"code": "orders"})
        return workflow(tool("form", "form_update", patch), publish, id=code)

    has.job("form")
    runs.publish(redesign("retitle", field="sku", title="Article"))

    for changes in {"field": "sku", "remove": True}, {"field": "price", "required": True}:
        [error] = runs.validate(redesign("other", **changes))["errors"]
        assert (error["rule"], error["nodeId"], "job v1" in error["message"]) == ("V4", "publish", True)
    assert runs.run("retitle").status == "SUCCEEDED"


def test_two_workflows_that_each_redesign_the_others_form_are_validated(runs, make_form):
    def redesign(own, other):
        patch = {"code": other, "patch": {"formFields": [{"field": "sku", "title": "Article"}]}}
        steps = tool("form", "form_update", patch), tool("publish", "form_publish_bundle", {"code": other})
        return workflow(tool("read", "form_data_page", {"code": own}), *steps, id=own)

    orders, offers = make_form("orders"), make_form("offers")
    runs.publish(redesign(orders, offers))
    runs.publish(redesign(offers, orders))

    assert runs.validate(redesign(orders, offers))["errors"] == []
