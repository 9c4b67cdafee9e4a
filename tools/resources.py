"""Custom tools as resources. The catalog finds a tool by its name, whatever its source."""

from collections.abc import Iterator

from agent_platform.resources import (
    ArgumentSchema,
    Entry,
    Reference,
    ResourceKind,
    ResultSchema,
    resource_kind,
)
from agent_platform.tenancy.identity import Identity
from tools import gateway
from tools.models import ToolDef
from tools.registry import Risk


@resource_kind("tools")
class CustomToolKind(ResourceKind[ToolDef]):
    model = ToolDef
    permissions = ("agent:tool:query", "agent:tool-def:query")
    key = "tool_key"
    singular = "tool"
    heading = "Custom tools, called like the others"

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
        return [Reference("interfaces", row.interface_code, read_only=Risk(row.risk_level) is Risk.READ_ONLY)]
