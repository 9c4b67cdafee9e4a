"""Flattens a definition into an outline, for the manifest and the rules to analyse.

It is one pass in the order of the edges. A `Way` says what holds on arriving at a node, and where ways
meet they are merged, so the work doesn't grow with the number of paths. A `Fact` is one write of a
variable, and a `View` gives the facts that may be current at a point, and the values that they settle.

`walker` follows the edges. It leaves each node to `steps`, `forks`, `loops` or `callees`.

`survey` begins at START and knows no value. `survey_from` begins at a step of a run, with its state.
"""

from workflows.analysis.outline.builder import OutlineBuilder, VariableRead, Visit
from workflows.analysis.outline.remaining import build_outline_from
from workflows.analysis.outline.walker import build_outline

__all__ = ["OutlineBuilder", "VariableRead", "Visit", "build_outline", "build_outline_from"]
