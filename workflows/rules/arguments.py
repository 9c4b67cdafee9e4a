"""Rules about what a definition hands to its tools."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from workflows.nodes.tool import ToolNode, must_be_fixed, unfixed
from workflows.rules.registry import Fault, Subject, rule


@rule("V0")
def template_that_picks_what_runs(subject: Subject) -> Iterator[Fault]:
    """A template in place of a secret's name or an interface's code."""
    for use in subject.uses():
        for path in unfixed(use.tool, use.args):
            yield Fault(use.node, f"{use.node.id}: {must_be_fixed(path)}", _("Write it out."), use.place)


@rule("V0")
def undo_that_does_not_exist(subject: Subject) -> Iterator[Fault]:
    """A built-in undo on a step that has none."""
    for node in subject.graph.nodes.values():
        if not (node.spec.compensation and node.spec.compensation.builtin):
            continue
        if isinstance(node.config, ToolNode):
            tool = subject.catalog.get(node.config.tool_id)
            if tool is None or tool.undo:
                continue
        yield Fault(
            node,
            _("%(id)s has no undo of its own.") % {"id": node.id},
            _("Name the tool that undoes it in compensate_ref, with its arguments in before_image."),
            (*node.place, "compensation", "builtin"),
        )
