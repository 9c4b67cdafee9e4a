import html

import pytest

from agent_platform.tenancy.secrets import store_secret
from tools.interfaces.models import DataInterface
from tools.models import ToolDef

PAGES = "/admin/interfaces/datainterface/"
FORM = {
    "code": "crm",
    "method": "POST",
    "url": "https://crm.example/leads/{{id}}",
    "headers": "Authorization: Bearer {{secret:crm}}\r\n\r\nX-Time:  10:30 ",
    "params_schema": '{"properties": {"id": {"type": "integer"}}}',
}


@pytest.fixture(autouse=True)
def logged_in(client, owner):
    client.force_login(owner)


def test_an_interface_is_saved_only_if_it_can_work(client, tenant):
    store_secret(tenant.pk, "crm", "value", ["crm.example"])
    for typed, cause in [
        ({"code": "a b"}, "Use letters, digits"),
        ({"url": "https://{{host}}/a"}, "Write out the scheme, host and port"),
        ({"url": "https://crm.example{{rest}}"}, "Write out the scheme, host and port"),
        ({"url": "crm.example/a"}, "must start with http"),
        ({"url": "https://crm.example/{id}"}, "two braces"),
        ({"url": "https://crm.example/{{$.id}}"}, "neither a parameter"),
        ({"url": "https://crm.example/{{key}}"}, "A template uses key"),
        ({"url": "https://other.example/"}, "may not be sent to other.example"),
        ({"headers": "X-Key: {{secret:gone}}"}, "no secret named 'gone'"),
        ({"headers": "User-Agent: {{secret:crm}}"}, "follows redirects"),
        ({"headers": "Host: other.example"}, "set by the platform"),
        ({"headers": "X-A: 1\nx-a: 2"}, "Line 2 must be"),
        ({"params_schema": "{,}"}, "line 1, column 2"),
        ({"params_schema": '{"type": "array"}'}, "must describe an object"),
        ({"method": "DELETE", "read_only": "on"}, "Only a GET or a POST"),
    ]:
        assert cause in html.unescape(client.post(PAGES + "add/", FORM | typed).text)
    assert not DataInterface.rows.of(tenant.pk).exists()

    assert client.post(PAGES + "add/", FORM).status_code == 302
    saved = DataInterface.rows.of(tenant.pk).get()
    assert saved.headers == {"Authorization": "Bearer {{secret:crm}}", "X-Time": "10:30"}
    assert "already exists" in client.post(PAGES + "add/", FORM).text
    client.post(f"{PAGES}{saved.pk}/change/", FORM | {"code": "other", "headers": "", "params_schema": ""})
    saved.refresh_from_db()
    assert (saved.code, saved.headers, saved.params_schema) == ("crm", {}, {})


def test_the_test_button_reads_at_once_and_warns_before_a_write(client, register, partner):
    find, add = register("find", "GET /a/{{id}}"), register("add", "POST /a")
    partner.on("GET", "/a/7", {"name": "<b>"})
    partner.on("POST", "/a", {})

    def send(interface, **more):
        values = {"params": '{"id": 7}', "digest": interface.binding.digest, **more}
        return client.post(f"{PAGES}{interface.pk}/test/", values).text

    assert "&lt;b&gt;" in send(find)
    assert "answered 404" in send(find, params='{"id": 8}')
    assert "A test is a real call" in client.get(f"{PAGES}{add.pk}/test/").text
    assert "Tick this to call it" in send(add)
    assert "edited meanwhile" in send(add, really="on", digest="older")
    assert [each.method for each in partner.requests] == ["GET", "GET"]
    assert "Answered 200" in send(add, really="on")
    assert partner.requests[-1].json == {"id": 7}


def test_the_pages_keep_to_the_tenant_and_its_permissions(client, register, partner, staff, outsider, tenant):
    interface = register("find", "GET /a", headers={"X-A": "1"})
    page = f"{PAGES}{interface.pk}/"
    ToolDef(tenant=tenant, tool_key="lookup", interface_code="find").save()
    assert "Custom tool: lookup" in client.post(page + "delete/", {"post": "yes"}).text

    client.force_login(staff("interface:query"))
    assert client.get(page + "change/").status_code == 200
    assert client.post(page + "change/", FORM).status_code == 403
    assert "lacks the permission agent:interface:read" in client.post(page + "test/", {"digest": "x"}).text
    client.force_login(outsider)
    assert [client.get(page + each).status_code for each in ("change/", "test/")] == [404, 404]
    assert partner.requests == []
