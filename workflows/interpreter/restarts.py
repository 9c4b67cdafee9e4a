"""Tracks the earlier steps that a retry may go back to, because no step since has a lasting effect.

A retry goes back to read a row anew (`lost_updates`), or to ask for another value (`unusable_values`).
"""

from collections.abc import Iterator

from workflows.dsl.graph import Node
from workflows.interpreter.entries import JournalEntry, StepStatus, WaitKind
from workflows.interpreter.tree import Branch, NodeTask, Restart


def allow(task: NodeTask) -> None:
    """Keep the state as it is before this step, so that a retry can go back to it."""
    history = task.branch.history
    task.branch.restarts[task.path] = Restart(
        task.node, task.state.copy(), len(history.steps) if history else 0
    )


def note(task: NodeTask, entry: JournalEntry) -> None:
    """Forbid going back past a step that must not be repeated. Call it before the entry is applied."""
    if _must_not_repeat(task, entry):
        for branch in branches_around(task):
            branch.restarts.clear()


def _must_not_repeat(task: NodeTask, entry: JournalEntry) -> bool:
    """Return whether the entry records a write that may have happened, or a wait for a time or an event."""
    detail = entry.detail
    if entry.status == StepStatus.RUNNING:
        return detail.get("wait") in (WaitKind.TIMER, WaitKind.EVENT)
    if entry.status == StepStatus.SUCCESS:
        is_approval = "answer" in detail and "outcome" not in detail["answer"]  # It can be asked for again.
        return "undo" in detail or ("change" in detail and not is_approval)
    was_sent = task.opened is not None and "intent" in task.opened.detail
    return was_sent and entry.status == StepStatus.FAILURE and not detail.get("harmless")


def restart(branch: Branch, path: str) -> Node:
    """Put the branch back as it was before the step at this path, and return that step's node."""
    while True:
        undone, (node, state, history_length) = branch.restarts.popitem()
        if undone == path:
            break
    branch.child.state.restore(state)
    if history := branch.history:
        del history.steps[history_length:]
        history.supplied = [each for each in history.supplied if each.position <= history_length]
    return node


def branches_around(task: NodeTask | None) -> Iterator[Branch]:
    """Yield the task's branch, and that of each block around it."""
    while task:
        yield task.branch
        task = task.parent
