"""The names that the author of a step node works with."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from math import inf
from time import monotonic
from typing import Any, ClassVar

from django.utils.translation import gettext as _

from agent_platform.db import pool
from agent_platform.effects import Effect
from agent_platform.llm.calls import Purpose, Usage
from manifest.outline import SinkKind, SourceKind
from tools.bindings import Approved
from tools.changes import Change, Rehearsal, is_known
from tools.gateway import Gateway
from tools.registry import Tool
from workflows.dsl import paths
from workflows.dsl.nodetypes import Look, NodeType, ToolUse, node_type
from workflows.dsl.outlining import AsStep
from workflows.dsl.paths import State
from workflows.interpreter.entries import Undo, WaitKind
from workflows.interpreter.flows import Done

__all__ = [
    "Context",
    "Done",
    "Effect",
    "Look",
    "Run",
    "SinkKind",
    "SourceKind",
    "StepNode",
    "Suspend",
    "ToolUse",
    "node_type",
]

# After a shorter wait, it is not worth a query to learn whether the run still goes on.
LONG_QUEUE_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Run:
    """The parts of one execution that all its steps share."""

    gateway: Gateway
    key: str
    purpose: Purpose
    pinned: Mapping[str, str] = field(default_factory=dict)
    """The bindings and the approval processes' versions that it began with."""

    def through(self, gateway: Gateway) -> "Run":
        """Return the same run, with its calls going through another gateway."""
        return Run(gateway, self.key, self.purpose, self.pinned)


@dataclass(slots=True)
class Context:
    """The context of one attempt at a step. Whatever a node sets on it goes to the trace, even on failure."""

    run: Run
    node_id: str
    path: str
    state: State
    """Shared with other steps: read it, and change nothing in it."""
    deadline: float
    """By `time.monotonic()`."""
    manifest: dict[str, Any] | None = None
    """For a node that shows one: the frozen manifest of what can follow."""
    approvals: Sequence[Approved] = ()
    """The bindings as the gates that approved this step froze them."""
    rebound: Mapping[str, str] | None = None
    """The new digests of the bindings that the step has changed."""
    input: Any = None
    """The step's input, for the trace. With a declared write, it starts as that call's arguments."""
    tool_id: str = ""
    tool: Tool | None = None
    change: Change | None = None
    own_undo: Undo | None = None
    """The undo that `compensation: {"builtin": true}` stands for, once the step has written."""
    undo_tool: Tool | None = None
    """The tool that its `compensation` names."""
    usage: Usage | None = None
    logs: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    confirm_lease: Callable[[], None] | None = None
    """Raises if the run has ended or passed to another worker."""

    @property
    def idempotency_key(self) -> str:
        """A key that is the same for every attempt of this step, and for no other step anywhere."""
        return sha256(f"{self.run.key}/{self.path}".encode()).hexdigest()[:40]

    @contextmanager
    def queueing(self) -> Iterator[None]:
        """Leave the block's wait out of the step's limit, and raise if the run was cancelled meanwhile."""
        began = monotonic()
        left, self.deadline = self.deadline - began, inf
        try:
            yield
            if self.confirm_lease and monotonic() - began > LONG_QUEUE_SECONDS:
                self.confirm_lease()
                pool.release()
        finally:
            self.deadline = monotonic() + left

    def call_tool(self, **computed: Any) -> Any:
        """Make the write that the step declares, with these values for its Unknown arguments."""
        args = {**self.input, **computed} if computed else self.input
        return self.run.gateway.call(
            self.tool_id, args, idempotency_key=self.idempotency_key, deadline=self.deadline
        )


@dataclass(frozen=True, slots=True)
class Suspend:
    """A step's request to wait for an answer. When `seconds` have passed, that is `{"timeout": true}`."""

    kind: WaitKind
    message: str = ""
    seconds: float | None = None
    assignees: tuple[int, ...] = ()
    event_key: str | None = None
    terms: dict[str, Any] = field(default_factory=dict)


class StepNode(NodeType):
    """A node that does one thing. It fails by raising PlatformError."""

    effect: ClassVar[Effect] = Effect.OUTSIDE
    """The effect of its own code. By default it is taken to write outside, and is never repeated unasked.

    A step that declares a call of a write tool runs with that tool's effect.
    """
    instant: ClassVar[bool] = False
    """It never blocks, so it needs no thread."""
    is_gate: ClassVar[bool] = False
    """Its answer approves the writes that follow it."""
    source: ClassVar[SourceKind | None] = None
    """The origin of its outputs, if they come from outside."""
    sinks: ClassVar[Mapping[str, SinkKind]] = {}
    """The keys of its config at which the manifest reports data from outside."""

    @property
    def shows_manifest(self) -> bool:
        return False

    @property
    def may_write_itself(self) -> bool:
        return self.effect.writes or type(self).effect_in is not StepNode.effect_in

    def outlined_as(self, node_id: str) -> AsStep:
        return AsStep(self.source, self.sinks)

    def effect_in(self, context: Context) -> Effect:
        """Return the effect of this step, for a type whose steps differ in that."""
        return self.effect

    def input_from(self, state: State, tenant_id: int) -> Any:
        """Return the input that `run` sets in this state. It rebuilds one that the trace has truncated."""
        return None

    @abstractmethod
    def run(self, context: Context) -> Done | Suspend: ...

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        """Return the outcome of a step that suspended, given its answer. It only computes."""
        return Done()

    @classmethod
    def counts_as_timeout(cls, node_id: str, writes: Mapping[str, Any]) -> bool:
        """Return whether a step whose time ran out, and which then wrote this, missed what it waited for."""
        return True

    def simulate(self, context: Context, rehearsal: Rehearsal) -> Done | Suspend:
        """Stand in for `run` in a trial, where the step may write by itself. It must write nothing.

        By default the outputs are null, and only a declared write whose arguments are known is simulated.
        """
        outputs = dict.fromkeys(self.outputs(context.node_id))
        use = next((use for use in self.tool_uses() if use.tool == context.tool_id), None)
        if use and is_known(context.input):
            message = _(
                "A node of type %(type)s may write by itself, so only its call of %(tool)s was tried. "
                "Any other output is null."
            )
            result = context.call_tool()
            outputs |= {use.output: result} if use.output else {}
        else:
            message = _(
                "A node of type %(type)s may write, so it was not run, and its outputs are null. "
                "To go on with others, give them under pinned."
            )
        return Done(outputs, warnings=(message % {"type": self.type_name, "tool": context.tool_id},))

    def assume(self, context: Context, result: Any) -> Done:
        """Return the outcome of a step in doubt, when a person says that it happened with this result."""
        return Done(dict.fromkeys(self.outputs(context.node_id)[:1], result))


def values_read(node: NodeType, state: State) -> dict[str, Any]:
    """Return the values that a node's fields read, by path, leaving out those that are unset."""
    found = {paths.show(read.path): paths.find(state, read.path) for read in node.reads()}
    return {path: value for path, value in found.items() if value is not paths.MISSING}
