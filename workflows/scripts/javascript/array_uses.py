"""Find where a script surely treats a variable of the state as an array."""

from collections import defaultdict
from collections.abc import Iterator

from workflows.scripts.javascript.parsing import SyntaxNode
from workflows.scripts.javascript.scopes import Scopes
from workflows.scripts.javascript.value_uses import (
    alias_of,
    is_assigned,
    keys_taken_from,
    member_of,
    operator_of,
    state_references,
)

MAX_QUOTED_BYTES = 400

_ARRAY_MEMBERS = {
    *("at", "concat", "every", "filter", "find", "findIndex", "findLast", "flat", "flatMap", "forEach"),
    *("includes", "indexOf", "join", "length", "map", "pop", "push", "reduce", "reverse", "shift", "slice"),
    *("some", "sort", "splice", "toSorted", "unshift"),
}
_PAGE_KEYS = ("list", "total")


def array_uses(scopes: Scopes, source: bytes) -> dict[str, str]:
    """Return, by variable, the first piece of code that treats it as an array."""
    spans: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    assigned = set()
    for reference in state_references(scopes):
        if (member := member_of(reference)) and is_assigned(member.node):
            assigned.add(member.key)
        for key, node in keys_taken_from(reference):
            if isinstance(key, str):
                spans[key] += filter(None, map(_array_span, _holders(node, scopes)))
    first = {key: min(found) for key, found in spans.items() if found and key not in assigned}
    return {key: _quote(source, *span) for key, span in first.items()}


def _holders(value: SyntaxNode, scopes: Scopes) -> Iterator[SyntaxNode]:
    """Yield the expression, and each use of a variable that is declared to hold it."""
    yield (value := _with_fallback(value))
    if alias := alias_of(value, scopes):
        uses = list(map(_with_fallback, alias.references))
        # Code that knows a page's keys may be written to take either a page or an array.
        if not any(key in _PAGE_KEYS for use in uses for key, _node in keys_taken_from(use)):
            yield from uses


def _with_fallback(value: SyntaxNode) -> SyntaxNode:
    """Return the `value || []` or `value ?? []` around the value, or else the value itself."""
    value = value.with_parentheses()
    if value.place == ("binary_expression", "left") and operator_of(value.parent) in ("||", "??"):
        fallback = value.parent.children[-1]
        if fallback.type == "array" and not fallback.children:
            return value.parent.with_parentheses()
    return value


def _array_span(value: SyntaxNode) -> tuple[int, int] | None:
    """Return the start and end of the code that indexes, iterates or spreads the value, if any does."""
    parent = value.parent
    if member := member_of(value):
        is_array = isinstance(member.key, int) or member.key in _ARRAY_MEMBERS
        return (member.node.start, member.node.end) if is_array else None
    if value.place == ("for_in_statement", "right") and (operator := parent.child("operator")):
        return (operator.start, value.end) if operator.type == "of" else None
    if parent.type == "spread_element" and parent.parent.type == "array":
        return parent.start, parent.end
    return None


def _quote(source: bytes, start: int, end: int) -> str:
    return " ".join(source[start : min(end, start + MAX_QUOTED_BYTES)].decode(errors="ignore").split())
