"""The designer's pick lists: the names that a definition can use, as far as a member may know them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from django.utils.translation import gettext

from agent_platform.hints import Translate, form_schema, summary
from agent_platform.resources import KINDS, Entry, ResourceKind
from agent_platform.tenancy.identity import Identity
from tools import gateway
from tools.catalog import Catalog
from tools.registry import TOOLS, Tool
from workflows.designer.node_schemas import tool_title

Source = Callable[[Identity], Iterable[Entry]]

_SOURCES: dict[str, Source] = {}


def catalog(name: str) -> Callable[[Source], Source]:
    """Register a pick list, which `Hint(names=name)` then offers. A kind of resource has one already."""
    return lambda source: _SOURCES.setdefault(name, source)


def entry(name: str, title: str = "", description: str = "", **more: Any) -> Entry:
    return {"name": name, "title": title or name, "description": description, **more}


def of(identity: Identity) -> dict[str, list[Entry]]:
    """Return every pick list, by name."""
    sources = {name: partial(_resources, kind) for name, kind in KINDS.items()} | _SOURCES
    return {name: list(source(identity)) for name, source in sources.items()}


def _resources(kind: ResourceKind[Any], identity: Identity) -> Iterator[Entry]:
    return (entry(kind.name_of(row), **kind.pick_entry(identity, row)) for row in kind.known_to(identity))


@catalog("tools")
def tools(identity: Identity) -> Iterator[Entry]:
    """List the tools that the member may call, and all built-in ones: any reader needs their forms."""
    built_in = map(Catalog(identity.tenant_id).resolve, TOOLS)
    others = [tool for tool in gateway.available(identity) if not tool.is_built_in]
    return (describe_tool(tool) for tool in [*built_in, *others] if tool.enabled)


def describe_tool(tool: Tool, translate: Translate = gettext) -> Entry:
    """Return a tool's entry in its pick list. Words that the tenant wrote are not translated."""
    title, description = tool_title(tool, translate), tool.description
    if tool.is_built_in and description == tool.declared.description:
        description = translate(summary(description))
    schema = form_schema(tool.args_model, translate) if tool.args_model else tool.args_schema
    facts = {"riskLevel": tool.risk.value, "schema": schema, "outputSchema": tool.result_schema}
    return entry(tool.name, title, description, **facts)
