import json

import pytest

from agent_platform.tenancy.models import Role
from tests.records.test_forms import allow, draft, field, live
from tools.records.models import Form, Menu

FORMS = "/admin/records/form/"


@pytest.fixture
def admin(client, owner):
    client.force_login(owner)
    return client


def test_a_form_is_added_edited_published_and_deleted(admin, make_table, owner, tenant):
    buyers = Role.rows.of(tenant.pk).create(tenant=tenant, name="Buyers", permissions=["agent:http:get"])
    admin.post("/admin/records/menu/add/", {"name": "Purchasing", "position": 0})
    admin.post(FORMS + "add/", {"code": "orders", "name": "Orders", "table": make_table().pk})
    page = f"{FORMS}{Form.rows.of(tenant.pk).get().pk}/"
    text = admin.get(page + "change/").context["adminform"].form["text"].value()
    assert [each["widget"] for each in json.loads(text)] == ["text", "number", "number"]

    admin.post(page + "change/", {"name": "Sales", "text": text.replace("Sku", "Item"), "seen_revision": 1})
    choices = {"menu": Menu.rows.of(tenant.pk).get().pk, "roles": [buyers.pk]}
    assert "changed since you opened it" in admin.post(page + "publish/", choices | {"seen_revision": 1}).text
    assert admin.post(page + "publish/", choices | {"seen_revision": 2}).url == "/forms/orders"

    assert (live(owner).name, live(owner).fields[0].title) == ("Sales", "Item")
    assert "form:orders:export" in Role.rows.of(tenant.pk).get().permissions
    assert "Purchasing" in admin.get("/forms/").text
    assert "/forms/orders" in admin.get(FORMS).text

    admin.post(page + "delete/", {"post": "yes"})
    assert not Form.rows.of(tenant.pk).exists()
    assert Role.rows.of(tenant.pk).get().permissions == ["agent:http:get"]


def test_a_refused_save_keeps_what_was_typed_and_changes_nothing(admin, use, make_table):
    table = make_table()
    page = f"{FORMS}{use('form_save_draft', **draft())['id']}/change/"
    before = use("form_get", code="orders")
    for text, seen, words in [
        ("[{", 1, "not valid JSON at line 1"),
        (json.dumps([{"field": "sku"}]), 1, "fields[0].widget"),
        (json.dumps([field("skuu")]), 1, "Did you mean sku?"),
        (json.dumps([field("sku")]), 0, "changed since you opened it"),
    ]:
        response = admin.post(page, {"name": "Typed", "text": text, "seen_revision": seen})
        assert words in response.text
        assert response.context["adminform"].form["text"].value() == text
    assert (
        "already exists"
        in admin.post(FORMS + "add/", {"code": "Orders", "name": "B", "table": table.pk}).text
    )
    assert use("form_get", code="orders") == before


def test_others_cannot_see_or_publish_a_form(client, use, make_table, teammate, outsider):
    table = make_table()
    page = f"{FORMS}{use('form_save_draft', **draft())['id']}/"
    client.force_login(outsider)
    assert client.get(page + "change/").status_code == 404
    assert client.post(page + "publish/", {"seen_revision": 1}).status_code == 404
    assert "valid choice" in client.post(FORMS + "add/", {"code": "a", "name": "A", "table": table.pk}).text

    teammate.is_staff = True
    allow(teammate, "agent:form:query")
    client.force_login(teammate)
    assert "quantity" in client.get(page + "change/").text
    assert client.post(page + "publish/", {"seen_revision": 1}).status_code == 403
    assert use("form_get", code="orders")["status"] == "DRAFT"
