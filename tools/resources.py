"""Custom tools as resources. The catalog finds a tool by its name, whatever its source."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.resources import (
    ArgumentSchema,
    Entry,
    Inventory,
    Part,
    Reference,
    ResourceKind,
    ResultSchema,
    resource_kind,
)
from agent_platform.tenancy.identity import Identity
from tools import gateway
from tools.models import ToolDef
from tools.registry import TOOLS, Risk


@resource_kind("tools")
class CustomToolKind(ResourceKind[ToolDef]):
    model = ToolDef
    permissions = ("agent:tool:query", "agent:tool-def:query")
    key = "tool_key"
    contract = ("tool_key", "interface_code", "risk_level", "params_schema")
    switches = ("enabled",)
    singular = "tool"
    heading = "Custom tools, called like the others"

    def names_of(self, row: ToolDef) -> list[str]:
        """Return no name for one that a built-in tool hides, as every call of the name means the built-in."""
        return [] if row.tool_key in TOOLS else [row.tool_key]

    def prompt_entries(self, identity: Identity) -> Iterator[Entry]:
        for tool in gateway.available(identity):
            if not tool.is_built_in:
                yield {
                    "toolId": tool.name,
                    "risk": str(tool.risk),
                    "about": tool.description,
                    "args": ArgumentSchema(tool.args_schema),
                    "gives": ResultSchema(tool.result_schema),
                }

    def needs(self, row: ToolDef) -> list[Reference]:
        passed = tuple(Part(name, ()) for name in row.params_schema.get("properties", ()))
        return [Reference("interfaces", row.interface_code, parts=passed, read_only=_only_reads(row))]

    def why_unusable(
        self, row: ToolDef, reference: Reference, inventory: Inventory
    ) -> tuple[str, str] | None:
        if _only_reads(row) or not reference.read_only:
            return None
        cause = _("The tool %(key)s does more than read.") % {"key": row.tool_key}
        return cause, _("Choose another.")

    def parameters(self, row: ToolDef) -> dict[str, Any]:
        return row.params_schema


def _only_reads(row: ToolDef) -> bool:
    return Risk(row.risk_level) is Risk.READ_ONLY
