"""Lets a retry ask again for a value that a person supplied and the run could not use.

`answer_checks` refuses such a value when it is given, if a later step is sure to fail on it. Where a script
or an outside system finds the fault, a plain retry would fail for ever. So:

1. From a gate's edit, or the result given for a write in doubt, the interpreter keeps a history of the steps
   that follow, and the state after the last write among them (`interpreter/unusable_values.py`).
2. A retry looks for failed steps that derive from such a value (`needed`), and notes them in its entry.
3. The run goes back to that state, asks again, and goes on from there. No write is repeated, and no new
   value gets past a test or an approver. A gate offers only the values that nothing before that point used.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from tools.records.rows.updates import ROW_CHANGED
from workflows.analysis.outline.block_variables import members_within, written_within
from workflows.analysis.outline.steps import paths_read
from workflows.dsl import paths
from workflows.dsl.graph import Block, Fail, Graph, Node
from workflows.dsl.outlining import AsGate
from workflows.dsl.paths import Path
from workflows.interpreter.approved_values import PLAN_CHANGED, Reapproval
from workflows.interpreter.entries import Correction, WaitKind
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import NodeTask, StepHistory, Supplied
from workflows.nodes.base import Context, Done, Effect, StepNode, Suspend


def needed(machine: Machine) -> dict[str, list[Correction]]:
    """Return the questions to ask again, by the path of the failed step or block that goes back for them."""
    found: dict[str, list[Correction]] = {}
    for task in _innermost_first(task for task in machine.tasks.values() if task.parent is None):
        history, restarts = task.branch.history, task.branch.restarts
        if not (task.failure and task.failure.definite and history and history.restart in restarts):
            continue
        if any(each.path in found for each in _innermost_first([task])):
            continue
        restart = restarts[history.restart].history_length
        if (corrections := _corrections(task, history, restart, machine.workflows)) is not None:
            found[task.path] = corrections
    return found


def _innermost_first(tasks: Iterable[NodeTask]) -> Iterator[NodeTask]:
    """Yield each task after those in its block, or in the block whose failure it reports."""
    for task in tasks:
        group = (task.previous or task).group
        yield from _innermost_first(each.task for each in (group.branches if group else ()) if each.task)
        yield task


def _corrections(
    task: NodeTask, history: StepHistory, restart: int, workflows: Mapping[str, Graph]
) -> list[Correction] | None:
    """Return the questions to ask again: none if going back passes the gate anyway, None if it is no use."""
    # An edge to FAIL reports on the step before it.
    steps = history.steps if isinstance(task.node.config, Fail) else [*history.steps, task.node]
    corrections, is_of_use = [], False
    for supplied in history.supplied:
        kept = steps[supplied.position : restart]
        own = steps[supplied.position - 1]
        # A result that has come out of a block has passed that block's other members too.
        passed = kept if own is supplied.node else [own, *kept]
        offered = {} if _was_judged(supplied, passed, workflows) else _correctable(supplied, kept)
        if _derives(steps[supplied.position + len(kept) :], offered.values()):
            is_of_use = True
            if supplied.position <= restart:
                corrections.append(Correction(path=supplied.path, editable=list(offered)))
    return corrections if is_of_use else None


def _was_judged(supplied: Supplied, passed: list[Node], workflows: Mapping[str, Graph]) -> bool:
    """Return whether a new value would get past a gate among these steps, or a new result past a test."""
    if _hold_a_gate(members_within([Block(members=passed)]), workflows):
        return True
    results: list[Path] = [] if supplied.approval else [(name,) for name in supplied.writes]
    return any(
        _derives(passed[:count], results)
        for count, node in enumerate(passed, 1)
        if any(member.cases for member in members_within([Block(members=[node])]))
    )


def _hold_a_gate(nodes: Iterable[Node], workflows: Mapping[str, Graph]) -> bool:
    return any(
        _hold_a_gate(workflows[reference].nodes.values(), workflows)
        if (reference := node.sub_workflow)
        else isinstance(node.outlining, AsGate) or isinstance(node.config, Reapproval)
        for node in nodes
    )


def _correctable(supplied: Supplied, kept: list[Node]) -> dict[str, Path]:
    """Return the values that can be given anew although these later steps stand, by path."""
    replaced = written_within([Block(members=kept)])
    if not isinstance(gate := supplied.node.outlining, AsGate):
        return {name: (name,) for name in supplied.writes if name not in replaced}
    editable = {text: paths.parse(text) for text in gate.editable}
    return {
        text: path
        for text, path in editable.items()
        if path[0] not in replaced and not any(_reads(node, [path]) for node in kept)
    }


def _derives(steps: list[Node], sources: Iterable[Path]) -> bool:
    """Return whether the last of these steps reads one of the sources, or what the others made of them."""
    derived = list(sources)
    for node in steps[:-1]:
        if _reads(node, derived):
            derived += [(name,) for name in written_within([Block(members=[node])])]
    return bool(steps) and _reads(steps[-1], derived)


def _reads(node: Node, wanted: list[Path]) -> bool:
    return any(
        read[: len(path)] == path[: len(read)]
        for member in members_within([Block(members=[node])])
        for read in paths_read(member)
        for path in wanted
    )


def is_harmless(error: PlatformError) -> bool:
    """Return whether a step that failed with this error did nothing."""
    partly_done = error.unsafe_to_repeat and error.details.get("status") not in range(400, 500)
    return not (error.in_doubt or partly_done)


def is_transient_failure(error: PlatformError) -> bool:
    """Return whether a step that failed with this error could yet succeed with the same values."""
    refused_caller = bool({error.status, error.details.get("status")} & {401, 403})
    return error.retryable or refused_caller or error.code in (PLAN_CHANGED, ROW_CHANGED)


class ResultStep(StepNode):
    """Runs a ResultQuestion."""

    effect = Effect.NONE
    instant = True

    config: Any
    write: Any
    """The step that made the write."""

    def run(self, context: Context) -> Suspend:
        # The error may quote any of the run's data, which not everyone who settles doubts may read.
        message = _(
            "This step's write is said to have happened, but %(step)s then failed with the result that was "
            "given. Give the result again. The run's trace has the cause."
        )
        return Suspend(WaitKind.IN_DOUBT, message % {"step": self.config.failure.path})

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        if answer["outcome"] != "happened":
            raise PlatformError(self.config.failure.error["code"], self.config.failure.error["message"])
        return self.assume(context, answer.get("result"))

    def assume(self, context: Context, result: Any) -> Done:
        return Done(self.write.assume(context, result).writes)
