"""Rules about what is read and written."""

from collections.abc import Iterable, Iterator
from itertools import count

from django.utils.translation import gettext as _

from agent_platform.errors import suggestion
from agent_platform.validation import format_path
from workflows.dsl import paths, templates
from workflows.dsl.fields import Read
from workflows.dsl.graph import Graph, Node
from workflows.nodes.confirm import ConfirmNode
from workflows.nodes.sub_workflow import SubWorkflowNode
from workflows.rules.registry import Fault, Subject, rule

# Comparing a wrong name with every name is slow in a large graph, and after this many it no longer helps.
_MOST_SUGGESTIONS = 20


def supplied(graph: Graph) -> set[str]:
    """The variables that something declares or writes, leaving out those local to a block."""
    written = {name for node in graph.nodes.values() for name in node.outputs()}
    return {*graph.variables, *written, *(graph.trigger.supplies() if graph.trigger else ())}


def locals_around(node: Node) -> set[str]:
    """A block's locals are there for its members, and for its own `collect` and `until`."""
    names: set[str] = set()
    seen: set[Node] = set()
    holder: Node | None = node
    while holder and holder not in seen:
        seen.add(holder)
        names.update(holder.config.locals())
        holder = holder.block.owner if holder.block else None
    return names


def _unsupplied(graph: Graph) -> Iterator[Fault]:
    known = supplied(graph)
    reads = (
        (node, read)
        for node in (*graph.nodes.values(), *graph.failures)
        for read in node.reads()
        if not read.tested and read.path[0] not in known and read.path[0] not in locals_around(node)
    )
    for number, (node, read) in zip(count(), reads):
        choices = known | locals_around(node) if number < _MOST_SUGGESTIONS else None
        yield _unknown_root(node, read, choices)


@rule("V0")
def template_without_a_source(subject: Subject) -> Iterator[Fault]:
    """A template whose root nothing declares or writes."""
    yield from _unsupplied(subject.graph)
    for node, config in subject.nodes(SubWorkflowNode):
        if child := subject.workflows.get(config.calls()):
            known = supplied(child) | set(config.input_map)
            for place, placeholder in templates.placeholders(
                config.output_map, (*node.place, "config", "outputMap")
            ):
                if placeholder.path[0] not in known:
                    yield _unknown_root(node, Read(place, placeholder.path), known)


@rule("V0")
def editing_a_growing_list(subject: Subject) -> Iterator[Fault]:
    """A gate that edits an `append` variable."""
    for node, config in subject.nodes(ConfirmNode):
        for index, text in enumerate(config.editable):
            variable = subject.graph.variables.get(str(paths.parse(text)[0]))
            if variable and variable.merge == "append":
                yield Fault(
                    node,
                    _("%(id)s cannot edit %(key)s, to which writes only add.")
                    % {"id": node.id, "key": variable.key},
                    _("Copy it to an ordinary variable in a script, and make that editable."),
                    (*node.place, "config", "editable", index),
                )


def _unknown_root(node: Node, read: Read, choices: Iterable[str] | None) -> Fault:
    root = str(read.path[0])
    fix = _("Declare it in `variables`, or write it in an earlier node.")
    return Fault(
        node,
        _("%(id)s reads %(root)s at %(place)s, and nothing declares or writes it.")
        % {"id": node.id, "root": root, "place": format_path(read.place)},
        f"{fix} {suggestion(root, choices)}" if choices else fix,
        read.place,
    )
