"""Builds the block of steps that undoes a failed run, from what its steps left in the journal."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

from workflows.dsl.graph import END, Block, Node
from workflows.dsl.nodetypes import NodeType
from workflows.interpreter.approved_values import Approval, reapprovals
from workflows.interpreter.entries import Undo
from workflows.interpreter.tree import Failure

SUFFIX = "#undo"
_END_OF_BLOCK = re.compile(r"(\[[0-9]+\]#?)?/")


class Undoing(NodeType):
    type_name = "undo"
    path: str
    """The path of the step that it undoes."""
    undo: Any


@dataclass(slots=True)
class PendingUndo:
    """A step that succeeded and has yet to be undone."""

    node: Node
    undo: Undo
    attempts: int = 0
    failure: Failure | None = None
    reapprove: Sequence[Approval] = ()
    """The gates to ask again first, as the undo is no longer what they approved."""
    binding_changed: str = ""


def responsible(path: str, undoable: Container[str]) -> str | None:
    """Return the step among these whose undo answers for this one: itself, or the nearest block around it."""
    blocks = [path[: end.start()] for end in _END_OF_BLOCK.finditer(path)]
    return next((each for each in (path, *reversed(blocks)) if each in undoable), None)


def block(pending_undos: dict[str, PendingUndo]) -> Block:
    """Return the block of undos, newest first. One that fails or is refused leads on to the next too."""
    following = END
    for path, pending in pending_undos.items():
        spec = pending.node.spec.model_copy(update={"type": Undoing.type_name, "compensation": None})
        undo = Node(spec, Undoing.model_construct(path=path, undo=pending.undo), next=following)
        following = reapprovals(
            pending.reapprove,
            undo,
            path + SUFFIX,
            binding_changed=pending.binding_changed,
            otherwise=following,
        )
    return Block(following)
