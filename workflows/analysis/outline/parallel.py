"""Outlines a block of parallel branches: each sets out from the fork, and none sees another's writes."""

from collections import Counter
from typing import TYPE_CHECKING

from workflows.analysis.outline.builder import Place, Visit
from workflows.analysis.outline.flow_state import Exits, FlowState, merge_alternatives, merge_parallel
from workflows.analysis.outline.variables import Origin, VariableWrite

if TYPE_CHECKING:
    from workflows.analysis.outline.walker import Walker


def walk(walker: "Walker", visit: Visit, place: Place, fork: FlowState) -> Exits:
    """Walk the branches and join them. A variable that several of them replace is marked as a clash."""
    ends = []
    for index, block in enumerate(visit.node.blocks):
        inside = place.within(visit, f"[{index}]")
        ends.append(walker.block([(block.entry, fork)], inside).all)
    if not all(ends):
        return Exits()
    branches = [merge_alternatives(flows) for flows in ends]
    joined = merge_parallel(fork, branches)
    writers = Counter(name for branch in branches for name in place.variables.written_between(fork, branch))
    for name, count in writers.items():
        if count > 1 and place.variables.replaces(name):
            clash = VariableWrite(name, visit, origin=Origin.CLASH, node=visit.node)
            joined = place.variables.write(clash, joined, surely=False)
    return Exits([joined])
