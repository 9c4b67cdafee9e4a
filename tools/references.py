"""The resources that a tool's call names, and the bindings that pin them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from agent_platform.resources import KINDS, PINNED_KINDS, Inventory, Reference, kinds_named_by, references_in
from tools.bindings import Approved, Binding, verify
from tools.registry import Risk, Tool


def references_of_call(tool: Tool, args: Any) -> Iterator[Reference]:
    """Yield what a call needs or makes. Places lead from `args`, and are empty for the tool's own needs."""
    read_only = tool.risk is Risk.READ_ONLY
    yield from (each._replace(read_only=read_only) for each in tool.needs)
    if tool.args_model:
        yield from references_in(tool.args_model, args, read_only=read_only)


def pinned_references(tool: Tool, args: Any) -> list[Reference]:
    """Return a write's references to the kinds that are pinned. For any other call that costs nothing."""
    if not PINNED_KINDS or tool.risk is Risk.READ_ONLY:
        return []
    named = kinds_named_by(tool.args_model).values() if tool.args_model else ()
    if not tool.needs and PINNED_KINDS.isdisjoint(named):
        return []
    return [each for each in references_of_call(tool, args) if each.kind in PINNED_KINDS]


def bindings_of(inventory: Inventory, references: Iterable[Reference]) -> Iterator[Binding]:
    """Yield the present settings of the resources that these references to pinned kinds name."""
    for reference in references:
        if reference.templated:
            continue
        kind = KINDS[reference.kind]
        # A slash would make it a part of another binding.
        name = f"{kind.singular}:{kind.key_of(reference.name)[1]}".replace("/", "%2F")
        row = inventory.find(kind.name, reference.name)
        yield Binding(name) if row is None else Binding.of(name, kind.settings(row))


def verify_resources(
    tenant_id: int, references: list[Reference], pinned: Mapping[str, str], approvals: Sequence[Approved]
) -> None:
    """Fail with PLAN_CHANGED unless the resources are as the run's start and its gates found them."""
    for binding in bindings_of(Inventory(tenant_id), references):
        verify(binding, pinned, approvals)


def digests_after(tenant_id: int, references: list[Reference]) -> dict[str, str]:
    """Return the new digests of the resources that a write has just made or changed, by name."""
    altered = (each for each in references if each.alters)
    return {binding.name: binding.digest for binding in bindings_of(Inventory(tenant_id), altered)}
