"""Follows the edges, into blocks and sub-workflows and out again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from django.conf import settings
from django.utils.translation import gettext as _

from manifest.outline import Certainty, SinkKind, SourceKind
from tools.catalog import Catalog
from workflows.dsl import templates
from workflows.dsl.fields import Read
from workflows.dsl.graph import END, Broken, Fail, Graph, Node
from workflows.dsl.paths import MISSING
from workflows.interpreter.flows import BlockNode
from workflows.nodes.confirm import Gate
from workflows.nodes.parallel import ParallelNode
from workflows.nodes.sub_workflow import SubWorkflowNode
from workflows.outlining import contents
from workflows.outlining.loops import Loop
from workflows.outlining.steps import Steps
from workflows.outlining.surveys import MOST_STEPS, Place, Survey, Visit, facts_of, sink
from workflows.outlining.variables import Fact, Origin, TooLarge, Variables
from workflows.outlining.ways import Exits, Way, either, together

Leg = tuple[Node | None, Way]


def survey(graph: Graph, workflows: Mapping[str, Graph], catalog: Catalog) -> Survey:
    walker = Walker(workflows, catalog, live=False)
    with walker:
        given = {name: _payload(graph, name) for name in (graph.trigger.supplies() if graph.trigger else ())}
        place = Place(graph, walker.variables(graph, given, closed=False))
        exits = walker.block([(graph.top.entry, Way())], place)
        if exits.all and graph.trigger:
            for name in graph.trigger.replies():
                walker.survey.named.update(place.variables.read(name, either(exits.all)))
        walker.conclude(exits)
    return walker.survey


class Walker:
    def __init__(self, workflows: Mapping[str, Graph], catalog: Catalog, *, live: bool) -> None:
        self.survey = Survey()
        self.live = live
        self._workflows = workflows
        self._steps = Steps(self.survey, catalog, live=live)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, *_rest: object) -> bool:
        if kind is TooLarge:
            self.survey.too_large = True
            reason = _(
                "With its sub-workflows it has too many steps (over %(limit)d) or variables to analyse."
            )
            self.survey.leave_open(None, reason % {"limit": MOST_STEPS})
        return kind is TooLarge

    def conclude(self, exits: Exits) -> None:
        """What lies on every way to a successful end always happens."""
        self.survey.endings = exits.ended
        for step in self.survey.outline.among(either(exits.ended).must if exits.ended else 0):
            if step.certainty is Certainty.CONDITIONAL:
                step.certainty = Certainty.ALWAYS

    def block(self, legs: list[Leg], place: Place) -> Exits:
        """Walk on from these legs. A node is reached once all that lead to it have been."""
        exits = Exits()
        arrivals: defaultdict[Node, list[Way]] = defaultdict(list)

        def arrive(legs: list[Leg]) -> None:
            for target, way in legs:
                if target:
                    (exits.ended if target is END else arrivals[target]).append(way)

        arrive(legs)
        for node in self._in_order(list(arrivals)):
            if node in arrivals:
                arrive(self._node(node, place, either(arrivals.pop(node)), exits))
        return exits

    def _in_order(self, first: list[Node]) -> Iterator[Node]:
        reached = dict.fromkeys(first, 0)
        queue = list(first)
        for node in queue:
            for following in node.successors():
                queue += [following] * (following not in reached)
                reached[following] = reached.get(following, 0) + 1
        ready = [node for node in first if not reached[node]]
        while ready:
            yield (node := ready.pop())
            for following in reversed(node.successors()):
                reached[following] -= 1
                ready += [following] * (not reached[following])
        if any(reached.values()):
            self.survey.leave_open(None, _("Some of its nodes form a cycle."))

    def _node(self, node: Node, place: Place, way: Way, exits: Exits) -> list[Leg]:
        visit, config = self.survey.visit(node, place, way), node.config
        begun = way._replace(may=way.may | visit.bit)
        first_fact = len(self.survey.ledger.facts)
        if isinstance(config, BlockNode):
            outcome = self._nested(visit, config, place, begun)
            error = Fact("", visit, tuple(self.survey.ledger.facts[first_fact:]) if node.on_error else ())
            begun = self.anywhere_since(visit, first_fact, begun)
        else:
            done, error = self._steps.perform(visit, place, begun)
            outcome = Exits() if isinstance(config, Fail) else Exits([done])
            if isinstance(config, Gate) and config.on_reject == "stop":
                outcome = Exits([done._replace(gates=visit.bit)], [done])
            elif isinstance(config, Broken) and node.spec.type.startswith("hitl."):
                outcome = Exits([done._replace(gates=visit.bit)])  # Its own finding is enough.
        return self.leave(visit, place, outcome, begun, error, exits)

    def leave(
        self, visit: Visit, place: Place, outcome: Exits, failed: Way, error: Fact, exits: Exits
    ) -> list[Leg]:
        node = visit.node
        legs: list[Leg] = []
        exits.stopped += outcome.stopped
        if outcome.all:
            way = either(outcome.all)
            self._steps.undo(visit, place, way._replace(must=way.must | visit.bit))
        if outcome.ended:
            way = either(outcome.ended)
            legs += self._steps.legs(visit, place, way._replace(must=way.must | visit.bit))
        if node.on_error:
            name = node.error_variable
            fact = replace(error, variable=name, node=node, content=contents.unknown((name,)))
            legs.append((node.on_error, place.variables.write(fact, failed._replace(failing=True))))
        return legs

    def anywhere_since(self, visit: Visit, first_fact: int, way: Way) -> Way:
        """After a failure somewhere within a block, which keeps whatever it had done by then."""
        facts = (1 << len(self.survey.ledger.facts)) - (1 << first_fact)
        steps = (1 << len(self.survey.visits)) - visit.bit
        return way._replace(facts=way.facts | facts, may=way.may | steps)

    # Blocks

    def _nested(self, visit: Visit, config: BlockNode, place: Place, way: Way) -> Exits:
        if isinstance(config, SubWorkflowNode):
            return self._call(visit, config, place, way)
        if isinstance(config, ParallelNode):
            return Exits(self._parallel(visit, place, way))
        return Exits(Loop(self, visit, place).walk(way))

    def _parallel(self, visit: Visit, place: Place, way: Way) -> list[Way]:
        ends = []
        for index, block in enumerate(visit.node.blocks):
            inside = replace(place, prefix=f"{visit.path}[{index}]/", pattern=f"{visit.pattern}[{index}]/")
            ends.append(self.block([(block.entry, way)], inside).all)
        if not all(ends):
            return []
        branches = [either(ways) for ways in ends]
        joined = together(way, branches)
        written = Counter(
            name
            for branch in branches
            for name in {
                fact.variable: None
                for fact in self.survey.ledger.among(branch.facts & ~way.facts)
                if place.variables.holds(fact)
            }
        )
        for name, count in written.items():
            if count > 1 and place.variables.replaces(name):
                clash = Fact(name, visit, origin=Origin.CLASH, node=visit.node)
                joined = place.variables.write(clash, joined, surely=False)
        return [joined]

    def _call(self, visit: Visit, config: SubWorkflowNode, place: Place, way: Way) -> Exits:
        readings = self.survey.read(visit, config.reads(), place, way)
        graph = self._workflows.get(config.calls())
        if graph is None or visit.node in place.callers or len(place.callers) >= settings.AGENT_MAX_NESTING:
            reason = _("The sub-workflow %(name)s cannot run, so what it changes is not known.")
            self.survey.leave_open(visit, reason % {"name": config.calls()})
            return Exits([self.returned(visit, config, None, place, way)])
        lookup = partial(place.variables.read, way=way)
        by_key = defaultdict(list)
        for reading in readings:
            by_key[reading.read.place[1:2]].append(reading)
        given = {}
        for name, template in config.input_map.items() if isinstance(config.input_map, dict) else ():
            facts = facts_of(by_key[name,])
            sink(visit, SinkKind.SUB_WORKFLOW_INPUT, name, facts)
            content = contents.filled(template, lookup)
            # A null takes the child's default.
            if content is None and name in graph.variables:
                content = graph.variables[name].default
            given[name] = Fact(name, visit, facts, None, Origin.GIVEN, None, content, _firm(facts))
        variables = self.variables(
            graph, given, closed=isinstance(config.input_map, dict), rest=facts_of(by_key[()])
        )
        inside = replace(
            place,
            graph=graph,
            variables=variables,
            prefix=f"{visit.path}/",
            pattern=f"{visit.pattern}/",
            callers=(*place.callers, visit.node),
        )
        return self.back_from(visit, config, self.block([(graph.top.entry, way)], inside), inside, place)

    def back_from(
        self, visit: Visit, config: SubWorkflowNode, exits: Exits, inside: Place, place: Place
    ) -> Exits:
        ended = [self.returned(visit, config, inside, place, either(exits.ended))] if exits.ended else []
        stopped = (
            [self.returned(visit, config, inside, place, either(exits.stopped), surely=False)]
            if exits.stopped
            else []
        )
        return Exits(ended, stopped)

    def returned(
        self,
        visit: Visit,
        config: SubWorkflowNode,
        inside: Place | None,
        place: Place,
        way: Way,
        *,
        surely: bool = True,
    ) -> Way:
        for name, template in config.output_map.items():
            fact = Fact(name, visit, node=visit.node, content=contents.unknown((name,)))
            if inside:
                reads = (Read(where, each.path) for where, each in templates.placeholders(template))
                facts = facts_of(self.survey.read(visit, reads, inside, way))
                fact.made_from, fact.firm = facts, _firm(facts)
                fact.content = contents.filled(template, partial(inside.variables.read, way=way))
            way = place.variables.write(fact, way, surely=surely)
        return way

    def variables(
        self, graph: Graph, given: dict[str, Fact], *, closed: bool, rest: tuple[Fact, ...] = ()
    ) -> Variables:
        """A workflow's variables as it starts. If `closed`, its input holds nothing but what is given."""

        def initial(name: str) -> Fact:
            declared = graph.variables.get(name)
            if name in given:
                return given[name]
            content = contents.unknown((name,))
            if declared is None:
                return Fact(name, None, rest, origin=Origin.UNSET, content=MISSING if closed else content)
            there = declared.required or declared.merge != "replace" or "default" in declared.model_fields_set
            if closed and declared.default is not None:
                content = declared.default
            return Fact(name, None, rest, origin=Origin.GIVEN if there else Origin.OPTIONAL, content=content)

        variables = Variables(self.survey.ledger, graph, initial)
        for name in (*given, *[""] * bool(rest)):
            variables.read(name, Way())
        return variables


def _payload(graph: Graph, name: str) -> Fact:
    assert graph.trigger
    source = SourceKind.__members__.get(graph.trigger.type_name.replace(".", "_").upper())
    return Fact(name, source=source, origin=Origin.GIVEN, content=contents.unknown((name,)))


def _firm(facts: tuple[Fact, ...]) -> bool:
    return all(fact.firm for fact in facts)
