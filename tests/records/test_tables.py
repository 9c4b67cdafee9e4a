from functools import partial
from typing import get_args

import pytest
from django.db import connection

from tests.support.records import ORDER_COLUMNS, column, unique
from tools.changes import NotProbed, Unknown
from tools.records.models import Table
from tools.records.tables.specs import TypeName

ORDERS = {
    "tableName": "biz_orders",
    "columns": ORDER_COLUMNS,
    "indexes": [unique("sku"), {"columnNames": ["quantity"]}],
}
EVERY_TYPE = [column(f"a_{kind.lower()}", kind) for kind in get_args(TypeName)]


def indexes_of(name):
    with connection.cursor() as cursor:
        found = connection.introspection.get_constraints(cursor, name)
    return {
        name: each["columns"] for name, each in found.items() if each["index"] and not each["primary_key"]
    }


def test_a_table_is_a_real_one_in_its_tenants_namespace(use, refused, tenant, outsider, teammate, sql):
    made = use("datamodel_create", model=ORDERS | {"tableComment": "Sales"})

    prefix = f"t{tenant.pk:010d}_"
    assert made == {"id": made["id"], "tableName": "biz_orders", "columnCount": 3}
    assert sql("SELECT id, creator, create_time, update_time, deleted, sku FROM {biz_orders}") == []
    assert indexes_of(prefix + "biz_orders") == {
        prefix + "biz_orders__uk_sku": ["sku", "deleted"],
        prefix + "biz_orders__ix_quantity": ["quantity"],
    }
    assert use("datamodel_list", keyword="SALES") == {"list": [made | {"tableComment": "Sales"}], "total": 1}
    assert use("datamodel_list", keyword="other")["total"] == 0
    assert use("datamodel_structure", tableName=" BIZ_Orders")["columns"][2]["scale"] == 2
    assert "biz_orders" in refused("datamodel_structure", tableName="biz_order").message
    assert refused("datamodel_list", user=teammate).code == "AGENT_PERMISSION_DENIED"

    assert use("datamodel_list", user=outsider)["total"] == 0
    assert use("datamodel_physical_tables", user=outsider)["total"] == 0
    assert refused("datamodel_structure", user=outsider, tableName="biz_orders").status == 404
    assert refused("datamodel_import", user=outsider, tableNames=["biz_orders"]).status == 404
    assert "skipped" not in use("datamodel_create", user=outsider, model=ORDERS)


def test_a_repeat_is_skipped_however_it_is_typed_and_another_table_of_that_name_is_refused(use, refused):
    made = use("datamodel_create", model=ORDERS)
    retyped = [
        column(" SKU", "string", length=40),
        column("Quantity", "Int "),
        column("price", "decimal", scale=2),
    ]

    again = use("datamodel_create", model=ORDERS | {"tableName": "Biz_Orders ", "columns": retyped})
    error = refused("datamodel_create", model=ORDERS | {"columns": [*ORDER_COLUMNS, column("note")]})

    assert again == made | {"skipped": True}
    assert (error.code, error.status) == ("TABLE_ALREADY_EXISTS", 409)
    assert "column note" in error.message


def test_a_table_that_either_database_would_refuse_is_refused_by_name(refused, use):
    wide, many = column("a", length=9000), [column(f"c{number}", length=60) for number in range(40)]
    for change, cause in [
        ({"tableName": "tenancy_user"}, "starts with biz_"),
        ({"tableName": "biz_a`; DROP TABLE x"}, "not a valid name"),
        ({"tableName": "biz_" + "a" * 61}, "at most 64"),
        ({"columns": [column('a"b')]}, "columns[0].columnName"),
        ({"columns": [column("\ud800")]}, "columns[0].columnName"),
        ({"columns": [column("ID")]}, "Every table gets"),
        ({"columns": [column("a"), column("A")]}, "more than once"),
        ({"columns": [column("a", "VARCHAR")]}, "not a valid choice"),
        ({"columns": [column("a", "INT", length=11)]}, "have a length"),
        ({"columns": [column("a", length=20000)]}, "Use TEXT"),
        ({"columns": [column("a", "DECIMAL", length=4, scale=5)]}, "counts all its digits"),
        ({"columns": [column("a", "DATETIME", defaultValue="NOW()")]}, "defaultValue"),
        ({"columns": [wide, wide | {"columnName": "b"}]}, "wider than an SQL row"),
        ({"columns": many}, "wider than an SQL row"),
        ({"columns": [column("a", length=800)], "indexes": [unique("a")]}, "too wide"),
        ({"columns": [column("a", "TEXT")], "indexes": [unique("a")]}, "Use a STRING"),
        ({"indexes": [unique("skuu")]}, "Did you mean sku?"),
    ]:
        error = refused("datamodel_create", model=ORDERS | {"indexes": []} | change)
        assert (error.code, cause in error.message) == ("AGENT_TOOL_ARGS_INVALID", True), error.message
    assert use("datamodel_physical_tables")["total"] == 0


def test_tables_at_the_limits_can_be_made(use, make_table):
    long_name = "biz_" + "a" * 59
    make_table(long_name + "b", column("a", length=16000), column("b", length=249))
    make_table(long_name + "c", column("select", length=765), indexes=[unique("select")])
    make_table("biz_short", *[column(f"c{number}", length=63) for number in range(31)])
    make_table("biz_texts", *[column(f"c{number}", "TEXT") for number in range(188)])

    found = use("datamodel_physical_tables")["list"]
    assert [each["registered"] for each in found] == [True] * 4
    assert max(len(each["physicalName"]) for each in found) == 64


def test_comments_and_defaults_stay_out_of_sql(use):
    text = "'); DROP TABLE x; -- %s \\"
    model = {
        "tableName": "biz_a",
        "tableComment": text,
        "columns": [column("a", columnComment=text, defaultValue=text)],
    }

    ddl = use("datamodel_preview_ddl", model=model)["ddl"]
    assert use("datamodel_physical_tables")["total"] == 0
    use("datamodel_create", model=model)

    assert ddl[0].startswith("CREATE TABLE") and "DROP" not in "".join(ddl)
    stored = use("datamodel_structure", tableName="biz_a")
    assert stored["tableComment"] == stored["columns"][0]["defaultValue"] == text
    assert [each["columnType"] for each in use("datamodel_column_types")["list"]] == list(get_args(TypeName))


def test_a_create_that_crashed_before_registering_is_finished_by_its_repeat(use, refused, sql, tenant, dry):
    model = ORDERS | {"columns": ORDER_COLUMNS + EVERY_TYPE}
    use("datamodel_create", model=model)
    name = use("datamodel_physical_tables")["list"][0]["physicalName"]
    complete = indexes_of(name)
    Table.rows.of(tenant.pk).delete()
    sql(f"DROP INDEX {name}__uk_sku" + (f" ON {name}" if connection.vendor == "mysql" else ""))

    assert refused("datamodel_create", model=ORDERS).code == "TABLE_EXISTS_UNREGISTERED"
    dry.rehearse("datamodel_create", model=model)
    use("datamodel_create", model=model)

    assert dry.rehearsal.conflict.type == "TABLE_EXISTS_UNREGISTERED"
    assert indexes_of(name) == complete
    assert use("datamodel_list")["total"] == 1


def test_of_several_creates_at_once_one_makes_the_table(use, at_once):
    results = at_once(*[partial(use, "datamodel_create", model=ORDERS)] * 4)

    assert sorted(result.get("skipped", False) for result in results) == [False, True, True, True]
    assert len({result["id"] for result in results}) == 1


def test_an_unregistered_table_with_rows_is_imported_and_never_taken_over(use, refused, sql, tenant, dry):
    model = ORDERS | {"columns": ORDER_COLUMNS + EVERY_TYPE}
    use("datamodel_create", model=model)
    before = use("datamodel_structure", tableName="biz_orders")
    at = "'2030-01-01 00:00:00'"
    sql(f"INSERT INTO {{biz_orders}} (creator, create_time, update_time, deleted) VALUES (1, {at}, {at}, 0)")
    Table.rows.of(tenant.pk).delete()
    sql("CREATE TABLE {biz_bare} (id integer PRIMARY KEY, name varchar(10))")

    assert "datamodel_import" in refused("datamodel_create", model=model).message
    listed = use("datamodel_physical_tables")["list"]
    assert [(each["tableName"], each["registered"]) for each in listed] == [
        ("biz_bare", False),
        ("biz_orders", False),
    ]
    assert (
        "create_time, creator, deleted"
        in refused("datamodel_import", tableNames=["biz_orders", "biz_bare"]).message
    )
    assert dry.rehearse("datamodel_import", tableNames=["biz_orders"])["list"][0]["id"] < 0
    assert use("datamodel_list")["total"] == 0

    assert use("datamodel_import", tableNames=["biz_orders"])["total"] == 1
    after = use("datamodel_structure", tableName="biz_orders")
    assert after["columns"] == before["columns"]
    assert sorted(after["indexes"], key=str) == sorted(before["indexes"], key=str)
    assert use("datamodel_import", tableNames=["biz_orders"])["list"][0]["skipped"] is True


def test_a_table_that_is_unique_for_each_creator_is_not_taken_for_unique_throughout(
    make_table, refused, sql, tenant
):
    make_table("biz_hours", column("day", "DATE"))
    Table.rows.of(tenant.pk).delete()
    sql("CREATE UNIQUE INDEX once_a_day ON {biz_hours} (creator, day, deleted)")

    assert "once_a_day holds creator" in refused("datamodel_import", tableNames=["biz_hours"]).message


def test_a_dry_run_makes_nothing_and_knows_what_it_would_have_made(use, dry):
    change = dry.describe("datamodel_create", model=ORDERS)
    made = dry.rehearse("datamodel_create", model=ORDERS)
    assert dry.rehearsal.conflict is None
    update = {"tableName": "biz_orders", "addColumns": [column("note")]}

    assert (change.target, str(change.summary)) == ("biz_orders", "Create the table biz_orders")
    assert len(change.detail_json["columns"]) == len(change.detail_json["ddl"]) == 3
    assert dry.rehearse("datamodel_create", model=ORDERS) == made | {"skipped": True}
    assert dry.rehearsal.conflict.type == "TABLE_ALREADY_EXISTS"
    assert "ADD COLUMN" in dry.describe("datamodel_update", **update).detail_json["ddl"][0]
    assert dry.rehearse("datamodel_update", **update) == made | {"columnCount": 4}
    assert dry.refusal("datamodel_create", model=ORDERS) == "TABLE_ALREADY_EXISTS"
    assert dry.describe("datamodel_update", **update | {"tableName": "biz_none"}).detail_json["ddl"] == []
    assert dry.refusal("datamodel_update", **update | {"tableName": "biz_none"}) == "TABLE_NOT_FOUND"

    late = {"tableName": "biz_late", "columns": [column("a", defaultValue=Unknown("{{a}}"))]}
    assert dry.describe("datamodel_create", model=late).detail_json["ddl"]
    with pytest.raises(NotProbed):
        dry.rehearse("datamodel_create", model=late)
    assert use("datamodel_physical_tables")["total"] == use("datamodel_list")["total"] == 0
