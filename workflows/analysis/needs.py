"""Lists the resources that a definition needs or makes, from what its parts declare."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_platform.resources import PINNED_KINDS, Part, Reference, kinds_named_by, references_in
from manifest.outline import PlannedCall
from tools.catalog import Catalog
from tools.references import references_of_call
from workflows.dsl import templates
from workflows.dsl.graph import Graph, Node
from workflows.dsl.nodetypes import NODE_TYPES, ToolUse
from workflows.dsl.paths import State


class Need(NamedTuple):
    """A resource that a definition names. The reference's place leads from the top of the definition."""

    node: Node | None
    """None for the trigger."""
    reference: Reference


def needs_of(graph: Graph, catalog: Catalog) -> Iterator[Need]:
    """Yield what the trigger, the nodes and their undos name. A sub-workflow is one need, and isn't entered.

    A reference's kind says what that resource needs in turn: see `ResourceKind.needs`.
    """
    yield from (Need(None, reference) for reference in references_of_trigger(graph))
    for node in graph.nodes.values():
        yield from (Need(node, reference) for reference, _use in references_of(node, catalog))


def references_of_trigger(graph: Graph) -> Iterator[Reference]:
    if graph.trigger and isinstance(graph.head.trigger, dict):
        yield from references_in(type(graph.trigger), graph.head.trigger.get("config"), ("trigger", "config"))


def references_of(node: Node, catalog: Catalog) -> Iterator[tuple[Reference, ToolUse | None]]:
    """Yield the references in a node's config, and those of each call that it may make, with that call."""
    config_at = (*node.place, "config")
    called, called_at = node.sub_workflow, config_at
    tools_at = {(*node.place, *use.tool_at) for use in node.tool_uses}
    for reference in references_in(type(node.config), node.spec.config, config_at):
        if called and reference.kind == "workflows" and reference.name == called.partition("@")[0]:
            called_at = reference.place
        elif reference.kind != "tools" or reference.place not in tools_at:
            yield reference, None
    if called:
        # The rules look into a sub-workflow's own nodes, so nothing more is asked of it here.
        yield Reference("workflows", called, "inspect", called_at, checked_by="V10"), None
    for use in node.tool_uses:
        yield from ((reference, use) for reference in _references_of_use(node, use, catalog))


def _references_of_use(node: Node, use: ToolUse, catalog: Catalog) -> Iterator[Reference]:
    tool_at = (*node.place, *use.tool_at)
    # A model is told when a call fails, and can answer without it.
    yield Reference("tools", use.tool, place=tool_at, optional=use.offered, checked_by="V1")
    tool = catalog.declared(use.tool)
    for each in references_of_call(tool, None if use.offered else use.args) if tool else ():
        place = (*node.place, *use.place_of(*each.place)) if each.place else tool_at
        parts = tuple(Part(name, (*node.place, *use.place_of(*keys))) for name, keys in each.parts)
        yield each._replace(place=place, parts=parts, optional=each.optional or use.offered)


def references_of_step(call: PlannedCall) -> Iterator[Reference]:
    """Yield the references of an outlined step: its tool's, or those of a node that writes by itself."""
    if call.tool:
        yield from references_of_call(call.tool, call.args)
    elif call.name in NODE_TYPES:
        yield from references_in(NODE_TYPES[call.name], call.args)


def pinned_in_config(node: Node, state: State | None = None) -> list[Reference]:
    """Return the references to pinned kinds in a node's own config, with templates filled in from `state`."""
    if not (PINNED_KINDS and node.spec.config):
        return []
    keys = {path[0] for path, kind in kinds_named_by(type(node.config)).items() if kind in PINNED_KINDS}
    config: dict[str, Any] = {key: value for key, value in node.spec.config.items() if key in keys}
    if state is not None:
        config = templates.resolve(config, state)
    return [each for each in references_in(type(node.config), config) if each.kind in PINNED_KINDS]
