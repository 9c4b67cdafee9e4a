"""The chat page, `/chat/`."""

from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.api.schemas import DescribedAs, TypedJson, component
from agent_platform.llm.models import LanguageModel
from agent_platform.navigation import Link, Section
from agent_platform.pages import app_page, member_page
from agent_platform.tenancy.identity import Identity
from planner.assistant import agents, conversations
from planner.permissions import USE
from workflows.designer import node_schemas
from workflows.designer.reply_types import Contract


class ChatAgent(TypedJson):
    id: int
    name: str
    description: str


@component
class ChatPageProps(TypedJson):
    contract: Contract
    agents: list[Annotated[dict[str, Any], DescribedAs(ChatAgent)]]
    memberId: int
    hasModel: bool
    addModelUrl: str | None
    """Null for a member who may not add one."""


def sections(identity: Identity) -> list[Section]:
    link = Link(_("Chat"), reverse("chat"), "forum", hint=_("Ask a question, or describe what to build"))
    return [Section("", [link])] if identity.can(USE) else []


@member_page
def chat(request: HttpRequest, identity: Identity, conversation_id: int | None = None) -> HttpResponse:
    identity.require(USE)
    if conversation_id is not None:
        conversations.get(identity, conversation_id)
    models = LanguageModel.rows.of(identity.tenant_id).filter(kind=LanguageModel.Kind.CHAT, enabled=True)
    may_add_model = identity.can("agent:model:create")
    props: ChatPageProps = {
        "contract": node_schemas.describe(),
        "agents": [
            {"id": agent.pk, **agents.labels(agent)} for agent in agents.published(identity.tenant_id)
        ],
        "memberId": identity.user_id,
        "hasModel": models.exists(),
        "addModelUrl": reverse("admin:llm_languagemodel_add") if may_add_model else None,
    }
    return app_page(request, "chat", props)
