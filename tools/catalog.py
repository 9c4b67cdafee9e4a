"""A tenant's tools: those of every source, with its overrides applied to the built-in ones.

A name means one tool. A built-in tool's name always means that tool, so finding it asks no other source.
A name that two other sources give means neither, and the admin's list of tools reports both kinds of clash.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from agent_platform.db.prepared import prepared
from agent_platform.errors import PlatformError, listing, suggestion
from agent_platform.tenancy.identity import Identity
from tools.models import ToolOverride
from tools.registry import BUILT_IN, TOOLS, Risk, Tool
from tools.sources import TOOL_SOURCES

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
"""The names that models' servers accept for a tool."""


class Catalog:
    """Asks each source about a name at most once, when first needed. Threads may share it."""

    def __init__(self, tenant_id: int) -> None:
        self.tenant_id = tenant_id
        self.sources = {name: source(tenant_id) for name, source in TOOL_SOURCES.items()}
        self._found: dict[str, list[Tool]] = {}
        self._effective: dict[str, Tool] = {}

    def declared(self, name: str) -> Tool | None:
        """Return the tool without its override, so that a built-in one costs no query."""
        if tool := self.sources[BUILT_IN].get(name):
            return tool
        found = self._candidates(name)
        return found[0] if len(found) == 1 else None

    def get(self, name: str) -> Tool | None:
        """Return the tool with its override. It may be disabled."""
        if name not in self._effective and (tool := self.declared(name)):
            self._effective[name] = (
                overridden(tool, self._overrides.get(name, {})) if tool.is_built_in else tool
            )
        return self._effective.get(name)

    def resolve(self, name: str, asker: Identity | None = None) -> Tool:
        """Return the tool as `get` does, or raise. Without an `asker`, only built-in names are suggested."""
        if tool := self.get(name):
            return tool
        if not (message := self.clash(name, asker) if asker else None):
            fix = suggestion(name, self.names_known_to(asker) if asker else TOOLS)
            message = _("There is no tool named %(name)s. %(fix)s") % {"name": name, "fix": fix}
        raise PlatformError("AGENT_TOOL_NOT_FOUND", message, status=404)

    def all(self) -> list[Tool]:
        """Return every tool, enabled or not, in the order of their names."""
        return list(filter(None, map(self.get, sorted(self._listed))))

    def is_known_to(self, identity: Identity, tool: Tool) -> bool:
        """Return whether this member may be shown the tool's name and parameters."""
        may_call = tool.enabled and all(map(identity.can, tool.permissions))
        return may_call or self.sources[tool.source].shows_all_to(identity)

    def names_known_to(self, identity: Identity) -> list[str]:
        tools = filter(None, map(self.declared, sorted(self._listed)))
        return [tool.name for tool in tools if self.is_known_to(identity, tool)]

    def clash(self, name: str, reader: Identity) -> str | None:
        """Return a sentence that says which sources give this name, if several do and the reader knows it."""
        found = self._candidates(name)
        if len(found) < 2 or not any(self.is_known_to(reader, tool) for tool in found):
            return None
        message = (
            _("%(name)s is the name of several tools (%(sources)s). Only the built-in one is used.")
            if any(tool.is_built_in for tool in found)
            else _(
                "%(name)s is the name of several tools (%(sources)s). None is used until only one is left."
            )
        )
        labels = [str(self.sources[tool.source].label) for tool in found]
        return message % {"name": name, "sources": listing(labels)}

    def clashes(self, reader: Identity) -> list[str]:
        return [clash for name in sorted(self._listed) if (clash := self.clash(name, reader))]

    def check_new_name(self, name: str) -> None:
        """Raise unless a source may add a tool of this name."""
        if not NAME.fullmatch(name):
            message = _("A key is a letter and then letters, digits, hyphens or underscores, 64 at most.")
            raise PlatformError("AGENT_TOOL_DEF_INVALID", message)
        if name.lower() in map(str.lower, TOOLS):
            message = _("%(key)s is the name of a built-in tool. Choose another key.")
        elif self._candidates(name):
            message = _("There is already a tool named %(key)s. Choose another key.")
        else:
            return
        raise PlatformError("AGENT_TOOL_KEY_TAKEN", message % {"key": name}, status=409)

    def _candidates(self, name: str) -> list[Tool]:
        if name not in self._found:
            found = (source.get(name) for source in self.sources.values())
            # MySQL may match a source's row in another case, and a name must mean the same on each database.
            self._found[name] = [tool for tool in found if tool and tool.name == name]
        return self._found[name]

    # Django's cached_property takes no lock, which a thread might wait for while holding the database's.
    @cached_property
    def _listed(self) -> list[str]:
        """List every source's tools once, and return their names."""
        found = defaultdict(list)
        for source in self.sources.values():
            for tool in source.all():
                found[tool.name].append(tool)
        self._found.update(found)
        return list(found)

    @cached_property
    def _overrides(self) -> dict[str, dict[str, Any]]:
        return dict(_overrides_of(self.tenant_id))


@prepared
def _overrides_of(tenant_id: int) -> QuerySet[ToolOverride, tuple[str, Any]]:
    return ToolOverride.rows.of(tenant_id).values_list("tool_name", "changes")


def overridden(tool: Tool, changes: dict[str, Any]) -> Tool:
    """Return the tool with an override applied. These five fields are all that an override can change."""
    if not changes:
        return tool
    return replace(
        tool,
        display_name=changes.get("display_name", tool.display_name),
        description=changes.get("description", tool.description),
        enabled=changes.get("enabled", tool.enabled),
        permissions=tuple(changes.get("permissions", tool.permissions)),
        shown_risk=Risk(changes.get("shown_risk", tool.shown_risk)),
    )
