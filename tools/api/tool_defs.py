"""The routes under `/agent/tool-def/`, which manage custom tools."""

from datetime import datetime
from typing import Any, Self

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Lower
from pydantic import Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import ById, Id, Page, PageQuery, Reply
from agent_platform.tenancy.identity import Identity
from tools.api.schemas import PermissionChangeBody, Permissions, RiskLevel, TrimmedBody
from tools.custom import operations as custom_tools
from tools.custom.source import AREA, own_permission
from tools.models import ToolDef
from tools.registry import Risk

router = Router("tool-def")


class ToolDefConfig(TrimmedBody):
    code: str
    """The data interface's."""


class ToolDefView(Reply):
    id: int
    tool_key: str
    display_name: str
    description: str
    group_name: str
    risk_level: RiskLevel
    permissions: list[str]
    enabled: bool
    params_schema: dict[str, Any]
    config: ToolDefConfig
    create_time: datetime
    update_time: datetime

    @classmethod
    def of(cls, row: ToolDef) -> Self:
        more = {"config": {"code": row.interface_code}, "risk_level": Risk(row.risk_level).value}
        return cls.model_validate(vars(row) | more)


class ToolDefOptionsBody(PermissionChangeBody):
    display_name: str | None = Field(None, max_length=200)
    description: str | None = Field(None, max_length=2000)
    group_name: str | None = Field(None, max_length=100)
    risk_level: RiskLevel | None = None
    """A new tool's is HIGH."""
    permissions: Permissions | None = None
    """A new tool needs `tool:KEY`. An empty list lets every member call it."""
    enabled: bool | None = None
    params_schema: dict[str, Any] | None = None
    """If it is empty, the interface's is copied."""


class CreateToolDefBody(ToolDefOptionsBody):
    tool_key: str
    config: ToolDefConfig


class UpdateToolDefBody(ToolDefOptionsBody):
    id: Id
    tool_key: str | None = None
    """It cannot change."""
    config: ToolDefConfig | None = None


def _save(identity: Identity, row: ToolDef, body: CreateToolDefBody | UpdateToolDefBody) -> ToolDef:
    for key, value in body:
        if value is not None and key not in ("id", "config", "confirm_loosening"):
            setattr(row, key, value)
    if body.config:
        row.interface_code = body.config.code
    return custom_tools.save(identity, row, confirmed=body.confirm_loosening)


@router.post("create", f"{AREA}:create")
def create(identity: Identity, body: CreateToolDefBody) -> int:
    """Wraps a data interface as a tool, and gives its id."""
    return _save(identity, ToolDef(permissions=[own_permission(body.tool_key)]), body).pk


@router.put("update", f"{AREA}:update")
def update(identity: Identity, body: UpdateToolDefBody) -> ToolDefView:
    """A key that is left out stays as it is."""
    with transaction.atomic():
        return ToolDefView.of(_save(identity, custom_tools.get(identity, body.id, lock=True), body))


@router.delete("delete", f"{AREA}:delete")
def delete(identity: Identity, query: ById) -> bool:
    """Steps that name the tool fail from then on."""
    custom_tools.delete(identity, query.id)
    return True


@router.get("get", f"{AREA}:query")
def get(identity: Identity, query: ById) -> ToolDefView:
    """Gives one custom tool."""
    return ToolDefView.of(custom_tools.get(identity, query.id))


class ToolDefQuery(PageQuery):
    keyword: str | None = None
    """Part of the key or the display name."""
    enabled: bool | None = None


@router.get("page", f"{AREA}:query")
def page(identity: Identity, query: ToolDefQuery) -> Page[ToolDefView]:
    """Custom tools, newest first."""
    rows = ToolDef.rows.of(identity.tenant_id)
    if keyword := (query.keyword or "").strip().lower():
        rows = rows.alias(key=Lower("tool_key")).filter(
            Q(key__contains=keyword) | Q(display_name__icontains=keyword)
        )
    if query.enabled is not None:
        rows = rows.filter(enabled=query.enabled)
    return Page[ToolDefView].of(rows, query, ToolDefView.of)
