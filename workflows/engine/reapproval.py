"""Fails a write whose settings or row changed after approval, and asks the approvers again on retry.

A write does what its arguments, its bindings (`tools/bindings.py`) and the record that it replaces make of
it. The arguments are the run's own. The other two can be edited while the run waits, so:

1. A gate freezes them (`freeze`). Its journal entry lists the steps that it approves, the digests of their
   bindings, and the records that it shows them to replace. A run's start pins the same bindings, and its
   planHash covers them (`workflows/analysis/plans.py`).
2. The interpreter hands each step the terms of the gates that approved it (`approved_values.py`). A
   binding that an approved step changes itself, as by publishing a form, moves on with that step.
3. The write checks them: its tool the bindings, on the very rows that it is about to use (`approved`), and
   the engine the replaced record, before the transaction commits (`check_rows`).
4. A difference fails the step with PLAN_CHANGED, and a retry asks those gates again (`ReapprovalStep`).
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.db.errors import is_transient
from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from manifest import storage
from manifest.build import Analysis
from manifest.outline import OutlineStep
from manifest.schemas import DryRunOutcome
from tools.bindings import Approved
from tools.changes import Rehearsal, is_known
from tools.registry import Tool
from workflows.analysis import plans
from workflows.analysis.preview import Preview
from workflows.engine import truncation
from workflows.interpreter.approved_values import EVERY_STEP, PLAN_CHANGED, Reapproval, ShownRow, Terms
from workflows.interpreter.entries import EntryDetail, WaitKind
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import NodeTask
from workflows.nodes.base import Context, Done, Effect, StepNode, Suspend

logger = logging.getLogger(__name__)

# No binding has this digest, so the write will have to ask again.
_NO_DIGEST = "?"
# These quote only a row that the gate has approved. Invalid arguments may be a read's, which it doesn't show.
_QUOTABLE_ERRORS = ("ROW_INVALID", "ROW_DUPLICATE")


class FrozenGate(NamedTuple):
    manifest: dict[str, Any] | None
    """The manifest for the people who are asked, or None if the node shows none."""
    detail: EntryDetail
    """The terms of the approval, for the gate's journal entry."""


# Freezing


def freeze(
    preview: Preview, machine: Machine, task: NodeTask, node: StepNode, start: Rehearsal
) -> FrozenGate:
    """Freeze what can follow this gate, in the tenant as `start` has it. It opens even if that fails."""
    try:
        return _freeze(preview, machine, task, node, start)
    except Exception as error:
        if is_transient(error):
            raise
        logger.exception("The manifest at %s could not be built.", task.path)
    manifest = storage.freeze(preview.crashed()) if node.shows_manifest else None
    digests = dict(preview.renewed().plan.pinned)
    return FrozenGate(manifest, {"frozen": {"steps": [EVERY_STEP], "bindings": digests}})


def _freeze(
    preview: Preview, machine: Machine, task: NodeTask, node: StepNode, start: Rehearsal
) -> FrozenGate:
    rest = preview.remaining(task, start)
    steps = [step for step in rest.outline.steps if step.call and (step.writes or step.call.is_bound)]
    calls = [step.call for step in steps if step.call]
    digests, manifest, detail = plans.digests_of(start.tenant_id, calls), None, EntryDetail()
    if node.shows_manifest:
        manifest = storage.freeze(preview.at_gate(machine, rest))
        if shown := dict(_rows_shown(rest)):
            detail["shown"] = shown
        # An edit between the two readings may or may not be in the manifest.
        again = plans.digests_of(start.tenant_id, calls)
        digests |= {name: _NO_DIGEST for name in digests | again if digests.get(name) != again.get(name)}
    config = task.node.config
    origin = config.approval.path if isinstance(config, Reapproval) and config.binding_changed else task.path
    approves = list(dict.fromkeys(_for_any_item(step, origin) for step in steps))
    if not rest.outline.complete:
        approves, digests = [EVERY_STEP], {**preview.renewed().plan.pinned, **digests}
    return FrozenGate(manifest, {**detail, "frozen": {"steps": approves, "bindings": digests}})


def _for_any_item(step: OutlineStep, gate_path: str) -> str:
    """Return the step's path with `[*]` in each loop that the gate is not in, as an edit may add items."""
    parts, around = step.path.split("/"), gate_path.split("/")[:-1]
    shared = next(n for n in range(len(around), -1, -1) if parts[:n] == around[:n])
    return "/".join([*parts[:shared], *step.pattern.split("/")[shared:]])


def _rows_shown(rest: Analysis) -> Iterator[tuple[str, Any]]:
    """Yield the items of `Overwrites`: the writes shown with what they replace, or as finding nothing."""
    for step, tried in rest.dry_runs.items():
        change = tried.change
        if not (change and (change.before or change.after or tried.outcome is DryRunOutcome.REJECTED)):
            continue
        assert step.call
        after = _known_values(change.after)
        if selector := _selector(step.call.tool, change.subject, change.detail_json, after):
            yield step.path, (selector, {"subject": change.subject, "before": _known_values(change.before)})


def _known_values(values: dict[str, Any] | None) -> dict[str, Any] | None:
    """Return the values without those that an earlier step has yet to write, which were not shown."""
    return truncation.truncate_values(
        values and {key: value for key, value in values.items() if is_known(value)}
    )


def _selector(
    tool: Tool | None, subject: str, detail: dict[str, Any], after: dict[str, Any] | None
) -> str | None:
    """Return the key of the record that a write replaces, or None if unknown. It need not exist yet."""
    picks = (tool and tool.detail.record_key(detail, after or {})) or [subject or None]
    return jsontext.dumps(picks) if is_known(picks) and None not in picks else None


# Checking


def approved(terms: Terms) -> list[Approved]:
    """Return the digests that a step's tool must find."""
    return [Approved(each.digests, each.gate.label, each.knew_of_change) for each in terms.approvals]


def check_rows(rows: Sequence[ShownRow], tool: Tool | None, change: dict[str, Any]) -> None:
    """Fail a write that replaced other values than were shown, unless an edit chose another row."""
    selector = _selector(tool, change["subject"], change["detail"], change["after"])
    for shown in rows:
        if shown.selector == selector and (fields := shown.differences(change)):
            message = _(
                "Someone has changed %(fields)s since %(gate)s showed what this write would replace, so it "
                "was not made. If the run is retried, the gate asks again with the values as they are then."
            )
            names = {"fields": listing(fields), "gate": shown.approval.gate.label}
            raise PlatformError(PLAN_CHANGED, message % names, status=409)


# Asking again


class ReapprovalStep(StepNode):
    """Runs a Reapproval: the same question to the same people, with a new manifest."""

    instant = True
    is_gate = True

    config: Any

    @property
    def _gate(self) -> Any:
        return self.config.approval.gate.config

    @property
    def shows_manifest(self) -> bool:
        return self._gate.shows_manifest

    def effect_in(self, context: Context) -> Effect:
        return self._gate.effect

    def run(self, context: Context) -> Suspend:
        suspend: Suspend = self._gate.ask_again(context, self.config)
        if suspend.kind is not WaitKind.CONFIRM:
            return suspend  # An approval process has no message to put a reason in.
        is_for_starter = suspend.assignees == (context.run.gateway.identity().user_id,)
        message = f"{self._reason(is_for_starter=is_for_starter)} {suspend.message}"
        return replace(suspend, message=message.strip())

    def _reason(self, *, is_for_starter: bool) -> str:
        if failure := self.config.failure:
            reason = _("Asked again, because %(step)s failed with the values that were given.")
            # Another error may quote data that someone who is only asked must not see.
            is_shown = is_for_starter or failure.error["code"] in _QUOTABLE_ERRORS
            return f"{reason % {'step': failure.path}} {failure.error['message'] if is_shown else ''}".strip()
        if change := self.config.binding_changed:
            return f"{_('Asked again, because a setting that decides the write has changed.')} {change}"
        return _("Asked again, because a value to be replaced has changed.")

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        """Apply the gate's edits or, without an approval, stop the item or branch before the write."""
        gate = self._gate
        writes = gate.resume(context, answer).writes
        return Done(
            {name: writes[name] for name in self.config.approval.gate.edits() if name in writes},
            stop=not writes[gate.approve_var],
        )
