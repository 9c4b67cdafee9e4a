"""The types of what the designer is served: the language's contract, and the pick lists."""

from typing import Annotated, Any, NotRequired

from agent_platform.api.schemas import DescribedAs, TypedJson
from workflows.dsl.nodetypes import Group


class TypeEntry(TypedJson):
    type: str
    title: str
    description: str
    schema: dict[str, Any]
    """The JSON Schema of its config."""


class MembersSetting(TypedJson):
    key: str
    """The config key that lists the ids of a block's members."""
    many: bool
    """It holds a list of such lists."""


class OutputSetting(TypedJson):
    key: str
    """The config key that names the variable."""
    default: str | None


class OutputMapSetting(TypedJson):
    keysOf: str
    """The config key of an object whose keys are the variables."""


class FixedOutput(TypedJson):
    name: str
    """`{id}` stands for the node's id."""


DeclaredOutput = OutputSetting | OutputMapSetting | FixedOutput


class NodeTypeEntry(TypeEntry):
    icon: str
    """A Material Symbol's name."""
    group: Group
    """The palette's heading, which also decides its colour."""
    starter: dict[str, Any]
    """The config that a new node starts with."""
    block: MembersSetting | None
    hasInnerSteps: bool
    """Its step holds others in a run's trace, whether or not they are members."""
    takesRetry: bool
    """`retry` and `timeoutSeconds` have an effect on it. A block hands them on to its calls."""
    routes: list[list[str]]
    """The places of its route keys in the config, with `*` for each item of a list."""
    outputs: list[DeclaredOutput]


class TriggerTypeEntry(TypeEntry):
    supplies: dict[str, dict[str, Any]]
    """By config key: the schema of what it puts in the variable that the key names."""
    starter: dict[str, Any]
    """The config that a new trigger starts with."""


class Contract(TypedJson):
    nodes: list[NodeTypeEntry]
    triggers: list[TriggerTypeEntry]
    node: dict[str, Any]
    """The schema of a node's own keys, such as `retry`."""
    variable: dict[str, Any]
    settings: dict[str, Any]
    publicUrl: str
    """The server's address, as it is given to other systems."""


class PickListEntry(TypedJson):
    """One choice in a pick list. A plug-in's entries may have further keys."""

    name: str
    title: str
    description: str
    id: NotRequired[int]
    aliases: NotRequired[list[str]]
    """Other names by which a search finds it."""
    riskLevel: NotRequired[str]
    schema: NotRequired[dict[str, Any]]
    """The JSON Schema of what it takes."""
    outputSchema: NotRequired[dict[str, Any]]


PickList = list[Annotated[dict[str, Any], DescribedAs(PickListEntry)]]
