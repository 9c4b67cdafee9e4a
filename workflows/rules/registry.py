"""A rule is a function from the definition under review to what it finds there."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from tools.gateway import resolve
from tools.registry import Tool
from workflows.dsl.findings import Finding, Severity
from workflows.dsl.graph import Graph, Node
from workflows.dsl.paths import Path
from workflows.engine import pins
from workflows.nodes.tool import ToolNode

C = TypeVar("C")


class Use(NamedTuple):
    """A node's call of a tool, as its own step or as its undo."""

    node: Node
    tool: Tool
    args: Any
    place: Path
    """Where the arguments stand."""


@dataclass(frozen=True)
class Subject:
    """A definition under review. Its graph may be broken in any way."""

    identity: Identity
    graph: Graph
    found_in_reading: list[Finding]
    code: str | None
    """The code that it has, or would be saved under."""
    _tools: dict[str, Tool | None] = field(default_factory=dict)

    def reading_faults(self, rule_code: str) -> list["Fault"]:
        """Some faults show while the graph is being built. Their rules take them from here."""
        return [
            Fault(self.graph.nodes.get(each.node_id or ""), each.message, each.fix, each.path)
            for each in self.found_in_reading
            if each.rule == rule_code
        ]

    def nodes(self, kind: type[C]) -> list[tuple[Node, C]]:
        return [(node, node.config) for node in self.graph.nodes.values() if isinstance(node.config, kind)]

    def tool(self, name: str) -> Tool | None:
        if name not in self._tools:
            try:
                self._tools[name] = resolve(self.identity.tenant_id, name)
            except PlatformError:
                self._tools[name] = None
        return self._tools[name]

    def uses(self) -> Iterator[Use]:
        """The calls of tools that exist."""
        for node in self.graph.nodes.values():
            if isinstance(node.config, ToolNode) and (tool := self.tool(node.config.tool_id)):
                yield Use(node, tool, node.config.args, (*node.place, "config", "args"))
            undo = node.spec.compensation
            if undo and undo.compensate_ref and (tool := self.tool(undo.compensate_ref)):
                yield Use(node, tool, undo.before_image, (*node.place, "compensation", "before_image"))

    @cached_property
    def workflows(self) -> dict[str, Graph]:
        """The sub-workflows that it reaches, by reference, leaving out those that cannot run.

        Its own code means the definition under review, as it will once that is published.
        """
        found: dict[str, Graph | None] = {self.code: self.graph} if self.code else {}
        queue = [self.graph]
        for graph in queue:
            for _node, reference in graph.calls():
                if reference not in found:
                    found[reference] = called = self._load(reference)
                    queue += [called] if called else []
        return {reference: graph for reference, graph in found.items() if graph}

    def _load(self, reference: str) -> Graph | None:
        definition = pins.runnable(self.identity.tenant_id, reference)
        try:
            return pins.graph_of(definition) if definition else None
        except PlatformError:
            return None


@dataclass(frozen=True, slots=True)
class Fault:
    """What a rule finds. `path` leads from the top of the definition, and defaults to the node's place."""

    node: Node | None
    message: str
    fix: str
    path: Path | None = None
    severity: Severity | None = None
    """Where it differs from the rule's own."""


Check = Callable[[Subject], Iterable[Fault]]


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    severity: Severity
    finds: str
    check: Check


RULES: list[Rule] = []


def rule(code: str, severity: Severity = "ERROR") -> Callable[[Check], Check]:
    """Register a check. Its docstring says what it finds, for the manual. Checks may share a code."""

    def register(check: Check) -> Check:
        if not check.__doc__:
            raise TypeError(f"The rule {check.__module__}.{check.__name__} needs a docstring: users read it.")
        RULES.append(Rule(code, severity, " ".join(check.__doc__.split()), check))
        return check

    return register
