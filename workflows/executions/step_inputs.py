"""Rebuilds a step's whole input. The journal keeps a truncated copy, and the state that it was made from."""

from contextlib import suppress
from typing import Any

from agent_platform.api.schemas import Reply
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from workflows.analysis import versions
from workflows.engine import truncation
from workflows.engine.internal_steps import step_node
from workflows.engine.journal import Journal
from workflows.executions.visibility import Viewer
from workflows.interpreter.flows import BlockNode
from workflows.interpreter.tree import NodeTask
from workflows.models import Execution, Step
from workflows.nodes.base import values_read


class StepInput(Reply):
    input: Any
    """Null if it has none, as with a block or a step that failed before it had one."""
    cut: bool = False
    """The input could not be rebuilt, and is the truncated copy."""
    reads: dict[str, Any] = {}
    """If the input is null or truncated: the values that its node reads, by path, as they were then."""


def full_input(viewer: Viewer, step: Step) -> StepInput:
    found = _unmasked(viewer.execution, step)
    given, reads = viewer.masked([found.input, found.reads], found.input)
    return StepInput(input=given, cut=found.cut, reads=reads)


def _unmasked(execution: Execution, step: Step) -> StepInput:
    # A step that waited was given its input when it began.
    while step.input is None and step.closes:
        step = Step.of(execution).get(seq=step.closes)
    cut = isinstance(step.input, dict) and step.input.get("$cut") is True
    if step.input is not None and not cut:
        return StepInput(input=step.input)
    task = _task_before(execution, step)
    if cut and not isinstance(task.node.config, BlockNode):
        # The tool may have been deleted. A rebuilt input counts only if it matches the truncated copy.
        with suppress(PlatformError):
            rebuilt = step_node(task.node.config).input_from(task.state, execution.tenant_id)
            if truncation.input_text(rebuilt) == jsontext.dumps(step.input):
                return StepInput(input=rebuilt)
    return StepInput(input=step.input, cut=cut, reads=values_read(task.node.config, task.state))


def _task_before(execution: Execution, step: Step) -> NodeTask:
    machine = versions.machine_for(execution)
    for entry in Journal(execution).read(step.seq - 1):
        machine.apply(entry)
    return machine.tasks[step.path]
