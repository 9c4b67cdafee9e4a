import csv
import json
from io import StringIO

import pytest
from asgiref.sync import async_to_sync

from tests.records.test_forms import allow, draft, field
from tests.support.records import STAMPS, column, unique
from tools.changes import Rehearsal
from tools.records import rows
from tools.records.export import Export
from tools.records.forms import published

API = "/agent/form-data/"


@pytest.fixture(autouse=True)
def orders(use, make_table):
    make_table(
        "biz_orders",
        column("sku"),
        column("price", "DECIMAL"),
        column("note", "TEXT"),
        indexes=[unique("sku")],
    )
    fields = field("sku", searchable=True, title="=SKU"), field("price", "number"), field("note", "textarea")
    use("form_save_draft", **draft(*fields))
    use("form_publish_bundle", code="orders")


def add(client, **data):
    return client.post(API + "create", {"code": "orders", "data": data}).ok()["id"]


def test_rows_are_added_changed_found_and_deleted(api, owner):
    client = api(owner)
    first, second = add(client, sku="A", price="9.5"), add(client, sku="B", price=20)
    client.put(API + "update", {"code": "orders", "id": first, "data": {"note": "Soon"}}).ok()
    upsert = {"code": "orders", "data": {"sku": "B", "price": 30}, "matchOn": ["sku"]}
    assert client.post(API + "create", upsert).ok() == {"id": second, "created": False}

    def skus(**query):
        return [row["sku"] for row in client.get(API + "page", code="orders", **query).ok()["list"]]

    row = {"id": first, "sku": "A", "price": "9.50", "note": "Soon"}
    assert client.get(API + "get", code="orders", pk=first).ok() == row | STAMPS
    assert skus(sortField="price", sortOrder="desc", pageSize=1, pageNo=2) == ["A"]
    assert skus(conditions=json.dumps([{"field": "price", "operator": "GT", "value": 25}])) == ["B"]
    assert skus(keyword="b") == ["B"]
    client.delete(API + "delete", code="orders", id=first).ok()
    assert client.get(API + "get", code="orders", id=first).status == 404
    assert API + "export" in json.loads(client.get("/agent/schema").response.content)["paths"]


def test_each_route_needs_its_own_permission_and_its_own_tenant(api, owner, teammate, outsider):
    pk = add(api(owner), sku="A")
    calls = [
        ("query", lambda client: client.get(API + "get", code="orders", id=pk)),
        ("query", lambda client: client.get(API + "page", code="orders")),
        ("export", lambda client: client.get(API + "export", code="orders")),
        ("create", lambda client: client.post(API + "create", {"code": "orders", "data": {"sku": "B"}})),
        (
            "update",
            lambda client: client.put(API + "update", {"code": "orders", "id": pk, "data": {"price": 1}}),
        ),
        ("delete", lambda client: client.delete(API + "delete", code="orders", id=pk)),
    ]
    for verb, call in calls:
        allow(teammate, *(f"form:orders:{other}" for other, _ in calls if other != verb))
        assert (call(api(teammate)).status, call(api(outsider)).status) == (403, 404), verb
        allow(teammate, f"form:orders:{verb}")
        assert call(api(teammate)).status == 200, verb


def test_bad_input_is_refused_with_its_place(api, owner):
    client = api(owner)
    for query, words in [
        ({"conditions": "[{"}, "conditions is not valid JSON"),
        ({"conditions": '[{"field": "sku", "operator": "NEAR"}]'}, "conditions[0].operator"),
        ({"sortField": "prize"}, "Did you mean price?"),
        ({"pageSize": 1001}, "at most 1000"),
    ]:
        answer = client.get(API + "page", code="orders", **query)
        assert (answer.status, words in answer.msg) == (400, True), answer
    assert (
        "price: Must be a number"
        in client.post(API + "create", {"code": "orders", "data": {"price": "x"}}).msg
    )
    assert client.get(API + "export", code="orders", sortField="prize").status == 400


def test_an_export_holds_no_formula_and_keeps_all_else(api, owner):
    client = api(owner)
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t1", "＝1"]
    for text in formulas:
        add(client, sku=text)
    add(client, sku="螺丝", price="-0.1", note='a,"b"\nc')

    response = client.get(API + "export", code="orders").response
    content = b"".join(response.streaming_content)

    assert content.startswith(b"\xef\xbb\xbf")
    assert response["Content-Disposition"] == 'attachment; filename="orders.csv"'
    head, *lines = csv.reader(StringIO(content.decode("utf-8-sig"), newline=""))
    assert head == ["id", "'=SKU", "Price", "Note", *STAMPS]
    assert [line[1] for line in lines[:-1]] == [f"'{text}" for text in formulas]
    assert lines[-1][1:4] == ["螺丝", "-0.10", 'a,"b"\nc']


def test_an_export_is_sent_piece_by_piece_under_asgi(api, owner):
    for sku in "ABCD":
        add(api(owner), sku=sku, note=sku * 40_000)
    identity = owner.identity()
    export = Export(identity, published.find(Rehearsal(identity), "orders"), rows.Search())

    async def received():
        return [chunk async for chunk in export]

    assert [chunk.count(b"\r\n") for chunk in async_to_sync(received)()] == [3, 2]
