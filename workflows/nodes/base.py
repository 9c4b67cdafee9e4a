"""What the author of a node type works with."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, ClassVar

from agent_platform.effects import Effect
from agent_platform.llm.calls import Purpose, Usage
from manifest.outline import SinkKind, SourceKind
from tools.bindings import Approved
from tools.changes import Change
from tools.gateway import Gateway
from tools.registry import Tool
from workflows.dsl import paths
from workflows.dsl.nodetypes import Look, NodeType, ToolUse, node_type
from workflows.dsl.paths import State
from workflows.interpreter.blocks import Done
from workflows.interpreter.entries import Undo, WaitKind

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


@dataclass(frozen=True, slots=True)
class Run:
    """What all the steps of one execution share."""

    gateway: Gateway
    key: str
    purpose: Purpose
    pinned: Mapping[str, str] = field(default_factory=dict)
    """The bindings and the approval processes' versions that it began with."""


@dataclass(slots=True)
class Context:
    """One attempt at a step. What a node sets on it goes to the trace, whether it then succeeds or not."""

    run: Run
    node_id: str
    path: str
    state: State
    """Shared with other steps: read it, and change nothing in it."""
    deadline: float
    """By `time.monotonic()`."""
    manifest: dict[str, Any] | None = None
    """For a node that shows one: what can follow, frozen."""
    approvals: Sequence[Approved] = ()
    """The bindings as the gates that approved this step froze them."""
    rebound: Mapping[str, str] | None = None
    """The new digests of the bindings that the step has changed."""
    input: Any = None
    tool_id: str = ""
    tool: Tool | None = None
    change: Change | None = None
    own_undo: Undo | None = None
    """What `compensation: {"builtin": true}` means for this step."""
    undo_tool: Tool | None = None
    """The tool that its `compensation` names."""
    usage: Usage | None = None
    logs: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def idempotency_key(self) -> str:
        """The same for every attempt of this step, and for no other step anywhere."""
        return sha256(f"{self.run.key}/{self.path}".encode()).hexdigest()[:40]


@dataclass(frozen=True, slots=True)
class Suspend:
    """Wait, and be resumed with the answer. When `seconds` have passed, that is `{"timeout": true}`."""

    kind: WaitKind
    message: str = ""
    seconds: float | None = None
    assignees: tuple[int, ...] = ()
    event_key: str | None = None
    terms: dict[str, Any] = field(default_factory=dict)


class StepNode(NodeType):
    """A node that does one thing. It fails by raising PlatformError."""

    effect: ClassVar[Effect] = Effect.OUTSIDE
    """Unless a type says otherwise, it is taken to write outside, and is never repeated unasked."""
    instant: ClassVar[bool] = False
    """It never blocks, so it needs no thread."""
    is_gate: ClassVar[bool] = False
    """Its answer approves the writes that follow it."""
    source: ClassVar[SourceKind | None] = None
    """What it writes comes from outside."""
    sinks: ClassVar[Mapping[str, SinkKind]] = {}
    """The keys of its config at which the manifest reports data from outside."""

    @property
    def shows_manifest(self) -> bool:
        return False

    def effect_in(self, context: Context) -> Effect:
        return self.effect

    def input_from(self, state: State, tenant_id: int) -> Any:
        """What `run` sets as its input in this state. The trace keeps a preview, and rebuilds the rest so."""
        return None

    @abstractmethod
    def run(self, context: Context) -> Done | Suspend: ...

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        """What a step that suspended comes to. It only computes."""
        return Done()

    def assume(self, context: Context, result: Any) -> Done:
        """What a step in doubt comes to, when a person says that it happened, with this result."""
        return Done(dict.fromkeys(self.outputs(context.node_id)[:1], result))


def values_read(node: NodeType, state: State) -> dict[str, Any]:
    """By path: those that are set."""
    found = {paths.show(read.path): paths.find(state, read.path) for read in node.reads()}
    return {path: value for path, value in found.items() if value is not paths.MISSING}
