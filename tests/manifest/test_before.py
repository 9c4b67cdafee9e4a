"""A row write replaces what its approvers were shown, and nothing else."""

import pytest

from tests.approvals.conftest import approval, step
from tests.support.dsl import call, each, gate, note, parallel, script, tool, when, workflow
from tests.support.runs import RUNS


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


def meddled(runs, prices, *nodes, **settings):
    """Row 7 changes while the run waits at its first gate."""
    run = runs.run(workflow(*nodes, **settings))
    prices(7, "11")
    return run


def upsert(sku, **keys):
    args = {"code": "orders", "matchOn": ["sku"], "data": {"sku": sku, "price": 12}}
    return tool("set", "form_data_create", args, **keys)


def test_an_upsert_replaces_neither_a_row_that_has_appeared_nor_one_that_has_gone(runs, prices, use):
    appears, goes, stays = (runs.run(workflow(gate("ask"), upsert(sku))) for sku in ("new", "S0", "absent"))
    pk = use("form_data_create", code="orders", data={"sku": "new", "price": 5})["id"]
    use("form_data_delete", code="orders", pk=1)
    assert [run.approve().errorCode for run in (appears, goes, stays)] == [
        "PLAN_CHANGED",
        "PLAN_CHANGED",
        None,
    ]
    assert before_and_after(appears.retry().wait_at()["manifest"]) == [("5.00", "12.00")]
    assert (appears.approve().status, goes.retry().approve().status) == ("SUCCEEDED", "SUCCEEDED")
    assert prices(pk) == "12.00"


def test_a_row_that_has_changed_in_any_field_is_not_deleted(runs, prices):
    run = meddled(runs, prices, gate("ask"), tool("drop", "form_data_delete", {"code": "orders", "pk": 7}))
    assert (run.approve().errorCode, prices(7)) == ("PLAN_CHANGED", "11.00")
    assert run.retry().approve().status == "SUCCEEDED"


def test_a_write_in_a_loop_that_was_shown_as_a_whole_is_held_to_it_and_asks_again_once(runs, prices):
    runs.publish(workflow(reprice(pk=7), id="child", inputs="price"))
    sub = call("sub", "child", inputMap={"price": "{{$.item}}"})
    loop = each("loop", [parallel("both", [sub])], itemsVar="list")
    run = meddled(runs, prices, gate("ask"), script("list", "return [20, 30]"), loop).approve()
    wait = run.retry().wait_at("loop[0]/both[0]/sub/set#ask")
    assert [change["gatedBy"] for change in wait["manifest"]["changes"]] == [[wait["path"]]]
    assert (prices(7), run.approve().status, prices(7)) == ("11.00", "SUCCEEDED", "30.00")


def test_each_gate_that_approved_an_older_value_is_asked_again_as_it_was_first(runs, prices):
    first = gate("first", message="For {{$.who}}?")
    nodes = script("who", "return 'stores'"), first, script("later", "return 0", "who"), gate("second")
    run = meddled(runs, prices, *nodes, reprice(pk=7, price=12))
    assert run.approve().approve().errorCode == "PLAN_CHANGED"
    assert run.retry().wait_at()["message"].endswith("For stores?")
    assert run.approve().wait_at()["nodeId"] == "second"
    assert (run.approve().status, prices(7)) == ("SUCCEEDED", "12.00")


def test_a_gate_that_was_refused_neither_holds_a_write_nor_frees_it(runs, prices):
    aside, write = each("loop", [gate("aside")], times=1), reprice(pk=7, price=12)
    assert meddled(runs, prices, gate("ask"), aside, write).approve().reject().errorCode == "PLAN_CHANGED"
    prices(7, "10")
    assert meddled(runs, prices, aside, write).reject().status == "SUCCEEDED"


def test_with_compensation_a_write_whose_before_has_changed_undoes_the_run(runs, prices):
    first = reprice("first", 1, 12, compensation={"builtin": True})
    run = meddled(runs, prices, gate("ask"), first, reprice(pk=7, price=12), recovery="compensate").approve()
    assert (run.status, run.errorCode, prices(1), prices(7)) == (
        "COMPENSATED",
        "PLAN_CHANGED",
        "10.00",
        "11.00",
    )


def test_a_write_that_the_person_aims_at_another_row_is_not_held_to_the_first(runs, prices):
    run = runs.run(workflow(gate("ask", editable=["row"]), reprice(price=12), inputs="row"), row=1)
    prices(7, "11")
    assert (run.answer({"hitl_approved": True, "row": 7}).status, prices(7)) == ("SUCCEEDED", "12.00")


def test_what_another_item_wrote_while_a_gate_was_open_is_the_runs_own(runs, prices):
    body = [gate("ask"), reprice(pk=7, price="{{$.item}}")]
    run = runs.run(workflow(each("loop", body, itemsVar="list", concurrency=2), inputs="list"), list=[20, 30])
    assert (run.approve("loop[1]/ask").approve().status, prices(7)) == ("SUCCEEDED", "20.00")


def test_a_before_rests_only_on_writes_that_surely_come_first(runs, prices):
    count = tool("count", "form_data_update", {"code": "orders", "pk": 7, "data": {"quantity": 1}})
    maybe = (
        script("flag", "return false"),
        when("pick", "flag", yes="maybe", no="count"),
        reprice("maybe", 7, 5),
    )
    run = runs.run(workflow(gate("ask"), *maybe, count, reprice(pk=7, price=12)))
    assert run.wait_at()["manifest"]["changes"][-1]["detail"]["before"] == {"price": "10.00"}
    assert run.approve().status == "SUCCEEDED"
    together = each("loop", [reprice(pk=1, price="{{$.item}}")], itemsVar="list", concurrency=2)
    wait = runs.run(workflow(gate("ask"), together, inputs="list"), list=[20, 30]).wait_at()
    assert before_and_after(wait["manifest"]) == [("10.00", "20.00"), ("10.00", "30.00")]
