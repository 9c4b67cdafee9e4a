"""Lets a tool declare how it behaves in a trial, where no write is really made.

Without a `Simulation`, a trial makes a read for real, and puts a write through `describe` and `rehearse`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent_platform.errors import PlatformError
from tools.changes import Change, Rehearsal


@dataclass(slots=True)
class SimulatedCall:
    """The counterpart of `Call` in a trial."""

    rehearsal: Rehearsal
    """Its `made` has what earlier steps have simulated. A write adds to that, and a read only looks."""
    warnings: list[str]
    """The step's warnings, to add to."""
    change: Change | None = None
    """Set by a write to what it would have changed. `describe` is not called for it."""
    memento: Any = None
    """Set by a write: the JSON value that `Simulation.undo` will be given."""


@dataclass(frozen=True, slots=True)
class Simulation:
    """A tool's stand-ins for a trial, given as `@tool(simulation=...)`."""

    run: Callable[[SimulatedCall, Any], Any] | None = None
    """Stands in for the tool's function, and returns its result. It must write nothing.

    A read's is used once the trial has simulated something. A write's may raise `NotProbed`.
    """
    undo: Callable[[Rehearsal, Any], Change] | None = None
    """Takes a simulated write back, given the memento that `run` set, and describes that."""
    cannot_see: tuple[str, ...] = ()
    """The kinds in `Rehearsal.made` that a real read would miss, so that the trial can warn of it."""
    placeholder: Any = None
    """The JSON result of a write that cannot predict its own. By default, an empty one of its schema."""


def cannot_read(message: str) -> PlatformError:
    """Return the error of a read that needs what the trial has only simulated."""
    return PlatformError("SANDBOX_CANNOT_READ", message, status=409)
