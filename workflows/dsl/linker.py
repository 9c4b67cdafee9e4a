"""Puts nodes into their blocks and joins them by their edges, noting whatever doesn't fit."""

from itertools import pairwise

from agent_platform.errors import listing
from agent_platform.i18n import gettext as _
from workflows.dsl import document
from workflows.dsl.document import Edge
from workflows.dsl.findings import Finding, Suggester, node_name
from workflows.dsl.graph import END, Block, Broken, Fail, Graph, Node
from workflows.dsl.nodetypes import NodeType
from workflows.dsl.paths import Path


def link(graph: Graph, edges: list[tuple[Path, Edge]]) -> list[Finding]:
    linker = _Linker(graph)
    linker.gather_blocks()
    for place, edge in edges:
        linker.add_edge(edge, place)
    linker.close_blocks()
    return linker.findings


class _Linker:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.findings: list[Finding] = []
        self.suggest = Suggester()
        self.start = Node(END.spec.model_copy(update={"id": document.START}), NodeType(), block=graph.top)
        self.order: dict[Node, int] = {}
        self.exits: set[tuple[Node, bool]] = set()
        self.perhaps_members = {
            name
            for node in graph.nodes.values()
            if isinstance(node.config, Broken)
            for name in node.config.mentions
        }

    def report(self, rule: str, node: Node | None, place: Path, message: str, fix: str) -> None:
        node_id = node.id if node and node is not self.start else None
        self.findings.append(Finding(rule, place, message, fix, node_id))

    def named(self, name: str, place: Path, by: Node | None, *endpoints: str) -> Node | None:
        if name not in self.graph.nodes:
            message = _("There is no node %(id)s.") % {"id": name[:100]}
            if name.upper() in endpoints:
                fix = self.suggest(name.upper(), [name.upper()])
            else:
                fix = self.suggest(name, self.graph.nodes)
                if endpoints:
                    fix += " " + _("It may also be %(names)s.") % {"names": _(" or ").join(endpoints)}
            self.report("V0", by, place, message, fix)
        return self.graph.nodes.get(name)

    def gather_blocks(self) -> None:
        for owner in self.graph.nodes.values():
            for key, ids in owner.config.blocks():
                block = Block(owner=owner)
                owner.blocks.append(block)
                for index, name in enumerate(ids):
                    self.add_member(block, name, (*owner.place, "config", *key, index))
        for node in self.graph.nodes.values():
            if node.block is None:
                node.block = self.graph.top
                self.graph.top.members.append(node)

    def add_member(self, block: Block, name: str, place: Path) -> None:
        node = self.named(name, place, block.owner)
        if node and node.block:
            message = _("%(id)s is listed in a block twice.") % {"id": node_name(node)}
            self.report(
                "V0", node, place, message, _("A node belongs to one block. Make a copy with its own id.")
            )
        elif node:
            node.block = block
            self.order[node] = len(block.members)
            block.members.append(node)

    def add_edge(self, edge: Edge, place: Path) -> None:
        is_start = edge.source == document.START
        source = self.start if is_start else self.named(edge.source, (*place, "from"), None, document.START)
        if source is None or not self.may_leave(source, edge, place):
            return
        if edge.type == "conditional":
            for key, name in (edge.cases or {}).items():
                source.cases[key] = self.target(source, name, edge, place, "cases", key)
            if edge.default is not None:
                source.default = self.target(source, edge.default, edge, place, "default")
        elif edge.type == "error":
            source.on_error = self.target(source, edge.to or "", edge, place, "to")
        else:
            source.next = self.target(source, edge.to or "", edge, place, "to")

    def may_leave(self, source: Node, edge: Edge, place: Path) -> bool:
        """Return whether the source may have this edge, and report it if not."""
        names = {"id": node_name(source)}
        is_error = edge.type == "error"
        if is_error and source is self.start:
            self.report("V0", None, place, _("Start cannot fail."), _("Remove this connection."))
            return False
        if (source, is_error) in self.exits:
            message = (
                _("%(id)s has two ways out on error.") if is_error else _("%(id)s has two ordinary ways out.")
            )
            fix = _("Keep one. To run both, use `parallel`; to choose, use `condition.rule`.")
            self.report("V34", source, place, message % names, fix)
            return False
        self.exits.add((source, is_error))
        if (
            edge.type == "conditional"
            and source.config.routes() is None
            and not isinstance(source.config, Broken)
        ):
            message = _("%(id)s has connections for routes, and it chooses no route.") % names
            self.report(
                "V25", source, place, message, _("Put `condition.rule` after it, and start them there.")
            )
        return True

    def target(self, source: Node, name: str, edge: Edge, place: Path, *key: str) -> Node:
        """Return the node that an edge leads to. An invalid target is reported, and counts as END."""
        if name == document.END:
            return END
        if name == document.FAIL:
            failure = Node.implied(document.FAIL, Fail(message=edge.message))
            failure.place, failure.block = place, source.block
            self.graph.failures.append(failure)
            return failure
        node = self.named(name, (*place, *key), source, document.END, document.FAIL)
        if node is None:
            return END
        names = {"source": node_name(source), "target": node_name(node)}
        if node.block is not source.block:
            message = _("The connection from %(source)s to %(target)s crosses the border of a block.") % names
            fix = _("Connect it within its block. From outside, connect to the block itself.")
            self.report("V0", source, (*place, *key), message, fix)
            return END
        if source in self.order and self.order[node] <= self.order[source]:
            message = _("The connection from %(source)s to %(target)s leads backwards in its block.") % names
            fix = _("Connect it to a later node or to the end. To repeat, use `iteration` with `until`.")
            self.report("V38", source, (*place, *key), message, fix)
            return END
        return node

    def close_blocks(self) -> None:
        """Link each member that has no edge to the next in its list, and report other nodes without one."""
        for node in self.graph.nodes.values():
            for block in node.blocks:
                block.entry = next(iter(block.members), END)
                for member, following in pairwise([*block.members, END]):
                    if (member, False) not in self.exits:
                        member.next = following
        self.graph.top.entry = self.start.next or next(iter(self.start.cases.values()), END)
        if self.graph.nodes and (self.start, False) not in self.exits:
            fix = _("Connect Start to the first of: %(ids)s.") % {
                "ids": listing(map(node_name, self.graph.top.members))
            }
            self.report("V0", None, ("edges",), _("Start leads nowhere."), fix)
        for node in self.graph.top.members:
            if (node, False) not in self.exits and node.id not in self.perhaps_members:
                message = _("%(id)s leads nowhere, so there is no way from it to End.") % {
                    "id": node_name(node)
                }
                self.report("V0", node, node.place, message, _("Connect it to the next node or to End."))
