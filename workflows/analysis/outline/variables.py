"""Tracks which writes of each variable may be current at a point."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Self

from manifest.outline import OutlineStep, OutlineValue, bits
from tools.changes import Unknown
from workflows.analysis.outline.flow_state import FlowState
from workflows.dsl import paths
from workflows.dsl.document import Variable
from workflows.dsl.graph import Graph, Node
from workflows.dsl.paths import MISSING

MAX_WRITES = 30_000


class TooLarge(Exception):
    """The outline has passed a limit, as sub-workflows can multiply even a small definition."""


class Origin(Enum):
    GIVEN = auto()
    """It is there from the start."""
    OPTIONAL = auto()
    """The input may have it."""
    UNSET = auto()
    WRITTEN = auto()
    CARRIED = auto()
    """A stand-in for what a loop's earlier rounds wrote, which is in `made_from` once the loop is walked."""
    CLASH = auto()
    """Marks a variable that two parallel branches have replaced."""


@dataclass(eq=False, slots=True)
class VariableWrite(OutlineValue):
    """A write of a variable, or its value at the start, with its content as far as that is known."""

    origin: Origin = Origin.WRITTEN
    node: Node | None = None
    content: Any = None
    """JSON with Unknown for what isn't settled, or MISSING."""
    firm: bool = True
    """False where a person may yet edit the content."""
    refusals: tuple[Any, ...] = ()
    """For a gate's answer: each value that doesn't approve."""
    holder: "Variables | None" = None

    @classmethod
    def unsettled(cls, name: str, step: OutlineStep | None = None, node: Node | None = None) -> Self:
        return cls(name, step, node=node, content=unknown(name))


def unknown(*path: str | int) -> Unknown:
    return Unknown("{{" + paths.show(path) + "}}")


def all_firm(writes: Iterable[VariableWrite]) -> bool:
    return all(write.firm for write in writes)


def default_of(variable: Variable) -> Any:
    """Return the value that a variable starts with where the input has null."""
    return {"append": [], "merge": {}}.get(variable.merge) if variable.default is None else variable.default


@dataclass(slots=True)
class WriteRegister:
    """Gives every write of one outline its bit."""

    writes: list[VariableWrite] = field(default_factory=list)
    variables: int = 0

    def add(self, write: VariableWrite) -> int:
        if len(self.writes) >= MAX_WRITES:
            raise TooLarge
        self.writes.append(write)
        return 1 << len(self.writes) - 1

    def among(self, mask: int) -> list[VariableWrite]:
        return [self.writes[number] for number in bits(mask)]


@dataclass(slots=True)
class _Slot:
    initial: VariableWrite
    writes: int = 0
    bit: int = 0


class Variables:
    """The variables of one workflow; or those local to a block, and behind them the ones around it."""

    def __init__(
        self, register: WriteRegister, graph: Graph, initial: Callable[[str], VariableWrite]
    ) -> None:
        self._register = register
        self._graph = graph
        self._initial = initial
        self._slots: dict[str, _Slot] = {}
        self._outer: Variables | None = None
        self._unseen: list[VariableWrite] = []

    @classmethod
    def starting(
        cls,
        register: WriteRegister,
        graph: Graph,
        given: list[VariableWrite],
        *,
        others_from: tuple[VariableWrite, ...] | None,
    ) -> Self:
        """Return a workflow's variables at its start. With `others_from`, its input may hold others too."""

        def initial(name: str) -> VariableWrite:
            write = VariableWrite(
                name, made_from=others_from or (), origin=Origin.UNSET, content=unknown(name)
            )
            if declared := graph.variables.get(name):
                has_default = declared.merge != "replace" or "default" in declared.model_fields_set
                write.origin = Origin.GIVEN if declared.required or has_default else Origin.OPTIONAL
                if others_from is None and default_of(declared) is not None:
                    write.content = default_of(declared)
            elif others_from is None:
                write.content = MISSING
            return write

        variables = cls(register, graph, initial)
        variables._slots = {write.variable: _Slot(write) for write in given}
        variables._unseen = [*given, *(others_from or ())]
        return variables

    def within(self, locals_: Iterable[VariableWrite]) -> "Variables":
        inner = Variables(self._register, self._graph, self._initial)
        inner._outer = self
        for write in locals_:
            inner._slots[write.variable] = _Slot(write)
            inner._unseen.append(write)
        return inner

    def read(self, name: str, flow: FlowState) -> list[VariableWrite]:
        """Return the writes that a variable may hold in this flow state."""
        slot = self._slot(name)
        written = self._register.among(flow.writes & slot.writes)
        return written if flow.covered & slot.bit else [slot.initial, *written]

    def write(self, write: VariableWrite, flow: FlowState, *, surely: bool = True) -> FlowState:
        """Return the flow state after a write. One that is `surely` made replaces the earlier ones."""
        slot, bit = self._slot(write.variable), self._register.add(write)
        if not slot.bit:
            slot.bit = 1 << self._register.variables
            self._register.variables += 1
        if surely and self.replaces(write.variable):
            flow = flow._replace(writes=flow.writes & ~slot.writes, covered=flow.covered | slot.bit)
        slot.writes |= bit
        write.holder = self._holder(write.variable)
        write.holder._unseen.append(write)
        return flow._replace(writes=flow.writes | bit)

    def replaces(self, name: str) -> bool:
        declared = self._graph.variables.get(name)
        return self._holder(name)._outer is not None or declared is None or declared.merge == "replace"

    def written_between(self, earlier: FlowState, later: FlowState) -> list[str]:
        """Return the variables written between two states, but not namesakes in a block or sub-workflow."""
        writes = self._register.among(later.writes & ~earlier.writes)
        return list(
            {write.variable: None for write in writes if write.holder is self._holder(write.variable)}
        )

    def everything(self) -> list[VariableWrite]:
        """Return the writes that a reader of the whole state may see. One sums up others, to stay linear."""
        if len(self._unseen) > 1:
            self._unseen = [VariableWrite("state", made_from=tuple(self._unseen), origin=Origin.CARRIED)]
        return self._unseen + (self._outer.everything() if self._outer else [])

    def _holder(self, name: str) -> "Variables":
        holder = self
        while name not in holder._slots and holder._outer is not None:
            holder = holder._outer
        return holder

    def _slot(self, name: str) -> _Slot:
        holder = self._holder(name)
        if name not in holder._slots:
            holder._slots[name] = _Slot(self._initial(name))
            holder._unseen.append(holder._slots[name].initial)
        return holder._slots[name]


def expand_carried(writes: Iterable[VariableWrite]) -> list[VariableWrite]:
    """Return these writes, with each CARRIED one replaced by the writes that it stands for."""
    queue = list(writes)
    seen = set(queue)
    for write in queue:
        if write.origin is Origin.CARRIED:
            fresh = [each for each in write.made_from if isinstance(each, VariableWrite) and each not in seen]
            seen.update(fresh)
            queue += fresh
    return [write for write in queue if write.origin is not Origin.CARRIED]
