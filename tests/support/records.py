"""Business tables and published forms, in one line each."""

from unittest.mock import ANY

import pytest

from tools.records.models import Table

STAMPS = dict.fromkeys(["creator", "create_time", "update_time"], ANY)


def column(name, kind="STRING", **more):
    return {"columnName": name, "columnType": kind, **more}


def unique(*names):
    return {"indexType": "UNIQUE", "columnNames": list(names)}


ORDER_COLUMNS = [column("sku", length=40), column("quantity", "INT"), column("price", "DECIMAL")]


@pytest.fixture
def make_table(use, owner):
    """`make_table()` is biz_orders, with a unique sku, a quantity and a price. Or name it and its columns."""

    def make(name="biz_orders", *columns, indexes=(), user=owner):
        model = {"tableName": name, "columns": list(columns), "indexes": list(indexes)}
        if not columns:
            model |= {"columns": ORDER_COLUMNS, "indexes": [unique("sku")]}
        return Table.rows.of(user.tenant_id).get(pk=use("datamodel_create", user=user, model=model)["id"])

    return make


_WIDGETS = {
    **dict.fromkeys(["TINYINT", "INT", "LONG", "DECIMAL"], "number"),
    "BOOLEAN": "switch",
    "DATE": "date",
    "DATETIME": "datetime",
    "STRING": "text",
}


@pytest.fixture
def make_form(use, owner, make_table):
    """`make_form()` publishes `orders` over `make_table()`, with a field for each column, and gives its code.

    `make_form("notes", table, text={"required": True})` names the table, and sets what it will of a field.
    """

    def make(code="orders", table=None, /, *, user=owner, **settings):
        table = table or make_table(f"biz_{code}", user=user)
        fields = [
            {"field": name, "title": name.title(), "widget": _WIDGETS.get(each.column_type, "textarea")}
            | settings.get(name, {})
            for name, each in table.spec.by_name.items()
        ]
        use("form_save_draft", user=user, code=code, name=code.title(), mainTable=table.name, fields=fields)
        use("form_publish_bundle", user=user, code=code)
        return code

    return make
