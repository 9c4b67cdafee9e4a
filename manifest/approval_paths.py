"""The paths that lead to a step, each as the turns that it takes and the gate that approves on it.

Paths can double at every fork. So those that a fork makes no difference to are merged, and past a limit
the rest are kept without their turns.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from manifest.outline import OutlineStep

MAX_TRAILS = 8
"""The most that are told apart, of those with an approval and of those without."""
_MAX_COMPARISONS = 1000

Exit = Literal["route", "otherwise", "success", "failure"]


@dataclass(eq=False, slots=True)
class Choice:
    """One way out of a step that has several. Without a step, it stands for turns that were not kept."""

    step: "OutlineStep | None" = None
    exit: Exit = "success"
    route: str | None = None
    fork: "list[Choice]" = field(default_factory=list, repr=False)
    """All the ways out of that step."""


class GatePath(NamedTuple):
    gates: int = 0
    """The last gate to approve on it, as a set of steps. Empty if none does."""
    turns: frozenset[Choice] = frozenset()


Trails = frozenset[GatePath]

START: Trails = frozenset([GatePath()])


def approved(trails: Trails, gates: int) -> Trails:
    """Return these trails as they go on after an approval at one of these gates."""
    return merged(trail._replace(gates=gates) for trail in trails)


def turned(trails: Trails, turn: Choice) -> Trails:
    return frozenset(trail._replace(turns=trail.turns | {turn}) for trail in trails)


def merged(given: Iterable[GatePath]) -> Trails:
    """Return as few trails as say the same, within the limit."""
    trails = set(given)
    while len(trails) > 1 and (fork := _rejoined_fork(trails)):
        trails = trails - fork | {next(iter(fork))._replace(turns=_shared(fork))}
    gated = {trail for trail in trails if trail.gates}
    return frozenset(_within_limit(gated) | _within_limit(trails - gated))


def distinguished(trails: Trails) -> list[GatePath]:
    """If only some trails have an approval, return each without the turns that all of them take."""
    if len({bool(trail.gates) for trail in trails}) < 2:
        return []
    shared = _shared(trails)
    return [trail._replace(turns=trail.turns - shared) for trail in trails]


def _rejoined_fork(trails: set[GatePath]) -> set[GatePath] | None:
    """Find trails that are alike but for one step, and between them take every way out of it."""
    shared = _shared(trails)
    if sum(len(trail.turns) - len(shared) for trail in trails) > _MAX_COMPARISONS:
        return None
    # The latest fork goes first, and the order is fixed, so that a definition always reads the same.
    for trail in sorted(trails, key=lambda each: order(each._replace(turns=each.turns - shared))):
        for turn in sorted(trail.turns - shared, key=position, reverse=True):
            others = trail.turns - {turn}
            if turn.step and all(trail._replace(turns=others | {each}) in trails for each in turn.fork):
                return {trail._replace(turns=others | {each}) for each in turn.fork}
    return None


def position(turn: Choice) -> tuple[int, int]:
    """Return a key that sorts turns as a run meets them."""
    return (turn.step.number, turn.fork.index(turn)) if turn.step else (-1, 0)


def order(trail: GatePath) -> tuple[bool, int, list[tuple[int, int]]]:
    """Return a key that sorts trails by their gates, with those that have none last."""
    return not trail.gates, trail.gates, sorted(map(position, trail.turns))


def _within_limit(trails: set[GatePath]) -> set[GatePath]:
    if len(trails) <= MAX_TRAILS:
        return trails
    gates = 0
    for trail in trails:
        gates |= trail.gates
    return {GatePath(gates, _shared(trails) | {Choice()})}


def _shared(trails: Iterable[GatePath]) -> frozenset[Choice]:
    return frozenset.intersection(*(trail.turns for trail in trails))
