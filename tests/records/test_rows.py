import re
from functools import partial

import pytest
from django.db import OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext

from agent_platform.errors import PlatformError
from tests.support.records import STAMPS, column, unique
from tests.support.runs import meanwhile
from tools.changes import Rehearsal
from tools.records import rows
from tools.records.forms import published
from tools.records.models import Table
from tools.records.signals import row_changed

COLUMNS = {
    "name": column("name", length=5),
    "notes": column("notes", "TEXT"),
    "tiny": column("tiny", "TINYINT"),
    "big": column("big", "LONG"),
    "money": column("money", "DECIMAL", length=65, scale=2),
    "flag": column("flag", "BOOLEAN"),
    "day": column("day", "DATE"),
    "moment": column("moment", "DATETIME"),
    "extra": column("extra", "JSON"),
}


@pytest.fixture
def add(use):
    return lambda **data: use("form_data_create", code="orders", data=data)["id"]


def paths(error):
    return [problem["path"] for problem in error.data["problems"]]


def test_a_row_is_added_changed_in_part_and_deleted_softly(use, refused, make_form, add, sql, owner):
    make_form(sku={"field": "itemCode", "column": "sku"})
    pk = add(itemCode="A-1", quantity=2, price=9.5)

    assert use("form_data_update", code="orders", pk=str(pk), data={"quantity": "3"}) == {"id": pk}
    row = use("form_data_get", code="orders", pk=pk)
    assert row == {"id": pk, "itemCode": "A-1", "quantity": 3, "price": "9.50", **STAMPS}
    assert use("form_data_update", code="orders", pk=pk, data=row) == {"id": pk}
    assert paths(refused("form_data_create", code="orders", data={"itemCode": "A-1"})) == ["itemCode"]

    assert use("form_data_delete", code="orders", pk=pk) == {"id": pk}
    use("form_data_delete", code="orders", pk=add(itemCode="A-1"))
    add(itemCode="A-1")
    assert sql("SELECT sku, creator FROM {biz_orders}") == [("A-1", owner.pk)] * 3
    assert use("form_data_page", code="orders")["total"] == 1
    for missing in pk, 10**25:
        assert refused("form_data_get", code="orders", pk=missing).code == "ROW_NOT_FOUND"
        assert refused("form_data_delete", code="orders", pk=missing).status == 404
        assert refused("form_data_update", code="orders", pk=missing, data={"quantity": 1}).status == 404


def test_values_come_back_whole_however_they_were_typed(use, make_table, make_form, add):
    make_form("orders", make_table("biz_orders", *COLUMNS.values()))
    nested = {"z": 10**30, "a": [None, "\0\ud800", 1.5]}
    for name, typed, read in [
        ("name", "😀é%s ", "😀é%s "),
        ("name", 12345, "12345"),
        ("notes", "é" * 32767, "é" * 32767),
        ("tiny", " -128 ", -128),
        ("tiny", 7.0, 7),
        ("tiny", "", None),
        ("big", 2**63 - 1, 2**63 - 1),
        ("money", "9" * 63 + ".01", "9" * 63 + ".01"),
        ("money", 0.1, "0.10"),
        ("money", "-0", "0.00"),
        ("money", "1e3", "1000.00"),
        ("flag", "No", False),
        ("flag", 1, True),
        ("day", "2030/1/5", "2030-01-05"),
        ("day", "2030年1月5日", "2030-01-05"),
        ("moment", "2030-01-05 9:30", "2030-01-05T09:30:00Z"),
        ("moment", "2030-01-05T09:30:00.000123+08:00", "2030-01-05T01:30:00.000123Z"),
        ("extra", nested, nested),
        ("extra", "12", "12"),
        ("extra", 12, 12),
    ]:
        found = use("form_data_get", code="orders", pk=add(**{name: typed}))[name]
        assert repr(found) == repr(read)


def test_every_bad_field_is_named_at_once_and_nothing_is_written(use, refused, make_table, make_form):
    make_form("orders", make_table("biz_orders", *COLUMNS.values()))
    bad = {
        "name": ["sixsix", "a\0", "\ud800", True, ["a"]],
        "notes": ["é" * 32768],
        "tiny": [128, 1.5, True, "1_0", "1e999"],
        "big": [2**63, 9007199254740993.0],
        "money": ["1.005", "1,000", "NaN", float("inf"), "1e63"],
        "flag": ["maybe", 2],
        "day": ["01/02/2030", "2030-02-30", "2030-01-05T09:30", 20300105],
        "moment": ["2030-01-05 25:00", "9999-12-31T23:00-05:00", "now"],
        "extra": [float("nan")],
        "nmae": ["a"],
    }
    for turn in range(5):
        data = {name: tries[turn] for name, tries in bad.items() if turn < len(tries)}
        error = refused("form_data_create", code="orders", data=data)
        assert (error.code, paths(error)) == ("ROW_INVALID", list(data))
    assert use("form_data_page", code="orders")["total"] == 0


def test_the_form_decides_what_is_required_and_what_may_be_chosen(use, refused, make_table, make_form, add):
    def options(widget, *values):
        return {"widget": widget, "options": [{"label": str(value), "value": value} for value in values]}

    columns = [column("name"), column("state", defaultValue="new", nullable=False), column("stars", "INT")]
    make_form(
        "orders",
        make_table("biz_orders", *columns, column("tags", "JSON")),
        name={"required": True},
        state=options("select", "new", "done"),
        stars=options("radio", 1, 2),
        tags=options("checkbox", "red", "blue"),
    )

    pk = add(name="a", stars="2", tags=["Blue ", "red"])
    wrong = refused(
        "form_data_create", code="orders", data={"state": "old", "stars": True, "tags": ["green"]}
    )
    emptied = refused("form_data_update", code="orders", pk=pk, data={"name": " ", "state": None})

    row = {"id": pk, "name": "a", "state": "new", "stars": 2, "tags": ["blue", "red"]}
    assert use("form_data_get", code="orders", pk=pk) == row | STAMPS
    assert paths(wrong) == ["state", "stars", "tags", "name"]
    assert paths(emptied) == ["name", "state"]


def test_unique_values_are_compared_exactly(use, refused, make_table, make_form, add):
    columns = [column("name"), column("price", "DECIMAL")]
    make_form("orders", make_table("biz_orders", *columns, indexes=[unique("name", "price")]))
    ids = [add(name=name, price=1) for name in ("abc", "Abc", "abc ", "abç", None, None)]

    clash = refused("form_data_update", code="orders", pk=ids[1], data={"name": "abc", "price": "1.0"})

    assert (clash.code, clash.status, paths(clash)) == ("ROW_DUPLICATE", 409, ["name", "price"])
    found = use("form_data_page", code="orders", conditions=[{"field": "name", "value": "abc"}])
    assert [row["id"] for row in found["list"]] == ids[:1]


def test_upserts_at_once_make_one_row(use, refused, make_form, at_once):
    make_form()
    upsert = partial(use, "form_data_create", code="orders", matchOn=["sku"])

    results = at_once(*[partial(upsert, data={"sku": "a", "quantity": n}) for n in range(6)])
    upsert(data={"sku": "a", "price": 1})

    assert sorted(result["created"] for result in results) == [False] * 5 + [True]
    [row] = use("form_data_page", code="orders")["list"]
    assert {result["id"] for result in results} == {row["id"]}
    assert row["quantity"] in range(6) and row["price"] == "1.00"
    assert (
        "The table has: sku" in refused("form_data_create", code="orders", matchOn=["price"], data={}).message
    )
    assert paths(refused("form_data_create", code="orders", matchOn=["sku"], data={"price": 1})) == ["sku"]


def test_each_operation_needs_its_own_permission_in_its_own_tenant(
    use, refused, make_form, add, teammate, outsider
):
    make_form()
    pk = add(sku="a")
    for verbs, tool, args in [
        (["query"], "form_data_get", {"pk": pk}),
        (["query"], "form_data_page", {}),
        (["create"], "form_data_create", {"data": {"sku": "b"}}),
        (["create", "update"], "form_data_create", {"data": {"sku": "b"}, "matchOn": ["sku"]}),
        (["update"], "form_data_update", {"pk": pk, "data": {"quantity": 1}}),
        (["delete"], "form_data_delete", {"pk": pk}),
    ]:
        assert refused(tool, user=outsider, code="orders", **args).status == 404
        for lacking in verbs:
            others = {"query", "create", "update", "delete", "export"} - {lacking}
            teammate.permissions = [f"form:orders:{verb}" for verb in others]
            teammate.save()
            assert refused(tool, user=teammate, code="orders", **args).data == {
                "permission": f"form:orders:{lacking}"
            }
        teammate.permissions = [f"form:orders:{verb}" for verb in verbs]
        teammate.save()
        use(tool, user=teammate, code="orders", **args)


def test_a_write_and_its_news_commit_together_and_a_failure_spares_the_callers_transaction(
    use, refused, make_form, add, owner
):
    identity = owner.identity()
    form = published.find(Rehearsal(identity), make_form())
    heard = []

    def listen(event, **kwargs):
        if event.data["sku"] == "veto":
            raise PlatformError("VETO", "No.")
        heard.append((event.event_type, event.data["quantity"], connection.in_atomic_block))

    row_changed.connect(listen)
    try:
        with transaction.atomic():
            pk = add(sku="a", quantity=1)
            for sku, code in ("a", "ROW_DUPLICATE"), ("veto", "VETO"):
                with pytest.raises(PlatformError) as refusal:
                    rows.create(identity, form, {"sku": sku})
                assert refusal.value.code == code
            use("form_data_update", code="orders", pk=pk, data={"quantity": 2})
        assert refused("form_data_create", code="orders", data={"sku": "veto"}).code == "VETO"
        assert use("form_data_page", code="orders")["total"] == 1
        use("form_data_delete", code="orders", pk=pk)
    finally:
        row_changed.disconnect(listen)

    assert heard == [("create", 1, True), ("update", 2, True), ("delete", 2, True)]


def test_a_writer_that_found_its_form_before_a_change_follows_the_change(use, make_form, owner, sql):
    identity = owner.identity()
    form = published.find(Rehearsal(identity), make_form())
    rows.create(identity, form, {})  # The first write to a table on MySQL also looks its columns up.
    with CaptureQueriesContext(connection) as queries:
        rows.create(identity, form, {"sku": "a"})
    ours = [query["sql"].split()[0] for query in queries if re.search("records_|biz_", query["sql"])]
    assert ours == ["SELECT", "INSERT", *["SHOW"] * (connection.vendor == "mysql")]

    use(
        "datamodel_update",
        tableName="biz_orders",
        addColumns=[column("must", nullable=False, defaultValue="x")],
        modifyColumns=[{"columnName": "price", "scale": 0}],
    )
    rows.create(identity, form, {"sku": "b"})

    assert sql("SELECT must FROM {biz_orders}") == [("x",)] * 3
    with pytest.raises(PlatformError, match="at most 0 decimal places"):
        rows.create(identity, form, {"price": "1.5"})


@pytest.mark.skipif(connection.vendor != "mysql", reason="SQLite has no row locks")
@pytest.mark.parametrize("code", ["orders", " Orders "])
def test_a_write_keeps_a_change_of_structure_waiting_and_no_other_write(use, make_form, add, code):
    make_form()

    def beside():
        add(sku="b")
        with pytest.raises(OperationalError, match=r"[Ll]ock"), transaction.atomic():
            Table.rows.across_tenants().select_for_update(nowait=True).get()

    with transaction.atomic():
        use("form_data_create", code=code, data={"sku": "a"})
        with meanwhile(beside):
            pass
