"""Times contenders in turn, so that whatever else the machine is doing falls on all of them alike."""

import gc
import os
from collections.abc import Callable, Sequence
from cProfile import Profile
from dataclasses import dataclass
from pstats import Stats
from statistics import median, quantiles
from time import perf_counter


@dataclass(frozen=True)
class Contender:
    """A system to be timed. Ours comes first in a workload's list, and the others are compared with it."""

    name: str
    run: Callable[[], object]
    steps: int
    """The number of steps in one `run`."""
    conditions: str
    """The conditions that were checked, to print beside its figures."""
    stored: int = 0
    """The bytes that one `run` leaves in the database."""


@dataclass(frozen=True)
class Result:
    name: str
    stored: int
    times: list[float]
    """Milliseconds, round by round."""

    def ratios(self, other: "Result") -> list[float]:
        return [mine / theirs for mine, theirs in zip(self.times, other.times, strict=True)]

    def over(self, other: "Result") -> float:
        return median(self.ratios(other))


def compare(contenders: Sequence[Contender], rounds: int, warm_up: int) -> list[Result]:
    for contender in contenders:
        print(f"  {contender.name}: {contender.conditions}")
    _interleave(contenders, warm_up)
    results = [
        Result(each.name, each.stored, times) for each, times in _interleave(contenders, rounds).items()
    ]
    print(f"\n  Medians (and quartiles) of {rounds} rounds. Load average: {os.getloadavg()[0]:.1f}")
    print(f"  {'':<18}{'ms per run':>10}   {'ms per step':<24}times ours, round by round")
    for contender, result in zip(contenders, results, strict=True):
        per_step = _spread([each / contender.steps for each in result.times], 3)
        ratio = _spread(result.ratios(results[0]), 2)
        print(f"  {result.name:<18}{median(result.times):>10.1f}   {per_step:<24}{ratio}")
    return results


def profile(contender: Contender, rounds: int) -> None:
    with Profile() as profiler:
        for _round in range(rounds):
            contender.run()
    Stats(profiler).sort_stats("cumulative").print_stats(60)


def _interleave(contenders: Sequence[Contender], rounds: int) -> dict[Contender, list[float]]:
    """Return each contender's milliseconds per run. Each round begins with the next contender."""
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
