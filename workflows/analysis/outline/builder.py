"""Gathers the results of a walk: the outline, and the reads and writes of variables that the rules need."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.errors import listing
from manifest.approval_paths import distinguished
from manifest.outline import Certainty, Outline, OutlineStep, OutlineValue, SinkKind
from tools.catalog import Catalog
from workflows.analysis.outline.budget import Budget
from workflows.analysis.outline.flow_state import FlowState
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import TooLarge, Variables, VariableWrite, WriteRegister
from workflows.dsl.fields import Read
from workflows.dsl.graph import Graph, Node
from workflows.dsl.nodetypes import ToolUse
from workflows.dsl.paths import MISSING, Path
from workflows.interpreter.approved_values import Question
from workflows.interpreter.undo import SUFFIX, Undoing

MAX_STEPS = 10_000


@dataclass(frozen=True, slots=True)
class Place:
    """The position of a walk within blocks and sub-workflows."""

    graph: Graph
    variables: Variables
    prefix: str = ""
    pattern: str = ""
    repeated: bool = False
    repeats: int | None = None
    callers: tuple[Node, ...] = ()
    """The sub-workflow nodes around it, outermost first."""

    def within(self, block: "Visit", label: str = "", pattern: str | None = None) -> "Place":
        """Return the place inside a block, for its child with this label. `pattern` stands for any such."""
        prefix, pattern = f"{block.path}{label}/", f"{block.pattern}{pattern or label}/"
        return replace(self, prefix=prefix, pattern=pattern)


@dataclass(eq=False, slots=True, kw_only=True)
class Visit(OutlineStep):
    """An outline step, with the node that it stands for."""

    node: Node
    caller: Node | None
    """Within a sub-workflow: the node of the outlined definition that leads there."""
    use: ToolUse | None = None
    """The declaration of its `call`, with places from the node."""

    @property
    def own_node(self) -> Node:
        return self.caller or self.node


class VariableRead(NamedTuple):
    """A read of a variable by a visit, with the writes that it may see."""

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
    """An outline while it is being built, and afterwards the results of that walk."""

    catalog: Catalog
    live: bool = False
    """It begins midway through a run, whose values rule out routes and settle items."""
    given: Mapping[str, Any] | None = None
    """The outputs of its first step, where an answer to that step is being tried."""
    missing: list[tuple[Visit, Path]] = field(default_factory=list)
    """With `given`: the reads that are sure to find nothing."""
    budget: Budget = field(default_factory=Budget)
    outline: Outline = field(default_factory=Outline)
    visits: list[Visit] = field(default_factory=list)
    readings: list[VariableRead] = field(default_factory=list)
    """The reads of the outlined definition's own nodes."""
    read_by_name: set[VariableWrite] = field(default_factory=set)
    """The writes that something reads by name."""
    read_whole: set[VariableWrite] = field(default_factory=set)
    """The writes that code which takes the whole state may read."""
    register: WriteRegister = field(default_factory=WriteRegister)
    endings: list[FlowState] = field(default_factory=list)
    """The flow states at a successful end."""
    too_large: bool = False

    @contextmanager
    def within_limits(self) -> Iterator[None]:
        """Run a walk, and note in the outline any limit that it meets."""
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
        """Return the flow state after a failure anywhere in a block, which keeps what it had done."""
        writes = (1 << len(self.register.writes)) - (1 << first_write)
        steps = (1 << len(self.visits)) - visit.bit
        return flow._replace(writes=flow.writes | writes, may=flow.may | steps)

    def visit(self, node: Node, place: Place, flow: FlowState, suffix: str = "") -> Visit:
        """Add a step for this node to the outline, and return it."""
        if len(self.visits) >= MAX_STEPS:
            raise TooLarge
        name = node.segment + suffix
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
        """Note a visit's reads, and return each with the writes that it may see."""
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

    def read_everything(self, place: Place) -> tuple[VariableWrite, ...]:
        """Note a read of the whole state, and return the writes that it may see."""
        writes = tuple(place.variables.everything())
        self.read_whole.update(writes)
        return writes

    def leave_open(self, visit: Visit | None, reason: str) -> None:
        """Mark the outline as incomplete, for this reason."""
        self.outline.unresolved.append((visit, reason))
        self.outline.complete = False


def writes_of(readings: Iterable[VariableRead]) -> tuple[VariableWrite, ...]:
    """Return the writes that these reads may see, with each variable's once."""
    by_variable = {each.read.path[0]: each.writes for each in readings}
    return tuple(write for writes in by_variable.values() for write in writes)


def sink(visit: Visit, kind: SinkKind, argument: str, writes: Iterable[OutlineValue]) -> None:
    """Note that these writes flow into one argument of a step."""
    visit.sinks.setdefault((kind, argument), []).extend(writes)
