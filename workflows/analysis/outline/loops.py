"""An iteration, or a plug-in's block, which is taken to run its members any number of times."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _

from manifest.outline import SinkKind
from workflows.analysis.outline.builder import Place, Visit, sink, writes_of
from workflows.analysis.outline.flow_state import Exits, FlowState, merge_alternatives
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import Origin, VariableWrite, all_firm, unknown
from workflows.dsl import paths
from workflows.dsl.fields import Read
from workflows.dsl.graph import Block, Node
from workflows.dsl.nodetypes import NodeType
from workflows.nodes.gate import Gate
from workflows.nodes.iteration import IterationNode

if TYPE_CHECKING:
    from workflows.analysis.outline.walker import Walker

_AFTER_EACH_ITEM = ("collect", "until", "interval")


class LoopWalk:
    def __init__(self, walker: "Walker", visit: Visit, place: Place) -> None:
        self._walker = walker
        self._builder = walker.builder
        self._visit = visit
        self._place = place
        self._config = config = visit.node.config
        self._iteration = config if isinstance(config, IterationNode) else None
        self._in_turn = not self._iteration or self._iteration.concurrency == 1
        self._items: tuple[VariableWrite, ...] = ()
        self._collected: list[VariableWrite] = []

    def walk(self, entry: FlowState) -> Exits:
        visit, place, iteration = self._visit, self._place, self._iteration
        if iteration is None:
            reason = _("It is not known how this type of block runs its members, or what else it does.")
            self._builder.outline.unresolved.append((visit, reason))
        reads = [read for read in self._config.reads() if read.place[0] not in _AFTER_EACH_ITEM]
        readings = self._builder.read(visit, reads, place, entry)
        self._items = writes_of(
            each for each in readings if each.read.place[0] in ("itemsVar", "times") or not iteration
        )
        sink(
            visit,
            SinkKind.LOOP_ITEMS,
            "itemsVar" if iteration and iteration.items_var else "times",
            self._items,
        )
        first_write = len(self._builder.ledger.writes)

        flow, carried = entry, []
        if self._in_turn or (iteration and isinstance(iteration.concurrency, str)):
            for name in written_within(visit.node.blocks, *self._config.locals()):
                carried.append(VariableWrite(name, origin=Origin.CARRIED))
                flow = place.variables.write(carried[-1], flow, surely=False)
        ends = self._rounds(flow, items_of(self._config, place, self._builder.known_values(place, entry)))
        if not ends:
            return Exits()
        flow = merge_alternatives(ends)._replace(
            gates=entry.gates, failing=entry.failing, gate_paths=entry.gate_paths
        )
        for write in carried:
            write.made_from = tuple(each for each in place.variables.read(write.variable, flow) if each.step)

        inside = tuple(self._builder.ledger.writes[first_write:])
        for name in self._config.outputs(visit.node_id):
            write = VariableWrite.unsettled(name, visit, visit.node)
            if iteration and name == iteration.output_var:
                write.made_from = tuple(self._collected)
            elif not iteration or (name.endswith("_errors") and iteration.on_item_error == "continue"):
                write.made_from = (*self._items, *inside)
            flow = place.variables.write(write, flow)
        return Exits([flow])

    def walk_later_items(self, flow: FlowState) -> None:
        """Midway through a run: one round that stands for all that are still to come."""
        self._round("*", None, flow, replace(self._place, repeated=True))

    def _rounds(self, flow: FlowState, values: Sequence[Any] | None) -> list[FlowState]:
        """The ways out of the loop."""
        firm = values is not None and all_firm(self._items)
        if self._builder.live and values is not None and (values or firm):
            size = len(values) * sum(1 for _node in members_within(self._visit.node.blocks))
            if not size or size <= self._builder.budget.steps - len(self._builder.visits):
                return self._item_by_item(flow, values) + ([] if firm else [flow])
        repeats = None if values is None or self._place.repeated else len(values)
        ends = self._round("*", None, flow, replace(self._place, repeated=True, repeats=repeats))
        return ends if firm and values else [*ends, flow]

    def _item_by_item(self, entry: FlowState, values: Sequence[Any]) -> list[FlowState]:
        early: list[FlowState] = []
        flow = entry
        for index, value in enumerate(values):
            ends = self._round(
                index, value, flow if self._in_turn else flow._replace(must=entry.must), self._place
            )
            if not ends:
                return early
            after = merge_alternatives(ends)
            if self._iteration and self._iteration.until:
                early.append(after)
            # An item may or may not see the writes of the one before.
            flow = entry._replace(
                writes=entry.writes | after.writes, may=after.may, must=flow.must | after.must
            )
        return [*early, flow]

    def _round(self, index: int | str, value: Any, flow: FlowState, place: Place) -> list[FlowState]:
        visit, iteration = self._visit, self._iteration
        locals_ = []
        for name in self._config.locals():
            is_index = iteration is not None and name == iteration.index_var
            write = VariableWrite(name, visit, () if is_index else self._items, origin=Origin.GIVEN)
            write.content = unknown(name) if index == "*" else index if is_index else value
            write.firm = all_firm(self._items)
            locals_.append(write)
        inside = replace(
            place,
            variables=place.variables.within(locals_),
            prefix=f"{visit.path}[{index}]/",
            pattern=f"{visit.pattern}[*]/",
        )
        first_write = len(self._builder.ledger.writes)
        exits = self._walker.block([(block.entry, flow) for block in visit.node.blocks], inside)
        if exits.ended:
            readings = self._builder.read(
                visit, reads_after_each_item(self._config), inside, merge_alternatives(exits.ended)
            )
            self._collected += writes_of(each for each in readings if each.read.place[0] == "collect")
        if iteration is None or iteration.on_item_error == "continue":
            return [*exits.all, self._builder.anywhere_since(visit, first_write, flow)]
        return exits.all


def reads_after_each_item(config: NodeType) -> list[Read]:
    return [read for read in config.reads() if read.place[0] in _AFTER_EACH_ITEM]


def items_of(config: NodeType, place: Place, known: KnownValues) -> Sequence[Any] | None:
    """An iteration's items, if they are settled."""
    if not isinstance(config, IterationNode):
        return None
    if config.items_var:
        items = known.at(paths.parse(config.items_var))
        return items if isinstance(items, list) else None
    times = known.passed(config.times)
    return range(times) if type(times) is int and 0 <= times <= place.graph.settings.max_iterations else None


def members_within(blocks: list[Block]) -> Iterator[Node]:
    for block in blocks:
        for node in block.members:
            yield node
            yield from members_within(node.blocks)


def written_within(blocks: list[Block], *locals_: str) -> list[str]:
    """The variables that the members of these blocks may write."""
    names = (
        name
        for node in members_within(blocks)
        for name in (*node.outputs(), *(node.config.edits() if isinstance(node.config, Gate) else ()))
    )
    return [name for name in dict.fromkeys(names) if name not in locals_]
