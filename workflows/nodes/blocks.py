"""The names that the author of a block node works with."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from agent_platform.hints import Hint
from workflows.dsl.outlining import AsLoop, AsParallel, AsSequence, Outlining
from workflows.dsl.paths import Path
from workflows.interpreter.flows import BlockNode, Done, Flow, Frame

__all__ = ["AsLoop", "AsParallel", "BlockNode", "Flow", "Frame", "Members", "SequenceNode"]

Members = Annotated[list[str], Field(min_length=1, description="Node ids."), Hint("Steps", widget="members")]


class SequenceNode(BlockNode):
    """A block that runs its members once, as though they stood in its place."""

    body: Members

    def blocks(self) -> Iterator[tuple[Path, list[str]]]:
        yield ("body",), self.body

    def outlined_as(self, node_id: str) -> Outlining:
        return AsSequence()

    def flow(self, frame: Frame) -> Flow:
        body = yield [frame.child("", frame.blocks[0], {})]
        return Done(stop=body.stopped)
