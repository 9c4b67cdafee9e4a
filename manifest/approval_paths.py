"""Tracks the paths that lead to a step, each as the turns that it takes and the gate that approves on it.

Paths can double at every fork. So those that a fork makes no difference to are merged, and past a limit the
rest are kept without their turns.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from manifest.outline import OutlineStep

MAX_PATHS = 8
"""The most paths that are told apart among those with an approval, and again among those without."""
_MAX_COMPARISONS = 1000

Exit = Literal["route", "otherwise", "success", "failure"]


@dataclass(eq=False, slots=True)
class Choice:
    """An exit of a step that has several. Without a step, it stands for turns that were not kept."""

    step: "OutlineStep | None" = None
    exit: Exit = "success"
    route: str | None = None
    fork: "list[Choice]" = field(default_factory=list, repr=False)
    """All the exits of that step."""


class GatePath(NamedTuple):
    gates: int = 0
    """The last gate to approve on it, as a set of steps. Empty if none does."""
    turns: frozenset[Choice] = frozenset()


GatePaths = frozenset[GatePath]

START: GatePaths = frozenset([GatePath()])


def approved(paths: GatePaths, gates: int) -> GatePaths:
    """Return these paths as they go on after an approval at one of these gates."""
    return merged(path._replace(gates=gates) for path in paths)


def turned(paths: GatePaths, turn: Choice) -> GatePaths:
    return frozenset(path._replace(turns=path.turns | {turn}) for path in paths)


def merged(given: Iterable[GatePath]) -> GatePaths:
    """Return the fewest paths that say the same as these, within the limit."""
    paths = set(given)
    while len(paths) > 1 and (fork := _rejoined_fork(paths)):
        paths = paths - fork | {next(iter(fork))._replace(turns=_shared(fork))}
    gated = {path for path in paths if path.gates}
    return frozenset(_within_limit(gated) | _within_limit(paths - gated))


def distinguished(paths: GatePaths) -> list[GatePath]:
    """Return each path without the turns that all take, or none unless only some have an approval."""
    if len({bool(path.gates) for path in paths}) < 2:
        return []
    shared = _shared(paths)
    return [path._replace(turns=path.turns - shared) for path in paths]


def _rejoined_fork(paths: set[GatePath]) -> set[GatePath] | None:
    """Find paths that are alike but for one step, and between them take every exit of it."""
    shared = _shared(paths)
    if sum(len(path.turns) - len(shared) for path in paths) > _MAX_COMPARISONS:
        return None
    # The latest fork goes first, and the order is fixed, so that a definition always reads the same.
    for path in sorted(paths, key=lambda each: order(each._replace(turns=each.turns - shared))):
        for turn in sorted(path.turns - shared, key=position, reverse=True):
            others = path.turns - {turn}
            if turn.step and all(path._replace(turns=others | {each}) in paths for each in turn.fork):
                return {path._replace(turns=others | {each}) for each in turn.fork}
    return None


def position(turn: Choice) -> tuple[int, int]:
    """Return a key that sorts turns as a run meets them."""
    return (turn.step.number, turn.fork.index(turn)) if turn.step else (-1, 0)


def order(path: GatePath) -> tuple[bool, int, list[tuple[int, int]]]:
    """Return a key that sorts paths by their gates, with those that have none last."""
    return not path.gates, path.gates, sorted(map(position, path.turns))


def _within_limit(paths: set[GatePath]) -> set[GatePath]:
    if len(paths) <= MAX_PATHS:
        return paths
    gates = 0
    for path in paths:
        gates |= path.gates
    return {GatePath(gates, _shared(paths) | {Choice()})}


def _shared(paths: Iterable[GatePath]) -> frozenset[Choice]:
    return frozenset.intersection(*(path.turns for path in paths))
