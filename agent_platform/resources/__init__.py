"""A tenant's resources: the named things that a definition can use, such as forms, secrets and models.

`kinds` is the registry, `fields` finds the names in a config or in a tool's arguments, and `inventory`
looks those names up. The designer's pick lists, the planner's prompt, validation, pinning and copying all
work from these three. So do `used_by`, which lists what uses a resource, and `protection`, which refuses to
delete or break one that is needed.
"""

from agent_platform.resources.fields import kinds_named_by, references_in
from agent_platform.resources.inventory import Inventory
from agent_platform.resources.kinds import (
    KINDS,
    PINNED_KINDS,
    ArgumentSchema,
    Entry,
    ResourceKind,
    ResultSchema,
    resource_kind,
)
from agent_platform.resources.references import Part, Reference

__all__ = [
    "KINDS",
    "PINNED_KINDS",
    "ArgumentSchema",
    "Entry",
    "Inventory",
    "Part",
    "Reference",
    "ResourceKind",
    "ResultSchema",
    "kinds_named_by",
    "references_in",
    "resource_kind",
]
