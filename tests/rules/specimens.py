"""Sound definitions that between them use every node type, trigger and tool, with most of their keys."""

import pytest

from agent_platform.tenancy.secrets import store_secret
from tests.approvals.conftest import approval
from tests.rules.support import draft, field, page
from tests.support.dsl import (
    bell,
    call,
    each,
    echo,
    event,
    gate,
    node,
    note,
    parallel,
    pause,
    script,
    tool,
    when,
    workflow,
)
from tests.support.knowledge import knowledge_base
from tests.support.records import column, unique
from tools.knowledge.bases import MANUAL
from tools.models import ToolDef

OPTIONS = [{"label": "Low", "value": "low"}, {"label": "High", "value": "high"}]
COLUMNS = [
    column("item", length=40, nullable=False, columnComment="What"),
    column("grade", defaultValue="low"),
    column("cost", "DECIMAL", length=9, scale=2, defaultValue="1.5"),
    column("due", "DATETIME", defaultValue="2030-01-01T00:00:00Z"),
    column("tags", "JSON"),
]
MODEL = {"tableName": "biz_loans", "tableComment": "Loans", "columns": COLUMNS, "indexes": [unique("item")]}
FIELDS = [
    field("item", required=True, searchable=True, placeholder="Drill"),
    field("level", "select", column="grade", options=OPTIONS),
    field("cost", "number"),
    field("due", "datetime"),
    field("tags", "checkbox", options=OPTIONS),
]
LOAN = {"item": "drill", "level": "high", "cost": 2, "due": "2030-01-01", "tags": ["low"]}
ALTERATION = {
    "tableName": "biz_orders",
    "addColumns": [column("shipped", "DATE", defaultValue="2030-01-01")],
    "modifyColumns": [{"columnName": "quantity", "columnType": "LONG", "nullable": True, "defaultValue": 1}],
}
STEPS = [{"name": "Review", "users": ["owner"], "mode": "all"}, {"name": "Pay", "role": "Buyers"}]
PROCESS = {"key": "purchase", "name": "Purchase", "steps": STEPS, "formDesignCode": "orders"}
PATCH = {
    "name": "Orders",
    "formFields": [field("sku", "radio", options=OPTIONS), {"field": "price", "remove": True}],
}
AUTH = {"secretName": "key", "header": "X-Key", "prefix": ""}
WEB = {
    "url": "https://shop.example/{{x}}?a=1",
    "query": {"b": [1, "{{x}}"]},
    "headers": {"A": "b"},
    "auth": AUTH,
}
GROUPS = {
    "logic": "OR",
    "items": [{"items": [{"field": "x", "operator": "eq", "value": "x.y", "valueType": "FIELD"}]}],
}
SCHEMA = {
    "type": "object",
    "properties": {"size": {"type": "integer", "default": 1}, "name": {"pattern": "^a"}},
}
REPLY = {
    "properties": {"tags": {"type": "array", "items": {"$ref": "#/$defs/tag"}}},
    "additionalProperties": False,
    "$defs": {"tag": {"anyOf": [{"type": "string", "pattern": "^a"}, {"type": ["null"]}]}},
}
ROUTES = {"a": "END", "b": "FAIL"}
PAYLOAD = {"inputVar": "x"}
ASK = gate("ask", assignees=["owner"])


def specimen(*nodes, **keys):
    fixed = call("constants", "child", inputMap={"n": [1, {"a": "b"}]}, outputMap={"fixed": "{{n}}"})
    variables = [
        {"key": "x", "required": True},
        {"key": "log", "type": "array", "merge": "append", "default": []},
    ]
    return workflow(fixed, *nodes, variables=variables, **keys) | {"name": "A job", "description": "Does it."}


def tools(**args):
    return [tool(name, name, given) for name, given in args.items()]


SPECIMENS = [
    specimen(
        when("size", "x.total", "between", [1, "{{x.most}}"], yes="ask", no="fan"),
        gate("ask", message="Pay {{x}}?", assignees=["owner"], editable=["x.total"], timeout="PT1H"),
        parallel("fan", [echo("a", out="log"), pause("rest", 5)], [each("loop", [echo("b")], times=2)]),
        node(
            "pick",
            "condition.rule",
            branches=[{"target": "t", "conditionGroups": GROUPS}],
            cases={"t": "think"},
        ),
        node(
            "think",
            "llm",
            prompt="{{x}}",
            systemPrompt="Be brief.",
            modelId=1,
            temperature=0.5,
            on_error="FAIL",
        ),
        node("shout", "plugin.shout", text="hey", position={"x": 1, "y": 2}, name="Shout", timeoutSeconds=5),
        node("loud", "plugin.loud_note", text="hey"),
        node(
            "pair",
            "plugin.pair",
            members=[tool("one", "echo", {"text": 1}), tool("two", "echo", {"text": 2})],
            left=["one"],
            right=["two"],
        ),
        node(
            "audit",
            "plugin.audited",
            members=[echo("audited")],
            body=["audited"],
            recordWith="note_add",
            record={"text": "{{audited}}"},
        ),
        maxParallelism=4,
        concurrency={"limit": 1000, "key": "", "whenFull": "queue"},
    ),
    specimen(
        page(
            "rows", pageNo=1, sortField="sku", conditions=[{"field": "sku", "operator": "IN", "value": ["A"]}]
        ),
        script("sum", "const all = state.rows.list; return all.length // fetch", timeoutMs=100),
        each(
            "loop",
            [
                ASK,
                note("a", "{{item.id}}", compensation={"builtin": True}),
                event("paid", "{{at}}", timeout=9),
            ],
            itemsVar="rows.list",
            indexVar="at",
            until=[{"var": "paid", "op": "not_empty"}],
            interval="PT1S",
            collect={"id": "{{a.id}}"},
            outputVar="all",
            onItemError="continue",
        ),
        trigger={
            "type": "trigger.schedule",
            "config": {"cron": "0 3 * * *", "timezone": "Asia/Tokyo", **PAYLOAD},
        },
        recovery="compensate",
    ),
    specimen(
        node(
            "read",
            "llm",
            prompt="{{x}}",
            outputSchema=REPLY,
            onTruncate="cut",
            maxTokens=9,
            outputVar="reply",
        ),
        node("look", "agent_loop", inputVar="reply.tags", tools=["echo"], maxSteps=2, outputVar="found"),
        node("seek", "knowledge_retrieval", knowledgeBaseId="handbook", query="{{found}}", topK=2),
        tool("manual", "doc_search", {"query": "{{found}}"}),
        node(
            "sort", "condition.llm", prompt="{{reply.tags[0]}}", choices=["a", "b"], default="b", cases=ROUTES
        ),
        trigger={
            "type": "trigger.chat",
            "config": {"agentId": "platform_assistant", "outputVar": "found", **PAYLOAD},
        },
    ),
    specimen(
        tool("table", "datamodel_create", {"model": MODEL}),
        draft("biz_loans", *FIELDS),
        tool(
            "publish", "form_publish_bundle", {"id": "{{form.id}}", "parentMenuName": "Sales", "roleIds": [1]}
        ),
        tool("row", "form_data_create", {"code": "loans", "data": LOAN, "matchOn": ["item"]}),
        tool("edit", "form_data_update", {"code": "loans", "pk": "{{row.id}}", "data": {"cost": "3"}}),
    ),
    specimen(
        tool(
            "row", "form_data_create", {"code": "orders", "data": {"sku": "B", "quantity": 1, "price": 2.5}}
        ),
        *tools(
            form_data_update={"code": "orders", "pk": 1, "data": {"sku": "C"}},
            form_data_delete={"code": "orders", "pk": "1"},
            datamodel_update=ALTERATION,
            datamodel_import={"tableNames": ["biz_orders"]},
            form_update={"code": "orders", "patch": PATCH},
        ),
    ),
    specimen(
        tool("deploy", "process_create_and_deploy", PROCESS),
        approval(formVars={"total": "{{x.total}}"}, timeout=60),
        bell(
            "ring",
            compensation={"compensate_ref": "echo", "before_image": {"text": 1}, "idempotency_key": "{{x}}"},
        ),
        trigger={
            "type": "trigger.form_event",
            "config": {"formCode": "orders", "eventType": "update", **PAYLOAD},
        },
    ),
    specimen(
        script("word", "return 1"),
        trigger={"type": "trigger.run_failed", "config": {"workflowCodes": ["child"], **PAYLOAD}},
    ),
    specimen(
        tool("post", "http_request", {**WEB, "method": "PUT", "json": {"a": [1]}}, retry={"maxAttempts": 2}),
        *tools(
            http_get=WEB,
            send_email={"to": ["Buyer <buyer@example.com>"], "subject": "Hello", "body": "{{x}}"},
            data_interface_query={"code": "crm", "params": {"size": 2, "name": "a"}},
            data_interface_invoke={"code": "crm", "params": {"name": "a"}},
            lead_add={"size": 3, "name": "ab"},
        ),
        trigger={
            "type": "trigger.webhook",
            "config": {
                "path": "orders",
                "authType": "standard",
                "secret": "whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0",
                "respondVar": "post",
                "headersVar": "headers",
                "filter": [{"var": "x.kind", "op": "eq", "value": "order"}],
                **PAYLOAD,
            },
        },
    ),
    specimen(
        *tools(
            **{
                name: {}
                for name in ("data_interface_list", "datamodel_column_types", "datamodel_physical_tables")
            },
            **{name: {"code": "orders"} for name in ("form_get", "form_inspect", "explain_form_rule")},
            **{name: {"key": "purchase", "version": 1} for name in ("process_get_simple", "explain_process")},
            process_list={},
            datamodel_list={"keyword": "biz"},
            datamodel_structure={"tableName": "biz_orders"},
            datamodel_preview_ddl={"update": ALTERATION},
            form_list={"status": "DRAFT"},
            form_data_get={"code": "orders", "pk": 1},
            widget_contract_get={"widget": "text"},
            diagnose_not_working={"targetType": "form", "target": "orders"},
        )
    ),
    specimen(
        *tools(shelf_build={"code": "tea", "aisle": "B"}, shelf_fill={"code": "tea", "amount": 2}),
        node("clear", "plugin.clear_shelf", shelf="tea"),
        tool("correct", "note_correct", {"id": "{{x}}", "words": {"teh": "the"}}),
    ),
    specimen(echo("a"), trigger={"type": "trigger.plugin.scan", "config": {"scanner": "dock", **PAYLOAD}}),
    specimen(echo("a"), trigger={"type": "trigger.plugin.feed", "config": {"feed": "news", **PAYLOAD}}),
]


@pytest.fixture
def furnished(runs, tenant, owner, use, make_form, register, sales_menu):
    """All that the specimens name."""
    use("form_data_create", code=make_form(), data={"sku": "A"})
    owner.roles.create(pk=1, tenant=tenant, name="Buyers")
    use("process_create_and_deploy", **PROCESS)
    store_secret(tenant.pk, "key", "a value", ["shop.example"])
    knowledge_base(owner, {}, name=MANUAL, built_in=True)
    register("crm", "GET /leads", params_schema=SCHEMA)
    ToolDef(tenant=tenant, tool_key="lead_add", params_schema=SCHEMA, interface_code="crm").save()
    runs.publish(workflow(echo("a"), id="child", inputs="n"))
