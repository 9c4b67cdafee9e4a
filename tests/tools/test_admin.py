import pytest

from tools.gateway import resolve
from tools.models import ToolDef, ToolOverrideAudit

TOOLS, AUDIT, DEFS = (f"/admin/tools/{each}/" for each in ("tooloverride", "tooloverrideaudit", "tooldef"))
OVERRIDE = TOOLS + "http_get/override/"


@pytest.fixture(autouse=True)
def logged_in(client, owner):
    client.force_login(owner)


def test_an_override_asks_before_loosening_and_shows_in_the_list_and_the_audit(client, tenant, outsider):
    form = {"enabled": "on", "display_name": "<b>Read", "shown_risk": "HIGH"}
    assert "confirm_loosening" not in client.get(OVERRIDE).text
    asked = client.post(OVERRIDE, form).text
    assert "Members without agent:http:get could then call http_get" in asked
    assert 'name="confirm_loosening"' in asked
    assert resolve(tenant.pk, "http_get").permissions == ("agent:http:get",)

    shown = client.post(OVERRIDE, form | {"confirm_loosening": "on"}, follow=True).text
    assert all(f"<mark>{each}</mark>" in shown for each in ("&lt;b&gt;Read", "High", "Any member"))
    assert "agent:http:get → Any member" in client.get(AUDIT).text
    assert "<mark>" not in client.post(OVERRIDE, {"reset": ""}, follow=True).text

    entry = f"{AUDIT}{ToolOverrideAudit.rows.of(tenant.pk).get(action='RESET').pk}/"
    assert "High → Read-only" in client.get(entry + "change/").text
    assert {
        client.post(page, {"post": "yes"}).status_code
        for page in (entry + "change/", entry + "delete/", AUDIT + "add/")
    } == {403}
    client.force_login(outsider)
    assert client.get(entry + "change/").status_code == 404


def test_a_custom_tool_passes_the_same_checks_as_by_the_api(client, tenant, register, staff):
    register("add", "POST /leads")
    form = {"tool_key": "lead", "interface_code": "add", "risk_level": "HIGH", "enabled": "on"}
    assert "name of a built-in tool" in client.post(DEFS + "add/", form | {"tool_key": "http_get"}).text
    assert "cannot be READ_ONLY" in client.post(DEFS + "add/", form | {"risk_level": "READ_ONLY"}).text
    client.post(DEFS + "add/", form)
    page = f"{DEFS}{ToolDef.rows.of(tenant.pk).get().pk}/change/"
    assert page in client.get(TOOLS).text

    assert 'name="confirm_loosening"' in client.post(page, form).text
    assert resolve(tenant.pk, "lead").permissions == ("tool:lead",)
    client.post(page, form | {"confirm_loosening": "on"})
    assert resolve(tenant.pk, "lead").permissions == ()
    client.force_login(staff("tool-def:query"))
    assert (client.get(page).status_code, client.post(page, form).status_code) == (200, 403)


def test_the_diagnostic_and_the_other_pages_need_their_permissions(client, teammate, outsider, staff):
    page = TOOLS + "diagnostic/"
    assert (
        "teammate lacks the permission" in client.get(page, {"tool": "http_get", "member": teammate.pk}).text
    )
    assert "outsider" not in client.get(page, {"tool": "http_get", "member": outsider.pk}).text
    assert client.get(TOOLS + "gone/override/").status_code == 404
    client.force_login(staff("tool:query"))
    assert [client.get(each).status_code for each in (TOOLS, OVERRIDE, page, DEFS)] == [200, 403, 403, 403]
