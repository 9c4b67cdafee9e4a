"""Origins: the reads of rows that a value derives from.

An origin has the shape of its value as far as that is known, so that taking a part of the value takes a part
of the origin. It is None for a value that derives from no row, a RowRead for a page or a row as it was read,
a dict or a list for a value that was put together from parts, and a tuple for one computed from several.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, TypeAlias

from workflows.dsl import templates
from workflows.dsl.paths import Path

Origin: TypeAlias = "RowRead | dict[str, Origin] | list[Origin] | tuple[Origin, ...] | None"

_CONSTANT_KEYS = ("id", "creator", "create_time")


@dataclass(frozen=True, eq=False)
class RowRead:
    """A read of one row, or of a list of rows, from a form."""

    form_code: str
    value: Any
    path: str
    """The path of the step that read it. Empty for the row in a trigger's payload."""
    number: int
    """Its place among the run's reads and writes."""
    search: dict[str, Any] | None = None
    """The arguments of the search, where the value lists all the rows that matched."""

    @cached_property
    def rows(self) -> dict[Any, dict[str, Any]]:
        return {row.get("id"): row for row in (self.value if isinstance(self.value, list) else [self.value])}


def blend(origins: Iterable[Origin]) -> Origin:
    """Return the origin of a value that is computed from values with these origins."""
    return tuple(each for each in origins if each) or None


def part(origin: Origin, key: str | int) -> Origin:
    """Return the origin of what a value holds under this key or index."""
    match origin, key:
        case RowRead(value=list() as rows), int(index) if -len(rows) <= index < len(rows):
            return replace(origin, value=rows[index], search=None)
        case RowRead(value=dict()), _ if key in _CONSTANT_KEYS:
            return None
        case dict() as parts, _:
            return parts.get(key)
        case list() as items, int(index):
            return items[index] if -len(items) <= index < len(items) else None
        case tuple() | None, _:
            return origin
    return (origin,)


def at(path: Path, variables: Callable[[str], Origin]) -> Origin:
    return reduce(part, path[1:], variables(str(path[0])))


def of_template(template: Any, variables: Callable[[str], Origin]) -> Origin:
    if isinstance(template, dict) and not any("{{" in key for key in template):
        parts = {key: of_template(each, variables) for key, each in template.items()}
        return parts if any(parts.values()) else None
    if isinstance(template, list):
        items = [of_template(each, variables) for each in template]
        return items if any(items) else None
    if placeholder := templates.whole(template):
        return at(placeholder.path, variables)
    return blend(at(each.path, variables) for _place, each in templates.placeholders(template))


def reads_in(origin: Origin) -> list[RowRead]:
    """List the reads behind a value, the latest first."""
    found, seen, left = [], set(), [origin]
    while left:  # A sum over a long loop is nested too deeply to recurse.
        if (each := left.pop()) and id(each) not in seen:
            seen.add(id(each))
            if isinstance(each, RowRead):
                found.append(each)
            else:
                left += each.values() if isinstance(each, dict) else each
    return sorted(found, key=lambda read: -read.number)
