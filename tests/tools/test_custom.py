from time import monotonic

import pytest

from agent_platform.effects import Effect
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import Role
from agent_platform.tenancy.permissions import catalogue
from tests.support.dsl import tool, workflow
from tools.changes import ChangeKind, Rehearsal, Unknown
from tools.gateway import Gateway, checked_args, resolve
from tools.registry import Risk

DEFS = "/agent/tool-def/"
SCHEMA = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "note": {"type": "string", "default": "none"}},
    "required": ["id"],
    "additionalProperties": False,
}


@pytest.fixture
def create(api, owner, register, partner):
    register("add", "POST /leads", params_schema=SCHEMA, idempotent=True)
    register("find", "GET /leads")
    partner.on("POST", "/leads", {"ok": True})
    partner.on("GET", "/leads", [])

    def post(code="add", user=owner, **values):
        return api(user).post(DEFS + "create", {"toolKey": "lead", "config": {"code": code}, **values})

    return post


def pinned_now(user):
    """Calls the tool as a run that began now would."""
    pinned = {each.name: each.digest for each in resolve(user.tenant_id, "lead").bindings(user.tenant_id, {})}
    return lambda: Gateway(user.pk, user.tenant_id, pinned=pinned).call(
        "lead", {"id": 1}, idempotency_key="k", deadline=monotonic() + 30
    )


def test_a_custom_tool_runs_in_a_workflow_and_under_its_own_permission(
    create, runs, use, refusal, teammate, outsider, partner
):
    create().ok()
    run = runs.run(workflow(tool("add", "lead", {"id": "{{id}}"}), inputs="id"), id=7)
    assert (run.state["add"]["body"], partner.requests[0].json) == ({"ok": True}, {"id": 7, "note": "none"})
    assert refusal("lead", note=1, idd=2).data["problems"] == [
        {"path": "note", "message": "1 is not of type 'string'."},
        {"path": "id", "message": "This is required. Add it."},
        {"path": "idd", "message": "This key is unknown. Choose from: id, note."},
    ]
    assert refusal("lead", user=outsider, id=1).code == "AGENT_TOOL_NOT_FOUND"
    assert refusal("lead", user=teammate, id=1).data == {"permission": "tool:lead"}
    assert "tool:lead" in catalogue(teammate.tenant_id).keys() - catalogue(outsider.tenant_id).keys()
    teammate.permissions = ["tool:lead"]
    teammate.save()
    assert use("lead", user=teammate, id=1)["status"] == 200


def test_the_routes_create_read_change_and_delete_within_the_tenant(create, api, owner, outsider, refusal):
    client, tool_id = api(owner), create(toolKey=" Lead ", displayName="Add a prospect", groupName="CRM").ok()
    shown = client.get(DEFS + "get", id=tool_id).ok()
    assert (shown["toolKey"], shown["riskLevel"], shown["config"], shown["paramsSchema"]) == (
        "Lead",
        "HIGH",
        {"code": "add"},
        SCHEMA,
    )
    assert [client.get(DEFS + "page", keyword=word).ok()["total"] for word in ("lEAD", "PROSP", "x")] == [
        1,
        1,
        0,
    ]
    assert client.put(DEFS + "update", {"id": tool_id, "toolKey": "other"}).status == 400
    assert client.put(DEFS + "update", {"id": tool_id, "permissions": []}).status == 428
    assert client.post("/agent/config/tool-override", {"tool": "Lead"}).error == "AGENT_TOOL_NOT_BUILT_IN"
    edited = client.put(DEFS + "update", {"id": tool_id, "enabled": False, "riskLevel": "low"}).ok()
    assert (edited["groupName"], edited["riskLevel"], edited["permissions"]) == ("CRM", "LOW", ["tool:Lead"])
    assert refusal("Lead", id=1).code == "AGENT_TOOL_DISABLED"

    other = api(outsider)
    tries = [
        other.get(DEFS + "get", id=tool_id),
        other.put(DEFS + "update", {"id": tool_id}),
        other.delete(DEFS + "delete", id=tool_id),
    ]
    assert ([each.status for each in tries], other.get(DEFS + "page").ok()["total"]) == ([404] * 3, 0)
    client.delete(DEFS + "delete", id=tool_id).ok()
    assert refusal("Lead", id=1).code == "AGENT_TOOL_NOT_FOUND"


def test_a_deleted_tools_permission_does_not_open_the_next_tool_with_its_key(
    create, api, client, owner, teammate, tenant
):
    client.force_login(owner)
    role = Role.rows.of(tenant.pk).create(tenant=tenant, name="Sales")
    teammate.roles.add(role)
    pages = "/admin/tools/tooldef/"
    for delete in (
        lambda pk: api(owner).delete(DEFS + "delete", id=pk).ok(),
        lambda pk: client.post(f"{pages}{pk}/delete/", {"post": "yes"}),
        lambda pk: client.post(pages, {"action": "delete_selected", "_selected_action": pk, "post": "yes"}),
    ):
        tool_id = create().ok()
        for holder in role, teammate:
            holder.permissions = ["tool:lead", "agent:http:get"]
            holder.save()
        delete(tool_id)
        teammate.refresh_from_db()
        assert teammate.identity().permissions == {"agent:http:get"}


def test_a_tool_that_would_mislead_or_give_away_too_much_is_refused(create, staff, outsider):
    for values, cause in [
        ({"toolKey": "HTTP_get"}, "name of a built-in tool"),
        ({"toolKey": "add lead"}, "A key is a letter"),
        ({"riskLevel": "READ_ONLY"}, "cannot be READ_ONLY"),
        ({"riskLevel": "SAFE"}, "not a valid choice"),
        ({"displayName": "\ud800"}, "displayName"),
        ({"code": "ad"}, "Did you mean add"),
        ({"user": outsider}, "no data interface"),
        ({"permissions": ["agent:nothing"]}, "no permission agent:nothing"),
        ({"paramsSchema": {"required": "id"}}, "parameter schema is not valid"),
        (
            {"user": staff("tool-def:create"), "permissions": []},
            "lacks the permission agent:interface:invoke",
        ),
    ]:
        assert cause in create(**values).msg
    create().ok()
    assert create().error == "AGENT_TOOL_KEY_TAKEN"


def test_a_read_only_tool_never_becomes_a_write_unnoticed(create, api, owner, refusal, register, partner):
    interface = register("search", "GET /leads")
    tool_id = create("search", riskLevel="READ_ONLY").ok()
    found, call = resolve(owner.tenant_id, "lead"), pinned_now(owner)
    assert (found.risk, found.effect, call()["body"]) == (Risk.READ_ONLY, Effect.READ, [])

    interface.read_only = False
    interface.save()
    assert refusal("lead").code == "DATA_INTERFACE_WRITES"
    api(owner).put(DEFS + "update", {"id": tool_id, "enabled": False}).ok()
    api(owner).put(DEFS + "update", {"id": tool_id, "enabled": True, "riskLevel": "HIGH"}).ok()
    with pytest.raises(PlatformError, match="The tool lead has been edited"):
        call()
    assert len(partner.requests) == 1


def test_a_write_is_bound_to_the_tool_and_its_interface_and_describes_itself(
    create, api, owner, register, partner
):
    interface = register("put", "POST /leads", idempotent=True)
    tool_id = create("put", paramsSchema=SCHEMA).ok()
    found, late = resolve(owner.tenant_id, "lead"), Unknown("{{id}}")
    bound = [(each.name, each.repeatable) for each in found.bindings(owner.tenant_id, {})]
    assert bound == [("tool:lead", True), ("interface:put", True)]
    assert found.detail.change_kind is ChangeKind.DATA_INTERFACE
    change = found.describe(Rehearsal(owner.identity()), checked_args(found, {"id": late}))
    assert (change.target, change.detail_json["params"]) == ("put", {"id": late, "note": "none"})
    with pytest.raises(PlatformError, match="id: This is required"):
        checked_args(found, {"note": late})

    call = pinned_now(owner)
    interface.method = "PUT"
    interface.save()
    with pytest.raises(PlatformError, match="The interface put has been edited"):
        call()
    api(owner).put(DEFS + "update", {"id": tool_id, "config": {"code": "add"}}).ok()
    with pytest.raises(PlatformError, match="The tool lead has been edited"):
        call()
    assert partner.requests == []
