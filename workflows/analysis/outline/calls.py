"""Outlines the calls of tools that a step declares."""

from collections import defaultdict

from django.utils.translation import gettext as _

from agent_platform.validation import format_path
from manifest.outline import PlannedCall, SinkKind, SourceKind
from tools.changes import is_known
from tools.registry import Risk
from workflows.analysis.outline.builder import OutlineBuilder, VariableRead, Visit, sink
from workflows.analysis.outline.values import KnownValues
from workflows.analysis.outline.variables import VariableWrite
from workflows.dsl import templates
from workflows.dsl.nodetypes import ToolUse
from workflows.dsl.paths import Path


def add_declared(
    builder: OutlineBuilder,
    visit: Visit,
    readings: list[VariableRead],
    made_from: tuple[VariableWrite, ...],
    known: KnownValues,
) -> SourceKind | None:
    """Give a visit its step's write, or else its first read, and count its other calls as reads.

    Return the source of the step's outputs, if a result comes from outside.
    """
    if not (uses := [use for use in visit.node.tool_uses if not use.is_undo]):
        return None
    made = [(use, planned(builder, visit, use, readings, known)) for use in uses if not use.offered]
    writes = [(use, call) for use, call in made if call.risk is not Risk.READ_ONLY]
    if len(writes) > 1:
        builder.leave_open(visit, _("Its type declares several writes, and a step makes only one."))
    if made:
        visit.use, visit.call = (writes or made)[0]
        if visit.use.args_at is None and not is_known(visit.use.args):
            sink(visit, SinkKind.TOOL_ARG, "", made_from)  # The step computes them from all that it reads.
    visit.offers = len({use.tool for use in uses if use.offered}) + len(made[1:])
    is_trusted = all(call.tool and call.tool.trusted_result for _use, call in made)
    return None if is_trusted and len(made) == len(uses) else SourceKind.TOOL_RESULT


def planned(
    builder: OutlineBuilder, visit: Visit, use: ToolUse, readings: list[VariableRead], known: KnownValues
) -> PlannedCall:
    """Return a declared call with its arguments as far as they are known, and note what flows into each."""
    if (tool := builder.catalog.get(use.tool)) is None:
        builder.leave_open(visit, _("There is no tool named %(name)s.") % {"name": use.tool})
    by_variable = {each.read.path[0]: each.writes for each in readings}
    by_argument: defaultdict[Path, dict[VariableWrite, None]] = defaultdict(dict)
    for argument, each in templates.placeholders(use.args):
        by_argument[argument] |= dict.fromkeys(by_variable.get(each.path[0]) or known.writes(each.path))
    for argument, writes in by_argument.items():
        sink(visit, SinkKind.TOOL_ARG, format_path(argument), writes)
    return PlannedCall(use.tool, tool, known.arguments(use.args, tool))
