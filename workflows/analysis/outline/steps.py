"""What one step reads, calls, writes and leads to."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.validation import format_path
from manifest.approval_paths import START, Choice, Exit
from manifest.outline import EarlierResult, PlannedCall, SinkKind, SourceKind
from workflows.analysis.outline import gates, routes
from workflows.analysis.outline.builder import OutlineBuilder, Place, VariableRead, Visit, sink, writes_of
from workflows.analysis.outline.flow_state import Exits, FlowState
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import VariableWrite
from workflows.dsl.fields import Read
from workflows.dsl.graph import Broken, Fail, Node
from workflows.interpreter.approved_values import Reapproval
from workflows.interpreter.undo import Undoing
from workflows.nodes.agent_loop import AgentLoopNode
from workflows.nodes.base import StepNode
from workflows.nodes.gate import Gate
from workflows.nodes.rule import RuleNode
from workflows.nodes.script import ScriptNode
from workflows.nodes.tool import ToolNode
from workflows.nodes.wait import WaitNode
from workflows.scripts import javascript

Transition = tuple[Node, FlowState]


class NodeOutcome(NamedTuple):
    """How a node can end, and where what it writes comes from, its error included."""

    exits: Exits
    failed: FlowState
    made_from: tuple[VariableWrite, ...] = ()
    source: SourceKind | None = None


def perform(builder: OutlineBuilder, visit: Visit, place: Place, flow: FlowState) -> NodeOutcome:
    node, config, known = visit.node, visit.node.config, builder.known_values(place, flow)
    if builder.given is not None and visit.number == 0:
        for name, content in builder.given.items():
            flow = place.variables.write(VariableWrite(name, visit, node=node, content=content), flow)
        return NodeOutcome(Exits([flow]), known.flow)
    readings = builder.read(
        visit, reads_of(node), place, flow, () if isinstance(config, Fail) else ("config",)
    )
    made_from, source = writes_of(readings), None
    if isinstance(config, StepNode | AgentLoopNode):
        source = config.source
        for key, same in groupby(readings, lambda each: str(each.read.place[0])):
            if key in config.sinks:
                sink(visit, config.sinks[key], key, writes_of(same))

    match config:
        case Fail():
            return NodeOutcome(Exits(), flow)
        case Gate():
            return NodeOutcome(gates.ask(builder, visit, config, known), flow, made_from)
        case Reapproval():
            return NodeOutcome(gates.ask_again(builder, visit, config, known), flow, made_from)
        case Undoing():
            # Only a gate that is asked again comes before one, and it decides no other.
            name = config.undo["tool"]
            visit.call = PlannedCall(name, builder.catalog.get(name), config.undo["args"])
            return NodeOutcome(Exits(), flow)
        case Broken():
            builder.leave_open(visit, _("Its type or its settings are not valid."))
        case ToolNode():
            visit.call = call = _call(builder, visit, config.tool_id, config.args, readings, known)
            if call.tool is None or not call.tool.trusted_result:
                source = SourceKind.TOOL_RESULT
        case AgentLoopNode():
            visit.offers = len(set(config.tools))
        case WaitNode():
            visit.wait = known.filled(config.outlined())
        case ScriptNode() if javascript.names_read(config.code) is None:
            made_from = tuple(place.variables.everything())
            sink(visit, SinkKind.SCRIPT_SANDBOX, "code", made_from)
            builder.read_whole.update(made_from)
        case StepNode() if config.effect.writes or type(config).effect_in is not StepNode.effect_in:
            # A plug-in's node that writes, or may decide to.
            visit.call = PlannedCall(config.type_name, None, known.filled(node.spec.config))
            sink(visit, SinkKind.TOOL_ARG, "config", made_from)
    return NodeOutcome(Exits([_written(visit, known, made_from, source)]), flow, made_from, source)


def transitions(
    builder: OutlineBuilder, visit: Visit, place: Place, flow: FlowState
) -> dict[Choice, Transition]:
    """Where a step that succeeded leads."""
    node, found = visit.node, {}
    unnamed: Exit = "otherwise" if node.cases else "success"
    if isinstance(node.config, RuleNode):
        flows = routes.flows_by_route(node.config, builder.known_values(place, flow), live=builder.live)
        exits = [(route, node.follow(route), each) for route, each in flows.items()]
    else:
        targets = (None, node.next), *node.cases.items(), (None, node.default)
        exits = [(route, target, flow) for route, target in targets]
    for route, target, onward in exits:
        if target:
            found[Choice(visit, unnamed if route is None else "route", route)] = target, onward
    return found


def undo(builder: OutlineBuilder, visit: Visit, place: Place, flow: FlowState) -> None:
    """An undo is a step that only a failure leads to, and that leads nowhere."""
    if not (compensation := visit.node.spec.compensation):
        return
    visit.has_undo, call = True, visit.call
    failing = flow._replace(failing=True, gates=visit.gated_by, gate_paths=START)
    undoing = builder.visit(visit.node, place, failing, "#undo")
    if name := compensation.compensate_ref:
        readings = builder.read(undoing, compensation.reads(), place, flow, ("compensation",))
        call = _call(
            builder, undoing, name, compensation.before_image, readings, builder.known_values(place, flow)
        )
    undoing.call = call and replace(call, undoes=visit, builtin=compensation.builtin)


def reads_of(node: Node) -> Iterator[Read]:
    yield from node.config.reads()
    if isinstance(node.config, ScriptNode):
        for name in sorted(javascript.names_read(node.config.code) or ()):
            yield Read(("code",), (name,), optional=True)


def _call(
    builder: OutlineBuilder,
    visit: Visit,
    name: str,
    args: Any,
    readings: list[VariableRead],
    known: KnownValues,
) -> PlannedCall:
    if (tool := builder.catalog.get(name)) is None:
        builder.leave_open(visit, _("There is no tool named %(name)s.") % {"name": name})
    for argument, same in groupby(readings, lambda each: each.read.place[1:]):
        sink(visit, SinkKind.TOOL_ARG, format_path(argument), writes_of(same))
    return PlannedCall(name, tool, known.arguments(args, tool))


def _written(
    visit: Visit, known: KnownValues, made_from: tuple[VariableWrite, ...], source: SourceKind | None
) -> FlowState:
    node, config, flow = visit.node, visit.node.config, known.flow
    for name in config.outputs(node.id):
        write = VariableWrite.unsettled(name, visit, node)
        if not isinstance(config, WaitNode) or name == config.output_var:
            write.made_from, write.source = made_from, source
        if isinstance(config, ToolNode):
            write.content = EarlierResult(name, visit)
        flow = known.variables.write(write, flow, surely=not isinstance(config, Broken))
    # A gate that could not be read has its own finding, and needs none for every write behind it.
    broken_gate = isinstance(config, Broken) and node.spec.type.startswith("hitl.")
    return flow.approved_by(visit.bit) if broken_gate else flow
