"""Rules about the shape of the graph."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import listing
from workflows.dsl.findings import Suggester, key_name, node_name
from workflows.dsl.graph import END, Broken, Graph, Node
from workflows.dsl.nesting import too_deep
from workflows.interpreter.flows import BlockNode
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject

T = TypeVar("T")


@rule("V0")
def broken_structure(subject: Subject) -> list[Fault]:
    """A broken structure: no nodes, a bad or repeated id, an unknown type, an invalid config, an edge to
    nowhere or out of its block, or no way from START to END."""
    return subject.reading_faults("V0")


@rule("V0")
def nested_too_deep(subject: Subject) -> Iterator[Fault]:
    """Blocks and sub-workflows nested past the limit."""
    node = too_deep(subject.graph, subject.workflows, settings.AGENT_MAX_NESTING)
    if node and not _call_cycle(subject):
        yield Fault(
            node,
            _("Under %(id)s, blocks and sub-workflows nest deeper than the limit of %(limit)d.")
            % {"id": node_name(node), "limit": settings.AGENT_MAX_NESTING},
            _("Move some of the work out of the innermost block."),
        )


@rule("V18")
def unreachable(subject: Subject) -> Iterator[Fault]:
    """A node that cannot be reached."""
    graph = subject.graph
    # Any id in a broken block's config may be a member, and the block has a finding already.
    mentioned = [name for _node, broken in subject.nodes(Broken) for name in broken.mentions]
    queue = [graph.top.entry, *(graph.nodes[name] for name in mentioned if name in graph.nodes)]
    reached = set(queue)
    for node in queue:
        for following in _successors(node):
            if following not in reached:
                reached.add(following)
                queue.append(following)
    for node in graph.nodes.values():
        if node not in reached:
            message = _("%(id)s cannot be reached from Start.") % {"id": node_name(node)}
            yield Fault(node, message, _("Connect a node to it, move it into a block, or delete it."))


@rule("V25")
def conditional_edge_without_a_route(subject: Subject) -> list[Fault]:
    """A conditional edge from a node that makes no route."""
    return subject.reading_faults("V25")


@rule("V33")
def route_without_a_case(subject: Subject) -> Iterator[Fault]:
    """A route key with no case."""
    for node in subject.graph.nodes.values():
        routes = node.config.routes() or []
        if missing := [route for route in routes if route not in node.cases and not node.default]:
            yield Fault(
                node,
                _("%(id)s can choose %(routes)s, and no connection says where that leads.")
                % {"id": node_name(node), "routes": listing(missing)},
                _("Connect each of its routes: %(routes)s.") % {"routes": listing(routes)},
            )


@rule("V33")
def case_without_a_route(subject: Subject) -> Iterator[Fault]:
    """A case that no route leads to, while a route takes the edge's `default`; else it is a warning."""
    suggest = Suggester()
    for node in subject.graph.nodes.values():
        routes = node.config.routes() or []
        caseless = [route for route in routes if route not in node.cases]
        if not routes or (caseless and not node.default):
            continue
        for case in node.cases:
            if case not in routes:
                message = _("%(id)s has a connection for the route %(case)s, which it never chooses.")
                message %= {"id": node_name(node), "case": case[:100]}
                fix = suggest(case, caseless) if caseless else _("Remove this connection.")
                yield Fault(node, message, fix, severity=None if caseless else "WARNING")


@rule("V34")
def two_edges_of_one_kind(subject: Subject) -> list[Fault]:
    """Two ordinary edges, or two error edges, from one node."""
    return subject.reading_faults("V34")


@rule("V38")
def cycle_of_nodes(subject: Subject) -> Iterator[Fault]:
    """A cycle among nodes."""
    yield from subject.reading_faults("V38")
    if cycle := _cycle({node: _successors(node) for node in subject.graph.nodes.values()}):
        yield Fault(
            cycle[0],
            _("These nodes form a cycle: %(ids)s.")
            % {"ids": _cycle_in_words([node_name(node) for node in cycle])},
            _("Remove a connection. To repeat, use `iteration` with `until`."),
        )


@rule("V38")
def cycle_of_workflows(subject: Subject) -> Iterator[Fault]:
    """A cycle among sub-workflows."""
    if cycle := _call_cycle(subject):
        caller = next((node for node, reference in subject.graph.calls() if reference in cycle), None)
        yield Fault(
            caller,
            _("These workflows call each other in a cycle: %(codes)s.") % {"codes": _cycle_in_words(cycle)},
            _("Remove one of the calls."),
        )


@rule("V40", "WARNING")
def unknown_key(subject: Subject) -> list[Fault]:
    """An unknown key."""
    return subject.reading_faults("V40")


@rule("V40", "WARNING")
def step_keys_on_a_block(subject: Subject) -> Iterator[Fault]:
    """`retry` or `timeoutSeconds` on a block, where it has no effect."""
    for node, config in subject.nodes(BlockNode):  # type: ignore[type-abstract]
        for key, value in ("retry", node.spec.retry), ("timeoutSeconds", node.spec.timeout_seconds):
            if value is not None and not any(config.tool_uses()):  # A block hands them on to its calls.
                message = _("%(key)s has no effect on %(id)s, which holds other steps.") % {
                    "key": key_name((key,)),
                    "id": node_name(node),
                }
                yield Fault(node, message, _("Put it on the steps inside."), (*node.place, key))


def _successors(node: Node) -> list[Node]:
    return [each for each in (*node.successors(), *(block.entry for block in node.blocks)) if each is not END]


def _call_cycle(subject: Subject) -> list[str]:
    return _cycle({name: _sub_workflows(graph) for name, graph in subject.workflows.items()})


def _sub_workflows(graph: Graph) -> list[str]:
    return [reference for _node, reference in graph.calls()]


def _cycle(successors: dict[T, list[T]]) -> list[T]:
    try:
        TopologicalSorter(successors).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def _cycle_in_words(names: list[str]) -> str:
    return " → ".join(names if len(names) <= 12 else [*names[:10], "…", names[-1]])
