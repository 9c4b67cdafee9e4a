"""What can still follow a step of a run, with the values that the run has settled."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from tools.catalog import Catalog
from workflows.analysis.outline.builder import OutlineBuilder, Place
from workflows.analysis.outline.flow_state import EVERYTHING, Exits, FlowState, merge_alternatives
from workflows.analysis.outline.loops import (
    LoopWalk,
    items_of,
    members_within,
    reads_after_each_item,
    written_within,
)
from workflows.analysis.outline.routes import approvals_to_go_on
from workflows.analysis.outline.steps import NodeOutcome, reads_of
from workflows.analysis.outline.sub_workflows import SubWorkflowWalk
from workflows.analysis.outline.variables import Origin, Variables, VariableWrite
from workflows.analysis.outline.walker import Walker
from workflows.dsl.graph import Block, Graph
from workflows.dsl.nodetypes import NodeType
from workflows.dsl.paths import MISSING
from workflows.interpreter.approved_values import Reapproval
from workflows.interpreter.tree import Branch, NodeTask
from workflows.nodes.iteration import IterationNode
from workflows.nodes.parallel import ParallelNode
from workflows.nodes.sub_workflow import SubWorkflowNode


def build_outline_from(
    task: NodeTask, workflows: Mapping[str, Graph], catalog: Catalog, given: Mapping[str, Any] | None = None
) -> OutlineBuilder:
    """The step itself, the rest of its item or branch, and what follows each block around it.

    Other items and branches are left out, unless what happens here can decide them. `given` is what
    the step is taken to write.
    """
    builder = OutlineBuilder(catalog, live=True, given=given)
    walker, first = Walker(builder, workflows), task.node.config
    with builder.within_limits():
        inside = _place(builder, task)
        exits = walker.block([(task.node, FlowState())], inside)
        while parent := task.parent:
            place = _place(builder, parent)
            visit = builder.visit(parent.node, place, _anywhere(builder))
            # Other items and branches may have written anything that they can.
            written = written_within(parent.node.blocks, *parent.node.config.locals())
            unsettled = _unsettle(written, place, _anywhere(builder))
            if isinstance(config := parent.node.config, IterationNode) and _decides_later_items(
                first, task, config, items_of(config, place, builder.known_values(place, unsettled))
            ):
                gates = 0
                if config.until and exits.all and not task.branch.child.tolerated:
                    gates = approvals_to_go_on(
                        config.until, builder.known_values(inside, merge_alternatives(exits.all))
                    )
                LoopWalk(walker, visit, place).walk_later_items(unsettled.approved_by(gates))
                unsettled = unsettled._replace(may=_anywhere(builder).may)
            if exits.ended and not task.branch.child.tolerated:
                builder.read(visit, reads_after_each_item(config), inside, merge_alternatives(exits.ended))
            if isinstance(config, SubWorkflowNode):
                out = SubWorkflowWalk(walker, visit, config, place).back_from(exits, inside)
            else:
                ends = [*exits.all, unsettled] if task.branch.child.tolerated else exits.all
                out = Exits(
                    [_joined(task.branch, inside, place, merge_alternatives(ends), unsettled)] if ends else []
                )
            builder.budget.share(
                len(items_of(config, place, builder.known_values(place, FlowState())) or ()) or 1
            )
            exits = walker.block(walker.leave(visit, place, NodeOutcome(out, unsettled)), place)
            exits.stopped += out.stopped
            task, inside = parent, place
        walker.conclude(exits)
    return builder


def _decides_later_items(
    first: NodeType, task: NodeTask, loop: IterationNode, items: Sequence[Any] | None
) -> bool:
    """Return whether the survey's `first` step, which is within `task`, decides the items after this one.

    It does by ending the loop, by writing what the next item reads before it gets as far as this member,
    or by approving a changed binding in place of a gate that stands outside the loop.
    """
    child = task.branch.child
    if items is not None and child.label == f"[{len(items) - 1}]":
        return False
    inside = task.branch.prefix
    if isinstance(first, Reapproval) and first.binding_changed and not first.approval.path.startswith(inside):
        return True
    if loop.until or not (loop.concurrency == 1 or isinstance(loop.concurrency, str)):
        return bool(loop.until)
    earlier = Block(members=list(takewhile(lambda member: member is not task.node, child.block.members)))
    read = {each.path[0] for node in members_within([earlier]) for each in reads_of(node)}
    return not read.isdisjoint(written_within([Block(members=[task.node])], *loop.locals()))


def _joined(branch: Branch, inside: Place, place: Place, end: FlowState, unsettled: FlowState) -> FlowState:
    """After the block that the branch is in. A branch's write is settled if no other has that variable."""
    own, node = branch.child.block, branch.child.block.owner
    assert node
    flow = unsettled._replace(must=0 if end.must == EVERYTHING else end.must)
    if isinstance(node.config, ParallelNode):
        elsewhere = set(written_within([block for block in node.blocks if block is not own]))
        for name in written_within([own]):
            if name not in elsewhere and len(writes := inside.variables.read(name, end)) == 1:
                flow = place.variables.write(
                    VariableWrite(name, content=writes[0].content, firm=writes[0].firm), flow
                )
    return _unsettle(node.config.outputs(node.id), place, flow)


def _anywhere(builder: OutlineBuilder) -> FlowState:
    return FlowState(may=(1 << len(builder.visits)) - 1)


def _unsettle(names: Iterable[str], place: Place, flow: FlowState) -> FlowState:
    for name in names:
        flow = place.variables.write(VariableWrite.unsettled(name), flow)
    return flow


def _place(builder: OutlineBuilder, task: NodeTask) -> Place:
    def initial(name: str) -> VariableWrite:
        return VariableWrite(name, origin=Origin.GIVEN, content=task.state.get(name, MISSING))

    return Place(
        task.graph, Variables(builder.ledger, task.graph, initial), task.branch.prefix, _pattern(task)
    )


def _pattern(task: NodeTask) -> str:
    if (parent := task.parent) is None:
        return ""
    fixed = isinstance(parent.node.config, ParallelNode | SubWorkflowNode)
    return f"{_pattern(parent)}{parent.node.id}{task.branch.child.label if fixed else '[*]'}/"
