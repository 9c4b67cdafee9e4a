"""Saves, publishes, disables and deletes agents, for the API and the admin."""

import re
from collections.abc import Iterable

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from agent_platform.db.collation import sort_key
from agent_platform.errors import PlatformError
from agent_platform.resources import protection
from agent_platform.tenancy.hosts import checked_hosts
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from planner.assistant import prompts
from planner.assistant.models import BUILT_IN, Agent
from tools.agents import read_only
from tools.catalog import Catalog
from tools.knowledge import bases
from workflows.dsl.fields import CODE

Status = Agent.Status

AREA = "agent:def"
PUBLISH = f"{AREA}:publish"

_SETTINGS = ("name", "description", "persona", "model_id", "knowledge_base_id", "tools", "hosts")


def of(tenant_id: int) -> QuerySet[Agent]:
    """Return the tenant's agents, and create the built-in one if it is missing."""
    rows = Agent.rows.of(tenant_id)
    defaults = {
        **_built_in_labels(),
        "persona": prompts.BUILT_IN_PERSONA,
        "status": Status.PUBLISHED,
    }
    rows.get_or_create(defaults, tenant_id=tenant_id, code=BUILT_IN)
    return rows


def labels(agent: Agent) -> dict[str, str]:
    """Return the name and the description. The built-in agent's are translated until they are edited."""
    shown, wanted = {"name": agent.name, "description": agent.description}, _built_in_labels()
    for language, _name in settings.LANGUAGES if agent.built_in else ():
        with translation.override(language):
            shown |= {key: wanted[key] for key, text in _built_in_labels().items() if shown[key] == text}
    return shown


def _built_in_labels() -> dict[str, str]:
    return {"name": _("Assistant"), "description": _("Answers from the manual, and drafts workflows.")}


def published(tenant_id: int) -> list[Agent]:
    """Return the published agents: the built-in one first, and the others by name."""
    rows = of(tenant_id).filter(status=Status.PUBLISHED)
    return sorted(rows, key=lambda agent: (not agent.built_in, sort_key(agent.name)))


def get(identity: Identity, agent_id: int, *, lock: bool = False) -> Agent:
    rows = Agent.rows.of(identity.tenant_id)
    return find(rows.select_for_update() if lock else rows, "AGENT_DEF_NOT_FOUND", id=agent_id)


def to_chat_with(identity: Identity, agent_id: int | None) -> Agent:
    agent = get(identity, agent_id) if agent_id else of(identity.tenant_id).get(code=BUILT_IN)
    if agent.status != Status.PUBLISHED:
        message = _("The agent %(code)s is not published. Have it published, or choose another.")
        raise PlatformError("AGENT_DEF_NOT_PUBLISHED", message % {"code": agent.name}, status=409)
    return agent


@transaction.atomic
def save(identity: Identity, agent: Agent) -> Agent:
    """Validate and save an agent. Editing a published one takes effect at once, so it needs `:publish`."""
    saved = get(identity, agent.pk, lock=True) if agent.pk else None
    agent.tenant_id, agent.tools = identity.tenant_id, list(dict.fromkeys(agent.tools))
    agent.code = agent.code.strip().lower()
    _check_code(agent, saved)
    try:
        agent.hosts = checked_hosts(agent.hosts)
    except PlatformError as error:
        raise PlatformError("AGENT_DEF_INVALID", error.message) from None
    if agent.knowledge_base_id and agent.knowledge_base_id != (saved and saved.knowledge_base_id):
        bases.searchable(identity, agent.knowledge_base_id)
    catalog = Catalog(identity.tenant_id)
    for name in agent.tools:
        if not saved or name not in saved.tools:
            catalog.resolve(name, identity)
    if saved:
        edited = any(getattr(agent, name) != getattr(saved, name) for name in _SETTINGS)
        agent.status = saved.status
        agent.version = saved.version + (edited and saved.status != Status.DRAFT)
    if agent.status == Status.PUBLISHED:
        identity.require(PUBLISH)
        _check_tools(agent)
    try:
        agent.save()
    except IntegrityError:
        raise code_taken(agent.code) from None
    return agent


@transaction.atomic
def publish(identity: Identity, agent_id: int) -> Agent:
    agent = get(identity, agent_id, lock=True)
    _check_tools(agent)
    return _with_status(agent, Status.PUBLISHED)


@transaction.atomic
def disable(identity: Identity, agent_id: int) -> Agent:
    return _with_status(get(identity, agent_id, lock=True), Status.DISABLED)


@transaction.atomic
def delete(identity: Identity, agent_ids: Iterable[int]) -> None:
    """Delete all of these agents, or none if one is refused. Their conversations stay."""
    for agent_id in sorted(agent_ids):
        agent = get(identity, agent_id, lock=True)
        if agent.built_in:
            message = _("The built-in agent cannot be deleted. Edit it, or disable it.")
            raise PlatformError("AGENT_DEF_BUILT_IN", message, status=409)
        protection.check_deletable(identity, [agent])
        agent.delete()


def _with_status(agent: Agent, status: str) -> Agent:
    agent.status = status
    agent.save(update_fields=["status", "update_time"])
    return agent


def _check_tools(agent: Agent) -> None:
    catalog = Catalog(agent.tenant_id)
    for name in agent.tools:
        try:
            read_only(catalog.resolve(name))
        except PlatformError as error:
            message = _("%(cause)s Take it off the agent's tools.") % {"cause": error.message}
            raise PlatformError(error.code, message) from None


def _check_code(agent: Agent, saved: Agent | None) -> None:
    if saved and agent.code != saved.code:
        message = _("A code cannot change, as workflows name the agent by it. Add another agent instead.")
        raise PlatformError("AGENT_DEF_INVALID", message)
    if not re.fullmatch(CODE, agent.code):
        message = _("A code is a letter and then up to 62 letters, digits or _, as in help_desk.")
        raise PlatformError("AGENT_DEF_INVALID", message)
    if not saved and agent.built_in:
        raise code_taken(agent.code)


def code_taken(code: str) -> PlatformError:
    message = _("There is already an agent %(code)s. Choose another code.") % {"code": code}
    return PlatformError("AGENT_DEF_CODE_TAKEN", message, status=409)
