"""What the planner and the designer are told of agents."""

from agent_platform.tenancy.identity import Identity
from planner.assistant.models import BUILT_IN, Agent
from planner.prompt.resources import Things, kind
from workflows import names


@kind("Agents, for a chat trigger")
def agents(identity: Identity) -> Things:
    """Without the built-in one, where a chat workflow would take the planner's own place."""
    rows = Agent.rows.of(identity.tenant_id).filter(status=Agent.Status.PUBLISHED).exclude(code=BUILT_IN)
    for agent in rows.order_by("code"):
        yield {"code": agent.code, "name": agent.name, "about": agent.description}


@names.catalog("agents")
def agent_names(identity: Identity) -> names.Entries:
    return (names.entry(agent["code"], agent["name"], agent["about"]) for agent in agents(identity))
