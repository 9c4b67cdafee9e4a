"""A block with two lists of members."""

from typing import Annotated

from agent_platform.hints import Hint
from workflows.nodes.base import Done, node_type
from workflows.nodes.blocks import AsParallel, BlockNode, Flow, Frame, Members


@node_type("plugin.pair")
class Pair(BlockNode):
    """Runs two lists of steps side by side."""

    left: Annotated[Members, Hint("Left hand")]
    right: Annotated[Members, Hint("Right hand")]

    def blocks(self):
        yield ("left",), self.left
        yield ("right",), self.right

    def outlined_as(self, node_id: str) -> AsParallel:
        return AsParallel()

    def flow(self, frame: Frame) -> Flow:
        yield [frame.child(f"[{index}]", block, {}) for index, block in enumerate(frame.blocks)]
        yield []
        return Done()
