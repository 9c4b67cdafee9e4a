"""Tells what the members of blocks write, and what a block reads and writes apart from its calls."""

from collections.abc import Iterator

from workflows.analysis.outline.steps import reads_of
from workflows.dsl.fields import Read
from workflows.dsl.graph import Block, Node


def members_within(blocks: list[Block]) -> Iterator[Node]:
    """Yield the members of these blocks, at any depth."""
    for block in blocks:
        for node in block.members:
            yield node
            yield from members_within(node.blocks)


def written_within(blocks: list[Block], *locals_: str) -> list[str]:
    """Return the variables that the members of these blocks may write, other than these locals."""
    names = (name for node in members_within(blocks) for name in (*node.outputs(), *node.edits()))
    return [name for name in dict.fromkeys(names) if name not in locals_]


def own_reads(block: Node) -> list[Read]:
    """Return what a block reads for itself. Its calls read their arguments when they are made."""
    of_calls = {read for step in block.call_steps for read in step.config_reads}
    return [read for read in reads_of(block) if read not in of_calls]


def own_outputs(block: Node) -> list[str]:
    """Return the variables that a block writes for itself. Its calls write their results."""
    of_calls = {name for step in block.call_steps for name in step.outputs()}
    return [name for name in block.config_outputs if name not in of_calls]
