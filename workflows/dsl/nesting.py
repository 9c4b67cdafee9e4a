"""Measures how deep blocks and sub-workflows nest."""

from collections.abc import Mapping

from workflows.dsl.graph import Block, Graph, Node


def too_deep(graph: Graph, workflows: Mapping[str, Graph], limit: int) -> Node | None:
    """Return a top-level node under which the nesting passes the limit, as it does under a cycle of calls."""
    level: dict[Block, Node | None] = {graph.top: None}
    for _depth in range(limit + 1):
        level = {
            inner: origin or node
            for block, origin in level.items()
            for node in block.members
            for inner in inner_blocks(node, workflows)
        }
    return next(iter(level.values()), None)


def inner_blocks(node: Node, workflows: Mapping[str, Graph]) -> list[Block]:
    """Return a node's own blocks, or the top level of the sub-workflow that it runs."""
    called = workflows.get(node.sub_workflow or "")
    return [called.top] if called else node.blocks
