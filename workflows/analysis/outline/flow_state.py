"""What holds at a point of a workflow, whichever way a run got there."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

from manifest.approval_paths import START, Choice, Trails, approved, merged, turned

EVERYTHING = -1


class FlowState(NamedTuple):
    """Each number is a set, with one bit for each member."""

    facts: int = 0
    """Writes that may not have been replaced."""
    covered: int = 0
    """Variables that have surely been written."""
    may: int = 0
    """Steps that may have begun."""
    must: int = 0
    """Steps that have surely succeeded."""
    gates: int = 0
    """The last gate to approve on each way here. Empty if there is a way without an approval."""
    failing: bool = False
    """Only a failure leads here."""
    trails: Trails = START
    """The ways here, told apart by their turns and their gates."""

    def approved_by(self, gates: int) -> "FlowState":
        """Return the way on after one of these gates has approved. With none, it is unchanged."""
        return self._replace(gates=gates, trails=approved(self.trails, gates)) if gates else self

    def turning(self, turn: Choice) -> "FlowState":
        return self._replace(trails=turned(self.trails, turn))


@dataclass(slots=True)
class Exits:
    """The ways out of a block, other than failing."""

    ended: list[FlowState] = field(default_factory=list)
    stopped: list[FlowState] = field(default_factory=list)
    """By a rejection."""

    @property
    def all(self) -> list[FlowState]:
        return self.ended + self.stopped


def merge_alternatives(ways: list[FlowState]) -> FlowState:
    """After one of these."""
    if len(ways) == 1:
        return ways[0]
    facts, covered, may, must, gates, failing, trails = zip(*ways, strict=True)
    return FlowState(
        union(facts),
        reduce(and_, covered),
        union(may),
        reduce(and_, must),
        union(gates) if all(gates) else 0,
        all(failing),
        merged(trail for some in trails for trail in some),
    )


def merge_parallel(fork: FlowState, branches: list[FlowState]) -> FlowState:
    """After all of these. An approval within a branch ends with it."""
    facts, covered, may, must, *_others = zip(*branches, strict=True)
    kept = reduce(and_, facts, fork.facts)
    return fork._replace(
        facts=kept | (union(facts) & ~fork.facts), covered=union(covered), may=union(may), must=union(must)
    )


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)
