"""Rules about the variables that templates read and that nodes write."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from django.conf import settings
from django.utils.translation import gettext as _

from workflows.dsl import paths, templates
from workflows.dsl.fields import Read
from workflows.dsl.findings import Suggester, key_name, node_name
from workflows.dsl.graph import Broken, Graph, Node
from workflows.dsl.outlining import AsGate, AsLoop, AsSubWorkflow
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject, shared


def supplied(graph: Graph) -> set[str]:
    """Return the variables that something declares or writes, leaving out those local to a block."""
    written = {name for node in graph.nodes.values() for name in node.outputs()}
    return {*graph.variables, *written, *(graph.trigger.supplies() if graph.trigger else ())}


@shared
def suggestible(subject: Subject) -> set[str]:
    """Return the variables that a fix may suggest. A broken node's are left out, as they are only guesses."""
    readable = {key: node for key, node in subject.graph.nodes.items() if not isinstance(node.config, Broken)}
    return supplied(replace(subject.graph, nodes=readable))


def locals_around(node: Node, *, own: bool = True) -> set[str] | None:
    """Return the local variables of the blocks around a node and, with `own`, those of the node itself.

    A block's own `collect` and `until` see its locals. Return None past the limit of nesting, or in a block
    that holds itself: each of those has its own finding.
    """
    names: set[str] = set()
    for depth in range(settings.AGENT_MAX_NESTING + 1):
        names.update(node.config.locals() if own or depth else ())
        if not (node.block and node.block.owner):
            return names
        node = node.block.owner
    return None


@rule("V0")
def template_without_a_source(subject: Subject) -> Iterator[Fault]:
    """A template whose root nothing declares or writes."""
    graph, suggest = subject.graph, Suggester()
    known, names = supplied(graph), suggestible(subject)
    for node in (*graph.nodes.values(), *graph.failures):
        for read in node.reads():
            root = str(read.path[0])
            if read.tested or root in known:
                continue
            locals_ = locals_around(node, own=not _is_the_loops_list(node, read))
            if locals_ is not None and root not in locals_:
                yield _unknown_root(node, read, suggest(root, names | locals_ if locals_ else names))


def _is_the_loops_list(node: Node, read: Read) -> bool:
    return isinstance(node.outlining, AsLoop) and read.place[3:] == (node.outlining.items_key,)


@rule("V0")
def expression_in_braces(subject: Subject) -> Iterator[Fault]:
    """An expression over a variable, such as `{{total + 1}}`, which would be sent on as it stands."""
    supplied_by = cache(supplied)
    for node in subject.graph.nodes.values():
        if isinstance(node.config, Broken):
            continue
        undo = node.spec.compensation
        config = {key: value for key, value in node.spec.config.items() if key != node.config.code_key}
        found = [*templates.lookalikes(config, (*node.place, "config"))]
        if undo:
            found += templates.lookalikes(undo.before_image, (*node.place, "compensation", "before_image"))
        for place, root, text in found:
            if root in supplied_by(subject.graph) or root in (locals_around(node) or ()):
                message = _("%(id)s has %(text)s in %(place)s, and that is not a placeholder.")
                message %= {"id": node_name(node), "text": text, "place": key_name(place)}
                fix = _("One holds a path alone, like {{$.a.b[0]}}. Compute in a script.")
                yield Fault(node, message, fix, place)


@rule("V0")
def output_without_a_source(subject: Subject) -> Iterator[Fault]:
    """An `outputMap` over a variable that the sub-workflow lacks."""
    suggest, supplied_by = Suggester(), cache(supplied)
    for (node, _name, caller), config in subject.outlined_as(AsSubWorkflow):
        # A map that is one template may give the child anything.
        if (
            not caller
            and (child := subject.workflows.get(config.reference))
            and isinstance(config.input_map, dict)
        ):
            known = supplied_by(child)
            for place, each in templates.placeholders(
                config.output_map, (*node.place, "config", "outputMap")
            ):
                if (root := str(each.path[0])) not in known and root not in config.input_map:
                    yield _unknown_root(node, Read(place, each.path), suggest(root, known))


@rule("V0")
def editing_a_growing_list(subject: Subject) -> Iterator[Fault]:
    """A gate that edits an `append` variable."""
    for (node, _name, caller), gate in subject.outlined_as(AsGate):
        for index, text in enumerate(() if caller else gate.editable):
            variable = subject.graph.variables.get(str(paths.parse(text)[0]))
            if variable and variable.merge == "append":
                yield Fault(
                    node,
                    _("%(id)s cannot edit %(key)s, to which writes only add.")
                    % {"id": node_name(node), "key": variable.key},
                    _("Copy it to an ordinary variable in a script, and put that in `editable`."),
                    (*node.place, "config", "editable", index),
                )


def _unknown_root(node: Node, read: Read, choices: str) -> Fault:
    message = _("%(id)s reads %(root)s in %(place)s, and nothing declares or writes it.")
    message %= {"id": node_name(node), "root": read.path[0], "place": key_name(read.place)}
    fix = _("Add it to `variables`, or write it in an earlier node.")
    return Fault(node, message, f"{fix} {choices}", read.place)
