"""An approval of a row, and the row's later changes."""

from functools import partial
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from agent_platform.tenancy.models import User
from tests.approvals.conftest import APPROVAL, as_first_released, step
from tests.approvals.test_admin import browser
from tests.support.records import column, unique
from tests.support.runs import at_once
from tests.triggers.test_form_events import on
from tools.approvals import instances
from tools.records import rows
from tools.records.forms import drafts, published
from tools.records.tables import dynamic

DIFFERS = "The row now differs from the values that the approvers saw, in: price."


@pytest.fixture
def table(make_table):
    columns = column("item"), column("price", "DECIMAL"), column("memo")
    return make_table("biz_purchases", *columns, indexes=[unique("item")])


@pytest.fixture
def publish(use, table):
    def form(code, **columns):
        fields = [
            {"field": name, "title": name, "column": held, "widget": "number" if held == "price" else "text"}
            for name, held in columns.items()
        ]
        use("form_save_draft", code=code, name=code, mainTable=table.name, fields=fields)
        use("form_publish_bundle", code=code)

    return form


@pytest.fixture
def bound(publish, deploy, manager, deputy):
    publish("purchases", item="item", price="price")
    publish("ledger", cost="price", memo="memo")
    deploy(step("manager"), step("deputy"), formDesignCode="purchases")


@pytest.fixture
def row(use, bound):
    return use("form_data_create", code="purchases", data={"item": "Desk", "price": 5})["id"]


@pytest.fixture
def edit(use, row):
    return lambda code="purchases", **data: use("form_data_update", code=code, pk=row, data=data)


def states(approvals):
    return [(each["status"], each["formVars"]["price"], each["changedFields"]) for each in approvals()]


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("form_data_update", {"code": "purchases", "pk": 1, "data": {"price": 9}}),
        ("form_data_update", {"code": "purchases", "pk": 1, "increment": {"price": 4}}),
        ("form_data_update", {"code": "ledger", "pk": 1, "data": {"cost": 9}}),
        (
            "form_data_create",
            {"code": "purchases", "data": {"item": "Desk", "price": 9}, "matchOn": ["item"]},
        ),
    ],
)
def test_a_change_under_way_starts_the_approval_again_with_the_present_values(
    use, row, deploy, manager, deputy, approvals, name, args
):
    manager.approve()
    stale = deputy.task
    deploy(step("deputy"))

    use(name, **args)

    refusal = deputy.decide(True, stale)
    assert (refusal.status, "Its row was changed, in: price." in refusal.envelope["msg"]) == (409, True)
    task = manager.task
    assert (task["formVars"], task["processVersion"]) == ({"id": row, "item": "Desk", "price": "9.00"}, 1)
    manager.approve()
    deputy.approve()
    assert states(approvals) == [("CANCELLED", "5.00", ["price"]), ("APPROVED", "9.00", [])]


def test_a_write_that_changes_no_shown_value_leaves_the_approval_alone(use, edit, approvals):
    edit(item="Desk", price="5.0")
    use("datamodel_update", tableName="biz_purchases", modifyColumns=[{"columnName": "price", "scale": 4}])
    edit("ledger", memo="Urgent")

    assert states(approvals) == [("RUNNING", "5.00", [])]


def test_an_undo_is_a_change_too(owner, row, approvals):
    identity = owner.identity()
    form = published.current(identity, "ledger")

    rows.undo(identity, form, rows.update(identity, form, row, {"cost": 9}))

    assert [each[:2] for each in states(approvals)] == [
        ("CANCELLED", "5.00"),
        ("CANCELLED", "9.00"),
        ("RUNNING", "5.00"),
    ]


@pytest.mark.parametrize("approved", [True, False])
def test_a_change_after_the_decision_asks_again_and_is_told_wherever_the_decision_is(
    owner, edit, manager, deputy, approvals, approved
):
    manager.approve()
    task = deputy.task
    deputy.decide(approved).ok()
    status, instance_id = "APPROVED" if approved else "REJECTED", task["instanceId"]

    def told():
        pages = [
            browser(owner).get("/admin/approvals/instance/", {"status__exact": status}),
            browser(owner).get(f"/admin/approvals/instance/{instance_id}/change/"),
            browser(deputy.user).get(reverse("inbox:decided")),
            browser(deputy.user).get(reverse("inbox:task", args=[task["id"]])),
            browser(deputy.user).get(reverse("inbox:task", args=[task["id"]]) + "?alone"),
        ]
        assert not any("987.65" in page.text for page in pages)
        replies = deputy.done[0], deputy.client.get(APPROVAL + "instance/get", id=instance_id).ok()
        return {DIFFERS in unescape(page.text) for page in pages}, [each["changedFields"] for each in replies]

    edit("ledger", cost="987.65")
    assert states(approvals) == [(status, "5.00", ["price"]), ("RUNNING", "987.65", [])]
    assert told() == ({True}, [["price"], ["price"]])

    edit(price=5)
    assert states(approvals) == [
        (status, "5.00", []),
        ("CANCELLED", "987.65", ["price"]),
        ("RUNNING", "5.00", []),
    ]
    assert told() == ({False}, [[], []])


@pytest.fixture
def approved(row, manager, deputy):
    manager.approve()
    deputy.approve()


@pytest.mark.parametrize("way", ["page", "api", "tool", "upsert", "increment", "other form"])
def test_every_way_to_edit_an_approved_row_asks_again(use, api, owner, row, edit, approved, approvals, way):
    change = {"code": "purchases", "data": {"item": "Desk", "price": 99999}}
    {
        "page": lambda: browser(owner).post(f"/forms/purchases/{row}/edit", change["data"]),
        "api": lambda: api(owner).put("/agent/form-data/update", change | {"id": row}).ok(),
        "tool": lambda: edit(price=99999),
        "upsert": lambda: use("form_data_create", **change, matchOn=["item"]),
        "increment": lambda: use("form_data_update", code="purchases", pk=row, increment={"price": 99994}),
        "other form": lambda: edit("ledger", cost=99999),
    }[way]()

    assert states(approvals) == [("APPROVED", "5.00", ["price"]), ("RUNNING", "99999.00", [])]


def test_undoing_an_edit_that_was_approved_asks_again(owner, row, manager, deputy, approvals):
    identity = owner.identity()
    form = published.current(identity, "purchases")
    write = rows.update(identity, form, row, {"price": 9})
    manager.approve()
    deputy.approve()

    rows.undo(identity, form, write)

    assert states(approvals)[1:] == [("APPROVED", "9.00", ["price"]), ("RUNNING", "5.00", [])]


def test_an_approval_stands_through_writes_that_change_nothing_it_showed(
    owner, row, edit, approved, approvals
):
    identity = owner.identity()
    form = published.current(identity, "purchases")

    edit(item="Desk", price="5.0")
    edit("ledger", memo="Ordered")
    rows.undo(identity, form, rows.delete(identity, form, row))

    assert states(approvals) == [("APPROVED", "5.00", [])]


def test_a_field_that_the_form_gained_after_the_decision_is_approved_once_it_is_edited(
    use, edit, approved, approvals
):
    memo = {"field": "memo", "title": "Memo", "widget": "text"}
    use("form_update", code="purchases", patch={"formFields": [memo]})
    use("form_publish_bundle", code="purchases")

    edit(memo="And a chair")

    assert [each["formVars"].get("memo") for each in approvals()] == [None, "And a chair"]


def test_a_decided_row_is_asked_about_by_the_latest_version_while_that_is_on_its_form(
    edit, approved, deploy, deputy, approvals
):
    deploy(step("deputy"))
    edit(price=9)
    assert deputy.task["processVersion"] == 2
    deputy.approve()

    deploy(step("deputy"), formDesignCode="")
    edit(price=10)

    assert states(approvals)[1:] == [("APPROVED", "9.00", ["price"])]


def test_a_row_that_is_no_longer_as_approved_is_not_counted_as_approved(use, row, edit, manager, deputy):
    def counts():
        found = use("explain_process", key="purchase")["counts"]
        return found["APPROVED"], found["OUTDATED"]

    for price, expected in (5, (1, 0)), (9, (1, 1)):
        edit(price=price)
        manager.approve()
        deputy.approve()
        assert counts() == expected
    use("form_data_delete", code="purchases", pk=row)
    assert counts() == (0, 2)


def test_a_decided_row_is_followed_past_its_form_and_to_its_deletion(
    use, owner, row, edit, deploy, make_table, make_form, manager, deputy, approvals
):
    manager.approve()
    deputy.approve()
    use("form_update", code="purchases", patch={"formFields": [{"field": "item", "column": "memo"}]})
    use("form_publish_bundle", code="purchases")
    assert approvals()[0]["changedFields"] == ["item"]

    deploy(step("manager"), formDesignCode="")
    drafts.delete(owner.identity(), "purchases")
    make_form("purchases", make_table("biz_other", column("item")))
    edit("ledger", cost=9)
    assert [(each["changedFields"], each["rowDeleted"]) for each in approvals()] == [(["price"], False)]

    use("form_data_delete", code="ledger", pk=row)
    assert [(each["changedFields"], each["rowDeleted"]) for each in approvals()] == [
        (["item", "price"], True)
    ]


def test_a_value_that_changed_with_no_row_write_is_not_approved(use, bound, manager, approvals):
    use("form_data_create", code="purchases", data={"item": "Desk"})
    required = {"columnName": "price", "nullable": False, "defaultValue": "7"}
    use("datamodel_update", tableName="biz_purchases", modifyColumns=[required])

    assert manager.decide(True).error == "APPROVAL_TASK_CLOSED"

    assert states(approvals) == [("CANCELLED", None, ["price"]), ("RUNNING", "7.00", [])]
    manager.approve()


def test_a_restart_shows_the_values_to_nobody_who_could_not_read_them(use, bound, tenant, api, manager):
    buyer = User.objects.create_user("buyer", tenant=tenant, permissions=["form:purchases:create"])
    clerk = User.objects.create_user("clerk", tenant=tenant, permissions=["form:ledger:update"])
    row = use("form_data_create", user=buyer, code="purchases", data={"item": "Desk", "price": 5})["id"]
    use("form_data_update", user=clerk, code="ledger", pk=row, data={"cost": 9})

    def seen(user):
        listed = api(user).get(APPROVAL + "instance/page").ok()["list"]
        return [(each["startedBy"], each["formVars"] and each["formVars"]["price"]) for each in listed]

    assert (seen(buyer), seen(clerk)) == ([("clerk", None), ("buyer", "5.00")], [])
    buyer.permissions.append("form:purchases:query")
    buyer.save()
    assert seen(buyer) == seen(manager.user) == [("clerk", "9.00"), ("buyer", "5.00")]


def test_a_decision_and_changes_at_once_never_pass_unseen_values(
    use, owner, bound, deploy, manager, approvals
):
    deploy(step("manager"), formDesignCode="purchases")
    identity = owner.identity()
    form = published.current(identity, "purchases")
    for number in range(8):
        row = use("form_data_create", code="purchases", data={"item": str(number), "price": 5})["id"]
        [task] = [each for each in manager.todo if each["dataId"] == row]
        add_one = partial(rows.update, identity, form, row, {}, {"price": 1})

        decided, *_writes = at_once(partial(manager.decide, True, task), add_one, add_one)

        assert states(partial(approvals, dataId=row)) == [
            ({200: "APPROVED", 409: "CANCELLED"}[decided.status], "5.00", ["price"]),
            ("CANCELLED", "6.00", ["price"]),
            ("RUNNING", "7.00", []),
        ]


def test_a_decision_that_locks_the_approval_before_a_change_does_covers_only_what_it_saw(
    owner, edit, manager, deputy, approvals, monkeypatch
):
    manager.approve()
    task, cancel = deputy.task, instances.cancel

    def decided_first(*args):
        instances._record(deputy.user.identity(), task["instanceId"], task["id"], True, "")
        return cancel(*args)

    monkeypatch.setattr(instances, "cancel", decided_first)
    edit(price=9)

    assert states(approvals) == [("APPROVED", "5.00", ["price"]), ("RUNNING", "9.00", [])]


@pytest.mark.parametrize("has_trigger", [False, True])
def test_writes_to_a_table_with_no_process_ask_nothing_about_approvals(
    runs, owner, bound, make_form, has_trigger
):
    make_form("Orders")
    if has_trigger:
        runs.publish(on("update"))
    identity = owner.identity()
    form = published.current(identity, "Orders")

    with CaptureQueriesContext(connection) as queries:
        row = rows.create(identity, form, {"sku": "a"}).id
        rows.update(identity, form, row, {"sku": "b"})
        rows.undo(identity, form, rows.delete(identity, form, row))

    assert [each["sql"] for each in queries if "approvals_" in each["sql"]] == []


def test_approvals_of_the_first_release_are_compared_with_their_rows(
    use, table, row, manager, deputy, approvals
):
    manager.approve()
    deputy.approve()
    use("form_data_create", code="purchases", data={"item": "Lamp", "price": 6})

    as_first_released(lambda: dynamic.model_of(table).objects.update(c_price="9.00"))

    assert states(approvals) == [("APPROVED", "5.00", ["price"]), ("RUNNING", "6.00", ["price"])]
    assert manager.decide(True).status == 409
    assert manager.task["formVars"]["price"] == "9.00"


def test_an_approval_of_the_first_release_is_not_compared_with_a_later_form_of_that_code(
    use, owner, row, deploy, make_table, make_form, manager, approvals
):
    manager.reject()
    deploy(step("manager"), formDesignCode="")
    drafts.delete(owner.identity(), "purchases")
    make_form("purchases", make_table("biz_other", column("item"), column("price", "DECIMAL")))
    use("form_data_create", code="purchases", data={"item": "Desk", "price": 5})

    as_first_released()

    assert states(approvals) == [("REJECTED", "5.00", None)]


def test_a_table_that_cannot_be_read_does_not_hide_the_decision(table, row, manager, approvals):
    manager.reject()
    name = dynamic.model_of(table)._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE {name} RENAME TO moved_away")
        try:
            assert states(approvals) == [("REJECTED", "5.00", None)]
        finally:
            cursor.execute(f"ALTER TABLE moved_away RENAME TO {name}")
