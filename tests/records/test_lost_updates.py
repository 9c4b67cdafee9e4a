"""A value that derives from a read of a row replaces only what that read saw."""

from functools import partial

import pytest

from tests.records.test_forms import field
from tests.support import dsl
from tests.support.dsl import call, each, echo, event, gate, node, parallel, script, tool, when, workflow
from tests.support.provider import calls
from tests.support.records import column
from tests.support.runs import Crash, at_once, crash, once, work
from workflows.engine.driver import drive
from workflows.models import Execution

ROW = {"code": "orders", "pk": 1}
ONE_MORE = "return state.row.quantity + 1"


def read(node_id="row", **keys):
    return tool(node_id, "form_data_get", ROW, **keys)


def page(node_id="rows", **search):
    return tool(node_id, "form_data_page", {"code": "orders", **search})


def write(value="{{next}}", node_id="write", pk=1, **keys):
    return tool(node_id, "form_data_update", {**ROW, "pk": pk, "data": {"quantity": value}}, **keys)


def add_one(name=""):
    return [
        read(f"row{name}"),
        script(f"next{name}", f"return state.row{name}.quantity + 1"),
        echo(f"pause{name}", "pause"),
        write(f"{{{{next{name}}}}}", f"write{name}"),
    ]


PAUSE = echo("pause")


@pytest.fixture
def quantity(use, make_form):
    """Adds rows 1 and 2, and reads the quantity of one."""
    make_form()
    for sku in "ab":
        use("form_data_create", code="orders", data={"sku": sku, "quantity": 5})
    return lambda pk=1: use("form_data_get", code="orders", pk=pk)["quantity"]


@pytest.fixture
def change(use, quantity):
    return lambda pk=1, **data: use("form_data_update", code="orders", pk=pk, data=data or {"quantity": 20})


@pytest.fixture
def disturbed(runs, hooks, change):
    """Runs these steps. At their first PAUSE, someone sets the quantity to 20, or makes this change."""

    def run(*steps, by=change, **keys):
        hooks["pause"] = once(by)
        return runs.run(workflow(*steps, **keys))

    return run


def test_runs_at_once_each_count_or_fail_and_all_count_once_retried(runs, quantity):
    runs.publish(workflow(*add_one()))
    started = [runs.start("job") for _run in range(12)]

    at_once(*(partial(drive, run.id) for run in started))
    work()

    failed = [run for run in started if run.status != "SUCCEEDED"]
    assert {run.errorCode for run in failed} <= {"ROW_CHANGED"}
    assert quantity() == 5 + len(started) - len(failed)
    assert all(run.retry().status == "SUCCEEDED" for run in failed)
    assert quantity() == 5 + len(started)


COLLECTED = each(
    "loop",
    [script("one", "return state.item.quantity + 1")],
    itemsVar="rows.list",
    collect="{{one}}",
    outputVar="all",
)
DERIVED = {
    "a script": [read(), script("next", ONE_MORE), PAUSE, write()],
    "a template": [read(), PAUSE, write("{{row.quantity}}1")],
    "a tool": [read(), echo("pause"), echo("said", "{{row.quantity}}1"), write("{{said}}")],
    "a state taken apart": [
        read(),
        script("next", "const {row} = state; return row.quantity + 1"),
        PAUSE,
        write(),
    ],
    "the whole state": [read(), script("next", "const s = state; return s.row.quantity + 1"), PAUSE, write()],
    "a whole row": [
        read(),
        script("next", "return {...state.row, quantity: state.row.quantity + 1}"),
        PAUSE,
        tool("write", "form_data_update", {**ROW, "data": "{{next}}"}),
    ],
    "a loop's item": [
        page(),
        PAUSE,
        each(
            "loop",
            [script("next", "return state.item.quantity + 1"), write(pk="{{item.id}}")],
            itemsVar="rows.list",
        ),
    ],
    "what a loop collects": [page(), COLLECTED, PAUSE, write("{{all[0]}}")],
    "a branch": [parallel("both", [read(), script("next", ONE_MORE)], [echo("other")]), PAUSE, write()],
    "an upsert": [
        read(),
        script("next", ONE_MORE),
        PAUSE,
        tool(
            "write",
            "form_data_create",
            {"code": "orders", "matchOn": ["sku"], "data": {"sku": "a", "quantity": "{{next}}"}},
        ),
    ],
}


@pytest.mark.parametrize("through", DERIVED)
def test_a_derived_value_does_not_replace_a_change_and_a_retry_derives_it_again(disturbed, quantity, through):
    run = disturbed(*DERIVED[through])

    assert (run.status, run.errorCode, quantity()) == ("FAILED", "ROW_CHANGED", 20)
    assert "Retry the run" in run.errorMsg
    assert run.retry().status == "SUCCEEDED"
    assert quantity() in (21, 201)


@pytest.mark.parametrize(
    "taking",
    [
        "const s = Date.now() ? state : {}",
        "const url = `https://shop.example`, s = state",
        "const note = `it's late`, s = state",
        "const s = JSON.parse(`'${JSON.stringify(state)}'`.slice(1, -1))",
        'const quote = /"/, s = state',
        "const s = state.valueOf()",
        'const s = eval("state")',
    ],
)
def test_a_script_that_takes_the_whole_state_in_any_way_derives_from_its_rows(disturbed, quantity, taking):
    code = taking + "; return s.row.quantity + 1"

    run = disturbed(read(), script("next", code), PAUSE, write())

    assert (run.errorCode, quantity()) == ("ROW_CHANGED", 20)


UNRELATED = {
    "a constant": [read(), PAUSE, write(7, pk="{{row.id}}")],
    "the id alone": [
        read(),
        script("next", "// not the state\nreturn {state: state.row.id + 6}"),
        PAUSE,
        write("{{next.state}}"),
    ],
    "a choice": [read(), PAUSE, when("big", "row.quantity", "gt", 0, yes="write", no="END"), write(7)],
    "another row": [page(), script("next", "return state.rows.list[1].quantity + 2"), PAUSE, write()],
    "an overwritten variable": [
        read(),
        script("old", ONE_MORE, "next"),
        script("next", "return 7"),
        PAUSE,
        write(),
    ],
    "a later read": [
        read("old"),
        PAUSE,
        read(),
        script("next", "return state.row.quantity - state.old.quantity - 8"),
        write(),
    ],
    "an own write over it": [read(), PAUSE, write(0, "reset"), script("next", ONE_MORE + " + 1"), write()],
}


@pytest.mark.parametrize("through", UNRELATED)
def test_a_value_that_loses_nothing_is_written(disturbed, quantity, through):
    assert (disturbed(*UNRELATED[through]).status, quantity()) == ("SUCCEEDED", 7)


def test_a_change_to_another_field_and_the_runs_own_writes_pass(disturbed, change, quantity):
    bump = tool("bump", "form_data_update", {**ROW, "increment": {"quantity": 2}})
    again = each("loop", [write(node_id="again")], times=2)
    steps = *add_one(), parallel("both", [bump], [echo("other")]), again, write(node_id="last")

    assert (disturbed(*steps, by=partial(change, sku="c")).status, quantity()) == ("SUCCEEDED", 6)


def test_an_own_increment_does_not_hide_a_change(disturbed, quantity):
    bump = tool("bump", "form_data_update", {**ROW, "increment": {"quantity": 2}})

    run = disturbed(read(), script("next", ONE_MORE), PAUSE, bump, write())

    assert (run.errorCode, quantity()) == ("ROW_CHANGED", 22)
    assert "Cancel the run" in run.errorMsg
    assert (run.retry().errorCode, quantity()) == ("ROW_CHANGED", 22)


def test_items_side_by_side_lose_none_of_each_others_updates(runs, quantity):
    body = [read(), event("hold", "go"), script("next", ONE_MORE), write()]
    run = runs.run(workflow(each("loop", body, times=3, concurrency=3, onItemError="continue")))

    for _item in range(3):
        runs.send("go")

    assert [error["code"] for error in run.state["loop_errors"]] == ["ROW_CHANGED"] * 2
    assert quantity() == 6


def test_branches_that_collide_all_count_once_retried(runs, quantity):
    run = runs.run(workflow(parallel("both", add_one("_a"), add_one("_b")), maxParallelism=1))

    assert (run.errorCode, quantity()) == ("ROW_CHANGED", 6)
    assert (run.retry().status, quantity()) == ("SUCCEEDED", 7)


def test_a_read_is_followed_into_and_out_of_sub_workflows(runs, disturbed, quantity):
    runs.publish(workflow(read(), id="reader"))
    runs.publish(workflow(script("next", "return state.n + 1"), write(), id="writer", inputs="n"))
    fetch = call("fetch", "reader", outputMap={"got": {"held": "{{row.quantity}}"}})

    run = disturbed(fetch, PAUSE, call("store", "writer", inputMap={"n": "{{got.held}}"}))

    assert (run.errorCode, quantity()) == ("ROW_CHANGED", 20)
    assert (run.retry().status, quantity()) == ("SUCCEEDED", 21)


def test_a_retry_starts_from_the_state_before_the_read(disturbed, quantity):
    steps = script("n", "return 0"), read(), script("more", "return state.n + state.row.quantity + 1", "n")
    logged = script("note", "return state.n", "log")
    run = disturbed(
        *steps,
        logged,
        PAUSE,
        write("{{log[0]}}", on_error="FAIL"),
        variables=[{"key": "log", "merge": "append"}],
    )

    assert (run.retry().status, run.state["log"], quantity()) == ("SUCCEEDED", [21], 21)
    assert [step["status"] for step in run.steps if step["path"] == "write"] == ["FAILURE", "SUCCESS"]


def test_a_retry_through_a_gate_asks_about_the_new_value(runs, change, quantity):
    ask = gate("ask", message="Make it {{next}}?", editable=["next"])
    run = runs.run(workflow(read(), script("next", ONE_MORE), ask, write()))
    change()

    assert run.answer({"hitl_approved": True, "next": 7}).errorCode == "ROW_CHANGED"
    assert run.retry().wait_at()["message"] == "Make it 21?"
    assert (run.approve().status, quantity()) == ("SUCCEEDED", 21)


def test_a_read_is_remembered_after_a_crash_and_an_error_edge_catches_the_failure(runs, hooks, change, later):
    hooks["pause"] = once(crash)
    steps = (
        *add_one()[:-1],
        write(on_error="caught", then="END"),
        script("caught", "return state.write_error.code"),
    )
    run = runs.start(workflow(*steps))
    with pytest.raises(Crash):
        work()
    change()

    later(minutes=5)

    assert (run.status, run.state["caught"]) == ("SUCCEEDED", "ROW_CHANGED")


def test_what_a_model_makes_of_a_row_derives_from_it(disturbed, provider, model, change):
    provider.reply("6", calls(("form_data_get", ROW)), "21")
    told = node("next", "llm", prompt="Add 1 to {{row.quantity}}", outputVar="next")
    looking = node("next", "agent_loop", goal="Add 1", tools=["form_data_get"], outputVar="next")

    assert disturbed(read(), told, PAUSE, write()).errorCode == "ROW_CHANGED"
    assert disturbed(looking, PAUSE, write(), by=partial(change, quantity=30)).errorCode == "ROW_CHANGED"


def test_a_form_events_row_is_a_read(runs, change, quantity, tenant):
    config = {"formCode": "orders", "eventType": "create", "inputVar": "added"}
    steps = script("next", "return state.added.data.quantity + 1"), write(pk="{{added.dataId}}")
    runs.publish(workflow(*steps, trigger={"type": "trigger.form_event", "config": config}))
    for sku in "cd":
        runs.client.post(
            "/agent/form-data/create", {"code": "orders", "data": {"sku": sku, "quantity": 1}}
        ).ok()
    change(3)

    work()

    assert [each.error_code or None for each in Execution.rows.of(tenant.pk).order_by("pk")] == [
        "ROW_CHANGED",
        None,
    ]
    assert (quantity(3), quantity(4)) == (20, 2)


def test_a_row_is_the_same_through_another_form_and_not_in_another_table(disturbed, use, make_form):
    fields = [field("held", "number", column="quantity")]
    use("form_save_draft", code="stock", name="Stock", mainTable="biz_orders", fields=fields)
    use("form_publish_bundle", code="stock")
    use("form_data_create", code=make_form("archive"), data={"quantity": 1})

    def through(code, name, by):
        return disturbed(
            tool("row", "form_data_get", {"code": code, "pk": 1}), PAUSE, write(f"{{{{row.{name}}}}}"), by=by
        )

    add = partial(use, "form_data_update", **ROW, increment={"quantity": 1})
    assert through("stock", "held", add).errorCode == "ROW_CHANGED"
    assert through("archive", "quantity", add).status == "SUCCEEDED"


def test_an_upsert_does_not_replace_a_row_that_was_added_since_it_found_none(disturbed, use, quantity):
    upsert = {"code": "orders", "matchOn": ["sku"], "data": {"sku": "new", "quantity": "{{next}}"}}
    run = disturbed(
        page(conditions=[{"field": "sku", "value": "new"}]),
        script("next", "return (state.rows.list[0]?.quantity ?? 0) + 1"),
        PAUSE,
        tool("write", "form_data_create", upsert),
        by=partial(use, "form_data_create", code="orders", data={"sku": "new", "quantity": 1}),
    )

    assert (run.errorCode, run.retry().status, quantity(3)) == ("ROW_CHANGED", "SUCCEEDED", 2)


def test_a_declared_undo_does_not_put_back_a_value_over_a_change(disturbed, quantity):
    undo = {
        "compensate_ref": "form_data_update",
        "before_image": {**ROW, "data": {"quantity": "{{row.quantity}}"}},
    }
    steps = read(), write(6, compensation=undo), PAUSE, dsl.boom("fail")

    assert (disturbed(*steps, by=quantity, recovery="compensate").status, quantity()) == ("COMPENSATED", 5)
    assert (disturbed(*steps, recovery="compensate").status, quantity()) == ("COMPENSATION_FAILED", 20)


def test_a_failed_expect_is_retried_from_its_read(disturbed, change, quantity):
    guarded = tool(
        "write", "form_data_update", {**ROW, "data": {"quantity": 7}, "expect": {"sku": "{{row.sku}}"}}
    )

    run = disturbed(read(), PAUSE, guarded, by=partial(change, sku="c"))

    assert (run.errorCode, run.retry().status, quantity()) == ("ROW_CHANGED", "SUCCEEDED", 7)


def test_a_long_text_that_the_run_wrote_itself_passes(runs, use, make_table, make_form):
    use(
        "form_data_create",
        code=make_form("notes", make_table("biz_notes", column("text", "TEXT"))),
        data={"text": "é" * 9000},
    )
    where = {"code": "notes", "pk": 1}
    writes = [
        tool(name, "form_data_update", {**where, "data": {"text": "{{row.text}}" + name}}) for name in "ab"
    ]

    assert runs.run(workflow(tool("row", "form_data_get", where), *writes)).status == "SUCCEEDED"
