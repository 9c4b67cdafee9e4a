"""Adding to a number in place, and changing a row only if it holds what is expected."""

from functools import partial

import pytest

from manifest.card.build import card
from tests.records.test_forms import allow
from tests.sandbox.conftest import SANDBOX, Tried, events_of
from tests.support import dsl

ROW = {"code": "orders", "pk": 1}


@pytest.fixture
def row(use, make_form):
    """Adds row 1, and reads it afresh."""
    make_form()
    use("form_data_create", code="orders", data={"sku": "a", "price": "0.10"})
    return partial(use, "form_data_get", **ROW)


def test_increments_at_once_all_count_and_are_exact(row, use, at_once):
    def add():
        for _turn in range(5):
            use("form_data_update", **ROW, increment={"quantity": 1, "price": 0.1})

    assert at_once(add, add, add, add) == [None] * 4
    assert (row()["quantity"], row()["price"]) == (20, "2.10")
    use(
        "form_data_update",
        **ROW,
        data={"sku": "b"},
        increment={"price": "9999999999999990.01", "quantity": -21},
    )
    assert (row()["sku"], row()["quantity"], row()["price"]) == ("b", -1, "9999999999999992.11")


def test_an_increment_that_cannot_be_made_names_its_field_and_writes_nothing(row, refused):
    before = row()
    for args, words in [
        ({"increment": {"sku": 1}}, "sku: Only a number"),
        ({"increment": {"quantty": 1}}, "quantty: The form has no such field"),
        ({"increment": {"quantity": None}}, "quantity: Must be a number"),
        ({"increment": {"quantity": True}}, "quantity: Must be a number"),
        ({"increment": {"quantity": 0.5}}, "quantity: Must be a whole number"),
        ({"increment": {"quantity": 2**31}, "data": {"sku": "b"}}, "quantity: Must be from"),
        ({"increment": {"price": "0.001"}}, "price: Must be a number with at most 2 decimal places"),
        ({"increment": {"price": 1}, "data": {"price": 2}}, "price: It is in both"),
        ({"increment": {}}, "nothing to change"),
        ({"data": {"sku": "b"}, "expect": {"quantty": 1}}, "quantty: The form has no such field"),
        ({"data": {"sku": "b"}, "expect": {"quantity": "many"}}, "quantity: Must be a number"),
    ]:
        error = refused("form_data_update", **ROW, **args)
        assert (error.code, words in error.message) == ("ROW_INVALID", True), error.message
    assert refused("form_data_update", **ROW).code == "AGENT_TOOL_ARGS_INVALID"
    assert row() == before


def test_an_update_is_made_only_if_the_row_is_as_expected(row, use, refused, api, owner, teammate):
    read = row()
    use("form_data_update", **ROW, data={"quantity": 1}, expect=read | {"price": 0.1})

    for expect in {"quantity": None}, {"sku": "A"}, {"update_time": read["update_time"]}:
        error = refused("form_data_update", **ROW, data={"sku": "b"}, expect={"price": "0.1", **expect})
        assert (error.code, error.status, error.data["fields"]) == ("ROW_CHANGED", 409, list(expect))
    body = {"code": "orders", "id": 1, "increment": {"quantity": 2}, "expect": {"quantity": 1}}
    assert [api(owner).put("/agent/form-data/update", body).status for _turn in range(2)] == [200, 409]
    assert (row()["sku"], row()["quantity"]) == ("a", 3)
    allow(teammate, "form:orders:update")
    guess = refused("form_data_update", user=teammate, **ROW, data={"sku": "b"}, expect={"quantity": 3})
    assert guess.data == {"permission": "form:orders:query"}


def test_a_gate_shows_an_increment_which_neither_it_nor_its_undo_holds_against_others(row, use, runs):
    add = dsl.tool(
        "add", "form_data_update", {**ROW, "increment": {"quantity": 1}}, compensation={"builtin": True}
    )
    job = dsl.workflow(dsl.gate("ask"), add, dsl.event("hold", "go"), dsl.boom("fail"), recovery="compensate")
    others = partial(use, "form_data_update", **ROW, increment={"quantity": 10})
    others()
    run = runs.run(job)
    [shown] = card(run.wait_at()["manifest"]).changes
    assert [[cell.text for cell in line] for line in shown.tables[0].rows] == [["Add to quantity", "1"]]

    others()
    run.approve()
    assert row()["quantity"] == 21
    others()
    runs.send("go")

    assert (run.status, row()["quantity"]) == ("COMPENSATED", 30)
    receipt = runs.client.get("/agent/workflow/execution/receipt", id=run.id).ok()
    assert [(each["detail"]["before"], each["detail"]["after"]) for each in receipt["changes"]] == [
        ({"quantity": 20}, {"quantity": 21}),
        ({"quantity": 31}, {"quantity": 30}),
    ]


def test_a_trial_and_a_dry_run_follow_increments_and_expectations(row, runs):
    job = dsl.workflow(
        dsl.tool("add", "form_data_update", {**ROW, "increment": {"price": "0.2"}}),
        dsl.tool("read", "form_data_get", ROW),
        dsl.tool("late", "form_data_update", {**ROW, "increment": {"price": "{{read.price}}"}}),
        dsl.tool("set", "form_data_update", {**ROW, "data": {"sku": "b"}, "expect": {"quantity": 7}}),
    )

    trial = Tried(events_of(runs.client.post(SANDBOX, {"dsl": job})))

    assert (trial.state["read"]["price"], trial.errorCode) == ("0.30", "ROW_CHANGED")
    outcomes = [change["dryRun"]["outcome"] for change in runs.manifest(job)["changes"]]
    assert outcomes == ["PASSED", "NOT_PROBED", "NOT_PROBED"]
    assert row()["price"] == "0.10"
