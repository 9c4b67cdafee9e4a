from html import unescape

from tests.support.records import column

TABLES = "/admin/records/table/"


def lines(prefix, *rows):
    data = {f"{prefix}-TOTAL_FORMS": len(rows), f"{prefix}-INITIAL_FORMS": 0}
    return data | {f"{prefix}-{n}-{key}": value for n, row in enumerate(rows) for key, value in row.items()}


def text(response):
    assert response.status_code == 200
    return unescape(response.content.decode())


def test_an_administrator_makes_and_changes_a_table(client, owner, use):
    client.force_login(owner)
    typed = {"tableName": "biz_items", "tableComment": "<b>Stock</b>"}
    typed |= lines(
        "columns", column("sku", required="on"), column("tags", "JSON", defaultValue="[]"), column("")
    )
    typed |= lines("indexes", {"columnNames": "sku", "indexType": "UNIQUE"})

    assert "Show the SQL" in text(client.get(TABLES + "add/"))
    assert "starts with biz_" in text(client.post(TABLES + "add/", typed | {"tableName": "items"}))
    assert "not among the columns" in text(
        client.post(TABLES + "add/", typed | {"indexes-0-columnNames": "x"})
    )
    longer = text(client.post(TABLES + "add/", typed | {"_more": "columns"}))
    assert "columns-7-columnName" in longer and "is required" not in longer
    assert "CREATE TABLE" in text(client.post(TABLES + "add/", typed | {"_preview": ""}))
    assert use("datamodel_list")["total"] == 0

    page = client.post(TABLES + "add/", typed).url
    table = page.removesuffix("change/")
    client.post(table + "add-columns/", lines("columns", column("price", "DECIMAL", defaultValue="1")))
    client.post(table + "columns/sku/", {"columnType": "STRING", "length": 20})
    refusal = client.post(table + "columns/sku/", {"columnType": "TEXT"})

    assert "cannot hold sku" in text(refusal)
    assert "DECIMAL(18,2)" in text(client.get(page))
    assert "&lt;b&gt;Stock" in client.get(TABLES).content.decode()
    columns = use("datamodel_structure", tableName="biz_items")["columns"]
    assert [(each["length"], each["nullable"], each["defaultValue"]) for each in columns] == [
        (20, True, None),
        (None, True, []),
        (18, True, "1.00"),
    ]


def test_a_column_keeps_the_texts_that_its_page_cannot_hold(client, owner, use, make_table):
    empty, long = column("a", defaultValue=""), column("b", defaultValue="x\ny", columnComment="p\nq")
    page = f"{TABLES}{make_table('biz_notes', empty, long).pk}/columns/"
    client.force_login(owner)

    def saved(name, **typed):
        assert (
            client.post(f"{page}{name}/", {"columnType": "STRING", "length": 9, **typed}).status_code == 302
        )
        [found] = (
            c for c in use("datamodel_structure", tableName="biz_notes")["columns"] if c["columnName"] == name
        )
        return found["defaultValue"], found["columnComment"]

    assert saved("a") == ("", "")
    assert saved("b", defaultValue="xy", columnComment="pq") == ("x\ny", "p\nq")
    assert saved("b") == (None, "")


def test_the_pages_keep_to_the_tenant_and_its_permissions(client, make_table, teammate, outsider):
    table = f"{TABLES}{make_table().pk}/"
    pages = [table + "change/", table + "add-columns/", table + "columns/sku/"]
    teammate.is_staff, teammate.permissions = True, ["agent:datamodel:query"]
    teammate.save()

    client.force_login(outsider)
    assert "biz_orders" not in text(client.get(TABLES))
    assert [client.get(page).status_code for page in pages] == [404] * 3

    client.force_login(teammate)
    assert [client.get(page).status_code for page in [*pages, TABLES + "add/"]] == [200, 403, 403, 403]
    assert client.post(table + "delete/", {"post": "yes"}).status_code == 403
