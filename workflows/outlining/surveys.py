"""What a walk gathers: the outline, and beside it what the rules need to know in the language's own terms."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from manifest.outline import Certainty, Outline, SinkKind, Step, Value
from workflows.dsl.fields import Read
from workflows.dsl.graph import Graph, Node
from workflows.dsl.paths import Path
from workflows.outlining.variables import Fact, Ledger, TooLarge, Variables
from workflows.outlining.ways import Way

MOST_STEPS = 10_000


@dataclass(frozen=True, slots=True)
class Place:
    """Where in the nesting a block is being walked."""

    graph: Graph
    variables: Variables
    prefix: str = ""
    pattern: str = ""
    repeated: bool = False
    repeats: int | None = None
    callers: tuple[Node, ...] = ()
    """The sub-workflow nodes around it, outermost first."""


@dataclass(eq=False, slots=True, kw_only=True)
class Visit(Step):
    node: Node
    caller: Node | None
    """Within a sub-workflow: the node of the surveyed definition that leads there."""

    @property
    def own_node(self) -> Node:
        return self.caller or self.node


class Reading(NamedTuple):
    visit: Visit
    read: Read
    part: Path
    """The part of the node that the read's place begins from."""
    facts: list[Fact]

    @property
    def place(self) -> Path:
        return (*self.visit.node.place, *self.part, *self.read.place)


@dataclass(slots=True)
class Survey:
    outline: Outline = field(default_factory=Outline)
    visits: list[Visit] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    """Those of the surveyed definition's own nodes."""
    named: set[Fact] = field(default_factory=set)
    """The facts that something reads by name."""
    glimpsed: set[Fact] = field(default_factory=set)
    """Those that a script which takes the whole state may read."""
    ledger: Ledger = field(default_factory=Ledger)
    endings: list[Way] = field(default_factory=list)
    """The ways to a successful end."""
    too_large: bool = False

    def visit(self, node: Node, place: Place, way: Way, suffix: str = "") -> Visit:
        if len(self.visits) >= MOST_STEPS:
            raise TooLarge
        visit = Visit(
            len(self.visits),
            node.id,
            node.label,
            place.prefix + node.id + suffix,
            place.pattern + node.id + suffix,
            way.may,
            way.must,
            way.gates,
            repeats=place.repeats,
            node=node,
            caller=place.callers[0] if place.callers else None,
        )
        if way.failing:
            visit.certainty = Certainty.ON_FAILURE
        elif place.repeated:
            visit.certainty = Certainty.PER_ITEM
        self.visits.append(visit)
        self.outline.steps.append(visit)
        return visit

    def read(
        self, visit: Visit, reads: Iterable[Read], place: Place, way: Way, part: Path = ("config",)
    ) -> list[Reading]:
        current: dict[str, list[Fact]] = {}
        readings = []
        for read in reads:
            if (root := str(read.path[0])) not in current:
                current[root] = place.variables.read(root, way)
                self.named.update(current[root])
            readings.append(Reading(visit, read, part, current[root]))
        if not place.callers:
            self.readings += readings
        return readings

    def leave_open(self, visit: Visit | None, reason: str) -> None:
        self.outline.unresolved.append((visit, reason))
        self.outline.complete = False


def facts_of(readings: Iterable[Reading]) -> tuple[Fact, ...]:
    by_variable = {each.read.path[0]: each.facts for each in readings}
    return tuple(fact for facts in by_variable.values() for fact in facts)


def sink(visit: Visit, kind: SinkKind, argument: str, facts: Iterable[Value]) -> None:
    visit.sinks.setdefault((kind, argument), []).extend(facts)
