"""A sub-workflow: its own variables, and the two maps that lead in and out."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils.translation import gettext as _

from manifest.outline import SinkKind
from workflows.analysis.outline.builder import Place, VariableRead, Visit, facts_of, sink
from workflows.analysis.outline.flow_state import Exits, FlowState, merge_alternatives
from workflows.analysis.outline.variables import Origin, Variables, VariableWrite, all_firm, default_of
from workflows.dsl import templates
from workflows.dsl.fields import Read
from workflows.dsl.graph import Graph
from workflows.nodes.sub_workflow import SubWorkflowNode

if TYPE_CHECKING:
    from workflows.analysis.outline.walker import Walker


class Callee:
    def __init__(self, walker: "Walker", visit: Visit, config: SubWorkflowNode, place: Place) -> None:
        self._walker = walker
        self._survey = walker.survey
        self._visit = visit
        self._config = config
        self._place = place

    def walk(self, way: FlowState) -> Exits:
        visit, place, reference = self._visit, self._place, self._config.calls()
        readings = self._survey.read(visit, self._config.reads(), place, way)
        graph = self._walker.workflows.get(reference)
        if graph is None or visit.node in place.callers or len(place.callers) >= settings.AGENT_MAX_NESTING:
            reason = _("The sub-workflow %(name)s cannot run, so what it changes is not known.")
            self._survey.leave_open(visit, reason % {"name": reference})
            for name in self._config.output_map:
                way = place.variables.write(VariableWrite.unsettled(name, visit, visit.node), way)
            return Exits([way])
        inside = replace(
            place,
            graph=graph,
            variables=self._variables(graph, readings, way),
            prefix=f"{visit.path}/",
            pattern=f"{visit.pattern}/",
            callers=(*place.callers, visit.node),
        )
        return self.back_from(self._walker.block([(graph.top.entry, way)], inside), inside)

    def back_from(self, exits: Exits, inside: Place) -> Exits:
        """A child that a rejection has stopped gives back only what it had got to."""
        return Exits(
            [self._returned(inside, merge_alternatives(exits.ended), surely=True)] if exits.ended else [],
            [self._returned(inside, merge_alternatives(exits.stopped), surely=False)]
            if exits.stopped
            else [],
        )

    def _variables(self, graph: Graph, readings: list[VariableRead], way: FlowState) -> Variables:
        input_map, view = self._config.input_map, self._survey.view(self._place, way)
        if not isinstance(input_map, dict):
            return Variables.starting(self._survey.ledger, graph, [], others_from=facts_of(readings))
        by_name = defaultdict(list)
        for reading in readings:
            by_name[reading.read.place[1]].append(reading)
        given = []
        for name, template in input_map.items():
            facts, content = facts_of(by_name[name]), view.passed(template)
            sink(self._visit, SinkKind.SUB_WORKFLOW_INPUT, name, facts)
            if content is None and name in graph.variables:
                content = default_of(graph.variables[name])
            given.append(
                VariableWrite(
                    name, self._visit, facts, origin=Origin.GIVEN, content=content, firm=all_firm(facts)
                )
            )
        return Variables.starting(self._survey.ledger, graph, given, others_from=None)

    def _returned(self, inside: Place, way: FlowState, *, surely: bool) -> FlowState:
        visit = self._visit
        for name, template in self._config.output_map.items():
            reads = (Read(where, each.path) for where, each in templates.placeholders(template))
            facts = facts_of(self._survey.read(visit, reads, inside, way))
            content = self._survey.view(inside, way).passed(template)
            fact = VariableWrite(name, visit, facts, node=visit.node, content=content, firm=all_firm(facts))
            way = self._place.variables.write(fact, way, surely=surely)
        return way
