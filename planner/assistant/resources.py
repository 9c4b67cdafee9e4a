"""Agents as resources."""

from collections.abc import Iterator

from agent_platform.resources import Entry, Reference, ResourceKind, resource_kind
from agent_platform.tenancy.identity import Identity
from planner.assistant.models import Agent


@resource_kind("agents")
class AgentKind(ResourceKind[Agent]):
    model = Agent
    permissions = ()
    key = "code"
    contract = ("code",)
    in_use_code = "AGENT_DEF_IN_USE"
    ignores_case = True
    heading = "Agents, for a chat trigger"

    def is_listed(self, identity: Identity, row: Agent) -> bool:
        # A chat workflow for the built-in one would take the planner's own place.
        return row.status == Agent.Status.PUBLISHED and not row.built_in

    def pick_entry(self, identity: Identity, row: Agent) -> Entry:
        return {"title": row.name, "description": row.description}

    def prompt_entry(self, identity: Identity, row: Agent) -> Entry:
        return {"code": row.code, "name": row.name, "about": row.description}

    def needs(self, row: Agent) -> Iterator[Reference]:
        # Every tenant has the built-in agent, and one that wants no model need not keep one for it.
        if row.model_id or not row.built_in:
            yield Reference("models", row.model_id)
        if row.knowledge_base_id:
            yield Reference("knowledgeBases", row.knowledge_base_id)
        yield from (Reference("tools", name, read_only=True) for name in row.tools)
