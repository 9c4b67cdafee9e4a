"""Lists the resources that a definition needs or makes, from what its parts declare."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from agent_platform.resources import Reference, references_in
from tools.catalog import Catalog
from tools.registry import Risk
from workflows.dsl.document import Compensation
from workflows.dsl.graph import Graph, Node
from workflows.nodes.tool import ToolNode


class Need(NamedTuple):
    """A resource that a definition names. The reference's place leads from the top of the definition."""

    node: Node | None
    """None for the trigger."""
    reference: Reference

    @property
    def in_undo(self) -> bool:
        return self.node is not None and self.reference.place[len(self.node.place)] == "compensation"


def needs_of(graph: Graph, catalog: Catalog) -> Iterator[Need]:
    """Yield what the trigger, the nodes and their undos name. A sub-workflow is one need, and isn't entered.

    A reference's kind says what that resource needs in turn: see `ResourceKind.needs`.
    """
    if graph.trigger and isinstance(graph.head.trigger, dict):
        config = graph.head.trigger.get("config")
        for reference in references_in(type(graph.trigger), config, ("trigger", "config")):
            yield Need(None, reference)
    for node in graph.nodes.values():
        yield from (Need(node, reference) for reference in references_of(node, catalog))


def references_of(node: Node, catalog: Catalog) -> Iterator[Reference]:
    """Yield the references in a node's config, in its undo, and in the arguments that it gives to tools."""
    called = node.config.calls()
    for reference in references_in(type(node.config), node.spec.config, (*node.place, "config")):
        # The field holds a sub-workflow's code, and the node may add a version.
        yield replace(reference, name=called) if called and reference.kind == "workflows" else reference
    if undo := node.spec.compensation:
        named = {"compensate_ref": undo.compensate_ref}
        yield from references_in(Compensation, named, (*node.place, "compensation"))
    calls = [(undo.compensate_ref, undo.before_image, ("compensation", "before_image"))] if undo else []
    if isinstance(node.config, ToolNode):
        calls.insert(0, (node.config.tool_id, node.config.args, ("config", "args")))
    for name, args, place in calls:
        if tool := catalog.declared(name or ""):
            yield from (replace(each, place=(*node.place, *place)) for each in tool.needs)
            if tool.args_model:
                reads = tool.risk is Risk.READ_ONLY
                yield from references_in(tool.args_model, args, (*node.place, *place), read_only=reads)
