"""Keeps what each step would make, and shows a later step the tenant as a set of earlier ones would leave it.

A set of steps is an integer with one bit for each, as in `outline`.
"""

from collections import ChainMap, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from manifest.outline import OutlineStep, bits
from tools.changes import Rehearsal
from tools.forecasts import ANY_NAME

Made = Mapping[tuple[str, str], Any]


class Ledger:
    def __init__(self, start: Rehearsal) -> None:
        self.steps = 0
        """The steps that make or grant anything."""
        self._start = start
        self._entries: dict[int, tuple[OutlineStep, Made, Collection[str]]] = {}
        self._makers: dict[str, dict[str, int]] = defaultdict(dict)
        # The set that `after` was last asked for, and its sum. The next is mostly this and a little more.
        self._summed = 0
        self._made: dict[tuple[str, str], Any] = {}
        self._granted: set[str] = set()

    def add(self, step: OutlineStep, made: Made, granted: Collection[str] = ()) -> None:
        if made or granted:
            self.steps |= step.bit
            self._entries[step.number] = step, made, granted
        for kind, name in made:
            self._makers[kind][name] = self._makers[kind].get(name, 0) | step.bit

    def after(self, steps: int) -> Rehearsal:
        """Return the tenant as these steps would leave it, valid until the next call. See also `noted`."""
        steps &= self.steps
        if self._summed & ~steps:
            self._summed, self._made, self._granted = 0, {}, set()
        for number in bits(steps & ~self._summed):
            _step, made, granted = self._entries[number]
            self._made.update(made)
            self._granted.update(granted)
        self._summed = steps
        rehearsal = replace(self._start, made=ChainMap({}, self._made, self._start.made))
        if self._granted:
            rehearsal.grant(*self._granted)
        return rehearsal

    def names(self, steps: int, kind: str) -> list[str]:
        """Return the names of all that these steps would make of a kind."""
        return [name for name, makers in self._makers[kind].items() if makers & steps]

    def is_settled(self, step: OutlineStep, kind: str, name: str) -> bool:
        """Tell whether no earlier step makes this thing, or one surely does so after all others that may."""
        makers = self._makers[kind].get(name, 0)
        rivals = (makers | self._makers[kind].get(ANY_NAME, 0)) & step.may_follow
        if sure := makers & step.must_follow:
            last, _made, _granted = self._entries[sure.bit_length() - 1]
            rivals &= ~(last.must_follow | last.bit)
        return not rivals


def noted(rehearsal: Rehearsal) -> Made:
    """Return what has been noted in a rehearsal since `Ledger.after` gave it."""
    assert isinstance(rehearsal.made, ChainMap)
    return rehearsal.made.maps[0]
