"""The steps that undo a failed run: a block like any other, made of what its steps left in the journal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workflows.dsl.graph import END, Block, Node
from workflows.dsl.nodetypes import NodeType
from workflows.interpreter.approvals import Approval, reapprovals
from workflows.interpreter.entries import Undo
from workflows.interpreter.tree import Failure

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
    failure: Failure | None = None
    reapprove: Sequence[Approval] = ()
    """The gates to ask again first, as the undo is no longer what they approved."""
    binding_changed: str = ""


def block(debts: dict[str, Debt]) -> Block:
    """Newest first. An undo that fails or is refused leads on just as a successful one does."""
    following = END
    for path, debt in debts.items():
        spec = debt.node.spec.model_copy(update={"type": Undoing.type_name, "compensation": None})
        undo = Node(spec, Undoing.model_construct(path=path, undo=debt.undo), next=following)
        following = reapprovals(
            debt.reapprove, undo, path + SUFFIX, binding_changed=debt.binding_changed, otherwise=following
        )
    return Block(following)
