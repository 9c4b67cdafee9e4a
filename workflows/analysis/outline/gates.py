"""Outlines a gate: what its answer writes, and what it approves."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from workflows.analysis.outline.builder import OutlineBuilder, Visit
from workflows.analysis.outline.flow_state import EVERYTHING, Exits, FlowState
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import VariableWrite, unknown
from workflows.dsl import paths, templates
from workflows.dsl.outlining import AsGate
from workflows.dsl.paths import Path
from workflows.interpreter.approved_values import Reapproval


def ask(builder: OutlineBuilder, visit: Visit, gate: AsGate, known: KnownValues) -> Exits:
    """Fill in the visit of a gate, and return how it can end."""
    node, flow = visit.node, _edited(builder, visit, gate.editable, known)
    visit.approval = known.filled(gate.shown)
    for name in node.config_outputs:
        write = VariableWrite.unsettled(name, visit, node)
        write.refusals = gate.refusals.get(name, ())
        flow = known.variables.write(write, flow)
    return _decided(visit, flow, builder.live and visit.number == 0) if gate.stops else Exits([flow])


def ask_again(builder: OutlineBuilder, visit: Visit, again: Reapproval, known: KnownValues) -> Exits:
    """Do as `ask` does, for a gate that a retry asks once more. A rejection always stops."""
    shown = again.approval.gate.outlining.shown
    visit.approval = templates.resolve(shown, again.approval.state) | {"onReject": "stop"}
    return _decided(visit, _edited(builder, visit, again.editable, known), asked_now=visit.number == 0)


def _edited(builder: OutlineBuilder, visit: Visit, editable: Sequence[str], known: KnownValues) -> FlowState:
    """Return the flow state in which the gate's answer may have changed its editable values."""
    flow, places = known.flow, [paths.parse(text) for text in editable]
    for name in dict.fromkeys(str(path[0]) for path in places):
        before, write = known.writes((name,)), VariableWrite.unsettled(name, visit, visit.node)
        write.made_from = tuple(before)
        settled = builder.live and len(before) == 1
        if settled and visit.number == 0:
            # The person who is being asked sees the value as it stands.
            write.content, write.firm = before[0].content, False
        elif settled:
            write.content, write.firm = _unknown_at(places, name, before[0].content), before[0].firm
        flow = known.variables.write(write, flow, surely=settled)
    return flow


def _decided(visit: Visit, flow: FlowState, asked_now: bool) -> Exits:
    """Return the exits of an approval and of a rejection that stops.

    For the person who is being asked, a step is certain if their approval makes it so.
    """
    return Exits([flow.approved_by(visit.bit)], [flow._replace(must=EVERYTHING) if asked_now else flow])


def _unknown_at(places: list[Path], name: str, content: Any) -> Any:
    """Return a variable's content, with Unknown at each of these paths that leads into it."""
    with suppress(AttributeError, LookupError, TypeError):  # It doesn't have that place, or not yet.
        for path in places:
            if path[0] == name:
                content = paths.replaced(content, path[1:], unknown(*path))
        return content
    return unknown(name)
