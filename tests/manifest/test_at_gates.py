import pytest

from tests.approvals.conftest import approval, step
from tests.support.dsl import call, each, gate, note, parallel, script, tool, when, workflow
from tests.support.runs import RUNS
from workflows import manifests


@pytest.fixture
def prices(make_form, use):
    """Rows 1 to 7 cost 10.00 each. It gives the price of one, or sets it."""
    make_form()
    for number in range(7):
        use("form_data_create", code="orders", data={"sku": f"S{number}", "price": "10"})

    def price(pk, new=None):
        if new:
            use("form_data_update", code="orders", pk=pk, data={"price": new})
        return use("form_data_get", code="orders", pk=pk)["price"]

    return price


def reprice(node_id="set", pk="{{$.row}}", price="{{$.price}}", **keys):
    return tool(node_id, "form_data_update", {"code": "orders", "pk": pk, "data": {"price": price}}, **keys)


def texts(wait):
    return {change["path"]: change["detail"]["arguments"]["text"] for change in wait["manifest"]["changes"]}


def before_and_after(manifest):
    return [
        (each["detail"]["before"]["price"], each["detail"]["after"]["price"]) for each in manifest["changes"]
    ]


def test_an_approver_sees_the_old_and_the_new_price_at_both_kinds_of_gate(runs, prices, deploy, manager):
    deploy(step("manager"))
    run = runs.run(workflow(gate("ask"), approval("sign"), reprice(), inputs="row price"), row=7, price=12.5)
    manifest = run.wait_at()["manifest"]
    [change] = manifest["changes"]
    assert (change["summary"], change["dryRun"]["outcome"]) == ("Change row 7 of orders", "PASSED")
    assert before_and_after(manifest) == [("10.00", "12.50")]
    assert manifest["planHash"] == runs.manifest(id=run.workflowDefId)["planHash"]
    run.approve()
    assert before_and_after(manager.task["manifest"]) == [("10.00", "12.50")]
    manager.approve()
    assert (run.status, prices(7)) == ("SUCCEEDED", "12.50")


def test_approvers_get_no_manifest_if_the_node_says_so(runs, deploy, manager):
    deploy(step("manager"))
    runs.run(workflow(approval(injectManifest=False), note("write")))
    assert manager.task["manifest"] is None


def test_settled_values_are_shown_and_those_of_later_steps_are_marked(runs):
    nodes = (
        note("done"),
        script("x", "return 5"),
        gate("ask"),
        script("y", "return 6"),
        note("write", ["{{$.x}}", "{{$.y}}", "{{$.x}} of {{$.y}}"]),
    )
    wait = runs.run(workflow(*nodes)).wait_at()
    assert texts(wait) == {"write": [5, {"$unknown": "{{$.y}}"}, {"$unknown": "5 of {{$.y}}"}]}
    assert wait["manifest"]["scope"] == {"fromNodeId": "ask", "path": "ask", "hiddenChanges": 1}


def test_a_leg_that_settled_values_rule_out_is_hidden_unless_the_person_may_edit_them(runs):
    rest = when("pick", "n", "gt", 5, yes="big", no="small"), note("big", then="END"), note("small")
    assert list(texts(runs.run(workflow(gate("ask"), *rest, inputs="n"), n=9).wait_at())) == ["big"]
    editable = workflow(gate("ask", editable=["n"]), *rest, inputs="n")
    assert set(texts(runs.run(editable, n=9).wait_at())) == {"big", "small"}


def test_a_loop_over_settled_items_is_shown_item_by_item_and_a_long_one_by_its_length(runs):
    runs.publish(
        workflow(gate("ask"), each("loop", [note("write", "{{$.item}}")], itemsVar="list"), inputs="list")
    )
    assert texts(runs.run("job", list=["a", "b"]).wait_at()) == {"loop[0]/write": "a", "loop[1]/write": "b"}
    assert texts(runs.run("job", list=[]).wait_at()) == {}
    [change] = runs.run("job", list=[0] * 900).wait_at()["manifest"]["changes"]
    assert (change["path"], change["certainty"], change["repeats"]) == ("loop[*]/write", "per_item", 900)


def test_a_gate_deep_inside_shows_its_own_item_and_what_follows_each_block_around_it(runs):
    runs.publish(workflow(gate("ask"), note("inner", "{{$.v}}"), id="child", inputs="v"))
    sub = call("sub", "child", inputMap={"v": "{{$.item}}"}, outputMap={"back": "{{$.v}}"})
    both = parallel("both", [sub], [script("other", "return 1")])
    body = [both, note("outer", ["{{$.back}}", "{{$.other}}", "{{$.item}}"])]
    dsl = workflow(
        each("loop", body, itemsVar="list", concurrency=2),
        note("last", ["{{$.back?}}", "{{$.list}}"]),
        inputs="list",
    )
    assert texts(runs.run(dsl, list=["a", "b"]).wait_at("loop[1]/both[0]/sub/ask")) == {
        "loop[1]/both[0]/sub/inner": "b",
        "loop[1]/outer": [{"$unknown": "{{$.back}}"}, {"$unknown": "{{$.other}}"}, "b"],
        "last": [{"$unknown": "{{$.back}}"}, ["a", "b"]],
    }


def test_a_gate_whose_manifest_cannot_be_built_opens_with_a_degraded_one(runs, monkeypatch):
    monkeypatch.setattr(manifests, "survey_from", None)
    run = runs.run(workflow(gate("ask"), note("write")))
    manifest = run.wait_at()["manifest"]
    assert (manifest["degraded"], manifest["riskLevel"]) == (True, "HIGH")
    assert run.approve().status == "SUCCEEDED"


def test_a_write_whose_before_has_changed_fails_and_retry_asks_the_gate_again(runs, prices):
    run = runs.run(
        workflow(gate("ask", message="Sure?"), note("first"), reprice(), inputs="row price"), row=7, price=12
    )
    prices(7, "11")
    assert (run.approve().status, run.errorCode, prices(7)) == ("FAILED", "PLAN_CHANGED", "11.00")
    again = run.retry().wait_at("set#ask")
    assert (again["nodeId"], again["message"].endswith("Sure?")) == ("ask", True)
    assert before_and_after(again["manifest"]) == [("11.00", "12.00")]
    prices(7, "13")
    assert run.approve().status == "FAILED"
    assert (run.retry().approve().status, prices(7)) == ("SUCCEEDED", "12.00")
    assert run.trace.count(("first", "SUCCESS")) == 1


def test_approvers_who_are_asked_again_may_refuse_and_nothing_is_written(runs, prices, deploy, manager):
    deploy(step("manager"))
    run = runs.run(workflow(approval(), reprice(pk=7, price=12)))
    prices(7, "11")
    manager.approve()
    run.retry()
    assert before_and_after(manager.task["manifest"]) == [("11.00", "12.00")]
    manager.reject()
    assert (run.status, prices(7)) == ("REJECTED", "11.00")


def test_the_runs_own_writes_and_changes_to_other_fields_are_no_reason_to_ask_again(runs, prices, use):
    first = reprice("first", 7, "{{$.n}}")
    run = runs.run(workflow(gate("ask"), script("n", "return 20"), first, reprice("second", 7, 30)))
    use("form_data_update", code="orders", pk=7, data={"quantity": 3})
    assert (run.approve().status, prices(7)) == ("SUCCEEDED", "30.00")
    receipt = runs.client.get(RUNS + "execution/receipt", id=run.id).ok()
    assert before_and_after(receipt) == [("10.00", "20.00"), ("20.00", "30.00")]
