"""The earlier steps that a retry may go back to, because nothing that has happened since has lasted.

A retry goes back to read a row anew (`row_reads`), or to ask for another value (`corrections`).
"""

from collections.abc import Iterator

from workflows.dsl.graph import Node
from workflows.interpreter.entries import Entry, StepStatus, WaitKind
from workflows.interpreter.tree import Restart, Strand, Task


def allow(task: Task) -> None:
    """Keep the state as it is before this step, so that a retry can go back to it."""
    trail = task.strand.trail
    task.strand.restarts[task.path] = Restart(task.node, task.state.copy(), len(trail.steps) if trail else 0)


def note(task: Task, entry: Entry) -> None:
    """Forbid going back past a step that must not be repeated. Call it before the entry is applied."""
    if _lasts(task, entry):
        for strand in strands_around(task):
            strand.restarts.clear()


def _lasts(task: Task, entry: Entry) -> bool:
    """Return whether the entry records a write that may have happened, or a wait for a time or an event."""
    detail = entry.detail
    if entry.status == StepStatus.RUNNING:
        return detail.get("wait") in (WaitKind.TIMER, WaitKind.EVENT)
    if entry.status == StepStatus.SUCCESS:
        is_approval = "answer" in detail and "outcome" not in detail["answer"]  # It can be asked for again.
        return "undo" in detail or ("change" in detail and not is_approval)
    was_sent = task.opened is not None and "intent" in task.opened.detail
    return was_sent and entry.status == StepStatus.FAILURE and not detail.get("harmless")


def restart(strand: Strand, path: str) -> Node:
    """Put the strand back as it was before the step at this path, and return that step's node."""
    while True:
        undone, (node, state, trail_length) = strand.restarts.popitem()
        if undone == path:
            break
    strand.child.state.restore(state)
    if trail := strand.trail:
        del trail.steps[trail_length:]
        trail.supplied = [each for each in trail.supplied if each.position <= trail_length]
    return node


def strands_around(task: Task | None) -> Iterator[Strand]:
    """Yield the task's strand, and that of each block around it."""
    while task:
        yield task.strand
        task = task.parent
