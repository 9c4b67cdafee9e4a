"""The navigation that members' pages and the admin share. Apps add to it from their `ready()`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from agent_platform.tenancy.identity import Identity

MAX_COUNTED = 99
"""A link shows any greater count as `99+`, so its source need count only one further."""


@dataclass(frozen=True, slots=True)
class Link:
    """A link in the navigation.

    `icon` names a Material Symbol, `count` is how many items wait there, and `hint` is a line for the home
    page.
    """

    title: str
    url: str
    icon: str = "description"
    count: int = 0
    hint: str = ""

    @property
    def badge(self) -> int | str:
        return f"{MAX_COUNTED}+" if self.count > MAX_COUNTED else self.count


@dataclass(frozen=True, slots=True)
class Section:
    """A group of links. Sections with the same title are merged, and the untitled one comes first."""

    title: str
    links: Sequence[Link]


Source = Callable[[Identity], Iterable[Section]]

_sources: list[Source] = []


def register(source: Source) -> None:
    """Add a function that returns the sections which a member may open. It runs for every page."""
    if source not in _sources:
        _sources.append(source)


def sections(identity: Identity | None) -> list[Section]:
    """Return a member's sections. The first is the untitled one, which alone may be empty."""
    links: dict[str, list[Link]] = {"": []}
    if identity is not None:
        for source in _sources:
            for section in source(identity):
                links.setdefault(section.title, []).extend(section.links)
    return [Section(title, found) for title, found in links.items() if found or not title]
