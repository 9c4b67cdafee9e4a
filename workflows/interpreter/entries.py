"""The types of a journal's entries, and the statuses of runs and steps."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NotRequired, TypedDict

FAILED_ON_PURPOSE = "WORKFLOW_FAILED"
"""The error code of a run that took an edge to FAIL. Its message is its author's."""
RESTORED = "WORKFLOW_RESTORED"
"""The error code of a write that is in doubt because its run was restored from a backup."""


class Status(StrEnum):
    """An execution's status."""

    CREATED = "CREATED"
    RUNNING = "RUNNING"
    INTERRUPTED = "INTERRUPTED"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    REJECTED = "REJECTED"
    CANCELLED = "CANCELLED"
    COMPENSATING = "COMPENSATING"
    COMPENSATED = "COMPENSATED"
    COMPENSATION_FAILED = "COMPENSATION_FAILED"


BUSY = frozenset({Status.CREATED, Status.RUNNING, Status.COMPENSATING})
ENDED = frozenset(Status) - BUSY - {Status.INTERRUPTED}
UNFINISHED = tuple(sorted(status.value for status in set(Status) - ENDED))
"""The stored values of the other statuses, in a fixed order, for queries."""
RETRIABLE = frozenset({Status.FAILED, Status.COMPENSATION_FAILED})


class StepStatus(StrEnum):
    RUNNING = "RUNNING"
    SUCCESS = "SUCCESS"
    FAILURE = "FAILURE"
    SKIPPED = "SKIPPED"


class WaitKind(StrEnum):
    CONFIRM = "confirm"
    APPROVAL = "approval"
    TIMER = "timer"
    EVENT = "event"
    IN_DOUBT = "in_doubt"


GATES = frozenset({WaitKind.CONFIRM, WaitKind.APPROVAL})


class EntryKind(StrEnum):
    START = "start"
    """The first entry. Its writes are the initial state."""
    STEP = "step"
    ANSWER = "answer"
    """The wait at this path has closed."""
    CLAIM = "claim"
    """A driver took the lease. Whoever held it before collides with this entry, and stops."""
    CANCEL = "cancel"
    RETRY = "retry"
    COMPENSATE = "compensate"
    """Everything that was running has ended, and the undos begin."""
    RESTORE = "restore"
    """The run may have gone on after a backup, and the journal was then put back to that backup."""
    REST = "rest"
    """The execution suspended or ended, with this status."""


class Error(TypedDict):
    code: str
    message: str
    retryFrom: NotRequired[str]
    """The path of the read that a retry goes back to, after ROW_CHANGED."""


class Undo(TypedDict):
    """The call that undoes a step, prepared when the step succeeded; or the error in preparing it."""

    tool: NotRequired[str]
    builtin: NotRequired[bool]
    args: NotRequired[Any]
    key: NotRequired[str]
    error: NotRequired[Error]


Overwrites = dict[str, tuple[str, dict[str, Any]]]
"""The row that a gate shows each later write to replace, by path: its selector, `subject` and `before`."""


class Frozen(TypedDict):
    """The terms on which a gate asks."""

    steps: list[str]
    """The paths of the steps that it approves, with `[*]` for any item."""
    bindings: dict[str, str]
    """The digests of their bindings, by name."""


class Correction(TypedDict):
    """A question that a retry asks again, because the run could not use the answer."""

    path: str
    """The path of the gate, or of the write that was in doubt."""
    editable: list[str]
    """The values that a gate offers this time."""


class EntryDetail(TypedDict, total=False):
    """The rarer parts of an entry. The interpreter acts on these; the rest is for people to read."""

    holder: str
    """The process that makes a claim."""
    route: str
    stop: bool
    """A rejection ends the nearest branch or item."""
    error: Error
    again: bool
    """After this failure the step is tried again."""
    harmless: bool
    """The step is known to have done nothing."""
    definite: bool
    """The step did nothing, and would fail again with the same values."""
    fatal: bool
    """No error edge catches this failure."""
    intent: str
    """An outside write with this effect is about to be sent."""
    wait: str
    """A wait of this kind opens."""
    answer: dict[str, Any]
    undo: Undo
    compensate: bool
    change: dict[str, Any]
    """The change that a write has made."""
    shown: Overwrites
    frozen: Frozen
    rebound: dict[str, str]
    """The new digests of the bindings that a write has changed."""
    binding_changed: str
    """The step failed because a binding was not as confirmed, and this sentence says how."""
    reapprove: bool
    """This retry asks every gate that approved a step which failed with PLAN_CHANGED."""
    repinned: dict[str, str]
    """This retry has pinned the bindings anew, in place of these digests."""
    corrections: dict[str, list[Correction]]
    """The questions that this retry asks again, by the path of the failed step or block."""
    backup_time: str
    """When the backup that the run is restored from was taken."""
    verdicts: list[bool]
    """The results of a loop's `until` after each item, where an earlier release ran it."""

    by: str
    reason: str
    usage: dict[str, Any]
    logs: list[str]
    warnings: list[str]


@dataclass(slots=True, eq=False)
class JournalEntry:
    kind: EntryKind
    path: str = ""
    status: str = ""
    writes: dict[str, Any] | None = None
    detail: EntryDetail = field(default_factory=EntryDetail)
    begin_time: datetime | None = None
    seq: int = 0
    """Its place in the journal, once it is committed."""
    size: int = 0
    """The length of a step's writes and its undo, as text."""
