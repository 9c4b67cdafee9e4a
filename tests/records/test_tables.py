def test_an_identical_repeat_is_skipped(use, make_table):
    table = make_table()
    again = use("datamodel_create", model=table.spec.model_dump())
    assert again == {"id": table.pk, "tableName": "biz_orders", "columnCount": 3, "skipped": True}
