"""Saves and deletes custom tools, for both the API and the admin."""

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.resources import protection
from agent_platform.tenancy import grants
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.permissions import check_known
from agent_platform.tenancy.scoping import find
from tools.arguments import check_schema
from tools.catalog import Catalog
from tools.custom.source import own_permission, wrapped_tool
from tools.gateway import resolve
from tools.interfaces.calls import find_interface
from tools.models import ToolDef
from tools.overrides import check_loosening
from tools.registry import Risk


def get(identity: Identity, tool_id: int, *, lock: bool = False) -> ToolDef:
    rows = ToolDef.rows.of(identity.tenant_id)
    return find(rows.select_for_update() if lock else rows, "AGENT_TOOL_DEF_NOT_FOUND", id=tool_id)


@transaction.atomic
def save(identity: Identity, row: ToolDef, *, confirmed: bool = False) -> ToolDef:
    saved = get(identity, row.pk, lock=True) if row.pk else None
    if saved is None:
        Catalog(identity.tenant_id).check_new_name(row.tool_key)
    elif row.tool_key != saved.tool_key:
        message = _("A key cannot change, as workflows name the tool by it. Add another tool instead.")
        raise PlatformError("AGENT_TOOL_DEF_INVALID", message)
    row.tenant_id, row.permissions = identity.tenant_id, sorted(set(row.permissions))
    before = saved.permissions if saved else []
    check_known(row.tenant_id, sorted(set(row.permissions) - {*before, own_permission(row.tool_key)}))
    # Switching a tool off must work even when its interface is gone or has changed.
    if saved is None or row.enabled or _wrapping(row) != _wrapping(saved):
        _check_wrapping(identity, row)
    check_loosening(identity, row.tool_key, before, row.permissions, confirmed=confirmed)
    try:
        with protection.saving(identity, row):
            row.save()
    except IntegrityError:
        message = _("There is already a tool named %(key)s. Choose another key.") % {"key": row.tool_key}
        raise PlatformError("AGENT_TOOL_KEY_TAKEN", message, status=409) from None
    return row


@transaction.atomic
def delete(identity: Identity, tool_id: int) -> None:
    row = get(identity, tool_id, lock=True)
    protection.check_deletable(identity, [row])
    # Otherwise the permission would admit its holders to the next tool with this key.
    grants.revoke(identity.tenant_id, [own_permission(row.tool_key)])
    row.delete()


def _wrapping(row: ToolDef) -> list[object]:
    return [row.interface_code, row.risk_level, row.params_schema]


def _check_wrapping(identity: Identity, row: ToolDef) -> None:
    interface, risk = find_interface(identity, row.interface_code), Risk(row.risk_level)
    if risk is Risk.READ_ONLY and not interface.read_only:
        message = _("The interface %(code)s writes, so the tool cannot be READ_ONLY. Choose a higher risk.")
        raise PlatformError("AGENT_TOOL_DEF_INVALID", message % {"code": interface.code})
    # The tool lets others call the interface, which its author must be able to do.
    identity.require(*resolve(identity.tenant_id, wrapped_tool(risk).name).permissions)
    row.interface_code, row.params_schema = interface.code, row.params_schema or interface.params_schema
    check_schema(identity.tenant_id, row.params_schema)
