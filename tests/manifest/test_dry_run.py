from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.dsl import note, tool, when, workflow
from tests.support.records import column
from tests.support.runs import DEFINITIONS, Runs
from tools.models import ToolDef


def table(node_id="table", name="biz_loans", **keys):
    return tool(
        node_id, "datamodel_create", {"model": {"tableName": name, "columns": [column("item")]}}, **keys
    )


FIELDS = [{"field": "item", "widget": "text", "title": "Item", "required": True}]
FORM = tool(
    "form", "form_save_draft", {"code": "loans", "name": "Loans", "mainTable": "biz_loans", "fields": FIELDS}
)
PUBLISH = tool("publish", "form_publish_bundle", {"id": "{{$.form.id}}"})
ROW = tool("row", "form_data_create", {"code": "loans", "data": {"item": "drill"}})
EDIT = tool("edit", "form_data_update", {"code": "loans", "pk": "{{$.row.id}}", "data": {"item": "saw"}})
STEPS = [{"name": "Review", "users": ["owner"]}]
PROCESS = tool(
    "process",
    "process_create_and_deploy",
    {"key": "lend", "name": "Lend", "steps": STEPS, "formDesignCode": "loans"},
)
SETUP = workflow(table(), FORM, PUBLISH, ROW, EDIT, PROCESS)


def outcomes(manifest):
    return {change["nodeId"]: change["dryRun"]["outcome"] for change in manifest["changes"]}


def found(report, severity="errors"):
    return [(each["rule"], each["nodeId"]) for each in report[severity] if each["rule"] != "V11"]


def test_table_form_publish_row_and_process_pass_as_a_whole_and_write_nothing(runs):
    runs.validate(SETUP)  # The token's first use is recorded.
    tables = connection.introspection.table_names()
    with CaptureQueriesContext(connection) as queries:
        report = runs.validate(SETUP)
    assert (report["errors"], set(outcomes(report["manifest"]).values())) == ([], {"PASSED"})
    assert {query["sql"].split()[0].upper() for query in queries} <= {"SELECT", "SHOW", "PRAGMA"}
    assert connection.introspection.table_names() == tables
    manifest = report["manifest"]
    assert manifest["headline"] == (
        "Will create 1 table, create 1 form, publish 1 form, deploy 1 approval process and write to 1 form"
    )
    made, _form, published, _row, edit, _process = manifest["changes"]
    assert "CREATE TABLE" in str(made["detail"]["ddl"])
    assert (published["target"], edit["detail"]["pk"]) == ("loans", {"$unknown": "{{$.row.id}}"})
    assert runs.run(SETUP).status == "SUCCEEDED"


def test_a_table_that_is_there_is_a_conflict_and_only_a_warning_once_the_workflow_has_run(runs, make_table):
    make_table("biz_loans", column("item"))
    report = runs.validate(SETUP)
    assert report["manifest"]["changes"][0]["conflict"]["type"] == "TABLE_ALREADY_EXISTS"
    assert found(report) == [("V5", "table")]
    assert (
        runs.client.post(DEFINITIONS + "publish", id=runs.draft(SETUP)).error == "WORKFLOW_VALIDATION_FAILED"
    )
    runs.run(workflow(FORM))
    report = runs.validate(SETUP)
    assert (found(report), found(report, "warnings")) == ([], [("V5", "table"), ("V5", "form")])


def test_a_change_that_would_fail_blocks_publishing_and_does_not_blame_what_follows(runs):
    report = runs.validate(
        workflow(
            table(), FORM, PUBLISH, tool("row", "form_data_create", {"code": "loans", "data": {"item": ""}})
        )
    )
    assert (found(report), "item" in report["errors"][0]["message"]) == ([("V4", "row")], True)
    report = runs.validate(workflow(FORM, PUBLISH, ROW))
    assert outcomes(report["manifest"]) == {"form": "REJECTED", "publish": "NOT_PROBED", "row": "NOT_PROBED"}


def test_what_is_not_yet_known_is_not_probed_and_never_blocks(runs):
    late = tool("row", "form_data_create", {"code": "loans", "data": {"item": "{{$.x}}"}})
    report = runs.validate(workflow(table(), FORM, PUBLISH, late, inputs="x"))
    assert (report["passed"], outcomes(report["manifest"])["row"]) == (True, "NOT_PROBED")
    report = runs.validate(workflow(table(name="{{$.x}}"), FORM, PUBLISH, ROW, inputs="x"))
    assert (report["passed"], set(outcomes(report["manifest"]).values())) == (True, {"NOT_PROBED"})


def test_what_one_leg_makes_counts_neither_for_nor_against_the_other(runs):
    legs = (
        when("pick", "x", yes="table", no="loans"),
        table(then="END"),
        tool(
            "loans", "datamodel_create", {"model": {"tableName": "biz_loans", "columns": [column("other")]}}
        ),
    )
    assert outcomes(runs.manifest(workflow(*legs, inputs="x"))) == {"table": "PASSED", "loans": "PASSED"}
    report = runs.validate(workflow(when("pick", "x", yes="table", no="form"), table(), FORM, inputs="x"))
    assert (found(report), outcomes(report["manifest"])["form"]) == ([], "NOT_PROBED")


def test_permissions_are_part_of_the_dry_run(api, teammate, runs):
    role = teammate.roles.create(tenant=teammate.tenant, name="Authors", permissions=["agent:workflow:query"])
    [change] = Runs(api(teammate)).manifest(workflow(table()))["changes"]
    assert change["dryRun"]["outcome"] == "REJECTED"
    assert "agent:datamodel:create" in change["dryRun"]["reason"]
    role.permissions += ["agent:datamodel:create"]
    role.save()
    assert outcomes(Runs(api(teammate)).manifest(workflow(table()))) == {"table": "PASSED"}


def test_what_is_left_when_the_time_is_up_is_not_probed(runs, settings):
    settings.AGENT_DRY_RUN_SECONDS = 0
    report = runs.validate(workflow(table(), FORM))
    assert report["passed"]
    assert outcomes(report["manifest"]) == {"table": "NOT_PROBED", "form": "NOT_PROBED"}


def test_altering_registering_and_updating_each_have_their_kind(runs, make_form, make_table):
    make_form("loans", make_table("biz_loans", column("item")))
    make_table("biz_found", column("item")).delete()
    due = {"field": "due", "widget": "date", "title": "Due"}
    dsl = workflow(
        tool("alter", "datamodel_update", {"tableName": "biz_loans", "addColumns": [column("due", "DATE")]}),
        tool("patch", "form_update", {"code": "loans", "patch": {"formFields": [due]}}),
        tool("register", "datamodel_import", {"tableNames": ["biz_found"]}),
    )
    manifest = runs.manifest(dsl)
    assert [(each["kind"], each["target"], each["dryRun"]["outcome"]) for each in manifest["changes"]] == [
        ("TABLE_ALTER", "biz_loans", "PASSED"),
        ("FORM_UPDATE", "loans", "PASSED"),
        ("TABLE_REGISTER", "biz_found", "PASSED"),
    ]
    assert (manifest["manifestVersion"], runs.run(dsl).status) == (1, "SUCCEEDED")
    mixed = workflow(table(name="biz_more"), note("n"))
    assert runs.manifest(mixed)["headline"] == "Will create 1 table and take 1 other action"


def test_a_unique_value_may_be_freed_by_an_earlier_write_that_could_not_be_tried(runs, make_form, use):
    use("form_data_create", code=make_form(), data={"sku": "A"})

    def adding_after(verb, **args):
        first = tool("first", f"form_data_{verb}", {"code": "orders", **args})
        add = tool("add", "form_data_create", {"code": "orders", "data": {"sku": "A"}})
        return workflow(first, add, inputs="x")

    assert found(runs.validate(adding_after("create", data={"sku": "{{x}}"}))) == [("V4", "add")]
    replacing = adding_after("delete", pk="{{x}}")
    assert found(runs.validate(replacing)) == []
    assert runs.run(replacing, x=1).status == "SUCCEEDED"


def test_an_id_that_the_dry_run_made_up_is_held_only_to_its_type(runs, tenant, make_form, register):
    schema = {
        "type": "object",
        "properties": {"id": {"type": "integer", "minimum": 1}, "name": {"type": "string"}},
    }
    register("crm", "POST /leads")
    ToolDef(tenant=tenant, tool_key="lead_add", params_schema=schema, interface_code="crm").save()
    row = tool("row", "form_data_create", {"code": make_form(), "data": {"sku": "A"}})

    def errors(**args):
        return found(runs.validate(workflow(row, tool("tell", "lead_add", args))))

    assert errors(id="{{row.id}}") == []
    assert errors(name="{{row.id}}") == [("V4", "tell")]
