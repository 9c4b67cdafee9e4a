"""The ways in which a node can be outlined. A node type returns one of these from `outlined_as`.

The manifest, the rules and the interpreter go by these, and never by a node's class.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workflows.dsl.conditions import Condition, ConditionGroup
from workflows.dsl.paths import Path


@dataclass(frozen=True, slots=True)
class AsStep:
    """A single step, whose outputs derive from all that it reads."""

    source: str | None = None
    """The manifest's `SourceKind`, if its outputs come from outside."""
    sinks: Mapping[str, str] = field(default_factory=dict)
    """By key of its config: the `SinkKind` under which the manifest reports data from outside there."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AsGate(AsStep):
    """A step at which people approve or reject the steps that follow."""

    shown: dict[str, Any]
    """The template of its entry among the manifest's approvals."""
    refusals: Mapping[str, tuple[Any, ...]]
    """For each variable that holds its answer, the values that don't approve."""
    stops: bool
    """A rejection ends its item or branch."""
    editable: Sequence[str] = ()
    """The paths whose values the answer may change."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AsWait(AsStep):
    """A step that waits for a time or for an event."""

    shown: dict[str, Any]
    """The template of its entry among the manifest's waits."""
    for_event: bool
    payload_var: str | None = None
    """The variable that receives the event. Its other outputs derive from nothing."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AsCondition(AsStep):
    """A step that takes the route of the first test that holds."""

    tests: Sequence[tuple[str, ConditionGroup]]
    """Each route with its test, in order."""
    default: str | None


@dataclass(frozen=True, slots=True)
class AsSequence:
    """A block that runs its one list of members once, as though they stood in its place.

    An approval among them holds after the block, and a rejection that stops them stops the block.
    """


@dataclass(frozen=True, slots=True)
class AsParallel:
    """A block that runs each list of members once, as a child labelled `[0]`, `[1]` and so on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AsLoop:
    """A block that runs its members in rounds, labelled `[0]`, `[1]` and so on.

    The defaults promise nothing: any number of rounds, each of which may fail while the block goes on.
    """

    items_key: str | None = None
    """The key of its config that decides the rounds. Without it, any key may."""
    items: Path | None = None
    """The path of the list that has an item for each round."""
    times: Any = None
    """In place of `items`: the template of the number of rounds."""
    item_var: str | None = None
    index_var: str | None = None
    concurrency: int | str = 1
    """How many rounds run at once, or a template of that."""
    until: Sequence[Condition] = ()
    """The conditions that end it, tested after each round."""
    keys_read_after_a_round: Sequence[str] = ("collect", "until", "interval")
    """The keys of its config that are filled in with a round's variables."""
    tolerates_failure: bool = True
    collect: Any = None
    """The template of the value that is kept from each round."""
    collect_var: str | None = None
    """The variable that receives the list of those values."""
    status_vars: Sequence[str] = ()
    """The outputs that quote no data. Any other may derive from all that the rounds read and write."""

    @property
    def may_run_in_turn(self) -> bool:
        """Whether a round may see the writes of those before it."""
        return self.concurrency == 1 or isinstance(self.concurrency, str)


@dataclass(frozen=True, slots=True, kw_only=True)
class AsUnknownBlock(AsLoop):
    """A block that doesn't say how it runs its members. The manifest lists it as unresolved."""


@dataclass(frozen=True, slots=True)
class AsSubWorkflow:
    """A block that runs another workflow, which has variables of its own."""

    reference: str
    """The workflow's code, or `code@version`."""
    input_map: Any
    """For each of that workflow's variables, a template over this one's; or one template for them all."""
    output_map: dict[str, Any]
    """For each of the node's outputs, a template over that workflow's variables."""


Outlining = AsStep | AsSequence | AsParallel | AsLoop | AsSubWorkflow
