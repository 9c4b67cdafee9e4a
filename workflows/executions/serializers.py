"""Serializers for executions and steps, and the queries behind them."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from django.db.models import OuterRef, Q, QuerySet

from agent_platform.api.schemas import DescribedAs, Reply, TypedJson
from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.guards.moderation import Moderated
from agent_platform.stored_text import translated
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from tools.approvals import instances
from workflows.dsl.graph import CALL_SEGMENT
from workflows.engine import replays, transitions
from workflows.executions import operations as executions
from workflows.executions import queueing, stop_reasons
from workflows.executions.node_counts import INDEX
from workflows.executions.visibility import Viewer, error_in_words
from workflows.executions.wait_views import WaitView, views_of
from workflows.interpreter import undo
from workflows.interpreter.entries import EntryKind, Status, StepStatus, WaitKind
from workflows.models import Definition, Execution, Reassignment, Step, Wait
from workflows.nodes.gate import gate_types


class ReassignmentView(Reply):
    id: int
    wait_id: int
    path: str
    node_name: Moderated
    by: str
    at: datetime
    former: list[str]
    """Who was asked until then. A gate's assignees that had been deleted are not named."""
    assignees: list[str]
    comment: Moderated

    @classmethod
    def all_of(cls, execution: Execution) -> list[Self]:
        """Return a run's reassignments, latest first."""
        rows = _reassignments(execution.tenant_id, execution.pk)
        return [cls.model_validate(dict(zip(cls.model_fields, row, strict=True))) for row in rows]


@prepared
def _reassignments(tenant_id: int, execution_id: int) -> QuerySet[Reassignment, Any]:
    rows = Reassignment.rows.of(tenant_id).filter(execution=execution_id).order_by("-pk")
    of_wait = "wait", "wait__path", "wait__node_name"
    return rows.values_list("pk", *of_wait, "username", "create_time", "former", "assignees", "comment")


class ExecutionSummary(Reply):
    id: int
    workflow_code: str
    workflow_def_id: int
    workflow_version: int
    status: Status
    current_node: str | None
    suspend_node: str | None
    failed_at_node: str | None
    error_code: str | None
    error_msg: str | None
    total_tokens: int
    user_id: int | None
    begin_time: datetime
    end_time: datetime | None
    duration_ms: int | None
    queued: bool
    """It is CREATED, and waits behind other runs of its workflow."""
    cancelled: bool
    """Someone has cancelled it. It may still wait for a step in doubt, or be undoing."""
    undoing: bool
    """Its undos have begun."""
    partly_undone: bool
    """It is COMPENSATED, but a change without an undo is still in place."""
    timed_out: bool
    """It is REJECTED, because nobody answered its gate in time."""
    stop: stop_reasons.StopReason | None
    """Who cancelled it, or else the refusal that ended it as REJECTED."""
    restricted: bool
    """The caller sees only its progress and their own questions, and no state, values or error texts."""

    @classmethod
    def of(cls, identity: Identity, execution: Execution, **more: Any) -> Self:
        viewer, blanks = Viewer(identity, execution), ("current_node", "failed_at_node", "error_code")
        suspended = execution.status == Status.INTERRUPTED
        return cls.model_validate(
            {
                **vars(execution),
                **{field: getattr(execution, field) or None for field in blanks},
                "error_msg": viewer.error(execution.error_code, execution.error_msg),
                "stop": more["stop"] if "stop" in more else stop_reasons.of_run(viewer),
                "restricted": viewer.restricted,
                "workflow_def_id": execution.definition_id,
                "suspend_node": execution.current_node if suspended else None,
                "duration_ms": _milliseconds(execution.begin_time, execution.end_time),
                **more,
            }
        )


class ExecutionRow(ExecutionSummary):
    workflow_name: str
    user_name: str | None
    headless: bool
    """A trigger started it."""
    queued_behind: list[int] = []
    """In a list: the ids of up to five runs that a queued one waits behind."""

    @classmethod
    def of(cls, identity: Identity, execution: Execution, **more: Any) -> Self:
        name = vars(execution)["user_name"] or execution.former_user
        return super().of(identity, execution, user_name=name, **more)

    @classmethod
    def all_of(cls, identity: Identity, runs: list[Execution]) -> list[Self]:
        stopped = stop_reasons.of_runs(identity, runs)
        behind = queueing.runs_in_the_way(identity, runs)
        return [
            cls.of(identity, run, stop=stopped.get(run.pk), queued_behind=behind.get(run.pk, []))
            for run in runs
        ]

    @staticmethod
    def named(tenant_id: int, rows: QuerySet[Execution]) -> QuerySet[Execution]:
        # Not joins, which would be made for every row that is counted.
        definition = Definition.rows.of(tenant_id).filter(pk=OuterRef("definition"))
        user = User.rows.of(tenant_id).filter(pk=OuterRef("user"))
        return rows.annotate(workflow_name=definition.values("name"), user_name=user.values("username"))


class ExecutionView(ExecutionSummary):
    waits: list[WaitView]
    state: dict[str, Any]
    reassignments: list[ReassignmentView]
    queue: queueing.Queue | None
    """For a queued run, what it waits behind."""

    @classmethod
    def current(cls, identity: Identity, execution: Execution) -> Self:
        # One query for the status and the state, so that they agree.
        execution = first(_whole(execution.tenant_id, execution.pk)) or execution
        viewer = Viewer(identity, execution)
        state = {} if viewer.restricted else state_of(execution)
        # Most runs have no open wait, and the prepared query finds that out sooner.
        is_waiting = bool(_an_open_wait(execution.tenant_id, execution.pk))
        waits = views_of(execution, viewer.waits.filter(closed_seq=None)) if is_waiting else []
        held = {"error_msg": executions.held_reason(execution)} if transitions.is_held(execution) else {}
        more = {"reassignments": ReassignmentView.all_of(execution), "queue": queueing.queue_of(viewer)}
        return cls.of(identity, execution, waits=waits, state=state, **more, **held)

    def for_json(self) -> dict[str, Any]:
        """Leave the waits to encode themselves, as they have done so already."""
        return {**self.model_dump(by_alias=True, exclude={"waits"}), "waits": self.waits}


@prepared
def _whole(tenant_id: int, execution_id: int) -> QuerySet[Execution]:
    return Execution.rows.of(tenant_id).filter(pk=execution_id)


@prepared
def _an_open_wait(tenant_id: int, execution_id: int) -> QuerySet[Wait, int]:
    return (
        Wait.rows.of(tenant_id)
        .filter(execution=execution_id, closed_seq=None)
        .values_list("pk", flat=True)[:1]
    )


class AnswerEdit(TypedJson):
    path: str
    before: Any
    after: Any


class StepDecision(TypedJson, total=False):
    by: str
    at: str
    approved: bool
    comment: str
    step: str
    """For an approval, the step of its process."""
    timeout: bool
    outcome: Literal["happened", "repeat", "failed"]
    """For a step in doubt."""
    sentAgain: bool
    """For `repeat`: false if a cancel or a failure came before it was sent."""
    edits: list[AnswerEdit]


class StepAnswer(StepDecision, total=False):
    decisions: list[StepDecision]


AnswerJson = Annotated[dict[str, Any], DescribedAs(StepAnswer)]


class StepView(Reply):
    id: int
    node_id: str
    node_name: str
    node_type: str
    path: str
    parent_node_id: str | None
    tool_id: str | None
    status: StepStatus
    attempt: int
    input: Any
    """The step's input. One over 2 kB is truncated to `{"$cut": true, "bytes", "preview"}`."""
    output: dict[str, Any] | None
    """The variables that it wrote."""
    route: str | None = None
    answer: AnswerJson | None = None
    """For a wait: who answered what and when, with the comment and the edits. An approval has `decisions`."""
    verdict: stop_reasons.Verdict | None = None
    """For a SUCCESS: its gate was rejected, or its gate or its wait for an event timed out."""
    wait: WaitKind | None = None
    """The kind of wait that it opened."""
    logs: list[str] = []
    warnings: list[str] = []
    model_id: int | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0
    token_source: Literal["PROVIDER", "ESTIMATED"] | None
    error_code: str | None
    error_msg: str | None
    begin_time: datetime
    end_time: datetime | None
    duration_ms: int | None

    @classmethod
    def of(cls, viewer: Viewer, step: Step) -> Self:
        detail = step.detail or {}
        usage, error = detail.get("usage", {}), detail.get("error")
        values = _own_answer(viewer, step) if viewer.restricted else _data_fields(viewer, step)
        return cls.model_validate(
            {
                **vars(step),
                **usage,
                "route": detail.get("route"),
                "verdict": stop_reasons.verdict_of(step),
                "wait": detail.get("wait"),
                "parent_node_id": step.parent_node_id or None,
                "tool_id": step.tool_id or None,
                "token_source": usage.get("source"),
                "error_code": error and error["code"],
                "duration_ms": _milliseconds(step.begin_time, step.end_time),
                **values,
            }
        )


def state_of(execution: Execution) -> dict[str, Any]:
    if execution.variable_snapshot is not None:
        return execution.variable_snapshot
    try:
        with replays.latest(execution) as machine:
            return dict(machine.state)
    except PlatformError:
        # Its definition cannot be read here, as its error says. The input is all that is certain.
        return first_state(execution)


def first_state(execution: Execution) -> dict[str, Any]:
    return Step.of(execution).get(seq=1).writes


def trace(execution: Execution) -> QuerySet[Step]:
    """Return one journal entry for each attempt: its result or, until it has one, its beginning."""
    journal = Step.of(execution)
    closed = journal.filter(closes__isnull=False).values("closes")
    steps = journal.filter(kind=EntryKind.STEP.value).exclude(seq__in=closed).order_by("seq")
    return steps.select_related("execution").defer("execution__variable_snapshot")


def was_sent_again(execution_id: int, path: str, answered_at: int) -> bool:
    """Return whether a write in doubt was begun anew after this entry. A cancel may have come first."""
    later = Step.of(execution_id).filter(seq__gt=answered_at, path=path, status=StepStatus.RUNNING.value)
    return later.exists()


def at_place(place: str) -> Q:
    """Match the steps of one node, with its calls and their undos. A place is a path without its indexes."""
    nodes = place.split("/")
    pattern = f"({INDEX})?/".join(map(re.escape, nodes))
    return Q(node_id=nodes[-1], path__regex=f"^{pattern}(/{CALL_SEGMENT}[0-9]*)?({undo.SUFFIX})?$")


def inside(path: str) -> Q:
    """Match the steps directly inside a block's step: its items, branches, rounds or sub-workflow's steps."""
    return Q(path__startswith=path, path__regex=f"^{re.escape(path)}({INDEX})?/[^/]+$")


def _data_fields(viewer: Viewer, step: Step) -> dict[str, Any]:
    """Return the fields of a `StepView` that hold the run's data, with credentials masked."""
    detail = step.detail or {}
    error = detail.get("error")
    values = {
        "input": step.input,
        "output": step.writes,
        "answer": _answer(step),
        "logs": detail.get("logs", []),
        "warnings": list(map(translated, detail.get("warnings", []))),
        "error_msg": error and f"{error_in_words(error['code'], error['message'])} ({error['code']})",
    }
    return dict(zip(values, viewer.masked(list(values.values()), step.input), strict=True))


def _own_answer(viewer: Viewer, step: Step) -> dict[str, Any]:
    """Return the fields of `_data_fields` for a restricted viewer: empty, but for their own answer."""
    error, answer = (step.detail or {}).get("error", {}), _answer(step)
    asked = answer and viewer.waits.filter(seq=step.closes or step.seq).exists()
    return {
        "input": None,
        "output": None,
        "answer": answer if asked else None,
        "error_msg": viewer.error(error.get("code"), error.get("message")),
    }


def _answer(step: Step) -> dict[str, Any] | None:
    """Return a step's answer. An approval that was cut short has its decisions read from its instance."""
    answer = (step.detail or {}).get("answer")
    if answer and answer.get("outcome") == "repeat":
        return {**answer, "sentAgain": was_sent_again(step.execution_id, step.path, step.seq)}
    gate = gate_types().get(step.node_type)
    if not (gate and gate.wait_kind is WaitKind.APPROVAL) or "decisions" in (answer or {}):
        return answer
    wait = step.execution.waits.filter(seq=step.closes or step.seq, kind=WaitKind.APPROVAL.value)
    terms = wait.values_list("terms", flat=True).first()
    decisions = terms and instances.decisions(step.execution.tenant_id, terms["instanceId"])
    return {**(answer or {}), "decisions": decisions} if decisions else answer


def _milliseconds(begin: datetime, end: datetime | None) -> int | None:
    return None if end is None else round((end - begin).total_seconds() * 1000)
