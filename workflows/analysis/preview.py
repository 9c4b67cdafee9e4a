"""Builds a plan's manifest: as a whole, from one node on, or frozen at a gate."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent_platform.errors import PlatformError, suggestion
from agent_platform.tenancy.identity import Identity
from manifest import build
from manifest.build import Analysis
from manifest.schemas import Manifest, Workflow
from tools.catalog import Catalog
from tools.changes import Rehearsal
from workflows.analysis.outline import OutlineBuilder, build_outline, build_outline_from
from workflows.analysis.plans import Plan
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import NodeTask

CRASHED = gettext_lazy("The analysis failed. The server's log has the details.")


@dataclass(frozen=True)
class Preview:
    """A plan, analysed for one user without being run."""

    identity: Identity
    plan: Plan
    workflow: Workflow
    catalog: Catalog
    faults: tuple[str, ...] = ()
    """What is so wrong with the definition that parts of it could not be read."""
    start: Rehearsal | None = None
    """The tenant as the dry run is to find it, if not as it is stored."""

    @cached_property
    def outlined(self) -> OutlineBuilder:
        found = build_outline(self.plan.graph, self.plan.workflows, self.catalog)
        for fault in self.faults:
            found.leave_open(None, fault)
        return found

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.outlined.outline, self.identity, self.start)

    def manifest(self, from_node_id: str | None = None) -> Manifest:
        """Return the whole manifest, or that of what can follow one node."""
        if from_node_id is None:
            return build.whole(self.analysis, self.workflow, self.plan.hash)
        own = {visit.node_id: visit for visit in reversed(self.outlined.visits) if not visit.caller}
        if from_node_id not in own:
            message = _("No node %(id)s can be reached. %(fix)s")
            message %= {"id": from_node_id[:100], "fix": suggestion(from_node_id, own)}
            raise PlatformError("WORKFLOW_NODE_NOT_FOUND", message, status=404)
        return build.following(self.analysis, own[from_node_id], self.workflow, self.plan.hash)

    def renewed(self) -> "Preview":
        """Return the same versions, with bindings and approval processes as they are now."""
        plan, catalog = self.plan, Catalog(self.identity.tenant_id)
        return replace(
            self, plan=Plan.current(catalog, plan.graph, plan.workflows, plan.bundle), catalog=catalog
        )

    def remaining(self, task: NodeTask, start: Rehearsal) -> Analysis:
        """Analyse what can follow this step, with the run's values by now."""
        outline = build_outline_from(task, self.plan.workflows, Catalog(start.tenant_id)).outline
        return Analysis(outline, start.identity, start)

    def at_gate(self, machine: Machine, remaining: Analysis) -> Manifest:
        """Return the manifest that a gate freezes, given the analysis of what can follow it."""
        return build.remaining(remaining, self.analysis, self.workflow, self.plan.hash, machine.undoable)

    def crashed(self) -> Manifest:
        """Return the degraded manifest that stands in for one whose analysis has failed."""
        return build.degraded(self.workflow, CRASHED)
