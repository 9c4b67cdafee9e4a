"""Bounds how much of a run one outline takes in, so that a gate's cost doesn't grow with the state."""

from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from django.conf import settings

MAX_UNROLLED_STEPS = 500
# A value of up to this many characters is shown whatever is left.
SMALL = 1000
_PUNCTUATION = 4


@dataclass(slots=True)
class Budget:
    """The characters and steps that an outline may still spend on settled values."""

    characters: int = field(default_factory=lambda: settings.AGENT_MAX_VALUE_BYTES)
    steps: int = MAX_UNROLLED_STEPS
    """A loop over settled items is shown item by item, unless the outline would then pass this many."""
    withheld: dict[str, None] = field(default_factory=dict)
    """The placeholders whose values were too large."""

    def share(self, among: int) -> None:
        """Divide what is left among a loop's items, as the gate of each shows what follows the loop."""
        self.characters //= among
        self.steps //= among

    def admits(self, value: Any) -> bool:
        """Return whether a value is small enough to show. Charge at most half of what is left for it."""
        limit = max(SMALL, self.characters // 2)
        size = _size(value, limit)
        self.characters -= min(size, limit)
        return size <= limit


def _size(value: Any, limit: int) -> int:
    """Estimate a value's length as JSON, and stop counting once past the limit."""
    size, pending = 0, [value]
    while pending and size <= limit:
        part = pending.pop()
        if isinstance(part, str):
            size += len(part)
        elif isinstance(part, dict | list):
            size += _PUNCTUATION * len(part)
            pending += islice(chain(part, part.values()) if isinstance(part, dict) else part, limit)
    return size
