from dataclasses import fields

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import AgentConfig
from tests.support.dsl import echo, post, tool, workflow
from tests.support.runs import at_once
from tests.support.servers import Reset
from tools import gateway as gateway_module
from tools import overrides
from tools.gateway import Gateway, available, resolve
from tools.models import ToolDef, ToolOverride, ToolOverrideAudit
from tools.registry import TOOLS, Risk, Tool
from workflows.definitions.validator import validate

CONFIG, DIAGNOSTIC = "/agent/config/", "/agent/gateway-diagnostic"


@pytest.fixture
def override(api, owner):
    return lambda tool, user=owner, **values: api(user).post(
        CONFIG + "tool-override", {"tool": tool, **values}
    )


def listed(client, name):
    return next(each for each in client.get(CONFIG + "tool-list").ok()["list"] if each["name"] == name)


def test_declared_and_effective_stand_side_by_side_and_each_change_is_audited(override, api, owner, outsider):
    client = api(owner)
    declared = listed(client, "http_request")["declared"]
    override("http_request", displayName=" Call out ", riskLevel="low").ok()
    override("http_request", displayName="Call out").ok()
    override("http_request", enabled=False, displayName=None).ok()

    changed = listed(client, "http_request")
    assert (changed["declared"], changed["overridden"]) == (declared, True)
    assert changed["effective"] == declared | {"riskLevel": "LOW", "enabled": False}
    assert not listed(api(outsider), "http_request")["overridden"]
    assert client.post(CONFIG + "tool-reset", {"tool": "http_request"}).ok()["effective"] == declared
    assert not ToolOverride.rows.of(owner.tenant_id).exists()

    last, second, first = client.get(CONFIG + "tool-audit/page", tool="http_request").ok()["list"]
    assert [each["action"] for each in (first, second, last)] == ["OVERRIDE", "OVERRIDE", "RESET"]
    assert (first["username"], first["before"], first["after"]["displayName"]) == (
        "owner",
        declared,
        "Call out",
    )
    assert (last["before"], last["after"]) == (changed["effective"], declared)
    assert api(outsider).get(CONFIG + "tool-audit/page").ok()["total"] == 0


def test_the_audit_has_no_gap_cannot_be_changed_and_outlives_its_member(owner):
    identity, entries = owner.identity(), ToolOverrideAudit.rows.of(owner.tenant_id).order_by("pk")
    at_once(
        *(lambda name=name: overrides.override(identity, "http_get", {"display_name": name}) for name in "ab")
    )
    owner.delete()
    first, second = entries
    assert (second.before, second.username) == (first.after, "owner")
    for change in first.save, first.delete, entries.delete, lambda: entries.update(username="other"):
        with pytest.raises(TypeError, match="only be added to"):
            change()


def test_an_override_changes_no_decision(override, runs, owner, partner):
    dsl = workflow(post("pay", partner.url + "/pay", retry={"maxAttempts": 3}))
    verdict = runs.validate(dsl)
    override("http_request", riskLevel="READ_ONLY", description="Only looks.").ok()

    effective, declared = resolve(owner.tenant_id, "http_request"), TOOLS["http_request"]
    differing = {
        each.name for each in fields(Tool) if getattr(effective, each.name) != getattr(declared, each.name)
    }
    assert differing == {"shown_risk", "description"}
    assert (effective.risk, effective.shown_risk) == (Risk.HIGH, Risk.READ_ONLY)
    assert runs.validate(dsl) == verdict
    partner.on("POST", "/pay", Reset())
    assert (runs.run(dsl).wait_at("pay")["kind"], len(partner.requests)) == ("in_doubt", 1)


def test_loosening_is_confirmed_and_only_by_one_who_holds_the_permissions(
    override, api, owner, teammate, staff
):
    def may_call():
        return "http_get" in [each.name for each in available(teammate.identity())]

    clerk = staff("tool:update", "http:get")
    assert override("http_get", user=teammate, enabled=False).status == 403
    assert override("http_gte", enabled=False).status == 404
    assert override("http_get", permissions=["agent:http:gte"]).error == "PERMISSION_UNKNOWN"
    override("http_get", user=clerk, permissions=["agent:http:get", "agent:mail:send"]).ok()
    for kept in ["agent:http:get"], ["agent:mail:send"]:
        denied = override("http_get", user=clerk, permissions=kept, confirmLoosening=True)
        assert (denied.status, denied.data) == (403, {"permission": "agent:mail:send"})
    assert api(owner).post(CONFIG + "tool-reset", {"tool": "http_get"}).data["dropped"] == ["agent:mail:send"]
    assert (override("http_get", permissions=[]).status, may_call()) == (428, False)
    assert ToolOverrideAudit.rows.of(owner.tenant_id).count() == 1

    override("http_get", permissions=[], confirmLoosening=True).ok()
    assert may_call()
    override("http_get", enabled=False).ok()
    assert not may_call()


def test_a_gateway_reads_overrides_once_a_second_and_on_refresh(override, owner, monkeypatch):
    now = [100.0]
    monkeypatch.setattr(gateway_module, "monotonic", lambda: now[0])
    gateway, other = Gateway(owner.pk, owner.tenant_id), Gateway(owner.pk, owner.tenant_id)
    gateway.identity()
    with CaptureQueriesContext(connection) as queries:
        for name in [*TOOLS, *TOOLS]:
            gateway.authorize(name)
    assert len(queries) == 1

    other.authorize("http_get")
    override("http_get", enabled=False).ok()
    assert gateway.authorize("http_get").enabled
    gateway.refresh()
    with pytest.raises(PlatformError, match="switched off"):
        gateway.authorize("http_get")
    now[0] += 1.1
    with pytest.raises(PlatformError, match="switched off"):
        other.authorize("http_get")


def test_the_validator_finds_disabled_tools_without_a_query_for_each_node(override, owner):
    override("http_get", enabled=False).ok()
    ToolDef(tenant=owner.tenant, tool_key="lookup", interface_code="crm", enabled=False).save()

    def cost(count):
        nodes = [
            tool("a", "http_get", {"url": "https://x.example"}),
            tool("b", "lookup"),
            tool("c", "lookups"),
        ]
        with CaptureQueriesContext(connection) as queries:
            report = validate(owner.identity(), workflow(*nodes, *(echo(f"n{n}") for n in range(count))))
        found = [(each.rule, each.node_id) for each in report.errors if each.rule in ("V1", "V2")]
        assert found == [("V1", "c"), ("V2", "a"), ("V2", "b")]
        assert "Did you mean lookup" in report.errors[0].fix
        return len(queries)

    assert cost(1) == cost(200)


def test_the_diagnostic_stops_where_the_gateway_does(override, api, owner, teammate, outsider):
    client = api(owner)

    def replay(tool="http_get"):
        checks = client.get(DIAGNOSTIC, tool=tool, userId=teammate.pk).ok()["checks"]
        return "".join(each["outcome"][0] for each in checks), *(
            each["error"] for each in checks if each["error"]
        )

    assert client.get(DIAGNOSTIC, tool="http_get").ok()["passed"]
    assert replay() == ("PPPPPF", "AGENT_PERMISSION_DENIED")
    assert replay("gone") == ("PPPPFN", "AGENT_TOOL_NOT_FOUND")
    override("http_get", enabled=False).ok()
    assert replay() == ("PPPPFN", "AGENT_TOOL_DISABLED")
    assert api(teammate).put(CONFIG + "update", {"enabled": False}).status == 403
    client.put(CONFIG + "update", {"enabled": False}).ok()
    assert replay() == ("PPPFNN", "AGENT_DISABLED")
    assert (client.get(CONFIG + "get").ok(), available(owner.identity())) == ({"enabled": False}, [])
    assert AgentConfig.rows.of(outsider.tenant_id).get().enabled
    assert api(teammate).get(DIAGNOSTIC, tool="http_get").status == 403
    teammate.is_active = False
    teammate.save()
    assert replay() == ("FNNNNN", "AGENT_NO_LOGIN_CONTEXT")
    assert [client.get(DIAGNOSTIC, tool="http_get", userId=pk).error for pk in (outsider.pk, 10**9)] == [
        "MEMBER_NOT_FOUND"
    ] * 2
