"""The routes under `/agent/config/`: the tenant's switch, the list of tools, and overrides."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import AliasChoices, Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, Page, PageQuery, Reply
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import AgentConfig
from tools import overrides
from tools.api.schemas import PermissionChangeBody, Permissions, RiskLevel
from tools.catalog import Catalog
from tools.models import ToolOverrideAudit
from tools.overrides import values_of
from tools.registry import Tool
from tools.sources import QUERY, UPDATE

router = Router("config")


class AgentConfigView(Reply):
    enabled: bool


class AgentConfigBody(Body):
    enabled: bool


@router.get("get", "agent:config:query")
def get(identity: Identity) -> AgentConfigView:
    """The tenant's switch. While it is off, no tool runs and no model is called."""
    return AgentConfigView(enabled=AgentConfig.rows.of(identity.tenant_id).filter(enabled=True).exists())


@router.put("update", "agent:config:update")
def update(identity: Identity, body: AgentConfigBody) -> AgentConfigView:
    """Turns the tenant's switch on or off."""
    rows = AgentConfig.rows.of(identity.tenant_id)
    rows.update_or_create(tenant_id=identity.tenant_id, defaults={"enabled": body.enabled})
    return AgentConfigView(enabled=body.enabled)


class ToolSettingsView(Reply):
    display_name: str
    description: str
    enabled: bool
    permissions: list[str]
    risk_level: RiskLevel = Field(validation_alias=AliasChoices("riskLevel", "shown_risk"))


class ToolView(Reply):
    name: str
    source: str
    """`built_in`, `custom`, or the name of a plug-in's source."""
    custom: bool
    """The tenant defines it, so it has no override."""
    group_name: str
    overridden: bool
    declared: ToolSettingsView
    """Every decision reads this risk."""
    effective: ToolSettingsView
    """Its risk is only shown."""
    args_schema: dict[str, Any]
    result_schema: dict[str, Any]

    @classmethod
    def of(cls, tool: Tool) -> Self:
        declared, effective = values_of(tool.declared), values_of(tool)
        return cls(
            name=tool.name,
            source=tool.source,
            custom=not tool.is_built_in,
            group_name=tool.group_name,
            overridden=declared != effective,
            declared=ToolSettingsView.model_validate(declared),
            effective=ToolSettingsView.model_validate(effective),
            args_schema=tool.args_schema,
            result_schema=tool.result_schema,
        )


@router.get("tool-list", QUERY)
def tool_list(identity: Identity) -> Page[ToolView]:
    """Every tool of every source, with its declared and effective values."""
    tools = list(map(ToolView.of, Catalog(identity.tenant_id).all()))
    return Page[ToolView](list=tools, total=len(tools))


class ToolResetBody(PermissionChangeBody):
    tool: str


class ToolOverrideBody(ToolResetBody):
    display_name: str | None = Field(None, max_length=200)
    description: str | None = Field(None, max_length=2000)
    enabled: bool | None = None
    permissions: Permissions | None = None
    shown_risk: RiskLevel | None = Field(None, alias="riskLevel")
    """The risk that is shown. No decision reads it."""


@router.post("tool-override", UPDATE)
def tool_override(identity: Identity, body: ToolOverrideBody) -> ToolView:
    """Changes a built-in tool. A key that is left out stays, and null restores the declared value."""
    values = {key: getattr(body, key) for key in body.model_fields_set - ToolResetBody.model_fields.keys()}
    return ToolView.of(overrides.override(identity, body.tool, values, confirmed=body.confirm_loosening))


@router.post("tool-reset", UPDATE)
def tool_reset(identity: Identity, body: ToolResetBody) -> ToolView:
    """Restores all of a built-in tool's declared values."""
    return ToolView.of(overrides.reset(identity, body.tool, confirmed=body.confirm_loosening))


class ToolAuditQuery(PageQuery):
    tool: str | None = None


class ToolAuditView(Reply):
    id: int
    tool: str = Field(validation_alias=AliasChoices("tool", "tool_name"))
    action: Literal["OVERRIDE", "RESET"]
    user_id: int
    username: str
    before: ToolSettingsView
    after: ToolSettingsView
    create_time: datetime


@router.get("tool-audit/page", QUERY)
def tool_audit_page(identity: Identity, query: ToolAuditQuery) -> Page[ToolAuditView]:
    """Overrides and resets, newest first."""
    rows = ToolOverrideAudit.rows.of(identity.tenant_id)
    return Page[ToolAuditView].of(rows.filter(tool_name=query.tool.strip()) if query.tool else rows, query)
