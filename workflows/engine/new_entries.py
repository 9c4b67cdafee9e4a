"""A journal entry that has yet to be stored, with the columns that the interpreter doesn't use."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agent_platform.guards import jsontext
from workflows.interpreter.entries import EntryDetail, JournalEntry
from workflows.interpreter.tree import NodeTask
from workflows.nodes.base import Suspend


@dataclass(slots=True, eq=False)
class NewEntry(JournalEntry):
    task: NodeTask | None = None
    node: tuple[str, str, str, str] = ("", "", "", "")
    """The node's id, name and type, and its parent's id, where there is no task."""
    attempt: int = 0
    tool_id: str = ""
    input_text: str | None = None
    writes_text: str | None = None
    end_time: datetime | None = None
    closes: JournalEntry | None = None
    """The RUNNING entry that this gives a result to."""
    block_span: tuple[object, ...] = ()
    """The key of the span of the block around the step, while tracing is on."""
    suspend: Suspend | None = None
    """The wait that this opens."""
    manifest: dict[str, Any] | None = None
    """The manifest that the wait shows."""
    withdraws: JournalEntry | None = None
    """The entry that opened the wait that this closes unanswered."""

    @property
    def node_columns(self) -> tuple[str, str, str, str]:
        if (task := self.task) is None:
            return self.node
        return task.node.id, task.node.label, task.node.spec.type, task.parent.node.id if task.parent else ""


def size_of(writes_length: int | None, detail: EntryDetail | None) -> int:
    """Return an entry's `size`, the same for the driver that makes it and for one that reads it."""
    undo = detail and detail.get("undo")
    return (writes_length or 0) + (len(jsontext.dumps(undo)) if undo else 0)
