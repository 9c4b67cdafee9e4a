"""Tracks the values that people have put into a run, and the steps that have run since.

This is the pure half of `workflows/engine/unusable_values.py`, which describes the mechanism.
"""

from dataclasses import replace
from typing import Any

from workflows.dsl.graph import Fail, Node
from workflows.interpreter import restarts
from workflows.interpreter.approved_values import SUFFIX, Approval, Question, Reapproval
from workflows.interpreter.entries import Correction, JournalEntry
from workflows.interpreter.tree import Branch, Failure, NodeTask, StepHistory, Supplied


class ResultQuestion(Question):
    """Asks once more for the result of a write that someone has said to have happened."""

    type_name = "ask_result"
    supplied: Any
    """The first result, with the step that made the write."""

    def outputs(self, node_id: str) -> list[str]:
        return self.supplied.node.config.outputs(node_id)


def on_placed(task: NodeTask) -> None:
    """Make this step the one that a correction goes back to, unless an earlier one can still be that."""
    history, is_listed = task.branch.history, not isinstance(task.node.config, Question | Fail)
    if history and history.restart not in task.branch.restarts and is_listed:
        restarts.allow(task)
        history.restart = task.path


def on_answered(task: NodeTask, entry: JournalEntry, approval: Approval | None) -> None:
    """Note the values that a person has supplied with the answer that this step succeeded on."""
    answer = entry.detail["answer"]
    supplies = answer.get("outcome") == "happened" or (approval and answer.get("edits"))
    if supplies and entry.writes and not isinstance(task.node.config, Question):
        undo = task.node.spec.compensation
        names = {str(read.path[0]) for read in undo.reads()} if undo else set()
        undo_state = {name: task.state[name] for name in names if name in task.state}
        task.supplied = (Supplied(task.node, task.path, entry.writes, approval, undo_state),)


def on_step_ended(task: NodeTask) -> None:
    """Add a step that has ended to its branch's history, which begins with the first supplied value."""
    branch, config = task.branch, task.node.config
    # A result from within a block counts only if it has come out of the block as it was given.
    supplied = [each for each in task.supplied if each.is_in(task.state)]
    if supplied and branch.history is None:
        branch.history = StepHistory()
    if (history := branch.history) and not (isinstance(config, Question) and config.failure):
        history.steps.append(task.node)
        # A block that FAIL has reported on ends once more after a retry.
        history.supplied = [old for old in history.supplied if all(old.path != new.path for new in supplied)]
        history.supplied += [replace(each, position=len(history.steps)) for each in supplied]


def on_branch_ended(branch: Branch) -> None:
    """Hand the results that were supplied in a branch or an item to its block."""
    parent = branch.group.task
    if branch.history and parent and parent.graph is branch.child.graph:
        results = (each for each in (*parent.supplied, *branch.history.supplied) if not each.approval)
        parent.supplied = tuple({each.node: each for each in results}.values())


def go_back(branch: Branch, corrections: list[Correction], failure: Failure) -> Node:
    """Restart the branch, and return the first of the questions that come before its next step."""
    history = branch.history
    assert history and history.restart
    node = restarts.restart(branch, history.restart)
    by_path = {each.path: each for each in history.supplied}
    for correction in reversed(corrections):
        supplied = by_path[correction["path"]]
        common: dict[str, Any] = {
            "name": supplied.path.removeprefix(branch.prefix) + SUFFIX,
            "failure": failure,
        }
        question: Question = (
            Reapproval.model_construct(approval=supplied.approval, editable=correction["editable"], **common)
            if supplied.approval
            else ResultQuestion.model_construct(supplied=supplied, **common)
        )
        node = question.node(supplied.node, then=node)
    return node
