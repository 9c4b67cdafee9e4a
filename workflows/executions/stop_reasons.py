"""Describes who stopped a run or one of its steps, and why: a rejection, a timeout or a cancel."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from django.db.models import Max, Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent_platform.api.schemas import Reply
from agent_platform.guards.moderation import Moderated
from agent_platform.tenancy.identity import Identity
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.executions.visibility import Viewer
from workflows.interpreter.entries import EntryKind, Status, StepStatus
from workflows.models import Execution, Step
from workflows.nodes.base import StepNode
from workflows.nodes.gate import gate_types

Verdict = Literal["rejected", "timeout"]
VERDICT_LABELS = {"rejected": gettext_lazy("Rejected"), "timeout": gettext_lazy("Timed out")}


class StopReason(Reply):
    kind: Verdict | Literal["cancelled"]
    text: Moderated
    """A sentence that says who did it, and at which step."""
    by: str | None
    comment: Moderated
    """The reason that they gave."""
    at: datetime
    path: str | None
    """The gate's path."""


def verdict_of(step: Step) -> Verdict | None:
    """Return how a wait ended without what it waited for. Such a step has the status SUCCESS."""
    if step.status != StepStatus.SUCCESS:
        return None
    verdict = verdict_in((step.detail or {}).get("answer", {}))
    kind = NODE_TYPES.get(step.node_type)
    if verdict == "timeout" and kind and issubclass(kind, StepNode):
        return verdict if kind.counts_as_timeout(step.node_id, step.writes or {}) else None
    return verdict


def verdict_in(answer: Mapping[str, Any]) -> Verdict | None:
    if answer.get("timeout"):
        return "timeout"
    # An approval that nobody could decide has a reason, and fails its step.
    return "rejected" if answer.get("approved") is False and answer.get("status") != "FAILED" else None


def rejection_in(answer: Mapping[str, Any]) -> tuple[str | None, str]:
    """Return who gave this answer to a gate, and their comment. In an approval, the last word decides."""
    decision = (answer.get("decisions") or [answer])[-1]
    return decision.get("by"), decision.get("comment", "")


def refusal_in_words(verdict: Verdict, step_name: str, by: str | None) -> str:
    names = {"by": by, "step": step_name}
    if verdict == "timeout":
        return _("Nobody answered “%(step)s” in time.") % names
    return (_("%(by)s rejected “%(step)s”.") if by else _("“%(step)s” was rejected.")) % names


def cancel_in_words(by: str) -> str:
    return _("%(by)s cancelled the run.") % {"by": by}


def of_run(viewer: Viewer) -> StopReason | None:
    """Return the cancel of a run, or else the refusal that ended it as REJECTED."""
    return of_runs(viewer.identity, [viewer.execution]).get(viewer.execution.pk)


def of_runs(identity: Identity, runs: Sequence[Execution]) -> dict[int, StopReason]:
    """Return the stop reason of each of these runs that has one, by the run's id."""
    cancelled = [run.pk for run in runs if run.cancelled]
    rejected = [run.pk for run in runs if run.status == Status.REJECTED]
    if not (cancelled or rejected):
        return {}
    gates = list(gate_types())
    steps = Step.rows.of(identity.tenant_id)
    stopping = steps.filter(
        Q(execution__in=cancelled, kind=EntryKind.CANCEL.value)
        | Q(execution__in=rejected, node_type__in=gates, status=StepStatus.SUCCESS.value)
    )
    latest = list(stopping.values("execution").annotate(last=Max("pk")).values_list("last", flat=True))
    viewers = {run.pk: Viewer(identity, run) for run in runs}
    return {
        step.execution_id: reason
        for step in steps.filter(pk__in=latest).defer("input", "writes")
        if (reason := at_step(viewers[step.execution_id], step))
    }


def at_step(viewer: Viewer, step: Step) -> StopReason | None:
    """Return the cancel or the refusal in this entry. Someone who is restricted reads only their own."""
    at = step.end_time or step.begin_time
    if step.kind == EntryKind.CANCEL:
        by = step.detail["by"]
        comment = step.detail.get("reason", "") if _may_read(viewer, by) else ""
        return StopReason(
            kind="cancelled", text=cancel_in_words(by), by=by, comment=comment, at=at, path=None
        )
    if (verdict := verdict_of(step)) is None:
        return None
    by, comment = rejection_in(step.detail["answer"])
    if not _may_read(viewer, by):
        by, comment = None, ""
    text = refusal_in_words(verdict, step.node_name, by)
    return StopReason(kind=verdict, text=text, by=by, comment=comment, at=at, path=step.path)


def _may_read(viewer: Viewer, author: str | None) -> bool:
    return not viewer.restricted or author == viewer.identity.username
