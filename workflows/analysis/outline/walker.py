"""Follows the edges, into blocks and sub-workflows and out again."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.utils.translation import gettext as _

from manifest.approval_paths import Choice
from manifest.outline import Certainty, SourceKind
from tools.catalog import Catalog
from workflows.analysis.outline import blocks, steps
from workflows.analysis.outline.builder import OutlineBuilder, Place, Visit
from workflows.analysis.outline.flow_state import Exits, FlowState, merge_alternatives
from workflows.analysis.outline.steps import NodeOutcome, Transition
from workflows.analysis.outline.variables import Origin, Variables, VariableWrite, unknown
from workflows.dsl.graph import END, Graph, Node
from workflows.dsl.outlining import AsStep
from workflows.dsl.triggers import TRUSTED


def build_outline(graph: Graph, workflows: Mapping[str, Graph], catalog: Catalog) -> OutlineBuilder:
    """Outline a definition from START, with its sub-workflows."""
    found, trigger = OutlineBuilder(catalog), graph.trigger
    walker = Walker(found, workflows)
    with found.within_limits():
        place = Place(
            graph, Variables.starting(found.register, graph, list(_payloads(graph)), others_from=())
        )
        exits = walker.block([(graph.top.entry, FlowState())], place)
        for name in trigger.replies() if trigger and exits.all else ():
            found.read_by_name.update(place.variables.read(name, merge_alternatives(exits.all)))
        walker.conclude(exits)
    return found


def _payloads(graph: Graph) -> Iterator[VariableWrite]:
    if trigger := graph.trigger:
        source = None if trigger.payload_source == TRUSTED else trigger.payload_source
        for name in trigger.supplies():
            yield VariableWrite(name, source=source, origin=Origin.GIVEN, content=unknown(name))


class Walker:
    """Walks the nodes of one outline, and hands each to the module that outlines its kind."""

    def __init__(self, builder: OutlineBuilder, workflows: Mapping[str, Graph]) -> None:
        self.builder = builder
        self.workflows = workflows

    def block(self, transitions: list[Transition], place: Place) -> Exits:
        """Walk on from these transitions to the block's exits. Each node comes after all that lead to it."""
        stopped: list[FlowState] = []
        arrivals: defaultdict[Node, list[FlowState]] = defaultdict(list)
        for target, flow in transitions:
            arrivals[target].append(flow)
        for node in self._in_order(list(arrivals)):
            if node in arrivals and node is not END:
                flow = merge_alternatives(arrivals.pop(node))
                visit = self.builder.visit(node, place, flow)
                outcome = self._outcome(visit, place, flow._replace(may=flow.may | visit.bit))
                stopped += outcome.exits.stopped
                for target, onward in self.leave(visit, place, outcome):
                    arrivals[target].append(onward)
        return Exits(arrivals[END], stopped)

    def leave(self, visit: Visit, place: Place, outcome: NodeOutcome) -> list[Transition]:
        """Add a node's undo, and return the transitions out of it, its error edge included."""
        node, exits, transitions = visit.node, outcome.exits, {}
        if exits.all:
            steps.add_undo(self.builder, visit, place, _succeeded(visit, exits.all))
        if exits.ended:
            transitions = steps.transitions(self.builder, visit, place, _succeeded(visit, exits.ended))
        if node.on_error:
            error = VariableWrite.unsettled(node.error_variable, visit, node)
            error = replace(error, made_from=outcome.made_from, source=outcome.source)
            failed = place.variables.write(error, outcome.failed._replace(failing=True))
            transitions[Choice(visit, "failure")] = node.on_error, failed
        if len(fork := list(transitions)) < 2:
            return list(transitions.values())
        for turn in fork:
            turn.fork = fork
        return [(target, flow.turning(turn)) for turn, (target, flow) in transitions.items()]

    def conclude(self, exits: Exits) -> None:
        """Mark as certain each step that lies on every path to a successful end."""
        self.builder.endings = exits.ended
        for step in self.builder.outline.among(merge_alternatives(exits.ended).must if exits.ended else 0):
            if step.certainty is Certainty.CONDITIONAL:
                step.certainty = Certainty.ALWAYS

    def _outcome(self, visit: Visit, place: Place, flow: FlowState) -> NodeOutcome:
        if isinstance(step := visit.node.outlining, AsStep):
            return steps.walk(self.builder, visit, step, place, flow)
        first_write = len(self.builder.register.writes)
        exits = blocks.walk(self, visit, place, Exits([flow]))
        # Its error may quote anything that was written inside it, and the replies to its calls.
        inside = tuple(self.builder.register.writes[first_write:]) if visit.node.on_error else ()
        source = SourceKind.TOOL_RESULT if visit.node.call_steps else None
        return NodeOutcome(exits, self.builder.anywhere_since(visit, first_write, flow), inside, source)

    def _in_order(self, first: list[Node]) -> Iterator[Node]:
        """Yield the nodes that these lead to, each after all that lead to it."""
        reached, incoming = list(first), Counter(dict.fromkeys(first, 0))
        for node in reached:
            for following in node.successors():
                if following not in incoming:
                    reached.append(following)
                incoming[following] += 1
        ready = [node for node in first if not incoming[node]]
        while ready:
            yield (node := ready.pop())
            for following in reversed(node.successors()):
                incoming[following] -= 1
                if not incoming[following]:
                    ready.append(following)
        if incoming.total():
            self.builder.leave_open(None, _("Some of its nodes form a cycle."))


def _succeeded(visit: Visit, flows: list[FlowState]) -> FlowState:
    flow = merge_alternatives(flows)
    return flow._replace(must=flow.must | visit.bit)
