"""Reads are real, and writes are simulated."""

from typing import Literal

import pytest

from agent_platform.effects import Effect
from agent_platform.llm.models import UsageLog
from agent_platform.validation import StrictModel
from tests.approvals.conftest import approval, step
from tests.knowledge.conftest import HANDBOOK
from tests.sandbox.conftest import YES, stored
from tests.support.dsl import bell, boom, each, echo, gate, node, note, parallel, post, script, tool, workflow
from tests.support.knowledge import knowledge_base
from tests.support.provider import calls
from tests.support.records import ORDER_COLUMNS, STAMPS, column, unique
from tests.support.runs import notes
from tools import registry
from tools.models import ToolDef, ToolOverride
from workflows import sandbox
from workflows.dsl.fields import Output
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.nodes.base import Done, StepNode
from workflows.nodes.tool import ToolNode
from workflows.sandbox import events

BUILTIN = {"builtin": True}
MODEL = {"tableName": "biz_orders", "columns": ORDER_COLUMNS, "indexes": [unique("sku")]}
FIELDS = [
    {"field": "sku", "widget": "text", "title": "Sku"},
    {"field": "quantity", "widget": "number", "title": "Quantity"},
]
SETTING_UP = [
    tool("table", "datamodel_create", {"model": MODEL}),
    tool(
        "form",
        "form_save_draft",
        {"code": "orders", "name": "Orders", "mainTable": "biz_orders", "fields": FIELDS},
    ),
    tool("publish", "form_publish_bundle", {"id": "{{form.id}}"}),
]


def row(node_id, verb, /, compensation=None, on_error=None, **args):
    keys = {"compensation": compensation, "on_error": on_error}
    keys = {key: value for key, value in keys.items() if value}
    return tool(node_id, f"form_data_{verb}", {"code": "orders", **args}, **keys)


def test_a_table_a_form_its_rows_and_a_process_are_tried_on_an_empty_tenant_and_nothing_is_stored(
    trial, teammate
):
    areas = "workflow:run datamodel:create form:create form:publish process:create"
    teammate.permissions = [f"agent:{each}" for each in areas.split()]
    teammate.save()
    before = stored()
    tried = trial(
        workflow(
            *SETTING_UP,
            row("add", "create", data={"sku": "A", "quantity": 1}),
            row("other", "create", data={"sku": "B"}, matchOn=["sku"]),
            row("change", "update", pk="{{add.id}}", data={"quantity": "7"}),
            row("read", "get", pk="{{add.id}}"),
            row("drop", "delete", pk="{{other.id}}"),
            row("all", "page"),
            tool(
                "deploy",
                "process_create_and_deploy",
                {"key": "purchase", "name": "P", "steps": [step("owner")]},
            ),
            approval("ask"),
        ),
        user=teammate,
        answers={"ask": {"approved": True}},
    )
    assert (tried.type, tried.status) == ("DONE", "SUCCEEDED"), tried
    assert tried.state["read"] == {"id": tried.state["add"]["id"], "sku": "A", "quantity": 7, **STAMPS}
    assert tried.state["all"] == {"list": [tried.state["read"]], "total": 1}
    assert tried.state["other"]["created"] is True
    assert tried.state["bpm_status"] == 2
    kinds = ["TABLE_CREATE", "FORM_CREATE", "FORM_PUBLISH", *["DATA_WRITE"] * 4, "PROCESS_DEPLOY"]
    assert [change["kind"] for change in tried.changes] == kinds
    assert {change["dryRun"]["outcome"] for change in tried.changes} == {"PASSED"}
    detail = tried.step("change")["change"]["detail"]
    assert (detail["before"], detail["after"]) == ({"quantity": 1}, {"quantity": 7})
    assert (tried.step("change")["simulated"], tried.step("read")["simulated"]) == (True, False)
    assert stored() == before


def test_a_write_that_would_fail_fails_its_step_and_leaves_nothing_for_later_ones(
    trial, make_form, use, teammate
):
    use("form_data_create", code=make_form(), data={"sku": "real"})
    adding = [row("add", "create", data={"sku": "{{item}}"})]
    dsl = workflow(each("loop", adding, itemsVar="skus", onItemError="continue"), inputs="skus")
    tried = trial(dsl, input={"skus": ["new", "real", "new"]})
    assert [(error["index"], error["code"]) for error in tried.state["loop_errors"]] == [
        (1, "ROW_DUPLICATE"),
        (2, "ROW_DUPLICATE"),
    ]
    assert [change["path"] for change in tried.changes] == ["loop[0]/add"]

    deploying = {"key": "purchase", "name": "P", "steps": [step("nobody")]}
    tried = trial(
        workflow(tool("deploy", "process_create_and_deploy", deploying, on_error="ask"), approval())
    )
    assert tried.state["deploy_error"]["code"] == "APPROVAL_PROCESS_INVALID"
    assert (tried.errorCode, tried.failedAtNode) == ("APPROVAL_PROCESS_NOT_FOUND", "ask")

    teammate.permissions = ["agent:workflow:run"]
    teammate.save()
    mail = tool("mail", "send_email", {"to": "buyer@example.com", "subject": "Hi"})
    assert trial(workflow(mail)).errorCode == "AGENT_TOOL_ARGS_INVALID"
    for refused in mail, row("add", "create", data={"sku": "x"}), row("read", "get", pk=1):
        assert trial(workflow(refused), user=teammate).errorCode == "AGENT_PERMISSION_DENIED"
    reading = workflow(bell("ring"), row("read", "get", pk=1))
    assert trial(reading, user=teammate).errorCode == "AGENT_PERMISSION_DENIED"


def test_an_outside_write_is_not_sent_whatever_an_override_says_and_gets_an_empty_result(
    trial, tenant, partner, register, mailbox, hooks
):
    partner.on("GET", "/stock", {"left": 3})
    register("pay", "POST /pay")
    ToolDef(tenant=tenant, tool_key="pay_now", risk_level="LOW", interface_code="pay").save()
    for name, risk in ("http_request", "READ_ONLY"), ("note_add", "READ_ONLY"), ("http_get", "HIGH"):
        ToolOverride(tenant=tenant, tool_name=name, changes={"shown_risk": risk}).save()
    hooks["ring"] = lambda: pytest.fail("The bell was rung.")
    tried = trial(
        workflow(
            tool("stock", "http_get", {"url": f"{partner.url}/stock"}),
            post("order", f"{partner.url}/orders", {"left": "{{stock.body.left}}"}),
            tool("pay", "pay_now"),
            tool("mail", "send_email", {"to": "buyer@example.com", "subject": "Hi", "body": "Sent"}),
            note("noted"),
            bell("ring"),
        )
    )
    assert tried.status == "SUCCEEDED", tried
    assert [request.path for request in partner.requests] == ["/stock"]
    assert (mailbox.messages, notes()) == ([], [])
    assert tried.state["order"] == tried.state["pay"] == {"status": 200, "headers": {}, "body": None}
    assert tried.state["mail"] == {"messageId": "", "recipients": []}
    order = tried.step("order")
    assert order["change"]["detail"]["json"] == {"left": 3}
    assert (order["change"]["riskLevel"], order["change"]["dryRun"]["outcome"]) == ("HIGH", "NOT_PROBED")
    assert "pinned" in order["warnings"][0]
    assert (tried.step("stock")["warnings"], tried.step("stock")["change"]) == ([], None)
    assert [change["path"] for change in tried.changes] == ["order", "pay", "mail", "noted", "ring"]


class Part(StrictModel):
    state: Literal["open", "closed"]
    parent: "Part | None"


class Shipment(StrictModel):
    count: int
    part: Part
    parts: list[Part]
    urgent: bool = True


def test_a_plug_in_that_writes_is_never_run_and_an_empty_result_fits_its_schema(trial, monkeypatch):
    class Printing(StepNode):
        type_name = "plugin.print"
        output_var: Output = "printed"

        def run(self, context):
            ran.append("print")
            return Done()

    class Eager(ToolNode):
        type_name = "plugin.eager"

        def effect_in(self, context):
            return Effect.DATABASE

        run = Printing.run

    ran = []
    monkeypatch.setitem(NODE_TYPES, "plugin.print", Printing)
    monkeypatch.setitem(NODE_TYPES, "plugin.eager", Eager)
    monkeypatch.setitem(registry._tools, "ship", None)
    del registry._tools["ship"]

    @registry.tool()
    def ship(call: registry.Call, args: StrictModel) -> Shipment:
        """Ships."""
        ran.append("ship")

    nodes = node("print", "plugin.print"), node("eager", "plugin.eager", toolId="echo"), tool("ship", "ship")
    tried = trial(workflow(*nodes, node("shout", "plugin.shout", text="real")))
    assert ran == []
    assert tried.state == {
        "printed": None,
        "tool_result": None,
        "ship": {"count": 0, "part": {"state": "open", "parent": None}, "parts": [], "urgent": True},
        "shouted": "REAL!",
    }
    assert "not run" in tried.step("print")["warnings"][0]
    assert [change["tool"] for change in tried.changes] == ["plugin.print", "plugin.eager", "ship"]


def test_a_read_that_cannot_see_what_was_simulated_says_so(trial, make_form, use):
    adding, searching = row("add", "create", data={"sku": "A"}), row("find", "page", sortField="sku")
    tried = trial(workflow(*SETTING_UP, searching, tool("forms", "form_list")))
    assert tried.state["find"] == tried.state["forms"] == {"list": [], "total": 0}
    assert "only simulated: orders" in tried.step("forms")["warnings"][0]
    for blind in searching, tool("look", "datamodel_structure", {"tableName": "biz_orders"}):
        tried = trial(workflow(*SETTING_UP, adding, blind))
        assert (tried.errorCode, "pinned" in tried.errorMsg) == ("SANDBOX_CANNOT_READ", True)

    pk = use("form_data_create", code=make_form(), data={"sku": "real", "quantity": 1})["id"]
    changing = row("change", "update", pk=pk, data={"quantity": 2})
    tried = trial(workflow(row("early", "page"), changing, row("read", "get", pk=pk), row("late", "page")))
    assert (tried.state["read"]["quantity"], tried.state["late"]["list"][0]["quantity"]) == (2, 1)
    assert (tried.step("early")["warnings"], tried.step("read")["warnings"]) == ([], [])
    assert "without the trial's simulated changes" in tried.step("late")["warnings"][0]
    widening = tool("widen", "datamodel_update", {"tableName": "biz_orders", "addColumns": [column("note")]})
    tried = trial(workflow(widening, row("read", "get", pk=pk), row("all", "page")))
    assert (tried.state["read"]["sku"], tried.errorCode) == ("real", "SANDBOX_CANNOT_READ")


def test_a_saga_is_undone_newest_first_and_an_undo_that_would_conflict_fails(trial, make_form, use, partner):
    kept, gone = (
        use("form_data_create", code=make_form(c), data={"sku": "A"})["id"] for c in ("orders", "old")
    )
    refund = {"compensate_ref": "http_request", "before_image": {"method": "DELETE", "url": partner.url}}
    writes = [
        row("add", "create", BUILTIN, data={"sku": "B"}),
        row("change", "update", BUILTIN, pk=kept, data={"quantity": 5}),
        row("drop", "delete", BUILTIN, pk=gone, code="old"),
        post("pay", partner.url, compensation=refund),
        note("noted", compensation=BUILTIN),
    ]
    tried = trial(workflow(*writes, boom("fails"), recovery="compensate"))
    assert (tried.type, tried.status, tried.failedAtNode) == ("DONE", "COMPENSATED", "fails")
    made, undos = tried.changes[:5], tried.changes[5:]
    assert [change["undoes"] for change in undos] == ["noted", "pay", "drop", "change", "add"]
    assert [change["undone"] for change in made] == [True] * 5
    assert undos[2]["summary"] == f"Restore row {gone} of old"
    assert undos[3]["detail"]["after"] == {"quantity": None}
    assert partner.requests == []
    assert use("form_data_get", code="old", pk=gone)["sku"] == "A"

    overwriting = row("again", "update", pk=kept, data={"quantity": 6})
    tried = trial(workflow(*writes[:2], overwriting, boom("fails"), recovery="compensate"))
    assert (tried.type, tried.status) == ("ERROR", "COMPENSATION_FAILED")
    assert tried.step("change#undo")["errorCode"] == "ROW_UNDO_CONFLICT"
    assert tried.step("add#undo")["status"] == "SUCCESS"


def test_the_manifest_at_a_gate_knows_what_the_trial_has_simulated(trial):
    ahead = [
        row("add", "create", data={"sku": "B"}),
        row("change", "update", pk="{{first.id}}", data={"quantity": 2}),
        row("twin", "create", data={"sku": "A"}),
    ]
    first = row("first", "create", data={"sku": "A", "quantity": 1})
    dsl = workflow(*SETTING_UP, first, gate("ask"), *ahead)
    add, change, twin = trial(dsl).waits[0]["manifest"]["changes"]
    assert [each["dryRun"]["outcome"] for each in (add, change, twin)] == ["PASSED", "PASSED", "REJECTED"]
    assert (change["detail"]["before"], change["detail"]["after"]) == ({"quantity": 1}, {"quantity": 2})
    tried = trial(dsl, answers={"ask": YES})
    assert (tried.failedAtNode, tried.step("twin")["errorMsg"]) == ("twin", twin["dryRun"]["reason"])


def test_what_a_gate_s_manifest_rehearses_is_not_there_for_the_trial_s_other_branch(trial, make_form):
    make_form()
    waiting = [gate("ask"), row("later", "create", data={"sku": "A"})]
    tried = trial(
        workflow(parallel("both", waiting, [echo("pause"), row("now", "create", data={"sku": "A"})]))
    )
    assert tried.trace[-1] == ("both[1]/now", "SUCCESS")
    assert tried.waits[0]["manifest"]["changes"][0]["dryRun"]["outcome"] == "PASSED"


def test_a_unique_value_is_free_again_once_its_simulated_row_has_changed_or_gone(trial, make_form, use):
    real = use("form_data_create", code=make_form(), data={"sku": "A"})["id"]
    tried = trial(
        workflow(
            row("move", "update", pk=real, data={"sku": "B"}),
            row("second", "create", data={"sku": "A"}),
            script("text", "return String(state.second.id)"),
            row("drop", "delete", pk="{{text}}"),
            row("third", "create", data={"sku": "A"}),
            row("twin", "create", data={"sku": "B"}),
        )
    )
    assert (tried.failedAtNode, tried.step("twin")["errorCode"]) == ("twin", "ROW_DUPLICATE")


def test_a_read_sees_what_somebody_has_really_written_during_the_trial(owner, make_form, use):
    pk = use("form_data_create", code=make_form(), data={"sku": "A", "quantity": 1})["id"]
    reads = row("first", "get", pk=pk), row("second", "get", pk=pk)
    dsl = workflow(row("add", "create", data={"sku": "B"}), *reads)
    events = sandbox.start(owner.identity(), dsl, {}, {}, {}).events()
    next(each for each in events if each.get("path") == "first")
    use("form_data_update", code="orders", pk=pk, data={"quantity": 2})
    *_steps, last = events
    assert [last["state"][name]["quantity"] for name in ("first", "second")] == [1, 2]


def test_a_choice_a_loop_and_a_retrieval_are_real_and_metered(trial, owner, provider, model, embedding_model):
    knowledge_base(owner, HANDBOOK, embedding_model=embedding_model)
    ingestion = list(UsageLog.rows.of(owner.tenant_id).values_list("pk", flat=True))
    cases = {"policy": "look", "other": "END"}
    provider.reply("policy", calls(("echo", {"text": "hotels"})), "120 euros")
    tried = trial(
        workflow(
            node("find", "knowledge_retrieval", knowledgeBaseId="handbook", query="Hotels?", topK=1),
            node("sort", "condition.llm", prompt="Sort {{retrieved}}", choices=list(cases), cases=cases),
            node("look", "agent_loop", goal="Read {{retrieved}}", tools=["echo"], outputVar="answer"),
        )
    )
    assert ("Hotels" in tried.state["retrieved"], tried.state["answer"]) == (True, "120 euros")
    logged = UsageLog.rows.of(owner.tenant_id).exclude(pk__in=ingestion)
    assert [(each.scene, each.execution_id) for each in logged] == [("sandbox", None)] * 4
    assert tried.totalTokens == sum(each.total_tokens for each in logged) > 0


def test_a_model_call_is_real_and_metered_and_a_step_tells_its_input_and_logs(trial, model, provider, tenant):
    provider.reply("two words")
    logging = script("count", "console.log('seen'); return state.llm_output.length")
    tried = trial(workflow(node("ask", "llm", prompt="Say two words"), logging))
    assert (tried.state["count"], tried.totalTokens) == (9, provider.total_tokens)
    assert (tried.step("ask")["totalTokens"], tried.step("ask")["tokenSource"]) == (
        tried.totalTokens,
        "PROVIDER",
    )
    assert (tried.step("count")["input"], tried.step("count")["logs"]) == (
        {"llm_output": "two words"},
        ["seen"],
    )
    assert list(UsageLog.rows.of(tenant.pk).values_list("scene", "workflow_code", "execution_id")) == [
        ("sandbox", "job", None)
    ]


def test_the_last_event_lists_the_first_changes_and_counts_them_all(trial, monkeypatch):
    monkeypatch.setattr(events, "MAX_CHANGES", 2)
    tried = trial(workflow(each("loop", [echo("read"), note("noted")], times=3)))
    assert ([change["path"] for change in tried.changes], tried.changeCount) == (
        ["loop[0]/noted", "loop[1]/noted"],
        3,
    )
    assert tried.step("loop[2]/noted")["change"]["tool"] == "note_add"


def test_an_interface_that_is_missing_or_would_refuse_its_parameters_fails_the_step(trial, tenant, register):
    register("pay", "POST /pay", params_schema={"properties": {"cents": {"type": "integer"}}})
    ToolDef(tenant=tenant, tool_key="pay_now", risk_level="LOW", interface_code="pay").save()

    def error(name, **args):
        return trial(workflow(tool("pay", name, args))).errorCode

    assert error("data_interface_invoke", code="gone") == "DATA_INTERFACE_NOT_FOUND"
    assert error("data_interface_invoke", code="pay", params={"cents": "ten"}) == "AGENT_TOOL_ARGS_INVALID"
    assert error("pay_now", cents="ten") == "AGENT_TOOL_ARGS_INVALID"
    assert error("pay_now", cents=10) is None


def test_an_interfaces_form_is_checked_and_not_sent(trial, register, partner):
    register("add", "POST /a")
    call = tool("a", "data_interface_invoke", {"code": "add", "form": {"note": "{{v}}"}})
    traces = [trial(workflow(call, inputs="v"), input={"v": value}).trace for value in ("R&D", {"a": 1})]
    assert (traces, partner.requests) == ([[("a", "SUCCESS")], [("a", "FAILURE")]], [])
