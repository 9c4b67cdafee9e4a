"""Builds a trial's events. They have the keys of a real run's events, and also those of its trace."""

import json
from datetime import timedelta
from typing import Annotated, Any, Literal, NotRequired

from agent_platform import clock
from agent_platform.api.schemas import DescribedAs
from agent_platform.errors import PlatformError
from agent_platform.guards import credentials
from manifest import entries
from manifest.outline import Certainty
from manifest.schemas import ChangeEntry, DryRun, Workflow
from workflows.engine import transitions
from workflows.engine.new_entries import NewEntry
from workflows.executions import stop_reasons
from workflows.executions.events import MetaEvent, NodeEvent, NumberedEvent
from workflows.executions.serializers import AnswerJson
from workflows.executions.wait_views import WaitView
from workflows.interpreter import undo
from workflows.interpreter.entries import RETRIABLE, Status, StepStatus, WaitKind
from workflows.interpreter.machine import Machine
from workflows.models import Step, Wait
from workflows.nodes.gate import Gate
from workflows.sandbox.gateway import untried

MAX_CHANGES = 1000


class TrialChange(ChangeEntry):
    dry_run: DryRun
    undone: bool


class TrialWait(WaitView):
    id: None  # type: ignore[assignment]
    execution_id: None  # type: ignore[assignment]


class TrialNodeEvent(NodeEvent):
    stopped: bool
    """It is a gate whose refusal ended its item, its branch or the trial."""
    errorCode: str | None
    toolId: str | None
    input: Any
    answer: AnswerJson | None
    logs: list[str]
    warnings: list[str]
    modelId: int | None
    promptTokens: int
    completionTokens: int
    totalTokens: int
    tokenSource: Literal["PROVIDER", "ESTIMATED"] | None
    durationMs: int | None
    simulated: bool
    pinned: bool
    """Its output was mocked."""
    skippedSeconds: float | None
    change: Annotated[dict[str, Any], DescribedAs(ChangeEntry)] | None


class TrialEndEvent(NumberedEvent):
    type: Literal["INTERRUPTED", "DONE", "ERROR"]
    status: Annotated[str, DescribedAs(Status)]
    changes: list[Annotated[dict[str, Any], DescribedAs(TrialChange)]]
    changeCount: int
    totalTokens: int
    state: NotRequired[dict[str, Any]]
    unused: NotRequired[list[str]]
    """The answers and mocks that no step took."""
    waits: NotRequired[list[Annotated[dict[str, Any], DescribedAs(TrialWait)]]]
    errorCode: NotRequired[str | None]
    errorMsg: NotRequired[str | None]
    failedAtNode: NotRequired[str | None]
    partlyUndone: NotRequired[bool]
    timedOut: NotRequired[bool]


TrialEvent = MetaEvent | TrialNodeEvent | TrialEndEvent


class TrialEvents:
    def __init__(self) -> None:
        self._seq = self._tokens = self._change_count = 0
        self._changes: dict[str, dict[str, Any]] = {}
        self._written: list[str] = []
        self._undone: set[str] = set()
        self._last_verdict: stop_reasons.Verdict | None = None

    def meta(self, workflow: Workflow) -> MetaEvent:
        return {
            "type": "META",
            "executionId": None,
            "workflowCode": workflow.code,
            "workflowDefId": None,
            "workflowVersion": None,
            "status": Status.RUNNING,
        }

    def node(
        self, record: NewEntry, verdict: DryRun | None, *, simulated: bool, pinned: bool
    ) -> TrialNodeEvent:
        task, detail = record.task, record.detail
        assert task
        error, usage, answer = detail.get("error"), detail.get("usage", {}), detail.get("answer", {})
        timer = record.suspend if record.suspend and record.suspend.kind is WaitKind.TIMER else None
        self._tokens += usage.get("total_tokens", 0)
        took = record.end_time - record.begin_time if record.end_time and record.begin_time else None
        self._last_verdict = _verdict_of(record)
        if record.status == StepStatus.SUCCESS and record.path.endswith(undo.SUFFIX):
            self._undone.add(record.path.removesuffix(undo.SUFFIX))
        return TrialNodeEvent(
            **self._next_number(),
            type="NODE",
            nodeId=task.node.id,
            nodeType=task.node.spec.type,
            path=record.path,
            status=record.status,
            attempt=record.attempt,
            writes=record.writes or {},
            route=detail.get("route"),
            verdict=self._last_verdict,
            stopped=detail.get("stop", False),
            wait=detail.get("wait"),
            errorMsg=error["message"] if error else None,
            errorCode=error["code"] if error else None,
            toolId=record.tool_id or None,
            input=record.input_text and credentials.masked(json.loads(record.input_text)),
            answer=answer or None,
            logs=detail.get("logs", []),
            warnings=detail.get("warnings", []),
            modelId=usage.get("model_id"),
            promptTokens=usage.get("prompt_tokens", 0),
            completionTokens=usage.get("completion_tokens", 0),
            totalTokens=usage.get("total_tokens", 0),
            tokenSource=usage.get("source"),
            durationMs=None if took is None else round(took.total_seconds() * 1000),
            simulated=simulated or bool(timer or answer),
            pinned=pinned,
            skippedSeconds=timer.seconds if timer else answer.get("skippedSeconds"),
            change=self._change(record, verdict) if "change" in detail else None,
        )

    def final(self, machine: Machine, waits: list[NewEntry], unused: list[str]) -> TrialEndEvent:
        """Return the last event of a trial that has ended, or can only wait."""
        record, fields = transitions.resting(machine)
        if record.status == Status.INTERRUPTED:
            last = self._ending("INTERRUPTED", record.status)
            last["waits"] = list(map(_wait, waits))
        else:
            last = self._ending("ERROR" if record.status in RETRIABLE else "DONE", record.status)
            error, is_undone = record.detail.get("error"), record.status == Status.COMPENSATED
            last["errorCode"], last["errorMsg"] = (error["code"], error["message"]) if error else (None, None)
            last["failedAtNode"] = fields.get("failed_at_node")
            last["partlyUndone"] = is_undone and not all(map(self._is_undone, self._written))
            last["timedOut"] = record.status == Status.REJECTED and self._last_verdict == "timeout"
        last["state"], last["unused"] = dict(machine.state), unused
        return last

    def aborted(self, error: PlatformError) -> TrialEndEvent:
        """Return the last event of a trial that failed for a cause outside the workflow."""
        last = self._ending("ERROR", Status.FAILED)
        last["errorCode"], last["errorMsg"] = error.code, error.message
        return last

    def _next_number(self) -> NumberedEvent:
        self._seq += 1
        return {"executionId": None, "seq": self._seq}

    def _ending(self, kind: Literal["INTERRUPTED", "DONE", "ERROR"], status: str) -> TrialEndEvent:
        return TrialEndEvent(
            **self._next_number(),
            type=kind,
            status=status,
            changes=[{**entry, "undone": self._is_undone(path)} for path, entry in self._changes.items()],
            changeCount=self._change_count,
            totalTokens=self._tokens,
        )

    def _is_undone(self, path: str) -> bool:
        return not path.endswith(undo.SUFFIX) and undo.responsible(path, self._undone) is not None

    def _change(self, record: NewEntry, verdict: DryRun | None) -> dict[str, Any]:
        assert record.task
        undoes = record.path.removesuffix(undo.SUFFIX) if record.path.endswith(undo.SUFFIX) else None
        entry = ChangeEntry(
            node_id=record.task.node.id,
            node_name=record.task.node.label,
            path=record.path,
            **entries.fields(record.detail["change"]),
            certainty=Certainty.ALWAYS,
            undoes=undoes,
            dry_run=verdict or untried(),
        ).model_dump(by_alias=True)
        self._change_count += 1
        if not undoes:
            self._written.append(record.path)
        if len(self._changes) < MAX_CHANGES:
            self._changes[record.path] = entry
        return entry


def _verdict_of(record: NewEntry) -> stop_reasons.Verdict | None:
    assert record.task
    node = record.task.node
    unsaved = Step(
        node_id=node.id,
        node_type=node.spec.type,
        status=record.status,
        detail=record.detail,
        writes=record.writes,
    )
    # A gate that is pinned has a decision, and no answer.
    is_refused = isinstance(node.config, Gate) and (record.writes or {}).get(node.config.approve_var) is False
    return stop_reasons.verdict_of(unsaved) or ("rejected" if is_refused else None)


def _wait(record: NewEntry) -> dict[str, Any]:
    suspend, task, now = record.suspend, record.task, clock.now()
    assert suspend and task
    unsaved = Wait(
        id=0,
        execution_id=0,
        kind=suspend.kind.value,
        path=record.path,
        node_id=task.node.id,
        node_name=task.node.label,
        message=suspend.message,
        terms=suspend.terms,
        manifest=record.manifest,
        due_at=None if suspend.seconds is None else now + timedelta(seconds=suspend.seconds),
        create_time=now,
    )
    return WaitView.of(unsaved).model_dump(by_alias=True) | {"id": None, "executionId": None}
