"""Outlines what can still follow a step of a run, with the values that the run has settled."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from tools.catalog import Catalog
from workflows.analysis.outline import blocks
from workflows.analysis.outline.block_variables import members_within, own_outputs, written_within
from workflows.analysis.outline.builder import OutlineBuilder, Place, Visit
from workflows.analysis.outline.flow_state import EVERYTHING, Exits, FlowState, merge_alternatives
from workflows.analysis.outline.loops import LoopWalk, items_of
from workflows.analysis.outline.routes import approvals_to_go_on
from workflows.analysis.outline.steps import NodeOutcome, paths_read
from workflows.analysis.outline.sub_workflows import SubWorkflowWalk
from workflows.analysis.outline.variables import Origin, Variables, VariableWrite
from workflows.analysis.outline.walker import Walker
from workflows.dsl.graph import Block, Graph
from workflows.dsl.nodetypes import NodeType
from workflows.dsl.outlining import AsLoop, AsParallel, AsSequence, AsSubWorkflow
from workflows.dsl.paths import MISSING
from workflows.interpreter.approved_values import Reapproval
from workflows.interpreter.tree import Branch, NodeTask


def build_outline_from(
    task: NodeTask, workflows: Mapping[str, Graph], catalog: Catalog, given: Mapping[str, Any] | None = None
) -> OutlineBuilder:
    """Outline the step itself, the rest of its item or branch, and what follows each block around it.

    Other items and branches are left out, unless what happens here can decide them. `given` is what
    the step is taken to write.
    """
    builder = OutlineBuilder(catalog, live=True, given=given)
    walker = Walker(builder, workflows)
    with builder.within_limits():
        inside = _place(builder, task)
        exits = walker.block([(task.node, FlowState())], inside)
        while parent := task.parent:
            place, entry = _place(builder, parent), task.branch.child.block.entry
            if entry.call_of or isinstance(parent.node.outlining, AsSequence):
                # No other child runs beside this one, so what it has settled stays settled.
                place = replace(place, variables=inside.variables)
            visit = builder.visit(parent.node, place, _anywhere(builder))
            # Other items and branches may have written anything that they can.
            written = written_within(parent.node.blocks, *parent.node.config.locals())
            unsettled = _unsettle(written, place, _anywhere(builder))
            if entry.call_of:
                out = blocks.walk(walker, visit, place, exits, after=entry)
            else:
                out, unsettled = _after_members(walker, visit, task, exits, inside, place, unsettled)
                out = blocks.walk_calls(
                    walker, visit, place, out, parent.node.calls_made(before_members=False)
                )
            exits = walker.block(walker.leave(visit, place, NodeOutcome(out, unsettled)), place)
            exits.stopped += out.stopped
            task, inside = parent, place
        walker.conclude(exits)
    return builder


def _after_members(
    walker: Walker,
    visit: Visit,
    task: NodeTask,
    exits: Exits,
    inside: Place,
    place: Place,
    unsettled: FlowState,
) -> tuple[Exits, FlowState]:
    """Return how a block's members can end, given the exits of the child that `task` is in.

    The second result is the flow state after a failure of the block.
    """
    builder, child = walker.builder, task.branch.child
    match visit.node.outlining:
        case AsSubWorkflow() as maps:
            return SubWorkflowWalk(walker, visit, maps, place).back_from(exits, inside), unsettled
        case AsSequence():
            ended = [_unsettle(own_outputs(visit.node), place, flow) for flow in exits.ended]
            return replace(exits, ended=ended), unsettled
        case AsLoop() as loop:
            rounds, first = LoopWalk(walker, visit, loop, place), builder.visits[0].node.config
            items = items_of(loop, place, builder.known_values(place, unsettled))
            if _decides_later_items(first, task, visit.node.config.locals(), loop, items):
                gates = 0
                if loop.until and exits.all and not child.tolerated:
                    known = builder.known_values(inside, merge_alternatives(exits.all))
                    gates = approvals_to_go_on(loop.until, known)
                rounds.walk_later_items(unsettled.approved_by(gates))
                unsettled = unsettled._replace(may=_anywhere(builder).may)
            if exits.ended and not child.tolerated:
                rounds.read_after_a_round(inside, merge_alternatives(exits.ended))
            builder.budget.share(
                len(items_of(loop, place, builder.known_values(place, FlowState())) or ()) or 1
            )
    ends = [*exits.all, unsettled] if child.tolerated else exits.all
    joined = [_joined(task.branch, inside, place, merge_alternatives(ends), unsettled)] if ends else []
    return Exits(joined), unsettled


def _decides_later_items(
    first: NodeType, task: NodeTask, locals_: list[str], loop: AsLoop, items: Sequence[Any] | None
) -> bool:
    """Return whether the outline's `first` step, which is within `task`, decides the items after this one.

    It does by ending the loop, by writing what the next item reads before it gets as far as this member,
    or by approving a changed binding in place of a gate that stands outside the loop.
    """
    child = task.branch.child
    if items is not None and child.label == f"[{len(items) - 1}]":
        return False
    inside = task.branch.prefix
    if isinstance(first, Reapproval) and first.binding_changed and not first.approval.path.startswith(inside):
        return True
    if loop.until or not loop.may_run_in_turn:
        return bool(loop.until)
    earlier = Block(members=list(takewhile(lambda member: member is not task.node, child.block.members)))
    written = set(written_within([Block(members=[task.node])], *locals_))
    read = (path for node in members_within([earlier]) for path in paths_read(node))
    return bool(written) and any(not path or path[0] in written for path in read)


def _joined(branch: Branch, inside: Place, place: Place, end: FlowState, unsettled: FlowState) -> FlowState:
    """Return the flow state after the branch's block. A write stays settled if no other branch has it."""
    own, node = branch.child.block, branch.child.block.owner
    assert node
    flow = unsettled._replace(must=0 if end.must == EVERYTHING else end.must)
    if isinstance(node.outlining, AsParallel):
        elsewhere = set(written_within([block for block in node.blocks if block is not own]))
        for name in written_within([own]):
            if name not in elsewhere and len(writes := inside.variables.read(name, end)) == 1:
                flow = place.variables.write(
                    VariableWrite(name, content=writes[0].content, firm=writes[0].firm), flow
                )
    return _unsettle(own_outputs(node), place, flow)


def _anywhere(builder: OutlineBuilder) -> FlowState:
    """Return a flow state in which any step so far may have begun, and nothing is sure."""
    return FlowState(may=(1 << len(builder.visits)) - 1)


def _unsettle(names: Iterable[str], place: Place, flow: FlowState) -> FlowState:
    for name in names:
        flow = place.variables.write(VariableWrite.unsettled(name), flow)
    return flow


def _place(builder: OutlineBuilder, task: NodeTask) -> Place:
    def initial(name: str) -> VariableWrite:
        return VariableWrite(name, origin=Origin.GIVEN, content=task.state.get(name, MISSING))

    return Place(
        task.graph, Variables(builder.register, task.graph, initial), task.branch.prefix, _pattern(task)
    )


def _pattern(task: NodeTask) -> str:
    """Return the prefix of the task's path, with `[*]` for every round of a loop."""
    if (parent := task.parent) is None:
        return ""
    child = task.branch.child
    is_round = isinstance(parent.node.outlining, AsLoop) and not child.block.entry.call_of
    return f"{_pattern(parent)}{parent.node.id}{'[*]' if is_round else child.label}/"
