"""The definition under validation, with the analyses that several rules share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.resources import Inventory
from agent_platform.resources.kinds import kind_of
from agent_platform.tenancy.identity import Identity
from manifest.dry_run import DryRunResult
from manifest.schemas import Workflow
from tools.catalog import Catalog
from tools.changes import Rehearsal
from workflows.analysis import versions
from workflows.analysis.outline import OutlineBuilder, VariableRead, Visit
from workflows.analysis.plans import Plan
from workflows.analysis.preview import Preview
from workflows.dsl.findings import Finding, Severity, node_name
from workflows.dsl.graph import Block, Graph, Node
from workflows.dsl.nesting import too_deep
from workflows.dsl.nodetypes import ToolUse
from workflows.dsl.paths import Path
from workflows.models import Definition
from workflows.rules.wording import Wording

C = TypeVar("C")
T = TypeVar("T")

ARGS = "config", "args"
"""For `Fault.at`: the arguments of a step's call, wherever its node keeps them."""


class Site(NamedTuple):
    """A node of the definition or of a sub-workflow, whether or not a run can get there."""

    node: Node
    name: str
    """The node's name in a message."""
    caller: Node | None = None
    """Within a sub-workflow: the definition's first node that leads there."""


def step_name(visit: Visit) -> str:
    """Name a step by its node. If that has no name, the step goes by its path, as in the trace."""
    if not visit.node.spec.name:
        return visit.path
    name = node_name(visit.node)
    if visit.call and visit.call.undoes:
        name = _("%(name)s (its undo)") % {"name": name}
    if visit.caller:
        name = _("%(name)s (within %(caller)s)") % {"name": name, "caller": node_name(visit.caller)}
    return name


@dataclass(frozen=True)
class Subject:
    """A definition under validation. Its graph may be broken in any way."""

    identity: Identity
    graph: Graph
    found_in_reading: list[Finding]
    code: str | None
    """The definition's code, or the one that it would be saved under."""
    version: int | None = None
    planned: Sequence[Any] = ()
    """Rows of resources as an edit would leave them, which count in place of the stored ones."""
    _shared: dict[object, Any] = field(default_factory=dict)

    def reading_faults(self, rule_code: str) -> list["Fault"]:
        """Return the faults with this rule's code that were found while the graph was being read."""
        return [
            Fault(self.graph.nodes.get(each.node_id or ""), each.message, each.fix, each.path)
            for each in self.found_in_reading
            if each.rule == rule_code
        ]

    def finding(self, rule_code: str, severity: Severity, fault: "Fault") -> Finding:
        """Make a finding of a fault, given the code and the usual severity of its rule."""
        node = fault.node
        path = fault.path if fault.path is not None else node.place if node else ()
        node_id = node.id if node and node.id in self.graph.nodes else None
        return Finding(rule_code, path, fault.message, fault.fix, node_id, fault.severity or severity)

    def name_of(self, other: Definition) -> str:
        """Name another workflow, if the author may know of it."""
        identity = self.identity
        may_read = identity.can("agent:workflow:query") or other.owner_id == identity.user_id
        return str(other) if may_read and other.tenant_id == identity.tenant_id else _("another workflow")

    def nodes(self, kind: type[C]) -> list[tuple[Node, C]]:
        """Return the definition's own nodes of this type, each with its config."""
        return [(node, node.config) for node in self.graph.nodes.values() if isinstance(node.config, kind)]

    def everywhere(self, kind: type[C]) -> list[tuple[Site, C]]:
        """Return the nodes of this type, with those of the sub-workflows at any depth, each once."""
        return [(site, site.node.config) for site in self.sites if isinstance(site.node.config, kind)]

    def outlined_as(self, kind: type[C]) -> list[tuple[Site, C]]:
        """Return the nodes of `sites` that are outlined in this way, whatever their types."""
        return [(site, site.node.outlining) for site in self.sites if isinstance(site.node.outlining, kind)]

    @cached_property
    def sites(self) -> list[Site]:
        """The nodes of the definition and of its sub-workflows, each once."""
        sites = [Site(node, node_name(node)) for node in self.graph.nodes.values()]
        name = _("%(id)s (in %(workflow)s, which %(caller)s runs)")
        for reference, caller, _definition, graph in self._sub_workflows:
            names = {"workflow": reference, "caller": node_name(caller)}
            sites += [
                Site(node, name % {**names, "id": node_name(node)}, caller)
                for node in (graph.nodes.values() if graph else ())
            ]
        return sites

    @cached_property
    def tool_uses(self) -> list[tuple[Site, ToolUse]]:
        """The calls of tools that the nodes of `sites` may make, their undos included."""
        return [(site, use) for site in self.sites for use in site.node.tool_uses]

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.identity.tenant_id)

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.identity.tenant_id, self.planned)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.identity, self.graph, self.catalog)

    @cached_property
    def workflows(self) -> dict[str, Graph]:
        """The sub-workflows that the definition reaches, by reference, leaving out those that cannot run.

        The definition's own code means the definition itself, as it will once that is published.
        """
        own = {self.code: self.graph} if self.code else {}
        return own | {each.reference: each.graph for each in self._sub_workflows if each.graph}

    @cached_property
    def _sub_workflows(self) -> list[versions.SubWorkflow]:
        return list(versions.sub_workflows(self.identity.tenant_id, self.graph, own_code=self.code))

    @cached_property
    def preview(self) -> Preview:
        members = {
            each.reference: each.definition for each in self._sub_workflows if each.definition and each.graph
        }
        called = {reference: self.workflows[reference] for reference in members}
        bundle = versions.digest_of(self.identity.tenant_id, members)
        workflow = Workflow(
            code=self.code, name=self.graph.head.name or self.code or "", version=self.version
        )
        faults = [
            str(self.wording.reword(each)) for each in self.found_in_reading if each.severity == "ERROR"
        ]
        graph = self.graph
        # Blocks can nest as deep as there are nodes, which no walk could follow.
        if too_deep(graph, {}, settings.AGENT_MAX_NESTING):
            graph = replace(graph, top=Block())
            faults.append(_("Its blocks nest deeper than the limit of %d.") % settings.AGENT_MAX_NESTING)
        plan = Plan.current(self.catalog, graph, called, bundle)
        made = {
            (kind.singular, kind.normalize(kind.name_of(row))): row
            for row in self.planned
            if (kind := kind_of(type(row)))
        }
        start = Rehearsal(self.identity, made)
        return Preview(self.identity, plan, workflow, self.catalog, tuple(faults), start)

    @property
    def outlined(self) -> OutlineBuilder:
        """The outline: the definition's steps in order, with those of its sub-workflows."""
        return self.preview.outlined

    @property
    def readings(self) -> list[VariableRead]:
        """The reads by the definition's own nodes. It is empty if an edge or a node is broken.

        Correct reads would then look wrong.
        """
        return [] if self.preview.faults else self.outlined.readings

    @property
    def dry_runs(self) -> list[tuple[Visit, DryRunResult]]:
        """The dry run of each write."""
        dry_runs = self.preview.analysis.dry_runs
        return [(visit, dry_runs[visit]) for visit in self.outlined.visits if visit in dry_runs]

    @property
    def headless(self) -> bool:
        return self.graph.trigger is not None and self.graph.trigger.headless


def shared(work: Callable[[Subject], T]) -> Callable[[Subject], T]:
    """Decorate a function that several rules call, so that it runs once for each subject."""

    @wraps(work)
    def once(subject: Subject) -> T:
        if work not in subject._shared:
            subject._shared[work] = work(subject)
        return subject._shared[work]

    return once


@dataclass(frozen=True, slots=True)
class Fault:
    """A rule's result. `path` leads from the top of the definition, and defaults to the node's place."""

    node: Node | None
    message: str
    fix: str
    path: Path | None = None
    severity: Severity | None = None
    """The severity, if it differs from the rule's own."""

    @classmethod
    def at(
        cls, where: Site | Visit, message: str, fix: str, *keys: str | int, severity: Severity | None = None
    ) -> "Fault":
        """Return a fault at `keys` within a node. One in a sub-workflow is put at the node that calls it."""
        node = where.caller or where.node
        if where.caller:
            keys = ("config", "workflowId")
        elif isinstance(where, Visit) and where.use and keys[:2] == ARGS:
            keys = where.use.place_of(*keys[2:])
        elif isinstance(where, Visit) and where.call and where.call.undoes:
            keys = ("compensation",)
        return cls(node, message, fix, (*node.place, *keys), severity)
