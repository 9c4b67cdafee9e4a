"""Turns committed journal entries into the spans of a run's trace. Call it only if `tracing.enabled`.

A step is known by its path and by when it began, which a wait and a change of workers both leave as they are.
A retry takes a failed block up again without a new beginning, so that block is known by its attempt.
"""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime

from django.db import transaction

from agent_platform import clock
from agent_platform.monitoring import tracing
from agent_platform.monitoring.tracing import Span, SpanId
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import ENDED, EntryKind, StepStatus
from workflows.interpreter.tree import NodeTask
from workflows.models import Execution, Step
from workflows.nodes.base import Run

_ITEM = re.compile(r"\[(\d{1,9})\]")


def within_step(run: Run, path: str, began: datetime) -> AbstractContextManager[None]:
    """Make a step's span the parent of the block's model calls. A trial has no trace."""
    if run.purpose.execution_id is None:
        return nullcontext()
    return tracing.within(SpanId.of(run.key, path, began.timestamp()))


def block_around(task: NodeTask) -> tuple[object, ...]:
    """Return the key of the span of a task's block. Ask before its entry is applied, which may close that."""
    if (block := task.parent) is None:
        return ()
    began = block.opened and block.opened.begin_time
    return block.path, began.timestamp() if began else block.attempt


def send_on_commit(execution: Execution, entries: Sequence[NewEntry]) -> None:
    """Send a span for each of these entries that ends a step or the run."""

    def send() -> None:
        for entry in entries:
            if entry.kind == EntryKind.STEP and entry.begin_time and entry.end_time:
                tracing.send(_step_span(execution, entry, entry.begin_time, entry.end_time))
            elif entry.kind == EntryKind.REST and entry.status in ENDED:
                tracing.send(_run_span(execution, entry))

    transaction.on_commit(send, robust=True)


def _run_span(execution: Execution, ending: NewEntry) -> Span:
    """Return the root span. A failed run that is retried or cancelled ends again, in a child of that span."""
    key = execution.key.hex
    span_id, parent, began = SpanId.of(key), None, execution.begin_time
    steps = Step.of(execution)
    endings = steps.filter(kind=EntryKind.REST.value, status__in=sorted(ENDED), seq__lt=ending.seq)
    if earlier := endings.order_by("seq").values_list("seq", flat=True).last():
        span_id, parent = SpanId.of(key, ending.seq), span_id
        began = steps.values_list("begin_time", flat=True).get(seq=earlier + 1)
    attributes = {
        **_about(execution),
        "gen_ai.operation.name": "invoke_workflow",
        "agent.workflow.version": execution.workflow_version,
        "agent.run.status": str(ending.status),
    }
    name = f"run {execution.workflow_code}"
    return Span(name, span_id, parent, began, clock.now(), attributes, _error_code(ending))


def _step_span(execution: Execution, entry: NewEntry, began: datetime, ended: datetime) -> Span:
    key, task = execution.key.hex, entry.task
    node_id, _label, node_type, _parent_id = entry.node_columns
    # Not the path, where a plug-in's block may put anything.
    item = _ITEM.fullmatch(task.branch.child.label) if task else None
    attributes = {
        **_about(execution),
        "agent.node.id": node_id,
        "agent.node.type": node_type,
        "agent.step.status": str(entry.status),
        "agent.step.attempt": entry.attempt,
        "agent.step.item": int(item[1]) if item else None,
        "agent.step.wait": str(entry.closes.detail.get("wait", "")) if entry.closes else None,
        "gen_ai.tool.name": entry.tool_id if task and _declares(task, entry.tool_id) else None,
    }
    span_id, parent = SpanId.of(key, entry.path, began.timestamp()), SpanId.of(key, *entry.block_span)
    if task and task.group and not entry.closes:
        retries = Step.of(execution).filter(kind=EntryKind.RETRY.value).order_by("seq")
        span_id = SpanId.of(key, entry.path, entry.attempt)
        began = retries.values_list("begin_time", flat=True).last() or began
    error_code = _error_code(entry) if entry.status == StepStatus.FAILURE else ""
    return Span(f"step {node_id}", span_id, parent, began, ended, attributes, error_code)


def _declares(task: NodeTask, tool_id: str) -> bool:
    """Return whether the definition names this tool. A model may ask for any text as a tool's name."""
    own = (use for use in task.node.config.tool_uses() if not use.offered)
    offered = task.parent.node.config.tool_uses() if task.parent else ()
    return bool(tool_id) and any(use.tool == tool_id for use in (*own, *offered))


def _about(execution: Execution) -> dict[str, str | int]:
    return {
        "agent.tenant.id": execution.tenant_id,
        "agent.execution.id": execution.pk,
        "agent.workflow.code": execution.workflow_code,
    }


def _error_code(entry: NewEntry) -> str:
    return entry.detail["error"]["code"] if "error" in entry.detail else ""
