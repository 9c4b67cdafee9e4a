"""Tracks a run's reads of rows, the values that derive from them, and its own writes since.

This is the pure half of `workflows/engine/lost_updates.py`, which describes the mechanism.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from agent_platform.errors import PlatformError
from workflows.dsl import templates
from workflows.dsl.graph import Graph, Node
from workflows.dsl.nodetypes import ToolUse
from workflows.dsl.outlining import AsLoop, AsStep, AsSubWorkflow
from workflows.dsl.paths import Path
from workflows.interpreter import restarts, row_origins
from workflows.interpreter.entries import JournalEntry
from workflows.interpreter.flows import BlockNode, Child
from workflows.interpreter.row_origins import Origin, RowRead
from workflows.interpreter.scope import Scope
from workflows.interpreter.tree import NodeTask
from workflows.interpreter.undo import Undoing


class RowTools(NamedTuple):
    """The tools' declarations about rows, passed in because the interpreter cannot ask the tools."""

    reading: frozenset[str]
    overwriting: frozenset[str]
    incremented: Callable[[dict[str, Any]], Container[str]]
    """Returns the fields that a journal entry's change added to rather than replaced."""


@dataclass(slots=True, eq=False)
class _Block:
    """The origins that pass into and out of one open block."""

    given: Origin
    """The origin of a loop's list, or of all that another kind of block reads."""
    side_by_side: bool = False
    results: list[Origin] = field(default_factory=list)
    """The origin of each child's result, in the order in which they began."""
    running: dict[Child, int] = field(default_factory=dict)


Place = dict[_Block, int]
"""The branch or item that a step is in, in each block around it, innermost first."""


@dataclass(frozen=True, slots=True)
class OwnWrite:
    """The run's write to one field of a row."""

    number: int
    place: Place
    before: Any
    after: Any
    is_increment: bool

    def precedes(self, place: Place) -> bool:
        """Tell whether a step at this place comes after it, and not beside it in another branch or item."""
        shared = next((block for block in self.place if block in place), None)
        return not (shared and shared.side_by_side and self.place[shared] != place[shared])


class RowReads:
    """Collects a run's reads and writes of rows from its journal. A run that overwrites no row has none."""

    def __init__(self, tools: RowTools) -> None:
        self._tools = tools
        self.own: defaultdict[str, dict[tuple[str, str], list[OwnWrite]]] = defaultdict(dict)
        """The run's own writes, oldest first: by the row's subject, and then by form code and field."""
        self._has_read = False
        self._numbers = count()
        self._paths: dict[Node, list[Path] | None] = {}
        self._blocks: dict[str, _Block] = {}
        self._undo_args: dict[str, Origin] = {}

    # What the engine asks

    def arguments(self, task: NodeTask) -> Origin:
        """Return the origin of the arguments of a step's tool."""
        if isinstance(config := task.node.config, Undoing):
            return self._undo_args.get(config.path)
        if self._has_read and (use := _use_of(task.node, self._tools.overwriting)):
            return row_origins.of_template(use.args, task.state.origin)
        return None

    def place(self, task: NodeTask) -> Place:
        blocks = (
            (self._blocks[each.group.task.path], each)
            for each in restarts.branches_around(task)
            if each.group.task
        )
        return {block: block.running[branch.child] for block, branch in blocks}

    # Steps

    def start(self, graph: Graph, state: Scope) -> None:
        """Count the row in the trigger's payload, if it has one, as read."""
        if (trigger := graph.trigger) and (form_code := trigger.form_of_payload()):
            match state.get(trigger.input_var):
                case {"data": {"id": int()} as row}:
                    state.set_origin(trigger.input_var, {"data": self._new_read(form_code, row, "")})

    def begun(self, task: NodeTask) -> None:
        if isinstance(task.node.config, BlockNode) and not task.group:
            restarts.allow(task)
            items = task.node.outlining.items if isinstance(task.node.outlining, AsLoop) else None
            given = row_origins.at(items, task.state.origin) if items else self._used(task)
            self._blocks[task.path] = _Block(given)

    def origins_of(self, task: NodeTask, entry: JournalEntry) -> dict[str, Origin]:
        """Return the origin of each variable that a step has written. Call it before they are applied."""
        writes = entry.writes or {}
        if task.group:
            return self._block_outputs(task, self._blocks.pop(task.path), writes)
        if (use := _use_of(task.node, self._tools.reading)) and not _use_of(
            task.node, self._tools.overwriting
        ):
            restarts.allow(task)
            read = self._read(task, use, writes.get(use.output or ""))
            return {name: read if name == use.output else row_origins.blend([read]) for name in writes}
        if not self._has_read or _use_of(task.node, self._tools.overwriting):
            return {}
        if "answer" in entry.detail:
            # What people and events give derives from no row. A gate's edit replaces a part of a variable.
            edited = {read.path[0] for read in task.node.config_reads if read.place[0] == "editable"}
            return {name: task.state.origin(name) for name in writes if name in edited}
        return dict.fromkeys(writes, self._used(task))

    def succeeded(self, task: NodeTask, entry: JournalEntry, written: dict[str, Origin]) -> None:
        """Note a step whose writes have been applied, with their origins."""
        for name, origin in written.items():
            task.state.set_origin(name, origin)
        if (undo := task.node.spec.compensation) and undo.compensate_ref in self._tools.overwriting:
            self._undo_args[task.path] = row_origins.of_template(undo.before_image, task.state.origin)
        if not (change := entry.detail.get("change")):
            return
        if self._has_read and change["subject"] and change["after"]:
            number, place, own = next(self._numbers), self.place(task), self.own[change["subject"]]
            before, added_to = change["before"] or {}, self._tools.incremented(change)
            for name, after in change["after"].items():
                write = OwnWrite(number, place, before.get(name), after, name in added_to)
                own.setdefault((change["target"], name), []).append(write)

    def _read(self, task: NodeTask, use: ToolUse, result: Any) -> Origin:
        with suppress(PlatformError):
            args = use.args if use.offered else templates.resolve(use.args, task.state)
            match args, result:
                case {"code": str(code)}, {"id": int()}:
                    return self._new_read(code, result, task.path)
                case {"code": str(code)}, {"list": list(rows), "total": total}:
                    return {
                        "list": self._new_read(code, rows, task.path, args if len(rows) == total else None)
                    }
        return None

    def _new_read(self, code: str, value: Any, path: str, search: dict[str, Any] | None = None) -> RowRead:
        self._has_read = True
        return RowRead(code.strip(), value, path, next(self._numbers), search)

    def _used(self, task: NodeTask) -> Origin:
        """Return the origin of all that a step reads from the state."""
        node = task.node
        if not (self._has_read and (node.block or node.call_of)):  # Other implied nodes read no variable.
            return None
        if node not in self._paths:
            in_code = node.config.paths_in_code()
            self._paths[node] = (
                None if in_code is None else [*in_code, *(read.path for read in node.config_reads)]
            )
        if (used := self._paths[task.node]) is None:
            return row_origins.blend(map(task.state.origin, task.state))
        return row_origins.blend(row_origins.at(path, task.state.origin) for path in used)

    # Blocks. What their members write to the state takes its origins along by itself.

    def children_begin(self, task: NodeTask, children: list[Child]) -> None:
        block = self._blocks[task.path]
        block.side_by_side |= len(children) > 1
        for child in children:
            if child.label.endswith("#") or child.block.entry.call_of:
                block.running[child] = -1  # A pause between a loop's items, or the block's own call.
                continue
            index = block.running[child] = len(block.results)
            block.results.append(None)
            match task.node.outlining:
                case AsSubWorkflow(input_map=input_map):
                    given = row_origins.of_template(input_map, task.state.origin)
                    for name in child.state:
                        child.state.set_origin(name, row_origins.part(given, name))
                case AsLoop(item_var=str(name)):
                    child.state.set_origin(name, row_origins.part(block.given, index))

    def child_ended(self, task: NodeTask, child: Child) -> None:
        block = self._blocks[task.path]
        if (index := block.running.pop(child)) < 0 or not self._has_read:
            return
        match task.node.outlining:
            case AsSubWorkflow(output_map=template) | AsLoop(collect=template):
                block.results[index] = row_origins.of_template(template, child.state.origin)
            case AsStep():  # Each of its children, such as an agent's tool calls, has a state of its own.
                block.results[index] = row_origins.blend(map(child.state.origin, child.state))

    def _block_outputs(self, task: NodeTask, block: _Block, writes: dict[str, Any]) -> dict[str, Origin]:
        match task.node.outlining:
            case AsSubWorkflow():
                return {name: row_origins.part(block.results[0], name) for name in writes}
            case AsLoop(items_key=str(), collect_var=name):
                return {name: block.results} if name and any(block.results) else {}
        return dict.fromkeys(writes, row_origins.blend([block.given, *block.results]))


def are_needed(graphs: Iterable[Graph], tools: RowTools) -> bool:
    """Tell whether any step of these workflows, or its undo, may overwrite a row."""
    return any(name in tools.overwriting for graph in graphs for name in graph.tool_names)


def restart_point(task: NodeTask, read: RowRead) -> str | None:
    """Return the path that a retry of this task could go back to, so as to make this read again."""
    points = (path for branch in restarts.branches_around(task) for path in branch.restarts)
    return next((path for path in points if f"{read.path}/".startswith((f"{path}/", f"{path}["))), None)


def _use_of(node: Node, tools: Container[str]) -> ToolUse | None:
    """Return the step's own call of one of these tools, if it declares one."""
    for use in node.tool_uses:
        if use.tool in tools and not use.is_undo:
            return use
    return None
