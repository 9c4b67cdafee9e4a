"""Builds a manifest from an outline, with its dry run, its data from outside, its scope and its summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent_platform.tenancy.identity import Identity
from manifest import entries, summary, taint
from manifest.arguments import as_json
from manifest.dry_run import DryRunResult, dry_run
from manifest.outline import Outline, OutlineStep
from manifest.schemas import ApprovalEntry, Manifest, ManifestScope, Unresolved, WaitEntry, Workflow
from tools.changes import ChangeKind, Rehearsal


@dataclass(frozen=True)
class Analysis:
    """An outline with its dry run and its taint flows, each computed once, when it is first needed."""

    outline: Outline
    identity: Identity
    simulated: Rehearsal | None = None
    """In a trial: the tenant as the steps before the outline would have left it."""

    @cached_property
    def dry_runs(self) -> dict[OutlineStep, DryRunResult]:
        return dry_run(self.outline, self.simulated or Rehearsal(self.identity))

    @cached_property
    def flows(self) -> list[taint.Flow]:
        return taint.trace(self.outline)


def whole(analysis: Analysis, workflow: Workflow, plan_hash: str | None) -> Manifest:
    return _manifest(analysis, analysis, analysis.outline.steps, None, workflow, plan_hash)


def following(analysis: Analysis, start: OutlineStep, workflow: Workflow, plan_hash: str | None) -> Manifest:
    """Return the manifest of one step of the outline and of all that can follow it."""
    steps = [step for step in analysis.outline.steps if step is start or step.may_follow & start.bit]
    return _manifest(analysis, analysis, steps, start, workflow, plan_hash)


def remaining(
    rest: Analysis, entire: Analysis, workflow: Workflow, plan_hash: str | None, undoable: Mapping[str, int]
) -> Manifest:
    """Return the manifest of the rest of a run, given the outlines of that rest and of the entire run.

    Only `entire` knows where values came from. `undoable` counts, by node, the steps that have run and have
    an undo.
    """
    return _manifest(rest, entire, rest.outline.steps, rest.outline.steps[0], workflow, plan_hash, undoable)


def degraded(workflow: Workflow, reason: object, plan_hash: str | None = None) -> Manifest:
    return Manifest(
        plan_hash=plan_hash,
        degraded=True,
        workflow=workflow,
        headline=summary.headline([], True),
        risk_level=summary.risk_level([], degraded=True),
        unresolved=[Unresolved(reason=reason)],
    )


def _manifest(
    analysis: Analysis,
    entire: Analysis,
    steps: list[OutlineStep],
    start: OutlineStep | None,
    workflow: Workflow,
    plan_hash: str | None,
    undoable: Mapping[str, int] = {},
) -> Manifest:
    outline, patterns = analysis.outline, {step.pattern for step in steps}
    writes = [step for step in steps if step.writes]
    changes = [entries.planned(outline, step, analysis.dry_runs) for step in writes]
    ahead_of = dict.fromkeys(ChangeKind, 0)
    for step, change in zip(writes, changes, strict=True):
        ahead_of[change.kind] |= 0 if change.undoes else step.may_follow
    others = (step for step in entire.outline.steps if step.writes and step.pattern not in patterns)
    hidden = sum(not (step.call and step.call.undoes and step.node_id in undoable) for step in others)
    scope = start and ManifestScope(
        from_node_id=start.node_id,
        path=start.path,
        hidden_changes=hidden,
        earlier_undos=sum(undoable.values()),
    )
    return Manifest(
        plan_hash=plan_hash,
        degraded=not outline.complete,
        workflow=workflow,
        scope=scope,
        headline=summary.headline(changes, not outline.complete),
        risk_level=summary.risk_level(changes, degraded=not outline.complete),
        changes=changes,
        approvals=[
            ApprovalEntry(
                **_located(step, step.approval),
                changes_after=[kind for kind, earlier in ahead_of.items() if earlier & step.bit],
            )
            for step in steps
            if step.approval
        ],
        waits=[WaitEntry(**_located(step, step.wait)) for step in steps if step.wait],
        unresolved=[
            Unresolved(node_id=step and step.node_id, path=step and step.path, reason=reason)
            for step, reason in outline.unresolved
        ],
        untrusted_inputs=[flow.entry for flow in entire.flows if flow.step.pattern in patterns],
        stats=summary.stats(changes, sum(step.read_only_tools for step in steps)),
    )


def _located(step: OutlineStep, terms: dict[str, Any]) -> dict[str, Any]:
    return {"node_id": step.node_id, "node_name": step.name, "path": step.path, **as_json(terms)}
