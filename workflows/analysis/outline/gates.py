"""A gate: what its answer writes, and what it approves."""

from contextlib import suppress
from typing import Any

from workflows.analysis.outline.builder import OutlineBuilder, Visit
from workflows.analysis.outline.flow_state import EVERYTHING, Exits, FlowState
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import VariableWrite, unknown
from workflows.dsl import paths, templates
from workflows.interpreter.approved_values import Reapproval
from workflows.nodes.confirm import ConfirmNode, Gate


def ask(survey: OutlineBuilder, visit: Visit, gate: Gate, view: KnownValues) -> Exits:
    node, way = visit.node, _edited(survey, visit, gate, view)
    visit.approval = view.filled(gate.outlined())
    refusals, asked_now = gate.refusals(node.id), survey.live and visit.number == 0
    for name in gate.outputs(node.id):
        fact = VariableWrite.unsettled(name, visit, node)
        fact.refusals = refusals.get(name, ())
        way = view.variables.write(fact, way)
    return _decided(visit, way, asked_now) if gate.on_reject == "stop" else Exits([way])


def ask_again(survey: OutlineBuilder, visit: Visit, again: Reapproval, view: KnownValues) -> Exits:
    gate, way = again.approval.gate.config, view.way
    visit.approval = templates.resolve(gate.outlined(), again.approval.state) | {"onReject": "stop"}
    if again.editable:
        way = _edited(survey, visit, gate.model_copy(update={"editable": again.editable}), view)
    return _decided(visit, way, asked_now=visit.number == 0)


def _edited(survey: OutlineBuilder, visit: Visit, gate: Gate, view: KnownValues) -> FlowState:
    """Return the way on which the gate's answer may have changed its editable values."""
    way = view.way
    for name in gate.edits():
        before, fact = view.facts((name,)), VariableWrite.unsettled(name, visit, visit.node)
        fact.made_from = tuple(before)
        settled = survey.live and len(before) == 1
        if settled and visit.number == 0:
            # The person who is being asked sees the value as it stands.
            fact.content, fact.firm = before[0].content, False
        elif settled:
            fact.content, fact.firm = _beyond_edits(gate, name, before[0].content), before[0].firm
        way = view.variables.write(fact, way, surely=settled)
    return way


def _decided(visit: Visit, way: FlowState, asked_now: bool) -> Exits:
    """To the person who is being asked, certain is what will happen if they approve."""
    return Exits([way.approved_by(visit.bit)], [way._replace(must=EVERYTHING) if asked_now else way])


def _beyond_edits(gate: Gate, name: str, content: Any) -> Any:
    """A variable's content, with Unknown wherever this gate may change it."""
    if isinstance(gate, ConfirmNode):
        with suppress(AttributeError, LookupError, TypeError):  # It doesn't have that place, or not yet.
            for path in map(paths.parse, gate.editable):
                if path[0] == name:
                    content = paths.replaced(content, path[1:], unknown(*path))
            return content
    return unknown(name)
