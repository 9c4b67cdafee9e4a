"""A tenant's tools: the built-in ones with its overrides applied, and its custom ones."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from agent_platform.db.prepared import prepared
from agent_platform.errors import PlatformError, suggestion
from agent_platform.tenancy.identity import Identity
from tools.custom.tool import as_tool
from tools.models import ToolDef, ToolOverride
from tools.registry import TOOLS, Risk, Tool


class Catalog:
    """It reads each of its two tables at most once, when first needed. Threads may share it."""

    def __init__(self, tenant_id: int) -> None:
        self.tenant_id = tenant_id
        self._made: dict[str, Tool] = {}

    def names(self) -> list[str]:
        return sorted({*TOOLS, *self._custom})

    def names_known_to(self, identity: Identity) -> list[str]:
        """List the built-in tools, and the custom ones that this member may call or read about."""
        reads_all = identity.can("agent:tool:query") or identity.can("agent:tool-def:query")
        custom = (
            key
            for key, row in self._custom.items()
            if reads_all or (row.enabled and all(map(identity.can, row.permissions)))
        )
        return sorted({*TOOLS, *custom})

    def get(self, name: str) -> Tool | None:
        if name not in self._made:
            if name in TOOLS:
                self._made[name] = overridden(TOOLS[name], self._overrides.get(name, {}))
            elif name in self._custom:
                self._made[name] = as_tool(self._custom[name])
        return self._made.get(name)

    def resolve(self, name: str, asker: Identity | None = None) -> Tool:
        """Return the tool. Without an `asker`, the error suggests only built-in ones."""
        if (tool := self.get(name)) is None:
            facts = {"name": name, "fix": suggestion(name, self.names_known_to(asker) if asker else TOOLS)}
            message = _("There is no tool named %(name)s. %(fix)s") % facts
            raise PlatformError("AGENT_TOOL_NOT_FOUND", message, status=404)
        return tool

    # Django's cached_property takes no lock, which a thread might wait for while holding the database's.
    @cached_property
    def _overrides(self) -> dict[str, dict[str, Any]]:
        return dict(_overrides_of(self.tenant_id))

    @cached_property
    def _custom(self) -> dict[str, ToolDef]:
        return {row.tool_key: row for row in ToolDef.rows.of(self.tenant_id)}


@prepared
def _overrides_of(tenant_id: int) -> QuerySet[ToolOverride, tuple[str, Any]]:
    return ToolOverride.rows.of(tenant_id).values_list("tool_name", "changes")


def overridden(tool: Tool, changes: dict[str, Any]) -> Tool:
    """These five fields are all that an override can reach."""
    if not changes:
        return tool
    return replace(
        tool,
        display_name=changes.get("display_name", tool.display_name),
        description=changes.get("description", tool.description),
        enabled=changes.get("enabled", tool.enabled),
        permissions=tuple(changes.get("permissions", tool.permissions)),
        shown_risk=Risk(changes.get("shown_risk", tool.shown_risk)),
    )
