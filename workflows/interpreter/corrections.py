"""The values that people have put into a run, and the steps that have run since.

This is the pure half of `workflows/engine/corrections.py`, which describes the mechanism.
"""

from dataclasses import replace
from typing import Any

from workflows.dsl.graph import Fail, Node
from workflows.interpreter import restarts
from workflows.interpreter.approved_values import SUFFIX, Approval, Question, Reapproval
from workflows.interpreter.entries import Correction, Entry
from workflows.interpreter.tree import Failure, Strand, Supplied, Task, Trail


class ResultQuestion(Question):
    """Asks once more for the result of a write that someone has said to have happened."""

    type_name = "ask_result"
    supplied: Any
    """The first result, with the step that made the write."""

    def outputs(self, node_id: str) -> list[str]:
        return self.supplied.node.config.outputs(node_id)


def placed(task: Task) -> None:
    """Make this step the one that a correction goes back to, unless an earlier one can still be that."""
    trail, is_listed = task.strand.trail, not isinstance(task.node.config, Question | Fail)
    if trail and trail.restart not in task.strand.restarts and is_listed:
        restarts.allow(task)
        trail.restart = task.path


def answered(task: Task, entry: Entry, approval: Approval | None) -> None:
    """Note the values that a person has supplied with the answer that this step succeeded on."""
    answer = entry.detail["answer"]
    supplies = answer.get("outcome") == "happened" or (approval and answer.get("edits"))
    if supplies and entry.writes and not isinstance(task.node.config, Question):
        undo = task.node.spec.compensation
        names = {str(read.path[0]) for read in undo.reads()} if undo else set()
        undo_state = {name: task.state[name] for name in names if name in task.state}
        task.supplied = (Supplied(task.node, task.path, entry.writes, approval, undo_state),)


def left(task: Task) -> None:
    """Add a step that has ended to its strand's trail, which begins with the first supplied value."""
    strand, config = task.strand, task.node.config
    # A result from within a block counts only if it has come out of the block as it was given.
    supplied = [each for each in task.supplied if each.is_in(task.state)]
    if supplied and strand.trail is None:
        strand.trail = Trail()
    if (trail := strand.trail) and not (isinstance(config, Question) and config.failure):
        trail.steps.append(task.node)
        # A block that FAIL has reported on ends once more after a retry.
        trail.supplied = [old for old in trail.supplied if all(old.path != new.path for new in supplied)]
        trail.supplied += [replace(each, position=len(trail.steps)) for each in supplied]


def ended(strand: Strand) -> None:
    """Hand the results that were supplied in a branch or an item to its block."""
    parent = strand.group.task
    if strand.trail and parent and parent.graph is strand.child.graph:
        results = (each for each in (*parent.supplied, *strand.trail.supplied) if not each.approval)
        parent.supplied = tuple({each.node: each for each in results}.values())


def go_back(strand: Strand, corrections: list[Correction], failure: Failure) -> Node:
    """Restart the strand, and return the first of the questions that come before its next step."""
    trail = strand.trail
    assert trail and trail.restart
    node = restarts.restart(strand, trail.restart)
    by_path = {each.path: each for each in trail.supplied}
    for correction in reversed(corrections):
        supplied = by_path[correction["path"]]
        common: dict[str, Any] = {
            "name": supplied.path.removeprefix(strand.prefix) + SUFFIX,
            "failure": failure,
        }
        question: Question = (
            Reapproval.model_construct(approval=supplied.approval, editable=correction["editable"], **common)
            if supplied.approval
            else ResultQuestion.model_construct(supplied=supplied, **common)
        )
        node = question.node(supplied.node, then=node)
    return node
