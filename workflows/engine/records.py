"""An entry on its way into the journal, with the parts that the interpreter has no use for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from workflows.interpreter.entries import Entry
from workflows.interpreter.tree import Task
from workflows.nodes.base import Suspend


@dataclass(slots=True, eq=False)
class Record(Entry):
    task: Task | None = None
    attempt: int = 0
    tool_id: str = ""
    input_text: str | None = None
    writes_text: str | None = None
    end_time: datetime | None = None
    closes: Entry | None = None
    """The RUNNING entry that this gives a result to."""
    suspend: Suspend | None = None
    """The wait that this opens."""
    manifest: dict[str, Any] | None = None
    """What that wait shows."""
    withdraws: Entry | None = None
    """The entry that opened the wait that this closes unanswered."""
