"""A definition, linked: each node knows what follows it, and each block where it begins."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from workflows.dsl import document
from workflows.dsl.document import Head, NodeSpec, Settings, Variable
from workflows.dsl.fields import Read, Text
from workflows.dsl.nodetypes import NodeType, ToolUse
from workflows.dsl.paths import Path
from workflows.dsl.triggers import TriggerType


class Fail(NodeType):
    """Where an edge to FAIL leads."""

    type_name = "fail"
    message: Text = ""


class Broken(NodeType):
    """Stands for a config that could not be read, so that one mistake isn't reported as many."""

    type_name = "broken"
    mentions: frozenset[str] = frozenset()
    """The strings in it, which may be variables that it writes or members that it holds."""

    def outputs(self, node_id: str) -> list[str]:
        return list(self.mentions)


@dataclass(eq=False, repr=False)
class Node:
    spec: NodeSpec
    config: NodeType
    place: Path = ()
    block: "Block | None" = None
    blocks: "list[Block]" = field(default_factory=list)
    next: "Node | None" = None
    cases: "dict[str, Node]" = field(default_factory=dict)
    default: "Node | None" = None
    on_error: "Node | None" = None

    @classmethod
    def implied(cls, node_id: str, config: NodeType) -> "Node":
        """A node that stands in no definition's `nodes`, such as the pause between two items."""
        return cls(NodeSpec.model_construct(id=node_id, type=config.type_name), config)

    def __repr__(self) -> str:
        return f"<Node {self.id}>"

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def label(self) -> str:
        return self.spec.name or self.id

    @property
    def error_variable(self) -> str:
        return f"{self.id}_error"

    def follow(self, route: str | None) -> "Node | None":
        """What comes after a step that succeeded and chose this route, or none."""
        if route is None:
            return self.next or self.default
        return self.cases.get(route) or self.default or self.next

    def successors(self) -> "list[Node]":
        return [node for node in (self.next, *self.cases.values(), self.default, self.on_error) if node]

    def outputs(self) -> list[str]:
        return self.config.outputs(self.id) + ([self.error_variable] if self.on_error else [])

    @cached_property
    def tool_uses(self) -> list[ToolUse]:
        """The calls that its type declares, and then its compensation's, with places from the node."""
        uses = [
            replace(
                use,
                tool_at=("config", *use.tool_at),
                args_at=None if use.args_at is None else ("config", *use.args_at),
            )
            for use in self.config.tool_uses()
        ]
        if (undo := self.spec.compensation) and undo.compensate_ref:
            places = ("compensation", "compensate_ref"), ("compensation", "before_image")
            uses.append(ToolUse(undo.compensate_ref, undo.before_image, *places, is_undo=True))
        return uses

    def reads(self) -> Iterator[Read]:
        """What it reads, with places from the top of the definition."""
        inside = self.place if isinstance(self.config, Fail) else (*self.place, "config")
        for place, model in (inside, self.config), ((*self.place, "compensation"), self.spec.compensation):
            for read in model.reads() if model else ():
                yield Read((*place, *read.place), read.path, read.optional, read.operator)


END = Node(NodeSpec.model_construct(id=document.END, type="end"), NodeType())


@dataclass(eq=False)
class Block:
    """Nodes with one path through them: the top level, a parallel branch or an iteration's body."""

    entry: Node = END
    members: list[Node] = field(default_factory=list)
    owner: Node | None = None

    @classmethod
    def of(cls, node_id: str, config: NodeType) -> "Block":
        """A block of one implied node."""
        node = Node.implied(node_id, config)
        node.next = END
        return cls(node, [node])


@dataclass(eq=False)
class Graph:
    head: Head
    settings: Settings = field(default_factory=Settings)
    trigger: TriggerType | None = None
    """None only if the definition has no trigger. One that cannot be read is a `BrokenTrigger`."""
    variables: dict[str, Variable] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)
    failures: list[Node] = field(default_factory=list)
    """One node for each way to FAIL."""
    top: Block = field(default_factory=Block)

    def calls(self) -> Iterator[tuple[Node, str]]:
        return ((node, reference) for node in self.nodes.values() if (reference := node.config.calls()))
