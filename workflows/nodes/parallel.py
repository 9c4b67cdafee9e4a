from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from agent_platform.hints import Hint
from workflows.dsl.nodetypes import Look, node_type
from workflows.dsl.outlining import AsParallel
from workflows.dsl.paths import Path
from workflows.interpreter.flows import BlockNode, Done, Flow, Frame


@node_type("parallel")
class ParallelNode(BlockNode):
    """Runs branches side by side. Each sees the state at the fork; their writes land in branch order."""

    look = Look(
        "Parallel",
        "Runs several branches at once, and waits for them all.",
        icon="account_tree",
        group="logic",
        order=3,
        starter={"branches": [[], []]},
    )

    branches: Annotated[list[Annotated[list[str], Field(min_length=1)]], Hint(widget="members")] = Field(
        min_length=1
    )
    """Lists of node ids."""
    join: Annotated[Literal["all"], Hint("Wait for", labels={"all": "All branches"}, advanced=True)] = "all"
    """It ends when every branch has."""

    def blocks(self) -> Iterator[tuple[Path, list[str]]]:
        return ((("branches", index), ids) for index, ids in enumerate(self.branches))

    def outlined_as(self, node_id: str) -> AsParallel:
        return AsParallel()

    def flow(self, frame: Frame) -> Flow:
        yield [frame.child(f"[{index}]", block, {}) for index, block in enumerate(frame.blocks)]
        for _other in frame.blocks[1:]:
            yield []
        return Done()
