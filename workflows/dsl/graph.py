"""The linked form of a definition: each node knows what follows it, and each block where it begins."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

from workflows.dsl import document, paths, templates
from workflows.dsl.document import Head, NodeSpec, Settings, Variable
from workflows.dsl.fields import Read, Text, Writes
from workflows.dsl.nodetypes import NodeType, ToolUse
from workflows.dsl.outlining import AsGate, AsStep, AsSubWorkflow, AsUnknownBlock, Outlining
from workflows.dsl.paths import Path
from workflows.dsl.triggers import TriggerType

CALL_SEGMENT = "#call"
"""The last part of the path of a block's first call. Later calls add their numbers."""


class Fail(NodeType):
    """The config of the step that an edge to FAIL leads to."""

    type_name = "fail"
    message: Text = ""


class Broken(NodeType):
    """Stands for a config that could not be read, so that one mistake isn't reported as many."""

    type_name = "broken"
    mentions: frozenset[str] = frozenset()
    """The strings in it, which may be variables that it writes or members that it holds."""

    def outputs(self, node_id: str) -> list[str]:
        return list(self.mentions)


class BlockCall(NodeType):
    """The config of the step in which a block makes one of the calls that it declares."""

    type_name = "tool"
    owner: Any
    """The block's config."""
    use: Any
    output: Annotated[str | None, Writes()]

    def tool_uses(self) -> Iterator[ToolUse]:
        yield self.use

    def reads(self) -> Iterator[Read]:
        """Yield those of the block's reads that fill in the call's arguments."""
        if (place := self.use.args_at) is not None:
            return (read for read in self.owner.reads() if read.place[: len(place)] == place)
        used = {each.path for _place, each in templates.placeholders(self.use.args)}
        return (read for read in self.owner.reads() if read.path in used)


@dataclass(eq=False, repr=False)
class Node:
    """A node of a definition, linked to the nodes that follow it and to those that it holds."""

    spec: NodeSpec
    config: NodeType
    place: Path = ()
    block: "Block | None" = None
    blocks: "list[Block]" = field(default_factory=list)
    next: "Node | None" = None
    cases: "dict[str, Node]" = field(default_factory=dict)
    default: "Node | None" = None
    on_error: "Node | None" = None
    call_of: "Node | None" = None
    """For the step of a block's call: that block, whose id, name and place it shares."""
    segment: str = ""
    """The last part of its steps' paths. It is its id, except for a block's call."""

    def __post_init__(self) -> None:
        self.segment = self.segment or self.spec.id

    @classmethod
    def implied(cls, node_id: str, config: NodeType) -> "Node":
        """Make a node that stands in no definition's `nodes`, such as the pause between two items."""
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
        """Return the node after a step that succeeded and chose this route, or none."""
        if route is None:
            return self.next or self.default
        return self.cases.get(route) or self.default or self.next

    def successors(self) -> "list[Node]":
        return [node for node in (self.next, *self.cases.values(), self.default, self.on_error) if node]

    def outputs(self) -> list[str]:
        """Return the variables that it may write, its error's included."""
        return [*self.config_outputs, self.error_variable] if self.on_error else [*self.config_outputs]

    @cached_property
    def config_outputs(self) -> tuple[str, ...]:
        """The variables that its step writes when it succeeds."""
        return tuple(self.config.outputs(self.id))

    @cached_property
    def config_reads(self) -> tuple[Read, ...]:
        """The paths that its fields read, with places from its config."""
        return tuple(self.config.reads())

    @cached_property
    def outlining(self) -> Outlining:
        outlining = self.config.outlined_as(self.id)
        # No declaration may hide a node's members from the manifest.
        hides_members = isinstance(outlining, AsStep | AsSubWorkflow) and any(self.config.blocks())
        return AsUnknownBlock() if hides_members else outlining

    @property
    def sub_workflow(self) -> str | None:
        """The workflow that it runs: a code, or `code@version`."""
        return self.outlining.reference if isinstance(self.outlining, AsSubWorkflow) else None

    @property
    def has_undo(self) -> bool:
        return (self.call_of or self).spec.compensation is not None

    def edits(self) -> list[str]:
        """Return the variables that an answer to it may change."""
        if not isinstance(self.outlining, AsGate):
            return []
        return list(dict.fromkeys(str(paths.parse(text)[0]) for text in self.outlining.editable))

    @cached_property
    def call_steps(self) -> "list[Node]":
        """The nodes of the calls that a block declares, in the order in which they are made.

        Each takes the block's `retry`, `timeoutSeconds` and built-in undo.
        """
        if isinstance(self.outlining, AsStep):
            return []
        undo = self.spec.compensation
        spec = self.spec.model_copy(
            update={"type": BlockCall.type_name, "compensation": undo if undo and undo.builtin else None}
        )
        uses = (use for use in self.config.tool_uses() if not use.offered)
        return [
            Node(
                spec,
                BlockCall.model_construct(owner=self.config, use=use, output=use.output),
                self.place,
                next=END,
                call_of=self,
                segment=f"{CALL_SEGMENT}{number if number > 1 else ''}",
            )
            for number, use in enumerate(sorted(uses, key=lambda use: not use.before_members), 1)
        ]

    def calls_made(self, *, before_members: bool) -> "list[Node]":
        """Return those of `call_steps` that come before its members, or those that come after."""
        return [step for step in self.call_steps if step.tool_uses[0].before_members == before_members]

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
        """Yield what its fields and its compensation read, with places from the top of the definition."""
        inside = self.place if isinstance(self.config, Fail) else (*self.place, "config")
        of_undo = self.spec.compensation.reads() if self.spec.compensation else ()
        for place, reads in (inside, self.config_reads), ((*self.place, "compensation"), of_undo):
            for read in reads:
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
        """Make a block of one implied node."""
        node = Node.implied(node_id, config)
        node.next = END
        return cls(node, [node])


@dataclass(eq=False)
class Graph:
    """A definition, read and linked."""

    head: Head
    settings: Settings = field(default_factory=Settings)
    trigger: TriggerType | None = None
    """None only if the definition has no trigger. One that cannot be read is a `BrokenTrigger`."""
    variables: dict[str, Variable] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)
    failures: list[Node] = field(default_factory=list)
    """One node for each edge to FAIL."""
    top: Block = field(default_factory=Block)

    @cached_property
    def tool_names(self) -> frozenset[str]:
        """The tools that its nodes and their compensations call."""
        return frozenset(use.tool for node in self.nodes.values() for use in node.tool_uses)

    def calls(self) -> Iterator[tuple[Node, str]]:
        """Yield each node that runs a sub-workflow, with that workflow's reference."""
        return ((node, reference) for node in self.nodes.values() if (reference := node.sub_workflow))
