"""Flattens a definition into an outline, for the manifest and the rules to analyse.

It is one pass in the order of the edges. A `FlowState` says what holds on arriving at a node. Where paths
meet, their states are merged, so the work doesn't grow with the number of paths. A `VariableWrite` is one
write of a variable, and `KnownValues` gives the writes that may be current at a point, and the values that
they settle. An `OutlineBuilder` gathers the results.

`walker` follows the edges. It hands each node to `steps` or to `blocks`, by the way in which the node's type
says that it is outlined (`workflows.dsl.outlining`).

`build_outline` begins at START and knows no value. `build_outline_from` begins at a step of a run, with that
run's state.
"""

from workflows.analysis.outline.builder import OutlineBuilder, VariableRead, Visit
from workflows.analysis.outline.remaining import build_outline_from
from workflows.analysis.outline.walker import build_outline

__all__ = ["OutlineBuilder", "VariableRead", "Visit", "build_outline", "build_outline_from"]
