"""Changes to a built-in tool in one tenant, each with its audit entry."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.escalation import holds_all
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.permissions import check_known
from tools.catalog import overridden
from tools.gateway import resolve
from tools.models import ToolOverride, ToolOverrideAudit
from tools.registry import Tool
from tools.sources import UPDATE

UNCONFIRMED = "AGENT_TOOL_LOOSENING_UNCONFIRMED"


def values_of(tool: Tool) -> dict[str, Any]:
    """Return the values of the fields that an override can change."""
    return {
        "display_name": tool.display_name,
        "description": tool.description,
        "enabled": tool.enabled,
        "permissions": sorted(tool.permissions),
        "shown_risk": tool.shown_risk.value,
    }


def built_in(tenant_id: int, name: str) -> Tool:
    """Return a built-in tool without its override, or raise for a tool of another source."""
    if not (tool := resolve(tenant_id, name)).is_built_in:
        message = _("%(name)s is a custom tool, which has no override. Change the tool itself.")
        raise PlatformError("AGENT_TOOL_NOT_BUILT_IN", message % {"name": name})
    return tool.declared


def override(identity: Identity, name: str, values: Mapping[str, Any], *, confirmed: bool = False) -> Tool:
    """Change some of a built-in tool's `values_of`, and return the tool. None or "" restores a value."""
    return _change(identity, name, values, ToolOverrideAudit.Action.OVERRIDE, confirmed)


def reset(identity: Identity, name: str, *, confirmed: bool = False) -> Tool:
    declared = values_of(built_in(identity.tenant_id, name))
    return _change(identity, name, declared, ToolOverrideAudit.Action.RESET, confirmed)


def check_loosening(
    identity: Identity, name: str, before: Collection[str], after: Collection[str], *, confirmed: bool
) -> None:
    """Raise if a permission is dropped without confirmation, or by a member who may not call the tool."""
    if not (dropped := sorted(set(before) - set(after))):
        return
    facts = {"tool": name, "dropped": listing(dropped), "user": identity.username}
    # All of them, or dropping the one that is held would let in those who hold only the others.
    if not holds_all(identity, before):
        message = _("%(user)s may not call %(tool)s, and so cannot loosen it. An administrator can.")
        lacking = next(each for each in before if not identity.can(each))
        raise PlatformError(
            "AGENT_PERMISSION_DENIED", message % facts, status=403, data={"permission": lacking}
        )
    if not confirmed:
        message = _("Members without %(dropped)s could then call %(tool)s. Confirm the loosening to go on.")
        raise PlatformError(
            UNCONFIRMED,
            message % facts,
            status=428,
            data={"dropped": dropped, "confirmWith": "confirmLoosening"},
        )


@transaction.atomic
def _change(identity: Identity, name: str, values: Mapping[str, Any], action: str, confirmed: bool) -> Tool:
    identity.require(UPDATE)
    tool, tenant_id = built_in(identity.tenant_id, name), identity.tenant_id
    # The row is made and locked first, so that each audit entry's `before` is the last one's `after`.
    rows = ToolOverride.rows.of(tenant_id).select_for_update()
    row, _created = rows.get_or_create(tenant_id=tenant_id, tool_name=name)
    declared, before = values_of(tool), values_of(overridden(tool, row.changes))
    after = before | {key: declared[key] if value in (None, "") else value for key, value in values.items()}
    after["permissions"] = sorted(set(after["permissions"]))
    check_known(tenant_id, sorted(set(after["permissions"]) - {*before["permissions"], *tool.permissions}))
    check_loosening(identity, name, before["permissions"], after["permissions"], confirmed=confirmed)
    row.changes = {key: value for key, value in after.items() if value != declared[key]}
    if row.changes:
        row.save()
    else:
        row.delete()
    if after != before:
        ToolOverrideAudit(
            tenant_id=tenant_id,
            tool_name=name,
            action=action,
            user_id=identity.user_id,
            username=identity.username,
            before=before,
            after=after,
        ).save()
    return overridden(tool, row.changes)
