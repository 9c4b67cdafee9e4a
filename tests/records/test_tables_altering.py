import re
from functools import partial

import pytest
from django.db import connection

from tests.support.records import STAMPS, column, unique
from tests.support.runs import Crash, crash
from tools.records.models import Table


@pytest.fixture
def alter(use):
    return partial(use, "datamodel_update", tableName="biz_orders")


def patch(name, kind=None, **more):
    return {"columnName": name, **({"columnType": kind} if kind else {}), **more}


def test_added_columns_give_their_defaults_to_old_and_new_rows(use, refused, make_form, alter, sql):
    make_form()
    use("form_data_create", code="orders", data={"sku": "old"})
    text = "50%s ' \\"
    added = [
        column("note", defaultValue=text, nullable=False),
        column("rank", "INT", defaultValue=3),
        column("spare"),
    ]

    result = alter(addColumns=added)
    use("form_data_create", code="orders", data={"sku": "new"})

    assert result["columnCount"] == 6
    assert sql("SELECT note, `rank`, spare FROM {biz_orders}") == [(text, 3, None)] * 2
    assert alter(addColumns=added) == result | {"skipped": True}
    assert refused("form_data_create", code="orders", data={"sku": "old"}).code == "ROW_DUPLICATE"
    for change, cause in [
        ({"addColumns": [column("must", nullable=False)]}, "Give a defaultValue"),
        ({"addColumns": [column("note", "INT")]}, "modifyColumns"),
        ({"addColumns": [column("a", length=16000)]}, "wider than an SQL row"),
        ({"modifyColumns": [patch("skuu", length=9)]}, "Did you mean sku?"),
        ({"modifyColumns": [patch("sku", "TEXT")]}, "cannot hold sku"),
        ({"modifyColumns": [patch("note", length=2)]}, "defaultValue"),
        ({}, "Give addColumns or modifyColumns"),
    ]:
        assert cause in refused("datamodel_update", tableName="biz_orders", **change).message


def test_a_column_changes_only_if_every_value_survives(use, refused, make_table, make_form, alter, dry):
    held = {"code": "007", "digits": "42", "big": 2**53 + 1, "price": "1.25", "whole": "9007199254740993.00"}
    held |= {"day": "2030-01-31", "flag": True, "none": None}
    kinds = ["STRING", "STRING", "LONG", "DECIMAL", "DECIMAL", "DATE", "BOOLEAN", "BOOLEAN"]
    make_form("orders", make_table("biz_orders", *map(column, held, kinds)))
    pk = use("form_data_create", code="orders", data=held)["id"]
    gone = use("form_data_create", code="orders", data={"digits": "12345"})["id"]
    use("form_data_delete", code="orders", pk=gone)

    for loss in [
        patch("code", length=2),
        patch("code", "INT"),
        patch("digits", length=4),
        patch("big", "INT"),
        patch("price", scale=1),
        patch("price", "LONG"),
        patch("flag", "STRING"),
        patch("none", nullable=False),
    ]:
        change = {"tableName": "biz_orders", "addColumns": [column("extra")], "modifyColumns": [loss]}
        error = refused("datamodel_update", **change)
        assert (error.code, error.data["column"]) == ("TABLE_WOULD_LOSE_DATA", loss["columnName"])
        assert dry.refusal("datamodel_update", **change) == error.code
    assert len(use("datamodel_structure", tableName="biz_orders")["columns"]) == len(held)

    alter(
        modifyColumns=[
            patch("code", length=3),
            patch("digits", "int"),
            patch("big", "DECIMAL", length=30),
            patch("price", scale=4),
            patch("whole", "LONG"),
            patch("day", "DATETIME"),
            patch("none", "DATE", nullable=False, defaultValue="2030/1/1"),
        ]
    )
    changed = {"digits": 42, "big": "9007199254740993.00", "price": "1.2500", "whole": 2**53 + 1}
    changed |= {"day": "2030-01-31T00:00:00Z", "none": "2030-01-01"}
    assert use("form_data_get", code="orders", pk=pk) == {"id": pk} | held | changed | STAMPS
    same_day = [{"field": "day", "value": "2030-01-31"}]
    assert use("form_data_page", code="orders", conditions=same_day)["total"] == 1

    alter(modifyColumns=[patch("price", "STRING"), patch("whole", "TEXT"), patch("none", "STRING")])
    row = use("form_data_get", code="orders", pk=pk)
    assert (row["price"], row["whole"], row["none"]) == ("1.2500", "9007199254740993", "2030-01-01")


def test_a_changed_column_still_tells_letter_cases_apart(use, refused, make_form, alter):
    make_form()
    use("form_data_create", code="orders", data={"sku": "abc"})

    alter(modifyColumns=[patch("sku", length=60, nullable=False)])

    use("form_data_create", code="orders", data={"sku": "ABC"})
    assert refused("form_data_create", code="orders", data={"sku": "abc"}).code == "ROW_DUPLICATE"
    assert refused("form_data_create", code="orders", data={}).data["problems"][0]["path"] == "sku"


def test_an_update_that_crashed_halfway_is_finished_by_its_repeat(use, make_form, alter, sql, tenant):
    make_form()
    use("form_data_create", code="orders", data={"sku": "a", "quantity": 5})
    registered = Table.rows.of(tenant.pk).get()
    added = [column("first", "INT", defaultValue=1, nullable=False), column("second", "INT", defaultValue=2)]
    alter(addColumns=[column("first", "INT")], modifyColumns=[patch("quantity", "DECIMAL")])
    registered.save()

    assert alter(addColumns=added, modifyColumns=[patch("quantity", "DECIMAL")])["columnCount"] == 5

    assert sql("SELECT first, second FROM {biz_orders}") == [(1, 2)]
    assert use("form_data_page", code="orders")["list"][0]["quantity"] == "5.00"


def test_what_was_added_by_hand_outlives_a_change(use, refused, make_form, alter, sql):
    make_form()
    use("form_data_create", code="orders", data={"sku": "a"})
    sql("ALTER TABLE {biz_orders} ADD COLUMN by_hand varchar(9)")
    sql("UPDATE {biz_orders} SET by_hand = 'kept'")

    alter(modifyColumns=[patch("sku", length=50)])

    assert sql("SELECT sku, by_hand FROM {biz_orders}") == [("a", "kept")]
    if connection.vendor == "sqlite":
        sql("CREATE TRIGGER by_hand AFTER INSERT ON {biz_orders} BEGIN SELECT 1; END")
        error = refused("datamodel_update", tableName="biz_orders", modifyColumns=[patch("sku", length=60)])
        assert "triggers" in error.message


@pytest.mark.parametrize(
    "by_hand",
    [
        "ALTER TABLE {biz_orders} ADD COLUMN by_hand int CHECK (by_hand > 0)",
        "ALTER TABLE {biz_orders} ADD COLUMN by_hand int AS (length(sku)) VIRTUAL",
    ],
)
def test_a_change_never_drops_a_rule_that_was_made_by_hand(refused, make_form, alter, sql, by_hand):
    make_form()
    sql(by_hand)
    change = {"modifyColumns": [patch("sku", length=60)]}
    if connection.vendor == "sqlite":
        assert "can only add" in refused("datamodel_update", tableName="biz_orders", **change).message
    else:
        alter(**change)
        assert re.search("CHECK|GENERATED", sql("SHOW CREATE TABLE {biz_orders}")[0][1])


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("by_hand", "cause"),
    [
        ("CREATE INDEX by_hand ON {biz_orders} (sku) WHERE sku > 'm'", "partial indexes"),
        ("CREATE INDEX by_hand ON {biz_orders} (sku COLLATE NOCASE)", "collations"),
        ("ALTER TABLE {biz_orders} ADD COLUMN by_hand varchar(9)\ncollate nocase", "collations"),
    ],
)
def test_sqlite_only_adds_to_a_table_that_a_rebuild_would_change(
    refused, make_form, alter, sql, by_hand, cause
):
    make_form()
    sql(by_hand)
    before = sql("SELECT sql FROM sqlite_master")

    error = refused("datamodel_update", tableName="biz_orders", modifyColumns=[patch("sku", length=60)])

    assert error.code == "TABLE_UNSUPPORTED" and cause in error.message
    assert sql("SELECT sql FROM sqlite_master") == before
    assert alter(addColumns=[column("note")])["columnCount"] == 4


@pytest.mark.sqlite_only
def test_an_imported_table_keeps_its_sql_defaults_through_changes(use, alter, sql):
    sql(
        """CREATE TABLE {biz_orders} (
            id integer PRIMARY KEY, creator bigint NOT NULL DEFAULT -1, deleted bigint NOT NULL DEFAULT 0,
            create_time datetime NOT NULL DEFAULT CURRENT_TIMESTAMP,
            update_time datetime NOT NULL DEFAULT (datetime('2027-01-01')),
            Sku varchar(9) DEFAULT '5%s, it''s', quantity int DEFAULT (1 + 2), quoted text DEFAULT "a b",
            bare text DEFAULT open, "collate" text
        )"""
    )
    use("datamodel_import", tableNames=["biz_orders"])

    alter(
        modifyColumns=[patch("sku", length=60), patch("quantity", "LONG", nullable=False)],
        addColumns=[column("rank", "INT", defaultValue=1, nullable=False)],
    )

    sql("INSERT INTO {biz_orders} (rank) VALUES (7)")
    assert sql(
        "SELECT creator, deleted, date(update_time), sku, quantity, quoted, bare FROM {biz_orders}"
    ) == [(-1, 0, "2027-01-01", "5%s, it's", 3, "a b", "open")]


def test_updates_and_row_writers_at_once_lose_nothing(use, make_table, make_form, alter, at_once, sql):
    make_form(
        "orders", make_table("biz_orders", column("sku"), column("price", "DECIMAL"), indexes=[unique("sku")])
    )

    def write(prefix):
        return [
            use("form_data_create", code="orders", data={"sku": f"{prefix}{n}", "price": n})
            for n in range(15)
        ]

    results = at_once(
        partial(write, "a"),
        partial(write, "b"),
        partial(alter, addColumns=[column("one", "INT", defaultValue=1, nullable=False)]),
        partial(
            alter, addColumns=[column("two", "INT", defaultValue=2)], modifyColumns=[patch("price", scale=0)]
        ),
    )

    assert [each for each in results if isinstance(each, str)] == []
    assert sql("SELECT one, two, COUNT(*) FROM {biz_orders} GROUP BY one, two") == [(1, 2, 30)]
    assert len(use("datamodel_structure", tableName="biz_orders")["columns"]) == 4


@pytest.mark.parametrize("way_on", [{"scale": 0}, {}], ids=["finished", "taken back"])
def test_no_row_is_written_to_a_half_changed_table(use, refused, make_form, alter, monkeypatch, way_on):
    make_form()
    add = partial(use, "form_data_create", code="orders")
    add(data={"sku": "a", "price": 9})
    with monkeypatch.context() as crashing, pytest.raises(Crash):
        crashing.setattr(Table, "save", lambda table: crash())
        alter(modifyColumns=[patch("price", scale=0)])

    if connection.vendor == "mysql":  # SQLite has rolled the whole change back.
        for verb, args in ("create", {}), ("update", {"pk": 1}), ("create", {"matchOn": ["sku"]}):
            error = refused(f"form_data_{verb}", code="orders", data={"sku": "b", "price": "9.50"}, **args)
            assert (error.code, "price" in error.message) == ("TABLE_CHANGE_UNFINISHED", True)
    alter(modifyColumns=[patch("price", **way_on)])

    add(data={"sku": "b", "price": 8})
    prices = [row["price"] for row in use("form_data_page", code="orders")["list"]]
    assert prices == (["9", "8"] if way_on else ["9.00", "8.00"])
