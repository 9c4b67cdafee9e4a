"""Outlines a block: the calls that it declares, and between them its members."""

from dataclasses import replace
from typing import TYPE_CHECKING

from workflows.analysis.outline import parallel
from workflows.analysis.outline.block_variables import own_outputs, own_reads
from workflows.analysis.outline.builder import Place, Visit, writes_of
from workflows.analysis.outline.flow_state import Exits, FlowState, merge_alternatives
from workflows.analysis.outline.loops import LoopWalk
from workflows.analysis.outline.sub_workflows import SubWorkflowWalk
from workflows.analysis.outline.variables import VariableWrite
from workflows.dsl.graph import Node
from workflows.dsl.outlining import AsLoop, AsParallel, AsSubWorkflow

if TYPE_CHECKING:
    from workflows.analysis.outline.walker import Walker


def walk(walker: "Walker", visit: Visit, place: Place, exits: Exits, *, after: Node | None = None) -> Exits:
    """Walk a block from these exits, and return its own. With `after`, begin after that one of its calls."""
    steps = visit.node.call_steps
    left = steps[steps.index(after) + 1 :] if after else steps
    before = visit.node.calls_made(before_members=True)
    exits = walk_calls(walker, visit, place, exits, [step for step in left if step in before])
    if exits.ended and (after is None or after in before):
        exits = _members(walker, visit, place, merge_alternatives(exits.ended))
    return walk_calls(walker, visit, place, exits, [step for step in left if step not in before])


def walk_calls(walker: "Walker", visit: Visit, place: Place, exits: Exits, steps: list[Node]) -> Exits:
    """Walk these calls of a block in turn, from the exits that a rejection has not stopped."""
    for step in steps:
        if exits.ended:
            made = walker.block([(step, merge_alternatives(exits.ended))], place.within(visit))
            exits = replace(exits, ended=made.ended)
    return exits


def _members(walker: "Walker", visit: Visit, place: Place, flow: FlowState) -> Exits:
    """Walk a block's members as its type says that it runs them, and write its own outputs."""
    builder, node = walker.builder, visit.node
    outlining, first_write = node.outlining, len(builder.register.writes)
    read: tuple[VariableWrite, ...] | None = None  # A loop and a sub-workflow write their own outputs.
    if isinstance(outlining, AsLoop):
        exits = LoopWalk(walker, visit, outlining, place).walk(flow)
    elif isinstance(outlining, AsSubWorkflow):
        exits = SubWorkflowWalk(walker, visit, outlining, place).walk(flow)
    else:
        read = writes_of(builder.read(visit, own_reads(node), place, flow))
        if isinstance(outlining, AsParallel):
            exits = parallel.walk(walker, visit, place, flow)
        else:
            exits = walker.block([(block.entry, flow) for block in node.blocks], place.within(visit))
    if node.config.paths_in_code() is None:
        read = builder.read_everything(place)
    if read is None or not (exits.ended and (outputs := own_outputs(node))):
        return exits
    # Its flow sees the variables of its members, and may make its outputs of any of them.
    made_from, flow = (*read, *builder.register.writes[first_write:]), merge_alternatives(exits.ended)
    for name in outputs:
        write = replace(VariableWrite.unsettled(name, visit, node), made_from=made_from)
        flow = place.variables.write(write, flow)
    return replace(exits, ended=[flow])
