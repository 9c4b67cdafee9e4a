"""The flow state: all that holds at a point of a workflow, by whichever path a run gets there."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from manifest.approval_paths import START, Choice, GatePaths, approved, merged, turned

EVERYTHING = -1


class FlowState(NamedTuple):
    """The writes, steps and approvals that lie before a point. Each number is a set of bits."""

    writes: int = 0
    """Writes that may not have been replaced."""
    covered: int = 0
    """Variables that have surely been written."""
    may: int = 0
    """Steps that may have begun."""
    must: int = 0
    """Steps that have surely succeeded."""
    gates: int = 0
    """The last gate to approve on each path here. Empty if there is a path without an approval."""
    failing: bool = False
    """Only a failure leads here."""
    gate_paths: GatePaths = START
    """The paths here, told apart by their choices and their gates."""

    def approved_by(self, gates: int) -> "FlowState":
        """Return the state after one of these gates has approved. With none, it is unchanged."""
        return self._replace(gates=gates, gate_paths=approved(self.gate_paths, gates)) if gates else self

    def turning(self, turn: Choice) -> "FlowState":
        return self._replace(gate_paths=turned(self.gate_paths, turn))


@dataclass(slots=True)
class Exits:
    """The flow states in which a node or a block can end, other than by failing."""

    ended: list[FlowState] = field(default_factory=list)
    stopped: list[FlowState] = field(default_factory=list)
    """Those in which a rejection has stopped it."""

    @property
    def all(self) -> list[FlowState]:
        return self.ended + self.stopped


def merge_alternatives(flows: list[FlowState]) -> FlowState:
    """Merge the states of alternative paths."""
    if len(flows) == 1:
        return flows[0]
    writes, covered, may, must, gates, failing, gate_paths = zip(*flows, strict=True)
    return FlowState(
        union(writes),
        reduce(and_, covered),
        union(may),
        reduce(and_, must),
        union(gates) if all(gates) else 0,
        all(failing),
        merged(path for some in gate_paths for path in some),
    )


def merge_parallel(fork: FlowState, branches: list[FlowState]) -> FlowState:
    """Merge the states of parallel branches. An approval within a branch ends with it."""
    writes, covered, may, must, *_others = zip(*branches, strict=True)
    kept = reduce(and_, writes, fork.writes)
    return fork._replace(
        writes=kept | (union(writes) & ~fork.writes), covered=union(covered), may=union(may), must=union(must)
    )


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)
