"""The planner's permission checks. `agent:assistant:use` covers only what the member planned."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet

from agent_platform.tenancy.identity import Identity
from workflows.analysis import versions
from workflows.definitions import operations as definitions
from workflows.definitions.operations import PUBLISH, QUERY, UPDATE, Status
from workflows.dsl.graph import Graph, Node
from workflows.dsl.reader import read
from workflows.executions.operations import RUN
from workflows.models import Definition, Execution

USE = "agent:assistant:use"


def visible(identity: Identity) -> QuerySet[Definition]:
    rows = Definition.rows.of(identity.tenant_id)
    return rows if identity.can(QUERY) else rows.filter(_own(identity))


def is_own(identity: Identity, definition: Definition) -> bool:
    return definition.was_planned_by(identity.user_id)


def readable(identity: Identity, definition_id: int) -> Definition:
    """Return a definition that the member may read, with all sub-workflows, which its manifest describes."""
    identity.require(USE)
    definition = definitions.get(identity, definition_id)
    if not is_own(identity, definition) or any(unreadable_calls(identity, read(definition.dsl)[0])):
        identity.require(QUERY)
    return definition


def revisable(identity: Identity, definition_id: int) -> Definition:
    definition = readable(identity, definition_id)
    if not is_own(identity, definition):
        identity.require(UPDATE)
    return definition


def unreadable_calls(identity: Identity, graph: Graph) -> Iterator[Node]:
    """Yield the nodes that lead, at any depth, to a workflow that this user may not read."""
    if identity.can(QUERY):
        return
    reached = versions.sub_workflows(identity.tenant_id, graph)
    yield from dict.fromkeys(
        each.caller for each in reached if each.definition and not is_own(identity, each.definition)
    )


def check_publishing(identity: Identity, definition: Definition) -> None:
    """Require `:publish` if publishing this version would affect more than the member's own runs."""
    others = ~_own(identity)
    versions = definitions.versions_of(identity, definition.code)
    callers = Definition.rows.of(identity.tenant_id).filter(bundle__pins__reference=definition.code)
    if (
        definition.trigger_spec is not None
        # Whoever disabled it held `:publish`.
        or definition.status == Status.DISABLED
        # Becoming primary would stop that trigger.
        or versions.filter(others | Q(trigger_armed=True)).exists()
        # Another's workflow would run this version in their name.
        or callers.filter(others, status=Status.PUBLISHED).exists()
    ):
        identity.require(PUBLISH)


def check_running(identity: Identity, execution: Execution) -> None:
    """Require `:run` unless the member planned every version it pinned. Call it as the run is created."""
    involved = Q(pk=execution.definition_id)
    if execution.bundle_id:
        involved |= Q(pins__bundle=execution.bundle_id)
    if Definition.rows.of(identity.tenant_id).filter(involved).exclude(_own(identity)).exists():
        identity.require(RUN)


def _own(identity: Identity) -> Q:
    return Q(owner=identity.user_id, source=Definition.Source.AUTO)
