"""A run in progress. A group holds branches, a branch is at one task, and a block's task holds a group."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from workflows.dsl.graph import Graph, Node
from workflows.interpreter.approved_values import NO_TERMS, Approval, Question, Terms
from workflows.interpreter.entries import EntryDetail, Error, JournalEntry, WaitKind
from workflows.interpreter.flows import Child, Done, Flow, Frame
from workflows.interpreter.scope import Scope

if TYPE_CHECKING:
    from workflows.interpreter.lost_updates import RowReads


class Move(Enum):
    """The next thing to do for a task."""

    START = auto()
    """Run the step, or open the block."""
    RESUME = auto()
    """Its wait was answered."""
    RECOVER = auto()
    """An outside write was begun by a driver that is gone."""
    FINISH = auto()
    """Its block has come to an outcome."""
    ABANDON = auto()
    """Something around it failed or was cancelled: close its wait, or its block."""
    BUSY = auto()
    """Nothing for now: it is running or waiting, or its children are."""
    PARKED = auto()
    """Nothing until a retry: it failed, or may not start."""


@dataclass(slots=True)
class Failure:
    error: Error
    path: str
    node_id: str
    """The innermost node of the run's own definition that failed."""
    fatal: bool = False
    ends: Graph | None = None
    """The workflow that an edge to FAIL ends, within which nothing catches the failure."""
    definite: bool = True
    """The step did nothing, and would fail again with the same values."""


class Restart(NamedTuple):
    """A step that a retry could go back to, and its branch as it was before that step."""

    node: Node
    state: Scope
    history_length: int


@dataclass(frozen=True, slots=True)
class Supplied:
    """The values that a person gave to one step: a gate's edits, or the result of a write in doubt."""

    node: Node
    path: str
    writes: dict[str, Any]
    approval: Approval | None
    """The gate's approval, or None for the result of a write."""
    undo_state: dict[str, Any]
    """The variables that the step's undo reads, as they were."""
    position: int = 0
    """The length of the branch's history, once the step or its block had ended."""

    def is_in(self, state: Scope) -> bool:
        return all(name in state and state[name] == value for name, value in self.writes.items())


@dataclass(slots=True)
class StepHistory:
    """The steps that a branch has taken since a person first supplied a value to it."""

    steps: list[Node] = field(default_factory=list)
    supplied: list[Supplied] = field(default_factory=list)
    restart: str = ""
    """The path of the step that a correction would go back to."""


@dataclass(slots=True, eq=False)
class Group:
    """The children of one block node, or the run itself."""

    task: "NodeTask | None" = None
    frame: Frame | None = None
    flow: Flow | None = None
    outcome: Done | Failure | None = None
    branches: "dict[Branch, None]" = field(default_factory=dict)
    active: int = 0
    """The number of its branches that are at a task that isn't parked."""
    halted: bool = False
    """True if no new step may start in it."""
    failure: Failure | None = None
    roll_back: Callable[[], None] | None = None
    """Restores the state for a retry, once the block has taken an error edge to FAIL."""


@dataclass(slots=True, eq=False)
class Branch:
    group: Group
    child: Child
    prefix: str
    task: "NodeTask | None" = None
    restarts: dict[str, Restart] = field(default_factory=dict)
    """The steps that a retry could go back to, by path, oldest first."""
    history: StepHistory | None = None


@dataclass(slots=True, eq=False)
class NodeTask:
    """A step in progress: one node at one path, over all its attempts."""

    node: Node
    branch: Branch
    path: str
    previous: "NodeTask | None" = None
    """The task that led here, if this is a FAIL."""
    attempt: int = 1
    failures: int = 0
    """The number of failures since it started, or since the last `retry`."""
    move: Move = Move.PARKED
    taken: bool = False
    """True while this process is running it."""
    opened: JournalEntry | None = None
    """The RUNNING entry that has no result yet."""
    wait: JournalEntry | None = None
    """The entry that opened the wait that it is in."""
    answer: dict[str, Any] | None = None
    failure: Failure | None = None
    group: Group | None = None
    terms: Terms = NO_TERMS
    """The terms of the gates that approved it."""
    stale: EntryDetail | None = None
    """The detail of its last failure, if that was PLAN_CHANGED."""
    row_reads: "RowReads | None" = None
    """The run's reads of rows, if they are tracked."""
    retry_from: str | None = None
    """The earlier step that its last failure, if that was ROW_CHANGED, says to go back to."""
    supplied: tuple[Supplied, ...] = ()
    """The values that people have given to this step, or to steps in this block."""
    caught: Failure | None = None
    """The failure that has taken its error edge."""

    @property
    def state(self) -> Scope:
        return self.branch.child.state

    @property
    def graph(self) -> Graph:
        return self.branch.child.graph

    @property
    def parent(self) -> "NodeTask | None":
        return self.branch.group.task

    @property
    def sub_workflows(self) -> list[str]:
        """The codes of the sub-workflows around it."""
        if (parent := self.parent) is None:
            return []
        reference = parent.node.sub_workflow
        return parent.sub_workflows + ([reference.partition("@")[0]] if reference else [])

    @property
    def alone(self) -> bool:
        """True if nothing else in the run is ready, running or waiting."""
        return self.branch.group.active == 1 and (self.parent is None or self.parent.alone)

    def descendants(self) -> "Iterator[NodeTask]":
        for branch in self.group.branches if self.group else ():
            if branch.task:
                yield branch.task
                yield from branch.task.descendants()

    def next_move(self) -> Move:
        if self.taken:
            return Move.BUSY
        if self.group:
            return self._block_move(self.group)
        halted = self.branch.group.halted
        if self.failure:
            return Move.PARKED
        if self.wait:
            is_asked_again = isinstance(self.node.config, Question)
            in_doubt = self.wait.detail["wait"] == WaitKind.IN_DOUBT and not is_asked_again
            return Move.ABANDON if halted and not in_doubt else Move.BUSY
        if self.answer is not None:
            return Move.RESUME
        if self.opened:
            return Move.RECOVER
        return Move.PARKED if halted else Move.START

    def _block_move(self, group: Group) -> Move:
        if group.halted:
            # After a retry a child may fail before its block has opened again. That failure climbs too.
            closing = self.opened or (group.failure and not self.failure)
            return Move.BUSY if group.active else Move.ABANDON if closing else Move.PARKED
        if not self.opened:
            return Move.START
        return Move.FINISH if group.outcome and not group.branches else Move.BUSY

    def may_catch(self, failure: Failure) -> bool:
        return not failure.fatal and failure.ends is not self.graph
