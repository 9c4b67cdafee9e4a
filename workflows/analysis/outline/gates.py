"""A gate: what its answer writes, and what it approves."""

from contextlib import suppress
from typing import Any

from workflows.analysis.outline.builder import OutlineBuilder, Visit
from workflows.analysis.outline.flow_state import EVERYTHING, Exits, FlowState
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import VariableWrite, unknown
from workflows.dsl import paths, templates
from workflows.interpreter.approved_values import Reapproval
from workflows.nodes.confirm import ConfirmNode
from workflows.nodes.gate import Gate


def ask(builder: OutlineBuilder, visit: Visit, gate: Gate, known: KnownValues) -> Exits:
    node, flow = visit.node, _edited(builder, visit, gate, known)
    visit.approval = known.filled(gate.outlined())
    refusals, asked_now = gate.refusals(node.id), builder.live and visit.number == 0
    for name in gate.outputs(node.id):
        write = VariableWrite.unsettled(name, visit, node)
        write.refusals = refusals.get(name, ())
        flow = known.variables.write(write, flow)
    return _decided(visit, flow, asked_now) if gate.on_reject == "stop" else Exits([flow])


def ask_again(builder: OutlineBuilder, visit: Visit, again: Reapproval, known: KnownValues) -> Exits:
    gate, flow = again.approval.gate.config, known.flow
    visit.approval = templates.resolve(gate.outlined(), again.approval.state) | {"onReject": "stop"}
    if again.editable:
        flow = _edited(builder, visit, gate.model_copy(update={"editable": again.editable}), known)
    return _decided(visit, flow, asked_now=visit.number == 0)


def _edited(builder: OutlineBuilder, visit: Visit, gate: Gate, known: KnownValues) -> FlowState:
    """Return the way on which the gate's answer may have changed its editable values."""
    flow = known.flow
    for name in gate.edits():
        before, write = known.writes((name,)), VariableWrite.unsettled(name, visit, visit.node)
        write.made_from = tuple(before)
        settled = builder.live and len(before) == 1
        if settled and visit.number == 0:
            # The person who is being asked sees the value as it stands.
            write.content, write.firm = before[0].content, False
        elif settled:
            write.content, write.firm = _beyond_edits(gate, name, before[0].content), before[0].firm
        flow = known.variables.write(write, flow, surely=settled)
    return flow


def _decided(visit: Visit, flow: FlowState, asked_now: bool) -> Exits:
    """To the person who is being asked, certain is what will happen if they approve."""
    return Exits([flow.approved_by(visit.bit)], [flow._replace(must=EVERYTHING) if asked_now else flow])


def _beyond_edits(gate: Gate, name: str, content: Any) -> Any:
    """A variable's content, with Unknown wherever this gate may change it."""
    if isinstance(gate, ConfirmNode):
        with suppress(AttributeError, LookupError, TypeError):  # It doesn't have that place, or not yet.
            for path in map(paths.parse, gate.editable):
                if path[0] == name:
                    content = paths.replaced(content, path[1:], unknown(*path))
            return content
    return unknown(name)
