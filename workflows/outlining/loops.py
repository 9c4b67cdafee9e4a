"""An iteration, or a plug-in's block, which is taken to run its members any number of times."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _

from manifest.outline import SinkKind
from workflows.dsl import paths
from workflows.dsl.graph import Block, Node
from workflows.nodes.confirm import Gate
from workflows.nodes.iteration import IterationNode
from workflows.outlining import contents
from workflows.outlining.surveys import Place, Visit, facts_of, sink
from workflows.outlining.variables import Fact, Origin
from workflows.outlining.ways import Way, either

if TYPE_CHECKING:
    from workflows.outlining.walker import Walker

# At a gate, a loop over settled items is shown item by item, unless that would pass this many steps.
MOST_UNROLLED_STEPS = 500
_AFTER_EACH_ITEM = ("collect", "until", "interval")


class Loop:
    def __init__(self, walker: "Walker", visit: Visit, place: Place) -> None:
        self._walker = walker
        self._survey = walker.survey
        self._visit = visit
        self._place = place
        self._config = config = visit.node.config
        self._iteration = config if isinstance(config, IterationNode) else None
        self._items: tuple[Fact, ...] = ()
        self._collected: list[Fact] = []

    def walk(self, entry: Way) -> list[Way]:
        visit, place, iteration = self._visit, self._place, self._iteration
        if iteration is None:
            reason = _("It is not known how this type of block runs its members, or what else it does.")
            self._survey.outline.unresolved.append((visit, reason))
        reads = [read for read in self._config.reads() if read.place[0] not in _AFTER_EACH_ITEM]
        readings = self._survey.read(visit, reads, place, entry)
        self._items = facts_of(
            each for each in readings if each.read.place[0] in ("itemsVar", "times") or not iteration
        )
        sink(
            visit,
            SinkKind.LOOP_ITEMS,
            "itemsVar" if iteration and iteration.items_var else "times",
            self._items,
        )
        first_fact = len(self._survey.ledger.facts)

        way, carried = entry, []
        if iteration is None or iteration.concurrency == 1 or isinstance(iteration.concurrency, str):
            for name in written_within(visit.node.blocks, *self._config.locals()):
                carried.append(Fact(name, origin=Origin.CARRIED))
                way = place.variables.write(carried[-1], way, surely=False)
        ends = self._rounds(way, self._values(entry))
        if not ends:
            return []
        way = either(ends)._replace(gates=entry.gates, failing=entry.failing)
        for fact in carried:
            fact.made_from = tuple(each for each in place.variables.read(fact.variable, way) if each.step)

        inside = tuple(self._survey.ledger.facts[first_fact:])
        for name in self._config.outputs(visit.node_id):
            fact = Fact(name, visit, node=visit.node, content=contents.unknown((name,)))
            if iteration and name == iteration.output_var:
                fact.made_from = tuple(self._collected)
            elif not iteration or (name.endswith("_errors") and iteration.on_item_error == "continue"):
                fact.made_from = (*self._items, *inside)
            way = place.variables.write(fact, way)
        return [way]

    def _values(self, way: Way) -> Sequence[Any] | None:
        """The items, if they are settled."""
        if self._iteration is None:
            return None
        lookup = partial(self._place.variables.read, way=way)
        if self._iteration.items_var:
            items = contents.at(lookup, paths.parse(self._iteration.items_var))
            return items if isinstance(items, list) else None
        times = contents.filled(self._iteration.times, lookup)
        return (
            range(times)
            if type(times) is int and 0 <= times <= self._place.graph.settings.max_iterations
            else None
        )

    def _rounds(self, way: Way, values: Sequence[Any] | None) -> list[Way]:
        """The ways out of the loop."""
        firm = values is not None and all(fact.firm for fact in self._items)
        room = MOST_UNROLLED_STEPS - len(self._survey.visits)
        size = sum(1 for _node in members_within(self._visit.node.blocks))
        if not (self._walker.live and values is not None and (values or firm) and len(values) * size <= room):
            repeats = None if values is None or self._place.repeated else len(values)
            ends = self._round("*", None, way, replace(self._place, repeated=True, repeats=repeats))
            return ends if firm and values else [*ends, way]
        entry, early = way, [] if firm else [way]
        for index, value in enumerate(values):
            if not (ends := self._round(index, value, way, self._place)):
                return early
            after = either(ends)
            if self._iteration and self._iteration.until:
                early.append(after)
            # An item may or may not see the writes of the one before.
            way = entry._replace(facts=entry.facts | after.facts, may=after.may, must=after.must)
        return [*early, way]

    def _round(self, index: int | str, value: Any, way: Way, place: Place) -> list[Way]:
        visit, iteration = self._visit, self._iteration
        locals_ = []
        for name in self._config.locals():
            is_index = iteration is not None and name == iteration.index_var
            fact = Fact(name, visit, () if is_index else self._items, origin=Origin.GIVEN)
            fact.content = contents.unknown((name,)) if index == "*" else index if is_index else value
            fact.firm = all(each.firm for each in self._items)
            locals_.append(fact)
        inside = replace(
            place,
            variables=place.variables.within(locals_),
            prefix=f"{visit.path}[{index}]/",
            pattern=f"{visit.pattern}[*]/",
        )
        first_fact = len(self._survey.ledger.facts)
        exits = self._walker.block([(block.entry, way) for block in visit.node.blocks], inside)
        if exits.ended:
            reads = [read for read in self._config.reads() if read.place[0] in _AFTER_EACH_ITEM]
            readings = self._survey.read(visit, reads, inside, either(exits.ended))
            self._collected += facts_of(each for each in readings if each.read.place[0] == "collect")
        if iteration is None or iteration.on_item_error == "continue":
            return [*exits.all, self._walker.anywhere_since(visit, first_fact, way)]
        return exits.all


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
