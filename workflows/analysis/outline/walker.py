"""Follows the edges, into blocks and sub-workflows and out again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.utils.translation import gettext as _

from manifest.approval_paths import Choice
from manifest.outline import Certainty, SourceKind
from tools.catalog import Catalog
from workflows.analysis.outline import parallel, steps
from workflows.analysis.outline.builder import OutlineBuilder, Place, Visit
from workflows.analysis.outline.flow_state import Exits, FlowState, merge_alternatives
from workflows.analysis.outline.loops import Loop
from workflows.analysis.outline.steps import Leg, NodeOutcome
from workflows.analysis.outline.sub_workflows import Callee
from workflows.analysis.outline.variables import Origin, Variables, VariableWrite, unknown
from workflows.dsl.graph import END, Graph, Node
from workflows.interpreter.blocks import BlockNode
from workflows.nodes.agent_loop import AgentLoopNode
from workflows.nodes.parallel import ParallelNode
from workflows.nodes.sub_workflow import SubWorkflowNode


def survey(graph: Graph, workflows: Mapping[str, Graph], catalog: Catalog) -> OutlineBuilder:
    found, trigger = OutlineBuilder(catalog), graph.trigger
    walker = Walker(found, workflows)
    with found.within_limits():
        place = Place(graph, Variables.starting(found.ledger, graph, list(_payloads(graph)), others_from=()))
        exits = walker.block([(graph.top.entry, FlowState())], place)
        for name in trigger.replies() if trigger and exits.all else ():
            found.named.update(place.variables.read(name, merge_alternatives(exits.all)))
        walker.conclude(exits)
    return found


def _payloads(graph: Graph) -> Iterator[VariableWrite]:
    if trigger := graph.trigger:
        source = SourceKind.__members__.get(trigger.type_name.replace(".", "_").upper())
        for name in trigger.supplies():
            yield VariableWrite(name, source=source, origin=Origin.GIVEN, content=unknown(name))


class Walker:
    def __init__(self, survey: OutlineBuilder, workflows: Mapping[str, Graph]) -> None:
        self.survey = survey
        self.workflows = workflows

    def block(self, legs: list[Leg], place: Place) -> Exits:
        """Walk on from these legs. A node is reached once all that lead to it have been."""
        stopped: list[FlowState] = []
        arrivals: defaultdict[Node, list[FlowState]] = defaultdict(list)
        for target, way in legs:
            arrivals[target].append(way)
        for node in self._in_order(list(arrivals)):
            if node in arrivals and node is not END:
                way = merge_alternatives(arrivals.pop(node))
                visit = self.survey.visit(node, place, way)
                outcome = self._outcome(visit, place, way._replace(may=way.may | visit.bit))
                stopped += outcome.exits.stopped
                for target, onward in self.leave(visit, place, outcome):
                    arrivals[target].append(onward)
        return Exits(arrivals[END], stopped)

    def leave(self, visit: Visit, place: Place, outcome: NodeOutcome) -> list[Leg]:
        """The legs out of a node."""
        node, exits, legs = visit.node, outcome.exits, {}
        if exits.all:
            steps.undo(self.survey, visit, place, _succeeded(visit, exits.all))
        if exits.ended:
            legs = steps.legs(self.survey, visit, place, _succeeded(visit, exits.ended))
        if node.on_error:
            error = VariableWrite.unsettled(node.error_variable, visit, node)
            error = replace(error, made_from=outcome.made_from, source=outcome.source)
            failed = place.variables.write(error, outcome.failed._replace(failing=True))
            legs[Choice(visit, "failure")] = node.on_error, failed
        if len(fork := list(legs)) < 2:
            return list(legs.values())
        for turn in fork:
            turn.fork = fork
        return [(target, way.turning(turn)) for turn, (target, way) in legs.items()]

    def conclude(self, exits: Exits) -> None:
        """What lies on every way to a successful end always happens."""
        self.survey.endings = exits.ended
        for step in self.survey.outline.among(merge_alternatives(exits.ended).must if exits.ended else 0):
            if step.certainty is Certainty.CONDITIONAL:
                step.certainty = Certainty.ALWAYS

    def _outcome(self, visit: Visit, place: Place, way: FlowState) -> NodeOutcome:
        config, first_fact = visit.node.config, len(self.survey.ledger.facts)
        if not isinstance(config, BlockNode) or isinstance(config, AgentLoopNode):
            return steps.perform(self.survey, visit, place, way)
        if isinstance(config, SubWorkflowNode):
            exits = Callee(self, visit, config, place).walk(way)
        elif isinstance(config, ParallelNode):
            exits = parallel.walk(self, visit, place, way)
        else:
            exits = Loop(self, visit, place).walk(way)
        # Its error may quote anything that was written inside it.
        inside = tuple(self.survey.ledger.facts[first_fact:]) if visit.node.on_error else ()
        return NodeOutcome(exits, self.survey.anywhere_since(visit, first_fact, way), inside)

    def _in_order(self, first: list[Node]) -> Iterator[Node]:
        """The nodes that these lead to, each after all that lead to it."""
        reached, ways_in = list(first), Counter(dict.fromkeys(first, 0))
        for node in reached:
            for following in node.successors():
                if following not in ways_in:
                    reached.append(following)
                ways_in[following] += 1
        ready = [node for node in first if not ways_in[node]]
        while ready:
            yield (node := ready.pop())
            for following in reversed(node.successors()):
                ways_in[following] -= 1
                if not ways_in[following]:
                    ready.append(following)
        if ways_in.total():
            self.survey.leave_open(None, _("Some of its nodes form a cycle."))


def _succeeded(visit: Visit, ways: list[FlowState]) -> FlowState:
    way = merge_alternatives(ways)
    return way._replace(must=way.must | visit.bit)
