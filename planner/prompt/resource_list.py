"""The prompt's list of the tenant's resources: as many as fit, those that bear on the request first."""

from collections import Counter
from math import fsum
from typing import Any, NamedTuple

from django.conf import settings

from agent_platform.guards import jsontext
from agent_platform.guards.fence import Fence
from agent_platform.hints import in_words
from agent_platform.resources import KINDS, ArgumentSchema, ResultSchema
from agent_platform.tenancy.identity import Identity
from planner.prompt.signatures import Signatures, outline
from tools.knowledge import terms

_LEFT_OUT = "{count} more were left out for lack of room. The request may name one of those."


class _Entry(NamedTuple):
    heading: str
    place: int
    line: str


def text(identity: Identity, wanted: str, fence: Fence) -> str:
    """Return the list, within AGENT_MAX_CATALOG_CHARS unless its headings alone are longer."""
    entries = [
        _Entry(kind.heading or in_words(kind.name), place, line(entry))
        for kind in KINDS.values()
        for place, entry in enumerate(kind.prompt_entries(identity))
    ]
    counts = Counter(entry.heading for entry in entries)
    shown: dict[str, list[str]] = {heading: [] for heading in counts}
    room = settings.AGENT_MAX_CATALOG_CHARS
    room -= sum(len(_section(heading, [""], count + 1, fence)) + 1 for heading, count in counts.items())
    markers = len(fence.around("", ""))
    for entry in _ranked(entries, wanted):
        # Escapes make a line longer.
        if len(entry.line) < room and (size := len(fence.around(entry.line, "")) - markers + 1) <= room:
            shown[entry.heading].append(entry.line)
            room -= size
    return "\n".join(_section(heading, lines, counts[heading], fence) for heading, lines in shown.items())


def line(entry: dict[str, Any]) -> str:
    """Return an entry as one line of JSON, without its empty values."""
    shown = {key: _shortened(value) for key, value in entry.items()}
    return jsontext.dumps({key: value for key, value in shown.items() if value not in ("", [], {}, None)})


def _shortened(value: Any) -> Any:
    if isinstance(value, ArgumentSchema):
        return Signatures().of(value.schema)
    return outline(value.schema) if isinstance(value, ResultSchema) else value


def _section(heading: str, lines: list[str], count: int, fence: Fence) -> str:
    parts = [f"## {heading}"]
    if lines:
        parts.append(fence.around("\n".join(lines), heading))
    if len(lines) < count:
        parts.append(_LEFT_OUT.format(count=count - len(lines)))
    return "\n".join(parts)


def _ranked(entries: list[_Entry], wanted: str) -> list[_Entry]:
    """Sort the entries by the words that they share with the request. Among equals, the kinds take turns.

    A word counts for more the fewer entries have it.
    """
    asked = set(terms.of_query(wanted))
    shared = {entry: asked.intersection(terms.of_text(entry.line)) for entry in entries}
    holders = Counter(word for words in shared.values() for word in words)
    return sorted(entries, key=lambda each: (-fsum(1 / holders[word] for word in shared[each]), each.place))
