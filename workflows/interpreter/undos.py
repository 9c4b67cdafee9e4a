"""The steps that undo a failed run: a block like any other, made of what its steps left in the journal."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from workflows.dsl.graph import END, Block, Node
from workflows.dsl.nodetypes import NodeType
from workflows.interpreter.entries import Undo

SUFFIX = "#undo"


class Undoing(NodeType):
    type_name = "undo"
    path: str
    """The path of the step that it undoes."""
    undo: Any


@dataclass(slots=True)
class Debt:
    """A step that succeeded and has yet to be undone."""

    node: Node
    undo: Undo
    attempts: int = 0


def block(debts: dict[str, Debt]) -> Block:
    """Newest first. A failed undo leads on just as a successful one does."""
    nodes = [
        Node(
            debt.node.spec.model_copy(update={"type": Undoing.type_name, "compensation": None}),
            Undoing.model_construct(path=path, undo=debt.undo),
        )
        for path, debt in reversed(debts.items())
    ]
    for node, following in pairwise([*nodes, END]):
        node.next = following
    return Block(nodes[0], nodes)
