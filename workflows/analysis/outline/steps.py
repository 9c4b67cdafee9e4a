"""Outlines one step: what it reads, calls, writes and leads to."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from django.utils.translation import gettext as _

from manifest.approval_paths import START, Choice, Exit
from manifest.outline import EarlierResult, PlannedCall, SinkKind
from workflows.analysis.outline import calls, gates, routes
from workflows.analysis.outline.builder import OutlineBuilder, Place, Visit, sink, writes_of
from workflows.analysis.outline.flow_state import Exits, FlowState
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import VariableWrite
from workflows.dsl.fields import Read
from workflows.dsl.graph import Broken, Fail, Node
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.dsl.outlining import AsCondition, AsGate, AsStep, AsWait
from workflows.dsl.paths import Path
from workflows.interpreter.approved_values import Reapproval
from workflows.interpreter.undo import SUFFIX, Undoing
from workflows.nodes.gate import gate_types

Transition = tuple[Node, FlowState]


class NodeOutcome(NamedTuple):
    """The states in which a node can end, and the origin of what it writes, its error included."""

    exits: Exits
    failed: FlowState
    made_from: tuple[VariableWrite, ...] = ()
    source: str | None = None


def walk(builder: OutlineBuilder, visit: Visit, step: AsStep, place: Place, flow: FlowState) -> NodeOutcome:
    """Fill in the visit of a step, and return how that step can end."""
    node, config, known = visit.node, visit.node.config, builder.known_values(place, flow)
    if builder.given is not None and visit.number == 0:
        for name, content in builder.given.items():
            flow = place.variables.write(VariableWrite(name, visit, node=node, content=content), flow)
        return NodeOutcome(Exits([flow]), known.flow)
    part = () if isinstance(config, Fail) else ("config",)
    readings = builder.read(visit, reads_of(node), place, flow, part)
    for key, same in groupby(readings, lambda each: str(each.read.place[0])):
        if key in step.sinks:
            sink(visit, SinkKind(step.sinks[key]), key, writes_of(same))
    made_from = writes_of(readings)
    if config.paths_in_code() is None:
        made_from = builder.read_everything(place)
        if config.code_key in step.sinks:
            sink(visit, SinkKind(step.sinks[config.code_key]), config.code_key, made_from)
    source = calls.add_declared(builder, visit, readings, made_from, known) or step.source

    match config:
        case Fail():
            return NodeOutcome(Exits(), flow)
        case Reapproval():
            return NodeOutcome(gates.ask_again(builder, visit, config, known), flow, made_from)
        case Undoing():
            # Only a gate that is asked again comes before one, and it decides no other.
            name = config.undo["tool"]
            visit.call = PlannedCall(name, builder.catalog.get(name), config.undo["args"])
            return NodeOutcome(Exits(), flow)
        case Broken():
            builder.leave_open(visit, _("Its type or its settings are not valid."))
    if isinstance(step, AsGate):
        return NodeOutcome(gates.ask(builder, visit, step, known), flow, made_from)
    if isinstance(step, AsWait):
        visit.wait = known.filled(step.shown)
    if config.may_write_itself and not visit.writes:
        visit.offers += visit.call is not None
        visit.call, visit.use = PlannedCall(config.type_name, None, known.filled(node.spec.config)), None
        sink(visit, SinkKind.TOOL_ARG, "config", made_from)
    return NodeOutcome(Exits([_written(visit, known, made_from, source)]), flow, made_from, source)


def transitions(
    builder: OutlineBuilder, visit: Visit, place: Place, flow: FlowState
) -> dict[Choice, Transition]:
    """Return the nodes that a step which succeeded can lead to, by the choice that leads there."""
    node, found = visit.node, {}
    unnamed: Exit = "otherwise" if node.cases else "success"
    if isinstance(condition := node.outlining, AsCondition):
        flows = routes.flows_by_route(condition, builder.known_values(place, flow), live=builder.live)
        exits = [(route, node.follow(route), each) for route, each in flows.items()]
    else:
        targets = (None, node.next), *node.cases.items(), (None, node.default)
        exits = [(route, target, flow) for route, target in targets]
    for route, target, onward in exits:
        if target:
            found[Choice(visit, unnamed if route is None else "route", route)] = target, onward
    return found


def add_undo(builder: OutlineBuilder, visit: Visit, place: Place, flow: FlowState) -> None:
    """Add a node's undo, if it has one, as a step that only a failure leads to and that leads nowhere."""
    node = visit.node
    visit.has_undo = node.has_undo
    if not (compensation := node.spec.compensation):
        return
    failing = flow._replace(failing=True, gates=visit.gated_by, gate_paths=START)
    undoing, call = builder.visit(node, place, failing, SUFFIX), visit.call
    if compensation.compensate_ref:
        undoing.use = use = node.tool_uses[-1]
        readings = builder.read(undoing, compensation.reads(), place, flow, ("compensation",))
        call = calls.planned(builder, undoing, use, readings, builder.known_values(place, flow))
        if of_key := [each for each in readings if each.read.place[0] == "idempotency_key"]:
            sink(undoing, SinkKind.TOOL_ARG, "", writes_of(of_key))
    undoing.call = call and replace(call, undoes=visit, builtin=compensation.builtin)


def reads_of(node: Node) -> Iterator[Read]:
    """Yield what a node's fields read, and each variable that its code may read by name."""
    yield from node.config_reads
    for name in sorted({str(path[0]) for path in node.config.paths_in_code() or ()}):
        yield Read((node.config.code_key,), (name,), optional=True)


def paths_read(node: Node) -> list[Path]:
    """Return the paths that a node may read. The empty path stands for the whole state."""
    return [()] if node.config.paths_in_code() is None else [read.path for read in reads_of(node)]


def _written(
    visit: Visit, known: KnownValues, made_from: tuple[VariableWrite, ...], source: str | None
) -> FlowState:
    """Return the flow state after the step has written its outputs."""
    node, flow, is_broken = visit.node, known.flow, isinstance(visit.node.config, Broken)
    for name in node.config_outputs:
        write = VariableWrite.unsettled(name, visit, node)
        if not isinstance(node.outlining, AsWait) or name == node.outlining.payload_var:
            write.made_from, write.source = made_from, source
        if visit.use and name == visit.use.output:
            write.content = EarlierResult(name, visit)
        flow = known.variables.write(write, flow, surely=not is_broken)
    # A gate that could not be read has its own finding, and needs none for every write behind it.
    return flow.approved_by(visit.bit) if is_broken and _is_meant_as_a_gate(node.spec.type) else flow


def _is_meant_as_a_gate(type_name: str) -> bool:
    """Return whether a type is a gate's, or is unknown and has the prefix of one, as a misspelling has."""
    if type_name in NODE_TYPES:
        return type_name in gate_types()
    return type_name.startswith(tuple(name.partition(".")[0] + "." for name in gate_types()))
