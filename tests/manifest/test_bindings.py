"""A write goes through the forms, tables and interfaces that its approvers were shown, or asks them again."""

import pytest

from agent_platform.tenancy.models import User
from tests.approvals.conftest import approval, step
from tests.support.dsl import boom, call, each, event, gate, note, parallel, script, tool, workflow
from tests.support.records import column
from tests.support.runs import RUNS, notes, once
from tools.records.models import Form
from workflows.analysis import preview
from workflows.models import Step

AMOUNT = {"code": "pay", "data": {"amount": 500}}
ADD = tool("add", "form_data_create", AMOUNT)
PUBLISH = tool("publish", "form_publish_bundle", {"code": "pay"})
SALARY = {"field": "salary", "title": "Salary", "widget": "number", "column": "bonus"}


def invoke(node_id="send", **keys):
    return tool(node_id, "data_interface_invoke", {"code": "crm", "params": {}}, **keys)


def patch(node_id, *fields):
    return tool(node_id, "form_update", {"code": "pay", "patch": {"formFields": list(fields)}})


class Payroll:
    """The form `pay`, whose one field `amount` is on the column of that name. The table has a bonus too."""

    def __init__(self, use):
        self.use = use

    def redraft(self, *fields):
        self.use("form_update", code="pay", patch={"formFields": list(fields)})

    def republish(self, *fields):
        self.redraft(*fields)
        self.use("form_publish_bundle", code="pay")

    def remap(self):
        self.republish({"field": "amount", "column": "bonus"})

    def alter(self, name, **settings):
        self.use("datamodel_update", tableName="biz_pay", modifyColumns=[{"columnName": name, **settings}])

    @property
    def rows(self):
        return [(row["amount"], row["bonus"]) for row in self.use("form_data_page", code="whole")["list"]]


@pytest.fixture
def payroll(use, make_table, make_form):
    table = make_table("biz_pay", column("amount", "INT"), column("bonus", "INT"))
    make_form("whole", table)
    fields = [{"field": "amount", "title": "Amount", "widget": "text"}]
    use("form_save_draft", code="pay", name="Pay", mainTable="biz_pay", fields=fields)
    use("form_publish_bundle", code="pay")
    return Payroll(use)


@pytest.fixture
def crm(register, partner):
    """`crm("/b")` points the interface at that path. It starts at /a."""
    interface = register("crm", "POST /a")
    for path in "/a", "/b":
        partner.on("POST", path, {})

    def point(path):
        interface.url = partner.url + path
        interface.save()

    return point


def called(partner):
    return [request.path for request in partner.requests]


def present_hash(run):
    return run.client.get(RUNS + "execution/manifest", id=run.id).ok()["planHash"]


@pytest.mark.parametrize(
    ("edit", "written"),
    [
        (Payroll.remap, (None, 500)),
        (lambda payroll: payroll.alter("bonus", defaultValue=9), (500, 9)),
        (lambda payroll: payroll.alter("amount", columnType="STRING"), ("500", None)),
    ],
    ids=["column", "default", "type"],
)
def test_an_edit_that_changes_the_row_changes_the_hash_and_asks_the_gate_again(runs, payroll, edit, written):
    run = runs.run(workflow(gate("ask"), ADD))
    edit(payroll)
    assert run.wait_at()["manifest"]["planHash"] != runs.manifest(id=run.workflowDefId)["planHash"]
    assert (run.approve().errorCode, payroll.rows) == ("PLAN_CHANGED", [])
    assert run.retry().wait_at()["path"] == "add#ask"
    assert (run.approve().status, payroll.rows) == ("SUCCEEDED", [written])


def test_edits_that_leave_the_row_as_it_was_shown_stop_nothing(runs, payroll, use):
    run = runs.run(workflow(gate("ask"), ADD))
    payroll.republish({"field": "amount", "title": "Gross"}, SALARY)
    payroll.alter("amount", columnComment="Before tax")
    use("datamodel_update", tableName="biz_pay", addColumns=[column("remark")])
    assert (run.approve().status, payroll.rows) == ("SUCCEEDED", [(500, None)])


def test_a_form_that_is_named_by_a_value_is_frozen_once_that_is_settled(runs, payroll):
    add = tool("add", "form_data_create", {"code": "{{$.form}}", "data": "{{$.row}}"})
    run = runs.run(workflow(gate("ask"), script("row", "return {amount: 1}"), add, inputs="form"), form="PAY")
    payroll.remap()
    assert (run.approve().errorCode, payroll.rows) == ("PLAN_CHANGED", [])


def test_the_hash_covers_a_form_that_a_caller_names_for_its_sub_workflow(runs, payroll):
    add = tool("add", "form_data_create", {**AMOUNT, "code": "{{$.form}}"})
    runs.publish(workflow(add, id="child", inputs="form"))
    dsl = workflow(call("sub", "child", inputMap={"form": "pay"}))
    earlier = runs.manifest(dsl)["planHash"]
    payroll.remap()
    assert runs.manifest(dsl)["planHash"] != earlier


def test_a_field_that_appears_during_the_gate_is_not_written_unseen(runs, payroll):
    add = tool("add", "form_data_create", {"code": "pay", "data": "{{$.row}}"})
    run = runs.run(workflow(gate("ask"), add, inputs="row"), row={"salary": 1})
    payroll.republish(SALARY)
    assert (run.approve().errorCode, payroll.rows) == ("PLAN_CHANGED", [])


def test_a_form_that_is_made_again_over_another_table_loses_none_of_its_rows(
    runs, owner, use, make_table, make_form
):
    leads, customers = (make_table(name, column("name")) for name in ("biz_leads", "biz_customers"))
    for code, table in ("people", leads), ("customers", customers):
        use("form_data_create", code=make_form(code, table), data={"name": "Same"})
    run = runs.run(workflow(gate("ask"), tool("drop", "form_data_delete", {"code": "people", "pk": 1})))
    Form.rows.of(owner.tenant_id).filter(code="people").delete()  # An earlier release allowed this.
    make_form("people", customers)
    assert (run.approve().errorCode, use("form_data_page", code="customers")["total"]) == ("PLAN_CHANGED", 1)


@pytest.mark.parametrize("named_by", ["code", "id"])
def test_a_draft_that_has_gained_a_field_is_not_published_until_that_is_approved(runs, payroll, named_by):
    form = Form.rows.across_tenants().get(code="pay")
    publish = tool("publish", "form_publish_bundle", {named_by: getattr(form, named_by)})
    run = runs.run(workflow(gate("ask"), publish))
    payroll.redraft(SALARY)
    assert run.approve().errorCode == "PLAN_CHANGED"
    form.refresh_from_db()
    assert "salary" not in form.published
    [change] = run.retry().wait_at()["manifest"]["changes"]
    assert [field["field"] for field in change["detail"]["fields"]] == ["amount", "salary"]
    assert run.approve().status == "SUCCEEDED"


def test_a_publication_opens_the_rows_of_no_form_that_its_gate_did_not_name(runs, payroll, make_form):
    run = runs.run(workflow(gate("ask"), PUBLISH))
    make_form("secret", Form.rows.across_tenants().get(code="pay").table)
    assert run.approve().errorCode == "PLAN_CHANGED"


def test_the_edits_that_a_gate_approved_are_no_reason_to_ask_again(runs, payroll):
    widen = {"tableName": "biz_pay", "modifyColumns": [{"columnName": "bonus", "columnType": "LONG"}]}
    nodes = tool("widen", "datamodel_update", widen), patch("move", {"field": "amount", "column": "bonus"})
    run = runs.run(workflow(gate("first"), *nodes, gate("second"), PUBLISH, ADD))
    assert (run.approve().approve().status, payroll.rows) == ("SUCCEEDED", [(None, 500)])


def test_the_runs_own_edit_does_not_carry_someone_elses_with_it(runs, payroll):
    run = runs.run(workflow(gate("ask"), patch("retitle", {"field": "amount", "title": "Gross"}), PUBLISH))
    payroll.redraft(SALARY)
    assert (run.approve().errorCode, run.failedAtNode) == ("PLAN_CHANGED", "retitle")


def test_an_edit_by_another_branch_was_not_shown_and_so_asks_again(runs, payroll):
    other = [event("go", "go"), patch("grow", SALARY)]
    run = runs.run(workflow(parallel("both", [gate("ask"), PUBLISH], other)))
    runs.send("go")
    assert run.approve().errorCode == "PLAN_CHANGED"


def test_a_change_of_a_column_starts_from_the_column_that_was_shown(runs, payroll):
    widen = {"tableName": "biz_pay", "modifyColumns": [{"columnName": "bonus", "columnType": "LONG"}]}
    run = runs.run(workflow(gate("ask"), tool("widen", "datamodel_update", widen)))
    payroll.alter("bonus", defaultValue=9)
    assert run.approve().errorCode == "PLAN_CHANGED"


def test_a_change_that_has_nothing_to_do_vouches_for_no_new_default(runs, payroll):
    same = {"tableName": "biz_pay", "modifyColumns": [{"columnName": "bonus", "columnType": "INT"}]}
    run = runs.run(workflow(gate("ask"), tool("keep", "datamodel_update", same), ADD))
    payroll.alter("bonus", defaultValue=9)
    assert (run.approve().errorCode, payroll.rows) == ("PLAN_CHANGED", [])


def test_the_approver_is_told_what_has_changed(runs, payroll, crm):
    run = runs.run(workflow(gate("ask"), ADD, invoke()))
    payroll.remap()
    moved = "The field amount of the form pay is now stored in the column bonus."
    assert moved in run.approve().errorMsg
    assert moved in run.retry().wait_at()["message"]
    crm("/b")
    assert "The interface crm has been edited." in run.approve().retry().wait_at()["message"]


def test_a_gate_that_asks_again_for_a_value_does_not_pass_a_change_unsaid(runs, payroll):
    add = tool("add", "form_data_create", {"code": "pay", "data": {"amount": "{{$.sum}}"}})
    dsl = workflow(gate("ask", editable=["n"]), script("sum", "return state.n"), add, inputs="n")
    run = runs.run(dsl, n=1).answer({"hitl_approved": True, "n": 1.5})
    payroll.remap()
    assert run.retry().answer({"hitl_approved": True, "n": 2}).errorCode == "PLAN_CHANGED"
    assert "column bonus" in run.retry().wait_at()["message"]
    assert (run.approve().status, payroll.rows) == ("SUCCEEDED", [(None, 2)])


def test_a_process_is_not_deployed_for_someone_who_has_taken_over_an_approvers_name(runs, manager, teammate):
    deploy = tool(
        "deploy", "process_create_and_deploy", {"key": "k", "name": "K", "steps": [step("manager")]}
    )
    run = runs.run(workflow(gate("ask"), deploy))
    User.objects.filter(username="manager").update(username="former")
    User.objects.filter(username="teammate").update(username="manager")
    assert run.approve().errorCode == "PLAN_CHANGED"


def test_nor_for_a_form_that_has_come_to_show_more(runs, payroll, manager):
    process = {"key": "k", "name": "K", "steps": [step("manager")], "formDesignCode": "pay"}
    run = runs.run(workflow(gate("ask"), tool("deploy", "process_create_and_deploy", process)))
    payroll.republish(SALARY)
    assert run.approve().errorCode == "PLAN_CHANGED"
    assert run.retry().approve().status == "SUCCEEDED"


def test_the_starters_new_hash_does_not_stand_in_for_the_approver(runs, crm, partner, manager):
    run = runs.run(workflow(gate("ask", assignees=["manager"]), invoke()))
    run.approve(client=manager.client)
    run = runs.run("job")
    crm("/b")
    run.approve(client=manager.client).retry(planHash=present_hash(run))
    assert (run.status, called(partner)) == ("INTERRUPTED", ["/a"])
    assert run.wait_at()["manifest"]["changes"][0]["detail"]["url"].endswith("/b")
    assert run.resume({"hitl_approved": True}).status == 403
    assert (run.approve(client=manager.client).status, called(partner)) == ("SUCCEEDED", ["/a", "/b"])


def test_an_interface_that_is_put_back_during_the_gate_is_not_called(runs, crm, partner):
    run = runs.run(workflow(event("go", "go"), gate("ask"), invoke()))
    crm("/b")
    runs.send("go")
    crm("/a")
    assert (run.approve().errorCode, called(partner)) == ("PLAN_CHANGED", [])
    assert (run.retry().approve().status, called(partner)) == ("SUCCEEDED", ["/a"])


def test_an_interface_that_was_missing_at_the_gate_is_not_called(runs, register, partner):
    first = register("crm", "POST /a")
    runs.publish(workflow(gate("ask"), invoke()))
    first.delete()
    run = runs.run("job")
    register("crm", "POST /b")
    assert (run.approve().errorCode, called(partner)) == ("PLAN_CHANGED", [])


def test_approvers_who_get_no_manifest_are_asked_again_too_and_still_get_none(runs, crm, deploy, manager):
    deploy(step("manager"))
    run = runs.run(workflow(approval(injectManifest=False), invoke()))
    crm("/b")
    manager.approve()
    run.retry(planHash=present_hash(run))
    assert (run.status, manager.task["manifest"]) == ("INTERRUPTED", None)


def test_a_gate_whose_manifest_cannot_be_built_holds_its_writes_all_the_same(runs, crm, monkeypatch):
    monkeypatch.setattr(preview, "build_outline_from", None)
    run = runs.run(workflow(gate("ask"), invoke()))
    crm("/b")
    assert run.approve().retry(planHash=present_hash(run)).wait_at()["path"] == "send#ask"


def test_such_a_gate_asks_again_within_a_loop_and_no_item_is_repeated(runs, crm, partner, hooks, monkeypatch):
    monkeypatch.setattr(preview, "build_outline_from", None)
    hooks["1"] = lambda: crm("/b")
    loop = each("loop", [note("count", "{{$.i}}"), invoke()], times=2, indexVar="i")
    run = runs.run(workflow(gate("ask"), loop)).approve().retry().approve()
    assert (run.status, notes(), called(partner)) == ("SUCCEEDED", ["0", "1"], ["/a", "/b"])


def test_a_stored_gate_that_froze_nothing_is_not_passed_by_a_new_hash(runs, crm, partner, hooks):
    hooks["first"] = once(lambda: 1 / 0)
    run = runs.run(workflow(gate("ask"), note("first"), invoke()))
    Step.of(run.id).filter(path="ask").update(detail={"wait": "confirm"})
    run.approve()
    crm("/b")
    assert (run.retry(planHash=present_hash(run)).errorCode, called(partner)) == ("PLAN_CHANGED", [])
    assert (run.retry().approve("send#ask").status, called(partner)) == ("SUCCEEDED", ["/b"])


def test_one_new_approval_shows_and_frees_all_the_items_that_are_left(runs, crm, partner, hooks):
    hooks["1"] = lambda: crm("/b")
    body = [note("count", "{{$.i}}"), invoke()]
    run = runs.run(workflow(gate("ask"), each("loop", body, times=4, indexVar="i"))).approve()
    shown = [change["path"] for change in run.retry().wait_at()["manifest"]["changes"]]
    assert shown == ["loop[1]/send", "loop[*]/count", "loop[*]/send"]
    assert (run.approve().status, called(partner)) == ("SUCCEEDED", ["/a", "/b", "/b", "/b"])


def test_items_that_an_edit_adds_are_held_to_the_gate_too(runs, crm, partner, hooks):
    hooks["b"] = lambda: crm("/b")
    loop = each("loop", [note("item", "{{$.item}}"), invoke()], itemsVar="list")
    run = runs.run(workflow(gate("ask", editable=["list"]), loop, inputs="list"), list=["a"])
    run.answer({"hitl_approved": True, "list": ["a", "b"]}).retry(planHash=present_hash(run))
    assert (run.status, called(partner)) == ("INTERRUPTED", ["/a"])


def test_an_undo_is_held_to_its_gate_and_a_refusal_leaves_it_owed(runs, crm, partner):
    undo = {"compensate_ref": "data_interface_invoke", "before_image": {"code": "crm", "params": {}}}
    nodes = gate("ask"), note("write", compensation=undo), boom("fail")
    run = runs.run(workflow(*nodes, recovery="compensate"))
    crm("/b")
    assert run.approve().status == "COMPENSATION_FAILED"
    wait = run.retry(planHash=present_hash(run)).wait_at("write#undo#ask")
    [change] = wait["manifest"]["changes"]
    assert (change["path"], change["detail"]["url"]) == ("write#undo", partner.url + "/b")
    assert (run.reject().status, called(partner)) == ("COMPENSATION_FAILED", [])
    assert (run.retry().approve().status, called(partner)) == ("COMPENSATED", ["/b"])


def test_without_a_gate_the_form_is_held_to_the_hash_that_the_run_began_with(runs, payroll):
    run = runs.run(workflow(event("go", "go"), ADD))
    payroll.remap()
    runs.send("go")
    assert (run.errorCode, run.retry().errorCode) == ("PLAN_CHANGED", "PLAN_CHANGED")
    assert (run.retry(planHash=present_hash(run)).status, payroll.rows) == ("SUCCEEDED", [(None, 500)])


def test_a_run_that_has_itself_changed_a_form_can_be_retried_with_its_first_hash(runs, payroll, hooks):
    dsl = workflow(patch("grow", SALARY), PUBLISH, note("last"))
    first, hooks["last"] = runs.manifest(dsl)["planHash"], lambda: 1 / 0
    run = runs.run(dsl)
    assert run.retry(planHash=first).failedAtNode == "last"
    payroll.redraft({"field": "salary", "remove": True})
    assert run.client.post(RUNS + "retry", {"executionId": run.id, "planHash": first}).status == 409


def test_a_workflow_that_sets_up_its_own_form_has_the_same_hash_after_it_has_run(runs):
    model = {"tableName": "biz_pay", "columns": [column("amount", "INT")]}
    fields = [{"field": "amount", "title": "Amount", "widget": "number"}]
    form = {"code": "pay", "name": "Pay", "mainTable": "biz_pay", "fields": fields}
    nodes = tool("table", "datamodel_create", {"model": model}), tool("form", "form_save_draft", form)
    dsl = workflow(*nodes, tool("publish", "form_publish_bundle", {"id": "{{$.form.id}}"}), ADD)
    first = runs.manifest(dsl)["planHash"]
    assert [runs.run(dsl).status, runs.run("job").status] == ["SUCCEEDED", "SUCCEEDED"]
    assert runs.manifest(dsl)["planHash"] == first
