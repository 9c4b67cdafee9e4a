"""An execution's progress for the run view, in a reply whose size does not grow with its steps."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Literal

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from agent_platform.api.schemas import Reply, component
from agent_platform.errors import PlatformError
from agent_platform.guards.moderation import Moderated
from agent_platform.tenancy.identity import Identity
from tools.approvals import instances
from tools.approvals.models import Task
from workflows.analysis import versions
from workflows.dsl.graph import Fail
from workflows.engine import transitions
from workflows.engine.leftover_changes import LeftoverChanges, leftovers_of
from workflows.executions import operations as executions
from workflows.executions import queueing, reassignment, serializers, stop_reasons
from workflows.executions.node_counts import NodeCount, NodeCounts
from workflows.executions.serializers import ExecutionRow, ReassignmentView, StepView
from workflows.executions.visibility import Viewer
from workflows.interpreter import undo
from workflows.interpreter.entries import BUSY, FAILED_ON_PURPOSE, RETRIABLE, Status, StepStatus, WaitKind
from workflows.models import Execution, Step, Wait

WAITS_LISTED = 20
REFUSALS_LISTED = 5


class OpenTask(Reply):
    id: int
    username: str


class OpenWait(Reply):
    id: int
    kind: WaitKind
    node_name: Moderated
    path: str
    due_at: datetime | None
    asked: list[str]
    """The names of its assignees, or of the approvers who have yet to decide."""
    mine: bool
    """The caller may answer it."""
    task_id: int | None
    """For an approval, the caller's task in it."""
    tasks: list[OpenTask]
    """For an approval, the tasks that are open."""
    stranded: bool
    """It is a gate whose assignees have all left, so it has to be reassigned."""


class Progress(Reply):
    seq: int
    """The number of the last entry of the journal that is counted."""
    execution: ExecutionRow
    nodes: list[NodeCount]
    waits: list[OpenWait]
    """The first 20 open waits, beginning with those that the caller may answer."""
    wait_count: int
    queue: queueing.Queue | None
    """For a queued run, what it waits behind."""
    reassignments: list[ReassignmentView]
    """The latest 20 reassignments."""
    refusals: list[stop_reasons.StopReason]
    """The latest five of its gates that were rejected or timed out."""
    refusal_count: int
    remains: LeftoverChanges | None
    """If it has ended without success: the changes that are still in place."""
    cause: StepView | None
    """The innermost step of the failure that ended it."""
    plan_hash: str | None
    """The hash of its plan, if it can be retried. `retry` refuses the hash if the plan has changed since."""


@component
class ProgressMessage(Progress):
    """The progress, as its socket sends it."""

    type: Literal["PROGRESS"] = "PROGRESS"


@component
class AliveMessage(Reply):
    """The socket's heartbeat, by which a page tells a quiet run from a dead line."""

    type: Literal["ALIVE"] = "ALIVE"


class ProgressTracker:
    """Tracks one execution's progress for one person. Each `read` loads only the new journal entries."""

    def __init__(self, identity: Identity, execution: Execution) -> None:
        self._identity = identity
        rows = Execution.rows.of(execution.tenant_id).defer("variable_snapshot")
        self._row = ExecutionRow.named(execution.tenant_id, rows).filter(pk=execution.pk)
        self._counts: NodeCounts | None = None
        self._leftovers: tuple[datetime | None, LeftoverChanges | None] = None, None
        # Its definition may not be readable here, and then its error says so.
        with suppress(PlatformError):
            plan = versions.plan_of(execution)
            self._counts = NodeCounts(plan.graph, plan.workflows)

    def read(self) -> Progress:
        # The status is read first: if it says that the run has ended, the entries include its end.
        execution, counts = self._row.get(), self._counts
        if counts:
            counts.read(execution)
        held = {"error_msg": executions.held_reason(execution)} if transitions.is_held(execution) else {}
        viewer, waits = Viewer(self._identity, execution), execution.waits.filter(closed_seq=None)
        retriable = counts and execution.status in RETRIABLE and not viewer.restricted
        count, refusals = waits.count(), counts.refusals if counts else []
        if self._leftovers[0] != execution.end_time and not viewer.restricted:
            self._leftovers = execution.end_time, leftovers_of(execution)
        return Progress(
            seq=counts.seq if counts else 0,
            execution=ExecutionRow.of(self._identity, execution, **held),
            nodes=counts.nodes(execution) if counts else [],
            waits=self._listed(execution, waits) if count else [],
            wait_count=count,
            queue=queueing.queue_of(viewer),
            reassignments=ReassignmentView.all_of(execution)[:WAITS_LISTED],
            refusals=_refusals(viewer, refusals[-REFUSALS_LISTED:]),
            refusal_count=len(refusals),
            remains=self._leftovers[1],
            cause=_cause(viewer),
            plan_hash=versions.plan_of(execution).hash if retriable else None,
        )

    def _listed(self, execution: Execution, waits: QuerySet[Wait]) -> list[OpenWait]:
        approvals = {"instance__execution_id": execution.pk}
        my_tasks = dict(
            instances.todo(self._identity).filter(**approvals).values_list("instance__path", "pk")
        )
        mine = Q(pk__in=executions.todo(self._identity).filter(execution=execution).values("pk")) | Q(
            path__in=my_tasks
        )
        listed = list(
            waits.annotate(mine=ExpressionWrapper(mine, BooleanField()))
            .annotate(stranded=ExpressionWrapper(reassignment.stranded(), BooleanField()))
            .defer("manifest", "terms", "message")
            .prefetch_related("assignees")
            .order_by("-mine", "seq")[:WAITS_LISTED]
        )
        tasks = Task.rows.of(execution.tenant_id).filter(
            status=Task.Status.OPEN, instance__path__in=[wait.path for wait in listed], **approvals
        )
        tasks_at: defaultdict[str, list[OpenTask]] = defaultdict(list)
        for path, pk, username in tasks.order_by("pk").values_list("instance__path", "pk", "username"):
            tasks_at[path].append(OpenTask(id=pk, username=username))
        return [
            OpenWait.model_validate(
                {
                    **vars(wait),
                    "asked": [user.username for user in wait.assignees.all()]
                    + [task.username for task in tasks_at[wait.path]],
                    "tasks": tasks_at[wait.path],
                    "task_id": my_tasks.get(wait.path),
                }
            )
            for wait in listed
        ]


def _refusals(viewer: Viewer, seqs: list[int]) -> list[stop_reasons.StopReason]:
    steps = Step.of(viewer.execution).filter(seq__in=seqs).defer("input", "writes").order_by("seq")
    return [stop for step in steps if (stop := stop_reasons.at_step(viewer, step))]


def _cause(viewer: Viewer) -> StepView | None:
    """Return the innermost step of the failure that ended the run. Each block around it has failed too."""
    execution = viewer.execution
    if not execution.error_code or execution.status in BUSY:
        return None
    failures = serializers.trace(execution).filter(status=StepStatus.FAILURE.value).order_by("-seq")
    if execution.status == Status.COMPENSATION_FAILED:
        failures = failures.filter(path__endswith=undo.SUFFIX)
    elif execution.error_code == FAILED_ON_PURPOSE:
        failures = failures.filter(node_type=Fail.type_name)
    else:
        failures = failures.filter(path=execution.error_msg.partition(": ")[0])
    step = failures.first()
    return StepView.of(viewer, step) if step else None
