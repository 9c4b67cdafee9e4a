"""The declarations that every node type makes about itself, and the registry of types."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar

from workflows.dsl.fields import Model, Writes
from workflows.dsl.outlining import AsStep, Outlining
from workflows.dsl.paths import Path

Group = Literal["action", "ai", "logic", "people", "other"]


@dataclass(frozen=True)
class Look:
    """A type's entry in the designer's palette. Defaults come from its name, docstring and fields."""

    title: str = ""
    help: str = ""
    icon: str = "extension"
    """A Material Symbol's name."""
    group: Group = "other"
    starter: dict[str, Any] | None = None
    """The config that a new node starts with."""
    order: int = 9
    """Within its group, lowest first."""


@dataclass(frozen=True, slots=True)
class ToolUse:
    """A call of a tool that a node may make.

    A node type gives places from its config. `Node.tool_uses` gives them from the node.
    """

    tool: str
    """The tool's name."""
    args: Any = field(default_factory=dict)
    """The template of its arguments. A step puts `Unknown` in place of a value that it computes."""
    tool_at: Path = ()
    """The place of the tool's name. It is the config itself where the type always calls the same tool."""
    args_at: Path | None = None
    """The place of the arguments, or None where the type puts them together."""
    output: str | None = None
    """The variable that receives the tool's result as it is."""
    offered: bool = False
    """A model decides whether to call it, and with what. The tool must be read-only."""
    before_members: bool = False
    """For a block: the call is made before its members run, and not after."""
    is_undo: bool = False
    """It is the node's `compensation`."""

    def place_of(self, *argument: str | int) -> Path:
        """Return the place of an argument, or of all. Those that have none are laid at the tool's name."""
        return self.tool_at if self.args_at is None else (*self.args_at, *argument)


class NodeType(Model):
    """A node's `config`. The subclass's fields and docstring are also its schema and its reference page."""

    type_name: ClassVar[str]
    look: ClassVar[Look] = Look()
    also_writes: ClassVar[tuple[str, ...]] = ()
    """Variables that no field names. `{id}` is the node's id."""
    code_key: ClassVar[str] = ""
    """The key of its config that holds code, where braces are no placeholders."""

    @property
    def may_write_itself(self) -> bool:
        """Whether its own code may change something, other than by a call that it declares."""
        return False

    def outlined_as(self, node_id: str) -> Outlining:
        """Return how the manifest and the rules are to follow it."""
        return AsStep()

    def paths_in_code(self) -> Sequence[Path] | None:
        """Return the paths that it may read besides those in its fields, or None if it may read any."""
        return ()

    def outputs(self, node_id: str) -> list[str]:
        """Return the variables that a step of this node writes."""
        named = [
            name
            for _key, value in self.marked(Writes)
            for name in (value if isinstance(value, dict) else [value])
        ]
        return [*named, *(name.format(id=node_id) for name in self.also_writes)]

    def schema_of(self, variable: str) -> dict[str, Any] | None:
        """Return the JSON Schema of one of its outputs, against which readers' keys are checked."""
        return None

    def tool_uses(self) -> Iterator[ToolUse]:
        """Yield each call of a tool that it may make."""
        return iter(())

    def routes(self) -> list[str] | None:
        """Return the route keys that it can choose from, if it is a condition."""
        return None

    def blocks(self) -> Iterator[tuple[Path, list[str]]]:
        """Yield each list of member ids, with its place in the config."""
        return iter(())

    def locals(self) -> list[str]:
        """Return the variables that exist only inside its blocks."""
        return []


NODE_TYPES: dict[str, type[NodeType]] = {}

T = TypeVar("T", bound=type[NodeType])


def node_type(name: str) -> Callable[[T], T]:
    """Return a class decorator that registers a node type under this name."""

    def register(cls: T) -> T:
        if name in NODE_TYPES:
            raise TypeError(f"The node type {name} is already registered by {NODE_TYPES[name].__module__}.")
        if not cls.__doc__:
            raise TypeError(f"The node type {name} needs a docstring: users read it.")
        if cls.__abstractmethods__:
            raise TypeError(f"The node type {name} must define {', '.join(sorted(cls.__abstractmethods__))}.")
        cls.type_name = name
        NODE_TYPES[name] = cls
        return cls

    return register
