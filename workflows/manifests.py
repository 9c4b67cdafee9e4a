"""A plan's manifest: as a whole, from one node on, or frozen at a gate."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent_platform.db.errors import is_passing
from agent_platform.errors import PlatformError, suggestion
from agent_platform.tenancy.identity import Identity
from manifest import build, freezing
from manifest.build import Analysis
from manifest.shapes import Manifest, Outcome, Workflow
from tools.catalog import Catalog
from tools.changes import Change, Rehearsal
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import Task
from workflows.outlining import Survey, survey, survey_from
from workflows.plans import Plan

logger = logging.getLogger(__name__)

CRASHED = gettext_lazy("The analysis failed. The server's log has the details.")


class Frozen(NamedTuple):
    manifest: dict[str, Any]
    overwrites: dict[str, Change]
    """By the step's path: the changes for which it shows what they replace, or that they find nothing."""


@dataclass(frozen=True)
class Preview:
    identity: Identity
    plan: Plan
    workflow: Workflow
    catalog: Catalog
    faults: tuple[str, ...] = ()
    """What is so wrong with the definition that parts of it could not be read."""

    @cached_property
    def survey(self) -> Survey:
        found = survey(self.plan.graph, self.plan.workflows, self.catalog)
        for fault in self.faults:
            found.leave_open(None, fault)
        return found

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.survey.outline, self.identity)

    def manifest(self, from_node_id: str | None = None) -> Manifest:
        if from_node_id is None:
            return build.whole(self.analysis, self.workflow, self.plan.hash)
        own = {visit.node_id: visit for visit in reversed(self.survey.visits) if not visit.caller}
        if from_node_id not in own:
            message = _("No node %(id)s can be reached. %(fix)s")
            message %= {"id": from_node_id[:100], "fix": suggestion(from_node_id, own)}
            raise PlatformError("WORKFLOW_NODE_NOT_FOUND", message, status=404)
        return build.following(self.analysis, own[from_node_id], self.workflow, self.plan.hash)

    def at_gate(
        self, machine: Machine, task: Task, identity: Identity, simulated: Rehearsal | None = None
    ) -> Frozen:
        """What can follow this step, with the run's values by now. The gate opens even if this fails."""
        try:
            outline = survey_from(task, self.plan.workflows, Catalog(identity.tenant_id)).outline
            rest = Analysis(outline, identity, simulated)
            whole, undoable = self.analysis, machine.undoable
            frozen = freezing.freeze(build.remaining(rest, whole, self.workflow, self.plan.hash, undoable))
        except Exception as error:
            if is_passing(error):
                raise
            logger.exception("The manifest at %s could not be built.", task.path)
            return Frozen(freezing.freeze(build.degraded(self.workflow, CRASHED)), {})
        overwrites = {
            step.path: change
            for step, probe in rest.probes.items()
            if (change := probe.change)
            and (change.before or change.after or probe.outcome is Outcome.REJECTED)
        }
        return Frozen(frozen, overwrites)
