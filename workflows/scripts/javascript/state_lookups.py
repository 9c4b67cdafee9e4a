"""Find the variables that a script surely looks up in `state`, and the globals that it surely needs.

Findings rest on these, and must be no false alarms. So unlike `reads`, they err towards too few.
"""

from workflows.scripts.javascript.parsing import SyntaxNode
from workflows.scripts.javascript.scopes import Scopes
from workflows.scripts.javascript.value_uses import (
    INHERITED,
    is_assigned,
    is_called,
    keys_taken_from,
    literal,
    member_of,
    operator_of,
    state_references,
)

_ADD_KEYS = {"assign", "defineProperties", "defineProperty", "set"}
"""The methods of `Object` and `Reflect` that add keys to their first argument."""


def certain_lookups(scopes: Scopes) -> tuple[str, ...]:
    """Return the keys that the script takes from `state` and never sets, unless it may set any key."""
    taken: list[str] = []
    assigned = set()
    for reference in state_references(scopes):
        if _is_extended(reference):
            return ()
        if (member := member_of(reference)) and is_assigned(member.node):
            assigned.add(member.key)
        taken += [key for key, _node in keys_taken_from(reference) if key and isinstance(key, str)]
    if None in assigned:
        return ()
    return tuple(key for key in dict.fromkeys(taken) if key not in assigned and key not in INHERITED)


def _is_extended(value: SyntaxNode) -> bool:
    if value.parent.type != "arguments" or value.parent.children[0] is not value:
        return False
    callee = value.parent.parent.children[0]
    return callee.type == "member_expression" and literal(callee.children[-1]) in _ADD_KEYS


def needed_globals(scopes: Scopes) -> frozenset[str]:
    """Return the names that the script uses as variables, and neither declares nor assigns."""
    return frozenset(
        name
        for name, variable in scopes.undeclared.items()
        if any(map(_must_exist, variable.references)) and not any(map(is_assigned, variable.references))
    )


def _must_exist(reference: SyntaxNode) -> bool:
    """Tell whether the use is other than `typeof name`, or the one call that `require` is there for."""
    parent = reference.with_parentheses().parent
    if parent.type == "unary_expression":
        return operator_of(parent) != "typeof"
    if is_called(reference) and reference.name == "require":
        return list(map(literal, parent.children[-1].children)) not in (["crypto"], ["node:crypto"])
    return True
