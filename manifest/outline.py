"""The outline: a workflow flattened into steps, each listed after all that can come before it.

A set of steps is an integer with one bit for each, so no question about paths has to walk them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from manifest.approval_paths import GatePath
from tools.changes import Unknown
from tools.registry import Risk, Tool


class Certainty(StrEnum):
    ALWAYS = "always"
    CONDITIONAL = "conditional"
    PER_ITEM = "per_item"
    ON_FAILURE = "on_failure"


class SourceKind(StrEnum):
    """The sources of outside data among the built-in nodes. A trigger type names its own."""

    EVENT = "EVENT"
    RETRIEVAL = "RETRIEVAL"
    TOOL_RESULT = "TOOL_RESULT"


class SinkKind(StrEnum):
    TOOL_ARG = "TOOL_ARG"
    LLM_PROMPT = "LLM_PROMPT"
    RETRIEVAL_QUERY = "RETRIEVAL_QUERY"
    LOOP_ITEMS = "LOOP_ITEMS"
    SCRIPT_SANDBOX = "SCRIPT_SANDBOX"
    SUB_WORKFLOW_INPUT = "SUB_WORKFLOW_INPUT"
    APPROVAL_TEXT = "APPROVAL_TEXT"


@dataclass(eq=False, slots=True)
class OutlineValue:
    """A variable's initial value, or the value that one step writes to it."""

    variable: str
    step: "OutlineStep | None" = None
    made_from: "tuple[OutlineValue, ...]" = ()
    source: str | None = None
    """Where it comes from, if that is outside the platform."""


class EarlierResult(Unknown):
    """A part of an earlier call's result, which the dry run may be able to predict."""

    def __init__(self, template: str, step: "OutlineStep", path: tuple[str | int, ...] = ()) -> None:
        super().__init__(template)
        self.step = step
        self.path = path


@dataclass(frozen=True, slots=True)
class PlannedCall:
    name: str
    tool: Tool | None
    """None for a node that writes by itself, and for a tool that doesn't exist."""
    args: Any
    """The arguments, with Unknown for whatever isn't settled."""
    undoes: "OutlineStep | None" = None
    builtin: bool = False
    """Whether it is the tool's own undo of the step in `undoes`."""

    @property
    def risk(self) -> Risk:
        return self.tool.risk if self.tool else Risk.HIGH

    @property
    def is_bound(self) -> bool:
        """Tell whether any of the tenant's settings decide what the call does."""
        return self.tool is not None and self.tool.is_bound and not self.builtin


@dataclass(eq=False, slots=True)
class OutlineStep:
    number: int
    node_id: str
    name: str
    path: str
    """Its path as in the journal, with `[*]` for any item."""
    pattern: str
    """Its path with `[*]` for every item."""
    may_follow: int = 0
    """The steps that may have begun before it."""
    must_follow: int = 0
    """The steps that have surely succeeded before it."""
    gated_by: int = 0
    """The last gate to approve on each path to it. Empty if some path has no approval."""
    gate_paths: Sequence[GatePath] = ()
    """The paths to it, if some have an approval and others have none."""
    certainty: Certainty = Certainty.CONDITIONAL
    repeats: int | None = None
    """The number of items for which it runs, where that is known."""
    call: PlannedCall | None = None
    offers: int = 0
    """How many read-only tools it lets a model call."""
    has_undo: bool = False
    approval: dict[str, Any] | None = None
    wait: dict[str, Any] | None = None
    sinks: dict[tuple[SinkKind, str], list[OutlineValue]] = field(default_factory=dict)
    """The values that it passes to a tool, a prompt and so on, by kind of sink and argument."""

    @property
    def bit(self) -> int:
        return 1 << self.number

    @property
    def writes(self) -> bool:
        return self.call is not None and self.call.risk is not Risk.READ_ONLY

    @property
    def read_only_tools(self) -> int:
        return self.offers + (self.call is not None and not self.writes)


@dataclass(slots=True)
class Outline:
    steps: list[OutlineStep] = field(default_factory=list)
    unresolved: list[tuple[OutlineStep | None, str]] = field(default_factory=list)
    """The steps that could not be analysed, each with the reason."""
    complete: bool = True
    """Every step that can run is here, and is understood."""

    def among(self, steps: int) -> list[OutlineStep]:
        return [self.steps[number] for number in bits(steps)]

    def ungated(self, least: Risk = Risk.LOW) -> list[OutlineStep]:
        """Return the writes of this risk or more that some path reaches without an approval."""
        return [step for step in self.steps if step.call and step.call.risk >= least and not step.gated_by]


def bits(mask: int) -> Iterator[int]:
    """Yield the numbers of the bits that are set, lowest first."""
    digits = f"{mask:b}"
    position = len(digits)
    while (position := digits.rfind("1", 0, position)) >= 0:
        yield len(digits) - 1 - position
