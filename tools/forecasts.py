"""Checks of a write whose arguments are only partly settled, so that its dry run may not be possible.

A tool's `foresee` is given the raw arguments, with Unknown for each template and each invalid value.
It notes what the step would make as far as that is settled, checks the rest against what earlier steps have
noted, and returns the parts of the result that later steps can go by.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agent_platform.validation import Path
from tools.changes import Rehearsal, Unknown

UNSETTLED = Unknown("?")
ANY_NAME = "*"
"""Stands in a note's key for a name that isn't settled."""


class FailedCheck(NamedTuple):
    code: str
    path: str
    """The name of the field, column or argument that is at fault."""
    cause: str
    fix: str
    topic: str = ""
    """In a forecast: what was checked, by which a rule picks it."""
    place: Path = ()
    """In a forecast: where it lies within the arguments."""

    @property
    def message(self) -> str:
        return f"{self.cause} {self.fix}"


@dataclass(slots=True)
class Forecast:
    """The tenant as one step will find it, by what earlier steps noted in their dry runs and forecasts."""

    possible: Rehearsal
    """The tenant after every step that may come first. This step's notes go into its `made`."""
    certain: Rehearsal
    """The tenant after only the steps that surely come first."""
    names: Callable[[str], list[str]]
    """Lists the names that earlier steps may have noted under a kind."""
    is_settled: Callable[[str, str], bool]
    """Tells, for a kind and a name, whether `certain` has it as it will be, whichever steps run."""
    failed: list[FailedCheck] = field(default_factory=list)

    def report(self, topic: str, check: FailedCheck, *place: str | int) -> None:
        self.failed.append(check._replace(topic=topic, place=place))


def name_in(value: Any) -> str:
    """Return an argument as the name under which it is noted, or ANY_NAME if it isn't settled."""
    return value.strip().lower() if isinstance(value, str) else ANY_NAME


def items_in(value: Any) -> list[Any]:
    """Return an argument that is a list or, if it isn't settled, a list of one Unknown."""
    return value if isinstance(value, list) else [UNSETTLED]


def part_of(value: Any, key: str, default: Any = None) -> Any:
    """Return a key's value in an argument that is an object, or Unknown if the object isn't settled."""
    return value.get(key, default) if isinstance(value, dict) else UNSETTLED
