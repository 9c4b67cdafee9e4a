"""Outlines a sub-workflow: its own variables, and the two maps that lead in and out."""

from dataclasses import replace
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils.translation import gettext as _

from manifest.outline import SinkKind
from workflows.analysis.outline.block_variables import own_reads
from workflows.analysis.outline.builder import Place, VariableRead, Visit, sink, writes_of
from workflows.analysis.outline.flow_state import Exits, FlowState, merge_alternatives
from workflows.analysis.outline.variables import Origin, Variables, VariableWrite, all_firm, default_of
from workflows.dsl import templates
from workflows.dsl.fields import Read
from workflows.dsl.graph import Graph
from workflows.dsl.outlining import AsSubWorkflow

if TYPE_CHECKING:
    from workflows.analysis.outline.walker import Walker


class SubWorkflowWalk:
    """The walk through one visit of a node that runs a sub-workflow."""

    def __init__(self, walker: "Walker", visit: Visit, maps: AsSubWorkflow, place: Place) -> None:
        self._walker = walker
        self._builder = walker.builder
        self._visit = visit
        self._maps = maps
        self._place = place

    def walk(self, flow: FlowState) -> Exits:
        visit, place, reference = self._visit, self._place, self._maps.reference
        readings = self._builder.read(visit, own_reads(visit.node), place, flow)
        graph = self._walker.workflows.get(reference)
        if graph is None or visit.node in place.callers or len(place.callers) >= settings.AGENT_MAX_NESTING:
            reason = _("The sub-workflow %(name)s cannot run, so what it changes is not known.")
            self._builder.leave_open(visit, reason % {"name": reference})
            for name in self._maps.output_map:
                flow = place.variables.write(VariableWrite.unsettled(name, visit, visit.node), flow)
            return Exits([flow])
        variables, callers = self._variables(graph, readings, flow), (*place.callers, visit.node)
        inside = replace(place.within(visit), graph=graph, variables=variables, callers=callers)
        return self.back_from(self._walker.block([(graph.top.entry, flow)], inside), inside)

    def back_from(self, exits: Exits, inside: Place) -> Exits:
        """Return the child's exits with its results written. One that a rejection stopped may lack some."""
        return Exits(
            [self._returned(inside, merge_alternatives(exits.ended), surely=True)] if exits.ended else [],
            [self._returned(inside, merge_alternatives(exits.stopped), surely=False)]
            if exits.stopped
            else [],
        )

    def _variables(self, graph: Graph, readings: list[VariableRead], flow: FlowState) -> Variables:
        """Return the child's variables as it starts."""
        input_map, known = self._maps.input_map, self._builder.known_values(self._place, flow)
        if not isinstance(input_map, dict):
            return Variables.starting(self._builder.register, graph, [], others_from=writes_of(readings))
        given = []
        for name, template in input_map.items():
            used = {each.path[0]: each.path for _place, each in templates.placeholders(template)}
            writes = tuple(write for path in used.values() for write in known.writes(path))
            content = known.passed(template)
            sink(self._visit, SinkKind.SUB_WORKFLOW_INPUT, name, writes)
            if content is None and name in graph.variables:
                content = default_of(graph.variables[name])
            given.append(
                VariableWrite(
                    name, self._visit, writes, origin=Origin.GIVEN, content=content, firm=all_firm(writes)
                )
            )
        return Variables.starting(self._builder.register, graph, given, others_from=None)

    def _returned(self, inside: Place, flow: FlowState, *, surely: bool) -> FlowState:
        visit = self._visit
        for name, template in self._maps.output_map.items():
            reads = (Read(where, each.path) for where, each in templates.placeholders(template))
            writes = writes_of(self._builder.read(visit, reads, inside, flow))
            content = self._builder.known_values(inside, flow).passed(template)
            write = VariableWrite(
                name, visit, writes, node=visit.node, content=content, firm=all_firm(writes)
            )
            flow = self._place.variables.write(write, flow, surely=surely)
        return flow
