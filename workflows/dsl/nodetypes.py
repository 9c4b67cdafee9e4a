"""What every node type declares about itself, and the registry of types."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

from workflows.dsl.fields import Model, Writes
from workflows.dsl.paths import Path

Group = Literal["action", "ai", "logic", "people", "other"]


@dataclass(frozen=True)
class Look:
    """How the designer offers a type. What is left out comes from its name, docstring and fields."""

    title: str = ""
    help: str = ""
    icon: str = "extension"
    """A Material Symbol's name."""
    group: Group = "other"
    starter: dict[str, Any] | None = None
    """The config that a new node starts with."""
    order: int = 9
    """Within its group, lowest first."""


class NodeType(Model):
    """A node's `config`. The subclass's fields and docstring are also its schema and its reference page."""

    type_name: ClassVar[str]
    look: ClassVar[Look] = Look()
    also_writes: ClassVar[tuple[str, ...]] = ()
    """Variables that no field names. `{id}` is the node's id."""

    def outputs(self, node_id: str) -> list[str]:
        """The variables that a step of this node writes."""
        named = [
            name
            for _key, value in self.marked(Writes)
            for name in (value if isinstance(value, dict) else [value])
        ]
        return [*named, *(name.format(id=node_id) for name in self.also_writes)]

    def schema_of(self, variable: str) -> dict[str, Any] | None:
        """The JSON Schema of what it writes to one of its outputs. Readers' keys are checked against it."""
        return None

    def routes(self) -> list[str] | None:
        """The route keys that it can choose from, if it is a condition."""
        return None

    def blocks(self) -> Iterator[tuple[Path, list[str]]]:
        """Each list of member ids, with its place in the config."""
        return iter(())

    def locals(self) -> list[str]:
        """The variables that exist only inside its blocks."""
        return []

    def calls(self) -> str | None:
        """The workflow that it runs: a code, or `code@version`."""
        return None


NODE_TYPES: dict[str, type[NodeType]] = {}

T = TypeVar("T", bound=type[NodeType])


def node_type(name: str) -> Callable[[T], T]:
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
