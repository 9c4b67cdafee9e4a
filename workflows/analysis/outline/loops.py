"""Outlines a block that runs its members in rounds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _

from manifest.outline import SinkKind
from workflows.analysis.outline.block_variables import members_within, own_outputs, own_reads, written_within
from workflows.analysis.outline.builder import Place, Visit, sink, writes_of
from workflows.analysis.outline.flow_state import Exits, FlowState, merge_alternatives
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import Origin, VariableWrite, all_firm, unknown
from workflows.dsl import templates
from workflows.dsl.outlining import AsLoop, AsUnknownBlock

if TYPE_CHECKING:
    from workflows.analysis.outline.walker import Walker


class LoopWalk:
    """The walk through one visit of a loop."""

    def __init__(self, walker: "Walker", visit: Visit, loop: AsLoop, place: Place) -> None:
        self._walker = walker
        self._builder = walker.builder
        self._visit = visit
        self._loop = loop
        self._place = place
        self._config = visit.node.config
        self._reads = own_reads(visit.node)
        self._items: tuple[VariableWrite, ...] = ()
        self._collected: list[VariableWrite] = []

    def walk(self, entry: FlowState) -> Exits:
        """Walk its rounds, write its outputs, and return how it can end."""
        visit, place, loop = self._visit, self._place, self._loop
        if isinstance(loop, AsUnknownBlock):
            reason = _("It is not known how this type of block runs its members, or what else it does.")
            self._builder.outline.unresolved.append((visit, reason))
        reads = [read for read in self._reads if read.place[0] not in loop.keys_read_after_a_round]
        readings = self._builder.read(visit, reads, place, entry)
        self._items = writes_of(each for each in readings if loop.items_key in (None, each.read.place[0]))
        sink(visit, SinkKind.LOOP_ITEMS, loop.items_key or "config", self._items)
        first_write = len(self._builder.register.writes)

        flow, carried = entry, []
        if loop.may_run_in_turn:
            for name in written_within(visit.node.blocks, *self._config.locals()):
                carried.append(VariableWrite(name, origin=Origin.CARRIED))
                flow = place.variables.write(carried[-1], flow, surely=False)
        ends = self._rounds(flow, items_of(loop, place, self._builder.known_values(place, entry)))
        if not ends:
            return Exits()
        flow = merge_alternatives(ends)._replace(
            gates=entry.gates, failing=entry.failing, gate_paths=entry.gate_paths
        )
        for write in carried:
            write.made_from = tuple(each for each in place.variables.read(write.variable, flow) if each.step)

        inside = tuple(self._builder.register.writes[first_write:])
        for name in own_outputs(visit.node):
            write = VariableWrite.unsettled(name, visit, visit.node)
            if name == loop.collect_var:
                write.made_from = tuple(self._collected)
            elif name not in loop.status_vars:
                write.made_from = (*self._items, *inside)
            flow = place.variables.write(write, flow)
        return Exits([flow])

    def walk_later_items(self, flow: FlowState) -> None:
        """Walk one round that stands for all that are still to come, midway through a run."""
        self._round("*", None, flow, replace(self._place, repeated=True))

    def read_after_a_round(self, inside: Place, flow: FlowState) -> None:
        """Note what the loop reads of a round's variables, once that round has ended."""
        reads = [read for read in self._reads if read.place[0] in self._loop.keys_read_after_a_round]
        readings = self._builder.read(self._visit, reads, inside, flow)
        collected = {each.path for _place, each in templates.placeholders(self._loop.collect)}
        self._collected += writes_of(each for each in readings if each.read.path in collected)

    def _rounds(self, flow: FlowState, values: Sequence[Any] | None) -> list[FlowState]:
        """Return the flow states after the last round. Settled items are walked one by one, if few."""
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
                index,
                value,
                flow if self._loop.concurrency == 1 else flow._replace(must=entry.must),
                self._place,
            )
            if not ends:
                return early
            after = merge_alternatives(ends)
            if self._loop.until:
                early.append(after)
            # An item may or may not see the writes of the one before.
            flow = entry._replace(
                writes=entry.writes | after.writes, may=after.may, must=flow.must | after.must
            )
        return [*early, flow]

    def _round(self, index: int | str, value: Any, flow: FlowState, place: Place) -> list[FlowState]:
        """Walk the members once, and return the flow states after that. The index `*` is any round."""
        visit = self._visit
        locals_ = []
        for name in self._config.locals():
            is_index = name == self._loop.index_var
            write = VariableWrite(name, visit, () if is_index else self._items, origin=Origin.GIVEN)
            write.content = unknown(name)
            if index != "*" and (is_index or name == self._loop.item_var):
                write.content = index if is_index else value
            write.firm = all_firm(self._items)
            locals_.append(write)
        inside = replace(place.within(visit, f"[{index}]", "[*]"), variables=place.variables.within(locals_))
        first_write = len(self._builder.register.writes)
        exits = self._walker.block([(block.entry, flow) for block in visit.node.blocks], inside)
        if exits.ended:
            self.read_after_a_round(inside, merge_alternatives(exits.ended))
        if self._loop.tolerates_failure:
            return [*exits.all, self._builder.anywhere_since(visit, first_write, flow)]
        return exits.all


def items_of(loop: AsLoop, place: Place, known: KnownValues) -> Sequence[Any] | None:
    """Return a loop's items, if they are settled."""
    if loop.items:
        items = known.at(loop.items)
        return items if isinstance(items, list) else None
    times = known.passed(loop.times)
    return range(times) if type(times) is int and 0 <= times <= place.graph.settings.max_iterations else None
