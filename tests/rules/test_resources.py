"""Whatever a definition needs and the tenant lacks is a finding, and only one."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_platform.resources import KINDS, kinds_named_by
from agent_platform.tenancy.models import Secret, User
from agent_platform.tenancy.secrets import store_secret
from planner.assistant.models import Agent
from tests.approvals.conftest import approval, deploy, step
from tests.rules.support import draft, field, new_table, page
from tests.support.dsl import call, each, echo, gate, node, script, tool, when, workflow
from tests.support.knowledge import knowledge_base
from tests.support.records import column
from tests.support.runs import Runs
from tools.interfaces.models import DataInterface
from tools.models import ToolDef
from tools.registry import TOOLS
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.dsl.triggers import TRIGGERS

__all__ = ["deploy"]

ARGS = "nodes[0].config.args"
PUBLISH = tool("publish", "form_publish_bundle", {"id": "{{form.id}}"})
WEB = {"url": "https://shop.example/{{x}}"}
PROCESS = {"key": "new", "name": "New"}


@pytest.fixture
def stocked(runs, owner, tenant, make_form, register, deploy, sales_menu, model):
    """One resource of each kind, all fit for use."""
    make_form()
    register("crm", "GET /leads")
    deploy(step("owner"))
    owner.roles.create(pk=1, tenant=tenant, name="Buyers")
    store_secret(tenant.pk, "key", "a value", ["shop.example"])
    knowledge_base(owner, {})
    runs.publish(workflow(echo("a"), id="child"))
    Agent(tenant=tenant, code="helper", name="Helper", status=Agent.Status.PUBLISHED).save()


def lacking(runs, *nodes, **keys):
    """The findings, apart from those about approvals and outside data, as in "V42 E PATH"."""
    report = runs.validate(workflow(*nodes, inputs="x", **keys))
    found = (each for each in report["errors"] + report["warnings"] if each["rule"] not in ("V11", "V16"))
    return [f"{each['rule']} {each['severity'][0]} {each['path']}" for each in found]


def custom(tenant, key, interface):
    ToolDef(tenant=tenant, tool_key=key, risk_level="READ_ONLY", interface_code=interface).save()


def alteration(table="biz_orders", column="price"):
    return {"tableName": table, "modifyColumns": [{"columnName": column, "nullable": True}]}


def row(code="orders", **args):
    """Only the run knows the row, so a dry run has nothing to try."""
    return {"code": code, "pk": "{{x}}", **args}


# The tools, their arguments for a name, a name that exists, one that doesn't, and the finding.
CALLS = [
    ("form_data_get", row, "Orders", "gone", "V42 E .code"),
    ("form_data_delete", row, "orders", "gone", "V4 E "),
    ("form_data_update", lambda name: row(name, data={}), "orders", "gone", "V4 E "),
    ("form_data_update", lambda name: row(data={name: 1}), "price", "prize", "V4 E "),
    ("form_data_update", lambda name: row(increment={name: 1}), "price", "prize", "V4 E "),
    ("form_data_update", lambda name: row(data={}, expect={name: 1}), "price", "prize", "V4 E "),
    ("form_data_create", lambda name: {"code": name, "data": "{{x}}"}, "orders", "gone", "V4 E "),
    (
        "form_data_create",
        lambda name: {"code": "orders", "data": "{{x}}", "matchOn": [name]},
        "sku",
        "key",
        "V4 E ",
    ),
    (
        "form_data_create",
        lambda name: {"code": "orders", "data": {name: 1}, "matchOn": "{{x}}"},
        "price",
        "prize",
        "V42 E .data.prize",
    ),
    ("form_data_page", lambda name: {"code": name}, "orders", "gone", "V42 E .code"),
    ("form_data_page", lambda name: {"code": "orders", "sortField": name}, "id", "Price", "V42 E .sortField"),
    (
        "form_data_page",
        lambda name: {"code": "orders", "conditions": [{"field": name, "value": "{{x}}"}]},
        "create_time",
        "deleted",
        "V42 E .conditions[0].field",
    ),
    ("form_get form_inspect explain_form_rule", lambda name: {"code": name}, "ORDERS", "gone", "V42 E .code"),
    ("form_get form_inspect explain_form_rule", lambda name: {"id": name}, "{{x}}", 10**6, "V42 E .id"),
    ("explain_form_rule", lambda name: {"code": "orders", "field": name}, "sku", "id", "V42 E .field"),
    ("form_update", lambda name: {"code": name, "patch": {"name": "New"}}, "orders", "gone", "V4 E "),
    ("form_update", lambda name: {"code": name, "patch": "{{x}}"}, "orders", "gone", "V42 E .code"),
    (
        "form_save_draft",
        lambda name: {"code": "new", "name": "New", "mainTable": name, "fields": "{{x}}"},
        "BIZ_orders",
        "biz_gone",
        "V42 E .mainTable",
    ),
    ("form_publish_bundle", lambda name: {"code": name}, "orders", "gone", "V4 E "),
    (
        "form_publish_bundle",
        lambda name: {"code": "orders", "parentMenuName": name},
        "sales",
        "Gone",
        "V27 E .parentMenuName",
    ),
    ("form_publish_bundle", lambda name: {"code": "orders", "roleIds": [name]}, 1, 10**6, "V27 E .roleIds"),
    ("datamodel_structure", lambda name: {"tableName": name}, "biz_orders", "biz_gone", "V42 E .tableName"),
    (
        "datamodel_structure",
        lambda name: {"tableName": name},
        "biz_orders",
        "Not a name!",
        "V21 E .tableName",
    ),
    ("datamodel_update", alteration, "biz_orders", "biz_gone", "V4 E "),
    ("datamodel_import", lambda name: {"tableNames": [name]}, "biz_orders", "biz_gone", "V4 E "),
    (
        "datamodel_preview_ddl",
        lambda name: {"update": alteration(name)},
        "biz_orders",
        "biz_gone",
        "V42 E .update.tableName",
    ),
    (
        "datamodel_preview_ddl",
        lambda name: {"update": alteration(column=name)},
        "PRICE",
        "prize",
        "V42 E .update.modifyColumns[0].columnName",
    ),
    ("process_get_simple explain_process", lambda name: {"key": name}, "Purchase", "gone", "V42 E .key"),
    (
        "process_get_simple explain_process",
        lambda name: {"key": "purchase", "version": name},
        1,
        2,
        "V42 E .version",
    ),
    ("process_create_and_deploy", lambda name: PROCESS | {"steps": [step(name)]}, "OWNER", "gone", "V4 E "),
    (
        "process_create_and_deploy",
        lambda name: PROCESS | {"steps": [step("{{x}}", name)]},
        "OWNER",
        "gone",
        "V42 E .steps[0].users[1]",
    ),
    (
        "process_create_and_deploy",
        lambda name: PROCESS | {"steps": [step("{{x}}"), step(role=name)]},
        "buyers",
        "Gone",
        "V42 E .steps[1].role",
    ),
    (
        "process_create_and_deploy",
        lambda name: PROCESS | {"steps": "{{x}}", "formDesignCode": name},
        "",
        "gone",
        "V42 E .formDesignCode",
    ),
    ("data_interface_query data_interface_invoke", lambda name: {"code": name}, "crm", "CRM", "V21 W .code"),
    ("http_get", lambda name: WEB | {"auth": {"secretName": name}}, "key", "Key", "V42 E .auth.secretName"),
    (
        "http_request",
        lambda name: WEB | {"method": "PUT", "auth": {"secretName": name}},
        "key",
        "gone",
        "V42 E .auth.secretName",
    ),
    (
        "http_get",
        lambda url: {"url": url, "auth": {"secretName": "key"}},
        "https://shop{{x}}/",
        "https://other.example/{{x}}",
        "V42 E .auth.secretName",
    ),
    (
        "doc_search",
        lambda name: {"query": "q", "knowledgeBaseId": name},
        "Handbook",
        "gone",
        "V42 E .knowledgeBaseId",
    ),
]


def test_each_argument_that_names_what_is_missing_has_one_finding_in_a_step_and_in_an_undo(runs, stocked):
    found, expected = [], []
    for names, args, present, absent, finding in CALLS:
        rule, severity, place = finding.split(" ")
        for name in names.split():
            undone = echo("a", compensation={"compensate_ref": name, "before_image": args(absent)})
            nodes = tool("a", name, args(present)), tool("a", name, args(absent)), undone
            found.append((name, absent, *(lacking(runs, each) for each in nodes)))
            in_step, in_undo = (
                [f"{rule} {severity} {at}{place}"] for at in (ARGS, "nodes[0].compensation.before_image")
            )
            expected.append((name, absent, [], in_step, in_undo))
    assert found == expected


def test_every_built_in_tool_that_needs_a_resource_has_a_case_above():
    naming = {name for name, each in TOOLS.items() if each.title and kinds_named_by(each.args_model)}
    assert naming - {name for names, *_rest in CALLS for name in names.split()} == {"datamodel_create"}


def test_each_node_type_and_trigger_that_names_what_is_missing_has_one_finding(runs, stocked):
    def asking(kind, **keys):
        return lambda name: node("a", kind, modelId=name, **keys)

    nodes = {
        "V1 E toolId": (lambda name: tool("a", name, {"text": 1}), "echo"),
        "V7 E bpmProcessDefKey": (lambda name: approval(bpmProcessDefKey=name), "purchase"),
        "V8 W modelId": (asking("llm", prompt="Hello"), "scripted"),
        "V8 W knowledgeBaseId": (
            lambda name: node("a", "knowledge_retrieval", knowledgeBaseId=name, query="q"),
            "handbook",
        ),
        "V10 E workflowId": (lambda name: call("a", name), "child"),
        "V13 E assignees": (lambda name: gate("a", assignees=[name]), "owner"),
    }
    for finding, (build, present) in nodes.items():
        start, key = finding.rsplit(" ", 1)
        assert (lacking(runs, build(present)), lacking(runs, build("gone"))) == (
            [],
            [f"{start} nodes[0].config.{key}"],
        )

    triggers = {
        "V28 E formCode": ("form_event", {"eventType": "create"}, "orders"),
        "V28 E agentId": ("chat", {}, "helper"),
        "V15 E secretName": ("webhook", {"path": "in", "authType": "token"}, "key"),
    }
    for finding, (kind, config, present) in triggers.items():
        start, key = finding.rsplit(" ", 1)
        found = [
            lacking(runs, echo("output"), trigger={"type": kind, "config": config | {key: name}})
            for name in (present, "gone")
        ]
        assert found == [[], [f"{start} trigger.config.{key}"]]


def test_every_list_that_a_node_type_or_a_trigger_offers_is_a_kind_of_resource():
    kinds = {
        kind for each in (*NODE_TYPES.values(), *TRIGGERS.values()) for kind in kinds_named_by(each).values()
    }
    assert kinds >= {
        "tools",
        "processes",
        "models",
        "knowledgeBases",
        "workflows",
        "members",
        "forms",
        "agents",
    }
    assert kinds <= KINDS.keys()


def test_a_draft_form_may_be_inspected_and_its_rows_cannot_be_read(runs, use, make_table, worded):
    use("form_save_draft", code="orders", name="Orders", mainTable=make_table().name, fields=[field("sku")])
    assert lacking(runs, tool("a", "form_get", {"code": "orders"})) == []
    assert worded(page("a", sortField="gone")).startswith("a: The form orders is a draft. Publish it")
    assert lacking(runs, tool("p", "form_publish_bundle", {"code": "Orders"}), page("a")) == []


def test_a_read_is_held_against_the_form_as_earlier_steps_leave_it(runs, worded):
    made = new_table(), draft("biz_loans", field("item"))
    read = page("a", code="loans", sortField="item")

    assert lacking(runs, *made, PUBLISH, read) == []
    assert lacking(runs, made[0], when("if", "x", yes="form", no="a"), made[1], PUBLISH, read) == []
    assert "is a draft" in worded(*made, read)
    assert worded(*made, PUBLISH, page("a", code="loans", sortField="items")) == (
        "a: The form loans has no field items. Did you mean item?"
    )
    assert "Did you mean loans?" in worded(*made, PUBLISH, page("a", code="loan"))
    assert worded(read, *made, PUBLISH).endswith("Put the step that makes it before this one.")


def test_a_step_that_publishes_another_form_excuses_nothing(runs, make_form):
    make_form()
    nodes = page("a", sortField="gone"), page("b", code="gone")
    assert lacking(runs, new_table(), draft("biz_loans", field("item")), PUBLISH, *nodes) == [
        "V42 E nodes[3].config.args.sortField",
        "V42 E nodes[4].config.args.code",
    ]


def test_a_node_that_is_not_connected_yet_may_use_what_another_such_node_makes(runs, found):
    deploying = tool("deploy", "process_create_and_deploy", PROCESS | {"steps": [step("owner")]})
    asks = approval(bpmProcessDefKey="new"), approval("other", bpmProcessDefKey="unknown")
    dsl = workflow(echo("first", then="END"), deploying, *asks)

    assert found(dsl, "V7") == [("E", "other")]


def test_a_step_that_may_make_anything_leaves_nothing_to_say(runs, make_form):
    make_form()
    unsettled = tool("form", "form_save_draft", {}) | {
        "config": {"toolId": "form_save_draft", "args": "{{x}}"}
    }
    widened = tool("form", "form_update", {"code": "orders", "patch": "{{x}}"})
    assert lacking(runs, unsettled, page("a", code="gone")) == []
    assert lacking(runs, widened, page("a", sortField="gone")) == []
    assert lacking(runs, page("a", code="{{x}}", sortField="gone"), page("b", sortField="{{x}}")) == []


def test_what_a_sub_workflow_lacks_is_found_at_its_caller_and_what_it_makes_counts(runs, tenant, worded):
    store_secret(tenant.pk, "key", "a value", ["shop.example"])
    runs.publish(
        workflow(tool("get", "http_get", WEB | {"auth": {"secretName": "key"}}), id="inner", inputs="x")
    )
    runs.publish(workflow(call("down", "inner"), id="outer"))
    runs.publish(workflow(new_table(), draft("biz_loans", field("item")), PUBLISH, id="setup"))
    Secret.rows.of(tenant.pk).delete()

    assert lacking(runs, call("go", "outer"), call("again", "outer")) == ["V42 E nodes[0].config.workflowId"]
    assert worded(call("go", "outer")).startswith("get (in inner, which go runs): There is no secret key.")
    assert lacking(runs, call("go", "setup"), page("a", code="loans")) == []


def test_a_custom_tool_needs_its_interface_and_that_its_secret(runs, tenant, register, worded, model):
    custom(tenant, "lookup", "crm")
    lookup = tool("a", "lookup")
    assert worded(lookup).startswith(
        "a: The custom tool lookup cannot be used here. There is no data interface crm."
    )

    register("crm", "GET /leads", headers={"X-Key": "{{ secret: key }}"})
    assert "The data interface crm cannot be used here. There is no secret key." in worded(lookup)
    assert lacking(runs, tool("a", "data_interface_query", {"code": "crm"})) == [f"V42 E {ARGS}.code"]
    offered = node("a", "agent_loop", goal="Look.", tools=["echo", "lookup"], outputVar="a")
    assert lacking(runs, offered) == ["V42 W nodes[0].config.tools[1]"]

    store_secret(tenant.pk, "key", "a value", ["shop.example"])
    assert "The secret key may not be sent to 127.0.0.1." in worded(lookup)
    store_secret(tenant.pk, "key", "a value", ["127.0.0.1"])
    assert lacking(runs, lookup) == lacking(runs, offered) == []

    DataInterface.rows.of(tenant.pk).update(read_only=False)
    assert "The interface crm writes" in worded(lookup)
    assert lacking(runs, tool("a", "data_interface_query", {"code": "crm"})) == [f"V42 E {ARGS}.code"]
    assert lacking(runs, tool("a", "data_interface_invoke", {"code": "crm"})) == []


def test_a_process_warns_of_an_absent_approver_and_is_an_error_with_too_few(runs, tenant, deploy, teammate):
    deputy = User.objects.create_user("deputy", tenant=tenant)
    deploy(step("teammate", "deputy"))
    members, place = User.rows.of(tenant.pk), "nodes[0].config.bpmProcessDefKey"

    members.filter(pk=deputy.pk).update(is_active=False)
    assert lacking(runs, approval()) == [f"V42 W {place}"]
    assert lacking(runs, approval(acknowledge=["V42"])) == []
    members.filter(pk=teammate.pk).update(is_active=False)
    assert lacking(runs, approval(acknowledge=["V42"])) == [f"V42 E {place}"]
    assert lacking(runs, tool("a", "explain_process", {"key": "purchase"})) == []


def test_a_base_whose_embedding_model_is_off_is_a_warning(runs, owner, embedding_model):
    knowledge_base(owner, {}, embedding_model=embedding_model)
    search = node("a", "knowledge_retrieval", knowledgeBaseId="handbook", query="q")
    assert lacking(runs, search) == []
    embedding_model.enabled = False
    embedding_model.save()
    assert lacking(runs, search) == ["V42 W nodes[0].config.knowledgeBaseId"]


def test_a_search_of_the_manual_says_how_a_tenant_gets_it(worded):
    assert "Ask the built-in assistant" in worded(tool("a", "doc_search", {"query": "q"}))


def test_a_chat_workflow_for_an_unpublished_agent_is_a_warning(runs, tenant):
    Agent(tenant=tenant, code="helper", name="Helper").save()
    trigger = {"type": "chat", "config": {"agentId": "helper"}}
    assert lacking(runs, echo("output"), trigger=trigger) == ["V42 W trigger.config.agentId"]


def test_a_finding_names_nothing_that_the_member_may_not_know(api, tenant, register, stocked):
    register("payroll", "GET /pay?key={{secret:treasury}}")
    custom(tenant, "lookup", "payroll")
    rights = ["agent:workflow:create", "agent:workflow:query"]
    author = Runs(api(User.objects.create_user("author", tenant=tenant, permissions=rights)))
    nodes = [
        page("a", code="order"),
        page("b", sortField="prize"),
        tool("c", "datamodel_structure", {"tableName": "biz_order"}),
        tool("d", "http_get", {"url": "https://a.example", "auth": {"secretName": "kay"}}),
        tool("e", "doc_search", {"query": "q", "knowledgeBaseId": "handbok"}),
        tool("f", "explain_process", {"key": "purchse"}),
        tool("g", "lookup"),
    ]
    errors = author.validate(workflow(*nodes))["errors"]
    assert [each["nodeId"] for each in errors] == list("abcdefg")
    said = " ".join(f"{each['message']} {each['fix']}" for each in errors)
    hidden = "Did you mean", "Choose from", "price", "payroll", "treasury"
    assert [word for word in hidden if word in said] == []


def test_another_tenants_resources_count_for_nothing(api, outsider, stocked):
    assert lacking(Runs(api(outsider)), page("a")) == [f"V42 E {ARGS}.code"]


def test_the_queries_do_not_grow_with_the_nodes(runs, stocked):
    def queries(count):
        nodes = [
            each
            for n in range(count)
            for each in (
                page(f"a{n}", code=f"form{n}"),
                page(f"b{n}", sortField=f"field{n}"),
                tool(f"c{n}", "http_get", WEB | {"auth": {"secretName": f"key{n}"}}),
                node(f"d{n}", "llm", prompt="Hello", modelId=f"model{n}"),
                node(f"e{n}", "knowledge_retrieval", knowledgeBaseId=f"base{n}", query="q"),
                gate(f"f{n}", assignees=[f"member{n}"]),
            )
        ]
        with CaptureQueriesContext(connection) as captured:
            assert len(lacking(runs, *nodes)) == len(nodes)
        return len(captured)

    queries(1)
    assert queries(1) == queries(20)


GET = tool("row", "form_data_get", row("Orders"))
ON_NEW_ORDER = {"type": "trigger.form_event", "config": {"formCode": "orders", "eventType": "create"}}
FIELD_READS = {
    "a row": workflow(GET, echo("use", "{{row.FIELD}}"), inputs="x"),
    "a page": workflow(page("rows"), echo("use", "{{rows.list[0].FIELD}}")),
    "a trigger": workflow(echo("use", "{{input.data.FIELD}}"), trigger=ON_NEW_ORDER),
    "an item": workflow(
        page("rows"), each("loop", [echo("use", "{{it.FIELD}}")], itemsVar="rows.list", itemVar="it")
    ),
    "a condition": workflow(GET, when("use", "row.FIELD", "eq", 1, yes="END", no="END"), inputs="x"),
}


@pytest.mark.parametrize("place", FIELD_READS)
def test_a_read_of_a_field_that_a_forms_row_lacks_is_an_error(runs, make_form, place):
    make_form()

    def errors(name):
        return runs.validate(json.loads(json.dumps(FIELD_READS[place]).replace("FIELD", name)))["errors"]

    [error] = errors("prize")
    assert (error["rule"], error["nodeId"], error["fix"]) == ("V42", "use", "Did you mean price?")
    assert error["message"].endswith(".prize. The form orders has no field prize.")
    assert errors("price") == errors("id") == errors("create_time") == []


def test_a_read_of_a_rows_field_is_no_error_where_it_may_work(runs, make_form, make_table):
    make_form()
    make_form("awards", make_table("biz_awards", column("prize")))
    use, either = echo("use", "{{row.prize}}"), when("which", "x", yes="row", no="other")
    added = [
        tool("grow", "datamodel_update", {"tableName": "biz_orders", "addColumns": [column("prize")]}),
        tool("form", "form_update", {"code": "orders", "patch": {"formFields": [field("prize")]}}),
        PUBLISH,
    ]

    assert lacking(runs, GET, echo("use", "{{row.prize?}}")) == ["V42 W nodes[1].config.args.text"]
    assert lacking(runs, tool("row", "form_data_get", row("{{x}}")), use) == []
    assert lacking(runs, *added, GET, use) == []
    for other in tool("other", "form_data_get", row("awards"), "row"), script("other", "return {}", "row"):
        assert lacking(runs, either, GET | {"_links": {"then": "use"}}, other, use) == []
    assert lacking(runs, tool("row", "form_data_get", row("gone")), use) == [f"V42 E {ARGS}.code"]
