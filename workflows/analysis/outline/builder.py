"""What a walk gathers: the outline, and beside it what the rules need to know in the language's own terms."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.errors import listing
from manifest.approval_paths import distinguished
from manifest.outline import Certainty, Outline, OutlineStep, OutlineValue, SinkKind
from tools.catalog import Catalog
from workflows.analysis.outline.budget import Budget
from workflows.analysis.outline.flow_state import FlowState
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import Ledger, TooLarge, Variables, VariableWrite
from workflows.dsl.fields import Read
from workflows.dsl.graph import Graph, Node
from workflows.dsl.paths import MISSING, Path
from workflows.interpreter.approved_values import Question
from workflows.interpreter.undo import SUFFIX, Undoing

MAX_STEPS = 10_000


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
class Visit(OutlineStep):
    node: Node
    caller: Node | None
    """Within a sub-workflow: the node of the surveyed definition that leads there."""

    @property
    def own_node(self) -> Node:
        return self.caller or self.node


class VariableRead(NamedTuple):
    visit: Visit
    read: Read
    part: Path
    """The part of the node that the read's place begins from."""
    writes: list[VariableWrite]

    @property
    def place(self) -> Path:
        return (*self.visit.node.place, *self.part, *self.read.place)


@dataclass(slots=True)
class OutlineBuilder:
    catalog: Catalog
    live: bool = False
    """It begins midway through a run, whose values rule out legs and settle items."""
    given: Mapping[str, Any] | None = None
    """What its first step writes, where an answer to that step is being tried."""
    missing: list[tuple[Visit, Path]] = field(default_factory=list)
    """With `given`: the reads that are sure to find nothing."""
    budget: Budget = field(default_factory=Budget)
    outline: Outline = field(default_factory=Outline)
    visits: list[Visit] = field(default_factory=list)
    readings: list[VariableRead] = field(default_factory=list)
    """Those of the surveyed definition's own nodes."""
    read_by_name: set[VariableWrite] = field(default_factory=set)
    """The facts that something reads by name."""
    read_whole: set[VariableWrite] = field(default_factory=set)
    """Those that a script which takes the whole state may read."""
    ledger: Ledger = field(default_factory=Ledger)
    endings: list[FlowState] = field(default_factory=list)
    """The ways to a successful end."""
    too_large: bool = False

    @contextmanager
    def within_limits(self) -> Iterator[None]:
        """Around a walk, to say where it has met one."""
        try:
            yield
        except TooLarge:
            self.too_large = True
            reason = _(
                "With its sub-workflows it has too many steps (over %(limit)d) or variables to analyse."
            )
            self.leave_open(None, reason % {"limit": MAX_STEPS})
        if withheld := self.budget.withheld:
            reason = _("Too large to show here, and so marked as not yet known: %(values)s.")
            self.outline.unresolved.append((None, reason % {"values": listing(withheld)}))

    def known_values(self, place: Place, flow: FlowState) -> KnownValues:
        return KnownValues(place.variables, flow, self.budget)

    def anywhere_since(self, visit: Visit, first_write: int, flow: FlowState) -> FlowState:
        """After a failure somewhere within a block, which keeps whatever it had done by then."""
        writes = (1 << len(self.ledger.writes)) - (1 << first_write)
        steps = (1 << len(self.visits)) - visit.bit
        return flow._replace(writes=flow.writes | writes, may=flow.may | steps)

    def visit(self, node: Node, place: Place, flow: FlowState, suffix: str = "") -> Visit:
        if len(self.visits) >= MAX_STEPS:
            raise TooLarge
        name = node.id + suffix
        if isinstance(node.config, Question):
            name = node.config.name
        elif isinstance(node.config, Undoing):
            name = node.config.path + SUFFIX
        visit = Visit(
            len(self.visits),
            node.id,
            node.label,
            place.prefix + name,
            place.pattern + name,
            flow.may,
            flow.must,
            flow.gates,
            distinguished(flow.gate_paths),
            repeats=place.repeats,
            node=node,
            caller=place.callers[0] if place.callers else None,
        )
        if flow.failing:
            visit.certainty = Certainty.ON_FAILURE
        elif place.repeated:
            visit.certainty = Certainty.PER_ITEM
        self.visits.append(visit)
        self.outline.steps.append(visit)
        return visit

    def read(
        self, visit: Visit, reads: Iterable[Read], place: Place, flow: FlowState, part: Path = ("config",)
    ) -> list[VariableRead]:
        current: dict[str, list[VariableWrite]] = {}
        readings = []
        for read in reads:
            if (root := str(read.path[0])) not in current:
                current[root] = place.variables.read(root, flow)
                self.read_by_name.update(current[root])
            readings.append(VariableRead(visit, read, part, current[root]))
            if (
                self.given is not None
                and not read.optional
                and self.known_values(place, flow).at(read.path) is MISSING
            ):
                self.missing.append((visit, read.path))
        if not place.callers:
            self.readings += readings
        return readings

    def leave_open(self, visit: Visit | None, reason: str) -> None:
        self.outline.unresolved.append((visit, reason))
        self.outline.complete = False


def writes_of(readings: Iterable[VariableRead]) -> tuple[VariableWrite, ...]:
    by_variable = {each.read.path[0]: each.writes for each in readings}
    return tuple(write for writes in by_variable.values() for write in writes)


def sink(visit: Visit, kind: SinkKind, argument: str, writes: Iterable[OutlineValue]) -> None:
    visit.sinks.setdefault((kind, argument), []).extend(writes)
