"""The protocol by which a block node runs its children."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import Any

from agent_platform.errors import PlatformError
from agent_platform.i18n import gettext as _
from workflows.dsl.graph import Block, Graph, Node
from workflows.dsl.nodetypes import NodeType
from workflows.dsl.outlining import AsLoop, AsUnknownBlock, Outlining
from workflows.interpreter.entries import Error
from workflows.interpreter.scope import Scope


@dataclass(slots=True)
class Done:
    """The result of a step that succeeded."""

    writes: dict[str, Any] = field(default_factory=dict)
    route: str | None = None
    stop: bool = False
    """End the nearest enclosing item or branch; with none, end the run as REJECTED."""
    warnings: tuple[str, ...] = ()


@dataclass(slots=True, eq=False)
class Child:
    """A single pass through a block: an item, a branch or a sub-workflow."""

    label: str
    """The text that it adds to its node's path, such as `[3]`."""
    block: Block
    state: Scope
    graph: Graph
    tolerated: bool = False
    """If true, a failure ends this child alone, and is reported in `error`."""
    stopped: bool = False
    error: Error | None = None


@dataclass(slots=True)
class Frame:
    """The state and the operations that a block node's `flow` works with."""

    node_id: str
    blocks: list[Block]
    state: Scope
    graph: Graph
    workflows: Mapping[str, Graph]
    """The sub-workflows that the execution pinned."""
    verdicts: Sequence[bool] = ()
    """The stored results of a loop's `until` after each item that an earlier release ran."""
    _unjoined: list[Child] = field(default_factory=list)

    def child(self, label: str, block: Block, locals_: dict[str, Any], *, tolerated: bool = False) -> Child:
        child = Child(label, block, self.state.fork(locals_), self.graph, tolerated)
        self._unjoined.append(child)
        return child

    def join(self) -> None:
        """Apply the children's writes, in the order of their making. It also happens when the node ends."""
        for child in self._unjoined:
            self.state.join(child.state)
        self._unjoined.clear()

    def savepoint(self) -> Callable[[], None]:
        """Return a function that takes back any later join, and whatever else is written to the state."""
        state, unjoined = self.state.copy(), list(self._unjoined)

        def roll_back() -> None:
            self.state.restore(state)
            self._unjoined = unjoined

        return roll_back


Flow = Generator[list[Child], Child, Done]


def too_many_steps(limit: int) -> PlatformError:
    message = _("The run has reached the limit of %(limit)d steps. Split its work among several runs.")
    return PlatformError("LIMIT_EXCEEDED", message % {"limit": limit})


def too_much_output(limit: int) -> PlatformError:
    message = _(
        "The outputs of the run's steps have passed the limit of %(limit)s bytes. "
        "Keep less in variables, or split its work among several runs."
    )
    return PlatformError("LIMIT_EXCEEDED", message % {"limit": f"{limit:,}"})


class BlockNode(NodeType):
    def outlined_as(self, node_id: str) -> Outlining:
        return AsUnknownBlock()

    def locals(self) -> list[str]:
        loop = self.outlined_as(node_id="")  # A round's variables don't depend on the id.
        return [name for name in (loop.item_var, loop.index_var) if name] if isinstance(loop, AsLoop) else []

    @abstractmethod
    def flow(self, frame: Frame) -> Flow:
        """Yield the children to start now, and be sent the next one that ends.

        A flow runs again whenever the journal is read, so it depends on nothing but the frame and its
        children. It may raise PlatformError to fail its node.
        """


def with_calls(node: Node, flow: Flow, frame: Frame, running: Sized) -> Flow:
    """Run a block's flow between the calls that the block declares, each as a step of its own.

    `running` holds the children that have yet to end. A flow that stops makes no later call.
    """
    for step in node.calls_made(before_members=True):
        yield from _call(step, frame, {})
    done = yield from flow
    while running:
        yield []
    frame.join()
    results = {name for step in node.call_steps for name in step.outputs()}
    writes = {name: value for name, value in done.writes.items() if name not in results}
    for step in [] if done.stop else node.calls_made(before_members=False):
        yield from _call(step, frame, writes)
    return replace(done, writes=writes)


def _call(step: Node, frame: Frame, outputs: dict[str, Any]) -> Generator[list[Child], Child, None]:
    """Make one call. Its arguments may read the block's outputs, which are written only when that ends."""
    yield [frame.child("", Block(step, [step]), outputs)]
    frame.join()
