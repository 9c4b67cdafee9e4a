"""The routes under `/agent/def/`, which manage agents."""

from datetime import datetime
from typing import Annotated, Literal

from django.db import transaction
from pydantic import Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import ById, Id, Page, PageQuery, Reply
from agent_platform.db.collation import contains
from agent_platform.llm.calls import find_model
from agent_platform.tenancy.identity import Identity
from planner.assistant import agents
from planner.assistant.agents import AREA, PUBLISH
from planner.assistant.api.schemas import InCapitals, Title
from planner.assistant.models import TEXT_CHARS, Agent
from planner.permissions import USE
from tools.api.schemas import TrimmedBody
from tools.knowledge import bases

router = Router("def")

AgentStatus = Annotated[Literal["DRAFT", "PUBLISHED", "DISABLED"], InCapitals]


class AgentChoice(Reply):
    id: int
    code: str
    name: str
    description: str
    built_in: bool


class AgentView(AgentChoice):
    persona: str
    model_id: int | None
    knowledge_base_id: int | None
    tools: list[str]
    hosts: list[str]
    version: int
    status: AgentStatus
    create_time: datetime
    update_time: datetime


class AgentSettingsBody(TrimmedBody):
    description: str | None = Field(None, max_length=2000)
    persona: str | None = Field(None, max_length=TEXT_CHARS)
    model_id: Id | Title | None = None
    """An id or a name. Null means the default model."""
    knowledge_base_id: Id | Title | None = None
    """An id or a name. Null means none or, for the built-in agent, the manual."""
    tools: list[Title] | None = Field(None, max_length=100)
    """Only an agent whose tools are all READ_ONLY can be published."""
    hosts: list[str] | None = Field(None, max_length=100)
    """Hosts on which the model may make up addresses. Elsewhere it opens only those that it was given."""


class CreateAgentBody(AgentSettingsBody):
    code: Title
    name: Title


class UpdateAgentBody(AgentSettingsBody):
    id: Id
    code: Title | None = None
    """An agent's code cannot change."""
    name: Title | None = None


def _save(identity: Identity, agent: Agent, body: CreateAgentBody | UpdateAgentBody) -> Agent:
    for key in "code", "name", "description", "persona", "tools", "hosts":
        if (value := getattr(body, key)) is not None:
            setattr(agent, key, value)
    model, base = body.model_id, body.knowledge_base_id
    if "model_id" in body.model_fields_set and model != agent.model_id:
        agent.model = find_model(identity.tenant_id, model) if model else None
    if "knowledge_base_id" in body.model_fields_set and base != agent.knowledge_base_id:
        agent.knowledge_base = bases.searchable(identity, base) if base else None
    return agents.save(identity, agent)


@router.post("create", f"{AREA}:create")
def create(identity: Identity, body: CreateAgentBody) -> int:
    """Creates an agent as a draft, and returns its id."""
    return _save(identity, Agent(), body).pk


@router.put("update", f"{AREA}:update")
def update(identity: Identity, body: UpdateAgentBody) -> AgentView:
    """Updates the given keys of an agent. Editing a published one also takes `agent:def:publish`."""
    with transaction.atomic():
        return AgentView.model_validate(_save(identity, agents.get(identity, body.id, lock=True), body))


@router.post("publish", PUBLISH)
def publish(identity: Identity, query: ById) -> AgentView:
    """Publishes an agent, so that members can chat with it."""
    return AgentView.model_validate(agents.publish(identity, query.id))


@router.post("disable", PUBLISH)
def disable(identity: Identity, query: ById) -> AgentView:
    """Disables an agent. It takes no more messages, and its conversations can still be read."""
    return AgentView.model_validate(agents.disable(identity, query.id))


@router.delete("delete", f"{AREA}:delete")
def delete(identity: Identity, query: ById) -> bool:
    """Deletes an agent, unless it is the built-in one or a chat workflow answers for it."""
    agents.delete(identity, [query.id])
    return True


@router.get("get", f"{AREA}:query")
def get(identity: Identity, query: ById) -> AgentView:
    return AgentView.model_validate(agents.get(identity, query.id))


class AgentQuery(PageQuery):
    keyword: str | None = None
    """Part of the code or the name."""
    status: AgentStatus | None = None


@router.get("page", f"{AREA}:query")
def page(identity: Identity, query: AgentQuery) -> Page[AgentView]:
    """Lists agents, newest first."""
    rows = agents.of(identity.tenant_id)
    if keyword := (query.keyword or "").strip():
        rows = rows.filter(contains(keyword, "code", "name"))
    return Page[AgentView].of(rows.filter(status=query.status) if query.status else rows, query)


@router.get("list", USE)
def published(identity: Identity) -> list[AgentChoice]:
    """Lists the agents that can be chatted with: the built-in one first, and the others by name."""
    return [AgentChoice.model_validate(agent) for agent in agents.published(identity.tenant_id)]
