"""The registry of the sources that a tenant's tools come from. An app declares its own in its `toolset`:

@tool_source("shop")
class ShopTools(ToolSource):
    label = _("Shop")

    def get(self, name): ...
    def all(self): ...

`schema_tools.py` builds a source's tools, and `catalog.py` puts all the sources together.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import ClassVar, TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agent_platform.tenancy.identity import Identity
from tools.registry import BUILT_IN, TOOLS, Tool

QUERY, UPDATE = "agent:tool:query", "agent:tool:update"


class ToolSource(ABC):
    """Finds and lists one tenant's tools of one origin.

    An instance serves one request, or one second of a run, so it may cache what it reads. Threads may share
    it. It may be asked inside a transaction, so it reads the database and never the network.
    """

    name: ClassVar[str]
    label: ClassVar[StrOrPromise]
    """Marks its tools in the admin's list."""

    def __init__(self, tenant_id: int) -> None:
        self.tenant_id = tenant_id

    @abstractmethod
    def get(self, name: str) -> Tool | None:
        """Return the tool of exactly this name, enabled or not, or None if this source has none."""

    @abstractmethod
    def all(self) -> Iterable[Tool]:
        """Return every tool that `get` would find."""

    def shows_all_to(self, identity: Identity) -> bool:
        """Return whether this member may know of all its tools, and not only of those that they may call."""
        return identity.can(QUERY)

    def admin_urls(self, identity: Identity) -> Mapping[str, str]:
        """Return the page where each tool is managed, by name, if this member may open it."""
        return {}


S = TypeVar("S", bound=type[ToolSource])

_sources: dict[str, type[ToolSource]] = {}
TOOL_SOURCES: Mapping[str, type[ToolSource]] = MappingProxyType(_sources)


def tool_source(name: str) -> Callable[[S], S]:
    """Register a subclass of `ToolSource` under this name."""

    def register(source: S) -> S:
        if name in _sources:
            raise ImproperlyConfigured(f"{_sources[name].__module__} has a tool source named {name} too.")
        if not hasattr(source, "label"):
            raise ImproperlyConfigured(f"The tool source {name} needs a label.")
        source.name, _sources[name] = name, source
        return source

    return register


@tool_source(BUILT_IN)
class BuiltInTools(ToolSource):
    """The functions under `@tool`, a plug-in's included. They are the same in every tenant."""

    label = _("Built-in")

    def get(self, name: str) -> Tool | None:
        return TOOLS.get(name)

    def all(self) -> Iterable[Tool]:
        return TOOLS.values()

    def shows_all_to(self, identity: Identity) -> bool:
        return True

    def admin_urls(self, identity: Identity) -> Mapping[str, str]:
        names = TOOLS if identity.can(UPDATE) else ()
        return {name: reverse("admin:tools_override", args=[name]) for name in names}
