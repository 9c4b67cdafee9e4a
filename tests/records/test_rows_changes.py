"""What a row write says of itself: before it runs, afterwards, and when it is undone."""

import json
from time import monotonic

import pytest

from agent_platform.errors import PlatformError
from tests.records.conftest import DryRun
from tests.support.records import ORDER_COLUMNS, column, unique
from tools.changes import NotProbed, Unknown
from tools.gateway import Gateway
from tools.records.signals import row_changed

LATER = Unknown("{{later}}")


class Writer:
    def __init__(self, user):
        self.gateway = Gateway(user.pk, user.tenant_id, depth=2)

    def do(self, verb, **args):
        tool, args = f"form_data_{verb}", {"code": "orders", **args}
        return tool, self.gateway.perform(tool, args, idempotency_key="do", deadline=monotonic() + 30)

    def undo(self, done):
        memento = json.loads(json.dumps(done[1].memento))
        return self.gateway.undo(done[0], memento, idempotency_key="undo", deadline=monotonic() + 30).change


@pytest.fixture
def writer(owner, make_form):
    make_form()
    return Writer(owner)


@pytest.fixture
def stock(use):
    return lambda: [(row["sku"], row["quantity"]) for row in use("form_data_page", code="orders")["list"]]


def test_writes_are_undone_newest_first_and_each_says_what_it_changed(writer, stock):
    created = writer.do("create", data={"sku": "a", "quantity": 1, "price": 2})
    pk = created[1].result["id"]
    upserted = writer.do("create", data={"sku": "a", "quantity": 2}, matchOn=["sku"])
    updated = writer.do("update", pk=pk, data={"quantity": "3"})
    deleted = writer.do("delete", pk=pk)
    changes = [done[1].change for done in (created, upserted, updated, deleted)]

    assert {(change.target, change.subject) for change in changes} == {("orders", f"row:biz_orders:{pk}")}
    assert [(change.detail_json["operation"], change.before, change.after) for change in changes] == [
        ("create", None, {"sku": "a", "quantity": 1, "price": "2.00"}),
        ("upsert", {"sku": "a", "quantity": 1}, {"sku": "a", "quantity": 2}),
        ("update", {"quantity": 2}, {"quantity": 3}),
        ("delete", {"sku": "a", "quantity": 3, "price": "2.00"}, None),
    ]

    heard = []

    def listen(event, **kwargs):
        heard.append((event.event_type, event.depth))

    row_changed.connect(listen)
    try:
        assert str(writer.undo(deleted).summary) == f"Restore row {pk} of orders"
        assert writer.undo(updated).after == {"quantity": 2}
        writer.undo(upserted)
        assert stock() == [("a", 1)]
        assert writer.undo(created).detail_json["operation"] == "delete"
        assert "needed no undo" in str(writer.undo(created).summary)
    finally:
        row_changed.disconnect(listen)
    assert stock() == []
    assert heard == [("create", 2), ("update", 2), ("update", 2), ("delete", 2)]


def test_an_undo_never_overwrites_a_later_change(writer, stock, use):
    created = writer.do("create", data={"sku": "a", "quantity": 1})
    pk = created[1].result["id"]
    counted = writer.do("update", pk=pk, data={"quantity": 2})
    priced = writer.do("update", pk=pk, data={"price": 5})
    writer.do("update", pk=pk, data={"quantity": 9})
    use("datamodel_update", tableName="biz_orders", modifyColumns=[{"columnName": "price", "scale": 4}])

    for done in counted, created:
        with pytest.raises(PlatformError, match=r"Someone has changed .*quantity"):
            writer.undo(done)
    assert writer.undo(priced).after == {"price": None}

    deleted = writer.do("delete", pk=pk)
    writer.do("create", data={"sku": "a", "quantity": 7})
    with pytest.raises(PlatformError, match="same sku"):
        writer.undo(deleted)
    with pytest.raises(PlatformError, match="deleted since"):
        writer.undo(counted)
    assert stock() == [("a", 7)]


def test_an_undo_needs_the_permission_that_its_write_needed(writer, teammate, stock):
    created = writer.do("create", data={"sku": "a"})
    with pytest.raises(PlatformError, match="form:orders:create"):
        Writer(teammate).undo(created)

    teammate.permissions = ["form:orders:create"]
    teammate.save()
    Writer(teammate).undo(created)

    assert stock() == []


def test_a_preview_shows_before_and_after_to_whoever_may_make_the_change(writer, dry, teammate):
    pk = writer.do("create", data={"sku": "a", "price": 1})[1].result["id"]
    update = {"code": "orders", "pk": pk, "data": {"price": 2, "quantity": LATER}}

    change = dry.describe("form_data_update", **update)
    upsert = dry.describe("form_data_create", code="orders", data={"sku": "a", "price": "x"}, matchOn=["sku"])

    assert (change.subject, change.detail_json["pk"]) == (f"row:biz_orders:{pk}", pk)
    assert (change.before, change.after) == (
        {"price": "1.00", "quantity": None},
        {"price": "2.00", "quantity": LATER},
    )
    assert (upsert.subject, upsert.before) == (change.subject, {"sku": "a", "price": "1.00"})
    assert dry.describe("form_data_delete", code="orders", pk=pk).before == {
        "sku": "a",
        "quantity": None,
        "price": "1.00",
    }
    assert dry.describe("form_data_delete", code="orders", pk=LATER).before is None
    assert dry.describe("form_data_create", code="none", data=LATER).target == "none"
    assert DryRun(teammate).describe("form_data_update", **update).before is None
    assert DryRun(teammate).refusal("form_data_update", **update) == "AGENT_PERMISSION_DENIED"


def test_a_dry_run_checks_all_that_is_known_and_writes_nothing(writer, dry, stock):
    pk = writer.do("create", data={"sku": "a"})[1].result["id"]
    orders = {"code": "orders"}

    assert dry.refusal("form_data_create", **orders, data={"sku": "a", "price": LATER}) == "ROW_DUPLICATE"
    assert dry.refusal("form_data_update", **orders, pk=LATER, data={"quantity": "x"}) == "ROW_INVALID"
    assert dry.refusal("form_data_update", **orders, pk=pk + 1, data=LATER) == "ROW_NOT_FOUND"
    assert dry.refusal("form_data_create", **orders, data=LATER, matchOn=["price"]) == "ROW_MATCH_INVALID"
    for tool, args in [
        ("form_data_create", {"data": LATER}),
        ("form_data_create", {"data": {"sku": LATER}}),
        ("form_data_create", {"data": {"sku": LATER}, "matchOn": ["sku"]}),
        ("form_data_delete", {"pk": LATER}),
    ]:
        with pytest.raises(NotProbed):
            dry.rehearse(tool, **orders, **args)

    dry.rehearse("datamodel_update", tableName="biz_orders", addColumns=[column("note")])
    assert dry.rehearse("form_data_create", **orders, data={"sku": "a"}, matchOn=["sku"]) == {
        "id": pk,
        "created": False,
    }
    assert dry.rehearse("form_data_delete", **orders, pk=pk) == {"id": pk}
    assert dry.refusal("form_data_delete", **orders, pk=pk) == "ROW_NOT_FOUND"
    assert dry.rehearse("form_data_create", **orders, data={"sku": "a"})["id"] < 0
    assert stock() == [("a", None)]


def test_table_form_and_rows_pass_a_dry_run_as_a_whole(dry, use):
    fields = [{"field": "sku", "title": "SKU", "widget": "text"}]
    dry.rehearse(
        "datamodel_create",
        model={"tableName": "biz_new", "columns": ORDER_COLUMNS, "indexes": [unique("sku")]},
    )
    dry.rehearse("form_save_draft", code="fresh", name="Fresh", mainTable="biz_new", fields=fields)
    dry.rehearse("form_publish_bundle", code="fresh")

    pk = dry.rehearse("form_data_create", code="fresh", data={"sku": "abc"})["id"]

    assert dry.describe("form_data_update", code="fresh", pk=pk, data={"sku": "bcd"}).before == {"sku": "abc"}
    assert dry.rehearse("form_data_update", code="fresh", pk=pk, data={"sku": "bcd"}) == {"id": pk}
    assert dry.refusal("form_data_create", code="fresh", data={"sku": "bcd"}) == "ROW_DUPLICATE"
    narrower = [{"columnName": "sku", "length": 2}]
    assert (
        dry.refusal("datamodel_update", tableName="biz_new", modifyColumns=narrower)
        == "TABLE_WOULD_LOSE_DATA"
    )
    assert use("datamodel_physical_tables")["total"] == 0
