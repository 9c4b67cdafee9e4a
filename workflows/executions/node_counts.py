"""Counts a run's steps node by node, for the canvas. It reads each journal entry once, without values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from django.db.models import Case, F, Q, When

from agent_platform.api.schemas import Reply
from workflows.dsl.graph import Block, Graph, Node
from workflows.dsl.outlining import AsGate, AsLoop, AsWait
from workflows.executions.stop_reasons import verdict_in
from workflows.interpreter import undo
from workflows.interpreter.entries import BUSY, EntryDetail, EntryKind, StepStatus
from workflows.models import Execution, Step
from workflows.nodes.gate import gate_types

State = Literal["running", "waiting", "failure", "undone", "success", "skipped"]
_BY_URGENCY: tuple[State, ...] = ("running", "waiting", "failure", "undone", "success", "skipped")

INDEX = r"\[[0-9]+\]#?"
"""The suffix that a block adds to its path for an item, a branch or a round."""
_index = re.compile(INDEX)


class NodeCount(Reply):
    place: str
    """Its steps' paths without their indexes, as `each/approve`."""
    within: str
    """The place of the sub-workflow node whose definition it is in. Empty for the run's own."""
    node_id: str
    state: State
    """The most urgent state among its steps."""
    counts: dict[State, int]
    """The number of its steps in each state, by their latest attempts."""
    rejected: int
    """For a gate: how many of its successes ended in no approval."""
    timed_out: int
    """For a gate or a wait for an event: how many of its successes were timeouts."""
    routes: list[str]
    """The routes that it has taken. An empty one stands for going on without a route."""


@dataclass(slots=True)
class _Place:
    succeeded: int = 0
    undone: int = 0
    approved: int = 0
    timed_out: int = 0
    exits: Counter[str | None] = field(default_factory=Counter)
    """The number of successes that led on, by route."""
    unfinished: dict[str, State] = field(default_factory=dict)
    """By path: the steps that have begun and not succeeded."""

    @property
    def begun(self) -> int:
        return self.succeeded + len(self.unfinished)

    @property
    def active(self) -> int:
        return sum(state in ("running", "waiting") for state in self.unfinished.values())


class NodeCounts:
    def __init__(self, graph: Graph, workflows: Mapping[str, Graph]) -> None:
        self.seq = 0
        self.refusals: list[int] = []
        """The numbers of the entries in which a gate was rejected or timed out."""
        self._graph, self._workflows = graph, workflows
        self._places: defaultdict[str, _Place] = defaultdict(_Place)
        self._last_failure = ""
        self._gate_types = gate_types()
        nodes = (node for each in (graph, *workflows.values()) for node in each.nodes.values())
        self._with_outcomes = {
            node.id
            for node in nodes
            if node.cases or node.default or node.sub_workflow or _may_time_out(node)
        }

    def read(self, execution: Execution) -> None:
        """Count the entries that are new since the last time."""
        # Most details describe a write, are large, and say nothing of the way that the run took.
        needed_detail = When(
            Q(node_id__in=self._with_outcomes) | ~Q(status=StepStatus.SUCCESS.value), then=F("detail")
        )
        rows = Step.of(execution).filter(seq__gt=self.seq).order_by("seq")
        for seq, kind, path, status, node_type, detail in rows.values_list(
            "seq", "kind", "path", "status", "node_type", Case(needed_detail)
        ):
            self.seq = seq
            if kind == EntryKind.STEP:
                self._step(path, status, detail or EntryDetail())
                if detail and node_type in self._gate_types and verdict_in(detail.get("answer", {})):
                    self.refusals.append(seq)
            elif kind == EntryKind.ANSWER and not path.endswith(undo.SUFFIX):
                self._at(path).unfinished[path] = "running"
            elif kind == EntryKind.RETRY and not execution.undoing:
                self._revive()

    def nodes(self, execution: Execution) -> list[NodeCount]:
        """Return the counts of the nodes that the run has reached."""
        busy = execution.status in BUSY and not execution.queued
        advancing = busy and not (execution.undoing or execution.cancelled)
        return list(self._block(self._graph.top, "", "", int(advancing), busy=busy))

    def _at(self, path: str) -> _Place:
        return self._places[_index.sub("", path)]

    def _step(self, path: str, status: str, detail: EntryDetail) -> None:
        if path.endswith(undo.SUFFIX):
            self._at(path.removesuffix(undo.SUFFIX)).undone += status == StepStatus.SUCCESS
            return
        place = self._at(path)
        if status == StepStatus.SUCCESS:
            place.unfinished.pop(path, None)
            place.succeeded += 1
            place.approved += bool(detail.get("answer", {}).get("approved"))
            place.timed_out += bool(detail.get("answer", {}).get("timeout"))
            place.exits[detail.get("route")] += not detail.get("stop")
        elif "wait" in detail:
            place.unfinished[path] = "waiting"
        elif status == StepStatus.RUNNING or detail.get("again"):
            place.unfinished[path] = "running"
        elif status == StepStatus.SKIPPED:
            place.unfinished[path] = "skipped"
        else:
            place.unfinished[path] = "failure"
            self._last_failure = path

    def _revive(self) -> None:
        """Mark the step that failed the run, and the blocks around it, as running again after a retry."""
        failed = [
            path
            for place in self._places.values()
            for path, state in place.unfinished.items()
            if state == "failure"
        ]
        revived = {self._last_failure}
        for path in sorted(failed, key=len):
            if path in revived or re.sub(f"({INDEX})?/[^/]+$", "", path) in revived:
                revived.add(path)
                self._at(path).unfinished[path] = "running"

    def _block(
        self, block: Block, prefix: str, within: str, open_count: int, *, busy: bool
    ) -> Iterator[NodeCount]:
        """Yield the counts of a block's nodes. `open_count` is how many times the block is open now.

        A running step has no entry until it ends. So a node is running as often as the run has
        been led to it and has yet to record anything there.
        """
        places = {node: self._places.get(prefix + node.id) or _Place() for node in block.members}
        arrivals = _arrivals(places) if open_count else Counter()
        under_way = {node: max(arrivals[node] - place.begun, 0) for node, place in places.items()}
        if block.entry in places and not any(under_way[node] or places[node].active for node in places):
            repeats = block.owner is not None and isinstance(block.owner.outlining, AsLoop)
            under_way[block.entry] = open_count if repeats or not places[block.entry].begun else 0
        for node, place in places.items():
            name = prefix + node.id
            counts: Counter[State] = Counter(place.unfinished.values())
            counts.update(
                {
                    "running": under_way[node],
                    "success": place.succeeded - place.undone,
                    "undone": place.undone,
                }
            )
            if not busy:
                counts["waiting"] += counts.pop("running")  # A block that is open around a wait.
            if not (counts := +counts):
                continue
            yield NodeCount(
                place=name,
                within=within,
                node_id=node.id,
                state=min(counts, key=_BY_URGENCY.index),
                counts=counts,
                rejected=place.succeeded - place.approved if isinstance(node.outlining, AsGate) else 0,
                timed_out=place.timed_out if _may_time_out(node) else 0,
                routes=[route or "" for route in +place.exits],
            )
            open_now = place.active if open_count else 0
            for inner in node.blocks:
                yield from self._block(inner, f"{name}/", within, open_now, busy=busy)
            if reference := node.sub_workflow:
                yield from self._block(self._workflows[reference].top, f"{name}/", name, open_now, busy=busy)


def _may_time_out(node: Node) -> bool:
    outlining = node.outlining
    return isinstance(outlining, AsGate) or (isinstance(outlining, AsWait) and outlining.for_event)


def _arrivals(places: Mapping[Node, _Place]) -> Counter[Node | None]:
    arrivals: Counter[Node | None] = Counter()
    for node, place in places.items():
        for route, count in place.exits.items():
            arrivals[node.follow(route)] += count
        arrivals[node.on_error] += sum(state == "failure" for state in place.unfinished.values())
    return arrivals
