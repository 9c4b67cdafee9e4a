"""Finds the versions that an execution runs, pins them when it starts, and caches their graphs."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from functools import cache
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache
from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.db.prepared import prepared
from agent_platform.errors import PlatformError
from agent_platform.hashing import key_hash
from agent_platform.tenancy.identity import Identity
from manifest.schemas import Workflow
from tools.catalog import Catalog
from tools.registry import TOOLS, RowAccess
from workflows.analysis.plans import Plan
from workflows.analysis.preview import Preview
from workflows.dsl.graph import Graph, Node
from workflows.dsl.nesting import too_deep
from workflows.dsl.reader import read, stops_runs
from workflows.interpreter.lost_updates import RowTools
from workflows.interpreter.machine import Machine
from workflows.models import Bundle, Definition, Execution, Pin

T = TypeVar("T")

# By digest, so an entry is never stale.
_parsed: LRUCache[str, Any] = LRUCache(256)
_lock = Lock()


def published(tenant_id: int, code: str) -> QuerySet[Definition]:
    """Return a code's published versions, the effective one first."""
    versions = Definition.rows.of(tenant_id).filter(code=code, status=Definition.Status.PUBLISHED)
    return versions.defer("dsl", "description").order_by("-primary_flag", "-version")


def runnable(tenant_id: int, reference: str) -> Definition | None:
    """Return the version that `code` or `code@version` means now. A named one may be a disabled one."""
    code, _at, version = reference.partition("@")
    if not version:
        return published(tenant_id, code).first()
    versions = Definition.rows.of(tenant_id).exclude(status=Definition.Status.DRAFT)
    return versions.defer("dsl", "description").filter(code=code, version=version).first()


def graph_of(definition: Definition) -> Graph:
    """Return a version's graph, from the cache if it is there. Raise if the version cannot be read."""
    return _remembered(definition.digest, lambda: _runnable_graph(definition.dsl, str(definition)))


class SubWorkflow(NamedTuple):
    """A workflow that a graph runs, directly or through others."""

    reference: str
    """Its code, or `code@version`."""
    caller: Node
    """The graph's first node that leads to it."""
    definition: Definition | None
    """None if it has no version that can run."""
    graph: Graph | None
    """None then too, and if that version cannot be read."""


def sub_workflows(tenant_id: int, graph: Graph, *, own_code: str | None = None) -> Iterator[SubWorkflow]:
    """Yield each sub-workflow that the graph reaches, once, as it stands now. `own_code` is not followed."""
    seen = {own_code}
    for caller, called in graph.calls():
        queue = [called]
        for reference in queue:
            if reference in seen:
                continue
            seen.add(reference)
            definition, child = runnable(tenant_id, reference), None
            with suppress(PlatformError):
                child = graph_of(definition) if definition else None
            yield SubWorkflow(reference, caller, definition, child)
            queue += [further for _node, further in child.calls()] if child else []


def closure(tenant_id: int, graph: Graph) -> dict[str, Definition]:
    """Return the graph's sub-workflows by reference, and raise if one is missing or cannot be read."""
    found = {}
    for reference, _caller, definition, child in sub_workflows(tenant_id, graph):
        if definition is None:
            raise PlatformError(
                "WORKFLOW_SUB_WORKFLOW_NOT_FOUND",
                _("The sub-workflow %(name)s has no version that can run. Publish it.") % {"name": reference},
                status=409,
            )
        if child is None:
            graph_of(definition)  # It raises, with the cause.
        found[reference] = definition
    return found


def digest_of(tenant_id: int, members: Mapping[str, Definition]) -> str:
    """Return the digest of these sub-workflows' versions, which is empty for none."""
    versions = sorted((reference, each.pk, each.digest) for reference, each in members.items())
    return key_hash(tenant_id, versions) if versions else ""


def bundle(tenant_id: int, graph: Graph) -> Bundle | None:
    """Pin the graph's sub-workflows as they stand now, and return that bundle. None if it has none."""
    members = closure(tenant_id, graph)
    if not members:
        return None
    digest = digest_of(tenant_id, members)
    bundles = Bundle.rows.of(tenant_id).defer("workflows").filter(digest=digest)
    if existing := bundles.first():
        return existing
    # Publishing a child anew can close a cycle, or add depth, above parents that were sound.
    graphs = {reference: graph_of(each) for reference, each in members.items()}
    if too_deep(graph, graphs, settings.AGENT_MAX_NESTING):
        raise PlatformError(
            "LIMIT_EXCEEDED",
            _(
                "With its sub-workflows as they are now, "
                "this workflow nests deeper than the limit of %(limit)d."
            )
            % {"limit": settings.AGENT_MAX_NESTING},
            status=409,
        )
    workflows = {ref: {"version": each.version, "dsl": each.dsl} for ref, each in members.items()}
    try:
        with transaction.atomic():
            made = Bundle(tenant_id=tenant_id, digest=digest, workflows=workflows)
            made.save()
            Pin.rows.of(tenant_id).bulk_create(
                Pin(bundle=made, reference=reference, definition=each) for reference, each in members.items()
            )
    except IntegrityError:
        return bundles.get()
    return made


def workflows_of(pinned: Bundle | None) -> Mapping[str, Graph]:
    """Return the graphs of a bundle, by reference."""
    if pinned is None:
        return {}
    return _remembered(
        pinned.digest,
        lambda: {ref: _runnable_graph(each["dsl"], ref) for ref, each in pinned.workflows.items()},
    )


def bundle_to_run(definition: Definition) -> Bundle | None:
    """Return the sub-workflows for a new run: as published if it has a trigger, and else as they are now."""
    graph = graph_of(definition)
    return _bundle_by_id(definition) if graph.trigger else bundle(definition.tenant_id, graph)


def plan_with(catalog: Catalog, graph: Graph, pinned: Bundle | None) -> Plan:
    return Plan.current(catalog, graph, workflows_of(pinned), pinned.digest if pinned else "")


def plan_of(execution: Execution) -> Plan:
    """Return the plan with which an execution started."""
    [definition] = _without_text(execution.tenant_id, execution.definition_id)
    graph, pinned = graph_of(definition), _bundle_by_id(execution)
    return Plan(graph, workflows_of(pinned), pinned.digest if pinned else "", execution.pinned or {})


def preview_of(execution: Execution, identity: Identity, *, renewed: bool = False) -> Preview:
    """Return the preview of a run's plan. `renewed` takes bindings and approval processes as they are now."""
    plan = plan_of(execution)
    name = plan.graph.head.name or execution.workflow_code
    workflow = Workflow(code=execution.workflow_code, name=name, version=execution.workflow_version)
    preview = Preview(identity, plan, workflow, Catalog(execution.tenant_id))
    return preview.renewed() if renewed else preview


def machine_for(execution: Execution) -> Machine:
    """Return an interpreter that has yet to read the execution's journal."""
    plan = plan_of(execution)
    return Machine(plan.graph, plan.workflows, _row_tools())


@cache
def _row_tools() -> RowTools:
    def having(access: RowAccess) -> frozenset[str]:
        return frozenset(name for name, tool in TOOLS.items() if tool.row_access is access)

    def incremented(change: dict[str, Any]) -> Container[str]:
        return tool.detail.incremented(change["detail"]) if (tool := TOOLS.get(change["tool"])) else ()

    return RowTools(having(RowAccess.READS), having(RowAccess.OVERWRITES), incremented)


@prepared
def _without_text(tenant_id: int, definition_id: int) -> QuerySet[Definition]:
    return Definition.rows.of(tenant_id).only("code", "version", "digest").filter(pk=definition_id)


def _bundle_by_id(holder: Definition | Execution) -> Bundle | None:
    if holder.bundle_id is None:
        return None
    return Bundle.rows.of(holder.tenant_id).only("digest").get(pk=holder.bundle_id)


def _runnable_graph(dsl: Any, name: str) -> Graph:
    graph, findings = read(dsl)
    if errors := list(filter(stops_runs, findings)):
        raise PlatformError(
            "WORKFLOW_DEFINITION_UNREADABLE",
            _("%(name)s cannot run here. A plug-in may be missing, or a limit lowered. %(cause)s")
            % {"name": name, "cause": errors[0]},
            status=409,
        )
    return graph


def _remembered(digest: str, parse: Callable[[], T]) -> T:
    with _lock:
        value = _parsed.get(digest)
    if value is None:
        value = parse()
        with _lock:
            _parsed[digest] = value
    return value
