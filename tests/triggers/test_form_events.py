from functools import partial

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from tests.support.dsl import tool, workflow
from tests.support.records import STAMPS, column
from tests.support.runs import Run, at_once, work
from tests.triggers.support import ONE, row, started
from tools.records.signals import FormEvent, row_changed
from workflows.engine import lifecycle

FIELDS = [{"field": "sku", "widget": "text", "title": "SKU"}]


def on(event_type, *nodes, form="Orders", variables=()):
    trigger = {"type": "form_event", "config": {"formCode": form, "eventType": event_type}}
    return workflow(*nodes or [ONE], id=f"on_{event_type.lower()}", variables=variables, trigger=trigger)


@pytest.fixture
def make_orders(use, make_table):
    def make(**as_user):
        make_table("biz_orders", column("sku"), **as_user)
        use("form_save_draft", code="Orders", name="Orders", mainTable="biz_orders", fields=FIELDS, **as_user)
        use("form_publish_bundle", code="Orders", **as_user)

    return make


@pytest.fixture
def add(use, make_orders):
    """Adds a row to the published form Orders, and gives its id."""
    make_orders()
    return lambda sku="A": use("form_data_create", code="Orders", data={"sku": sku})["id"]


def skus(use):
    return sorted(each["sku"] for each in use("form_data_page", code="Orders")["list"])


def test_each_kind_of_change_starts_its_own_listener_with_the_row(runs, use, add, make_orders, outsider):
    for event_type, form in ("create", "Orders"), ("UPDATE", " orders "), ("delete", "ORDERS"):
        runs.publish(on(event_type, form=form))
    make_orders(user=outsider)

    use("form_data_create", user=outsider, code="Orders", data={"sku": "theirs"})
    pk = add("A")
    use("form_data_update", code="Orders", pk=pk, data={"sku": "B"})
    use("form_data_delete", code="Orders", pk=pk)
    work()

    assert [
        (each.workflow_code, each.status, Run(runs.client, each.pk).state["input"]) for each in started()
    ] == [
        (
            f"on_{event_type}",
            "SUCCEEDED",
            {
                "formCode": "Orders",
                "eventType": event_type,
                "dataId": pk,
                "data": {"id": pk, "sku": sku, **STAMPS},
            },
        )
        for event_type, sku in [("create", "A"), ("update", "B"), ("delete", "B")]
    ]


def test_only_a_committed_change_starts_a_run_and_of_the_effective_version_alone(runs, add):
    runs.publish(on("create"))
    runs.publish(on("create"))

    with transaction.atomic():
        add()
        assert len(started()) == 1
        transaction.set_rollback(True)
    assert started() == []

    add()
    assert [each.workflow_version for each in started()] == [2]


def test_a_change_that_nothing_listens_to_costs_one_query_for_triggers_and_one_for_approvals(owner):
    with CaptureQueriesContext(connection) as queries:
        row_changed.send(None, event=FormEvent(owner.identity(), "Orders", "create", 1, {}))

    assert len(queries) == 2


def test_a_step_asks_nothing_twice_and_still_meets_a_listener_that_was_published_just_before(runs, add):
    def adding(sku):
        args = {"code": "Orders", "data": {"sku": sku}}
        with CaptureQueriesContext(connection) as queries:
            assert runs.run(workflow(tool("add", "form_data_create", args), id=sku)).status == "SUCCEEDED"
        sql = [each["sql"] for each in queries]
        form = next(n for n, each in reversed(list(enumerate(sql))) if "approvals_process" in each)
        return [each.split()[0] for each in sql[form : sql.index("COMMIT", form)]]

    # The form with its table's lock, the row and the step. MySQL is also asked whether the table is as
    # registered, which takes a further query only the first time.
    add()
    checked = ["SHOW"] if connection.vendor == "mysql" else []
    assert adding("unheard") == ["SELECT", "INSERT", *checked, "INSERT"]
    runs.publish(on("create"))
    adding("heard")
    assert [each.workflow_code for each in started()].count("on_create") == 1


def test_runs_go_as_the_publisher_and_only_while_they_may_read_the_form(theirs, publisher, use, add, skips):
    [warning] = theirs.validate(on("create"))["warnings"]
    definition_id = theirs.publish(on("create", form="orders"))

    at_once(*(partial(add, sku) for sku in "ABCD"))

    assert (warning["rule"], "form:Orders:query" in warning["fix"]) == ("V28", True)
    assert (skus(use), started(), len(skips)) == ([*"ABCD"], [], 4)
    assert "form:Orders:query" in row(definition_id).trigger_skip_reason

    publisher.permissions += ["form:Orders:query"]
    publisher.save()
    add()
    assert [(each.user_id, each.headless) for each in started()] == [(publisher.pk, True)]
    assert theirs.validate(on("create"))["warnings"] == []


def test_a_run_that_cannot_start_leaves_the_row_written(runs, use, add, skips, monkeypatch, caplog):
    runs.publish(on("create", variables=[{"key": "other", "required": True}]))
    add("A")

    def faulty(*_args, **_keywords):
        with connection.cursor() as cursor:
            cursor.execute("SELECT * FROM no_such_table")

    monkeypatch.setattr(lifecycle, "start", faulty)
    add("B")

    assert (skus(use), started()) == (["A", "B"], [])
    assert ["other is required" in skips[0], "fault of its own" in skips[1]] == [True, True]
    assert "no_such_table" in caplog.text


def test_a_chain_of_runs_that_start_each_other_stops_at_eight(runs, use, add, skips):
    runs.publish(on("create", tool("again", "form_data_create", {"code": "Orders", "data": {"sku": "more"}})))

    add()
    work()

    assert [(each.trigger_depth, each.status) for each in started()] == [
        (n, "SUCCEEDED") for n in range(1, 9)
    ]
    assert len(skus(use)) == 9
    [reason] = skips
    assert "limit of 8" in reason


def test_a_form_trigger_must_name_a_published_form_of_the_tenant(runs, use, make_orders):
    make_orders()
    use("form_save_draft", code="unready", name="Unready", mainTable="biz_orders", fields=FIELDS)

    for form, words in ("Order", "Did you mean Orders?"), ("unready", "is a draft"):
        [error] = runs.validate(on("create", form=form))["errors"]
        assert (error["rule"], error["path"]) == ("V28", "trigger.config.formCode")
        assert words in error["message"]
    assert runs.validate(on("create"))["passed"]
