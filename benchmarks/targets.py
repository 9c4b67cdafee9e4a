"""Prints each measured figure beside its target."""

import os
from collections.abc import Sequence
from statistics import median


def at_most(what: str, figure: float, target: float, unit: str, note: str = "") -> None:
    _show(what, figure, target, unit, note, met=figure <= target)


def at_least(what: str, figure: float, target: float, unit: str, note: str = "") -> None:
    _show(what, figure, target, unit, note, met=figure >= target)


def _show(what: str, figure: float, target: float, unit: str, note: str, *, met: bool) -> None:
    verdict = "met" if met else "MISSED"
    shown, limit = f"{figure:.{2 if target < 20 else 0}f}{unit}", f"{target:g}{unit}"
    print(f"  {what:<44}{shown:>8}   target {limit:<8}{verdict:<8}{note}".rstrip())


def ratio(what: str, times: Sequence[float], baseline: Sequence[float], target: float) -> None:
    """Print the median of the ratios of `times` to `baseline`, round by round. Both are in seconds."""
    figure = median(each / other for each, other in zip(times, baseline, strict=True))
    at_most(what, figure, target, "x", f"{median(times) * 1000:.1f} ms against {median(baseline) * 1000:.1f}")


def heading(rounds: int) -> None:
    print(f"  Medians of {rounds} rounds. Load average: {os.getloadavg()[0]:.1f}")
