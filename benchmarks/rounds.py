"""Times contenders in turn, so that whatever else the machine is doing falls on all of them alike."""

import gc
import os
from collections.abc import Callable, Sequence
from cProfile import Profile
from dataclasses import dataclass
from pstats import Stats
from statistics import median, quantiles
from time import perf_counter

WARM_UP_ROUNDS = 3


@dataclass(frozen=True)
class Contender:
    """Ours comes first in a workload's list, and the others are compared with it."""

    name: str
    run: Callable[[], object]
    steps: int
    """How many one `run` makes."""
    conditions: str
    """What was checked about it, to print beside its figures."""


def compare(contenders: Sequence[Contender], rounds: int) -> None:
    for contender in contenders:
        print(f"  {contender.name}: {contender.conditions}")
    _interleave(contenders, WARM_UP_ROUNDS)
    times = _interleave(contenders, rounds)
    ours = times[contenders[0]]
    print(f"\n  Medians (and quartiles) of {rounds} rounds. Load average: {os.getloadavg()[0]:.1f}")
    print(f"  {'':<18}{'ms per run':>10}   {'ms per step':<24}times ours, round by round")
    for contender, own in times.items():
        per_step = _spread([each / contender.steps for each in own], 3)
        ratio = _spread([each / other for each, other in zip(own, ours, strict=True)], 2)
        print(f"  {contender.name:<18}{median(own):>10.1f}   {per_step:<24}{ratio}")


def profile(contender: Contender, rounds: int) -> None:
    with Profile() as profiler:
        for _round in range(rounds):
            contender.run()
    Stats(profiler).sort_stats("cumulative").print_stats(60)


def _interleave(contenders: Sequence[Contender], rounds: int) -> dict[Contender, list[float]]:
    """Milliseconds for each run. Each round begins with the next contender."""
    times: dict[Contender, list[float]] = {contender: [] for contender in contenders}
    for number in range(rounds):
        first = number % len(contenders)
        for contender in *contenders[first:], *contenders[:first]:
            gc.collect()  # So that nobody pays for another's garbage.
            began = perf_counter()
            contender.run()
            times[contender].append((perf_counter() - began) * 1000)
    return times


def _spread(values: list[float], digits: int) -> str:
    low, middle, high = (f"{each:.{digits}f}" for each in quantiles(values, method="inclusive"))
    return f"{middle} ({low}-{high})"
