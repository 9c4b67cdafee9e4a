"""Tell what the code around an expression does with its value."""

from collections.abc import Iterator
from typing import NamedTuple

from workflows.scripts.javascript.parsing import SyntaxNode
from workflows.scripts.javascript.scopes import PATTERN_TARGETS, Scopes, ScriptVariable

INHERITED = {
    "__proto__",
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
}
"""Keys that `state` has without any variable of that name."""


class KeyAccess(NamedTuple):
    """An access to one key of an object."""

    key: str | int | None
    """None if it is computed, or stands for the rest of the keys."""
    node: SyntaxNode
    """The member expression, or the target in a destructuring pattern."""


def member_of(value: SyntaxNode) -> KeyAccess | None:
    """Return the access in `value.key` or `value[key]`, if the value is used so."""
    match (value := value.with_parentheses()).place:
        case "member_expression" | "subscript_expression", "object":
            return KeyAccess(literal(value.parent.children[-1]), value.parent)
    return None


def destructured_from(value: SyntaxNode) -> list[KeyAccess] | None:
    """Return the accesses in `{a, b: c} = value`, if the value is used so and for nothing else."""
    if (value := value.with_parentheses()).place == ("assignment_expression", "right"):
        if value.parent.with_parentheses().parent.type != "expression_statement":
            return None  # The assignment's own value, which is the whole object, goes on.
    elif value.place != ("variable_declarator", "value"):
        return None
    pattern = value.parent.children[0]
    return list(map(_access_by, pattern.children)) if pattern.type == "object_pattern" else None


def _access_by(part: SyntaxNode) -> KeyAccess:
    match part.type:
        case "pair_pattern":
            return KeyAccess(literal(part.children[0]), part.children[-1])
        case "object_assignment_pattern":
            return KeyAccess(literal(part.children[0]), part)
    return KeyAccess(literal(part), part)


def keys_taken_from(value: SyntaxNode) -> list[KeyAccess]:
    member = member_of(value)
    return [member] if member else destructured_from(value) or []


def literal(node: SyntaxNode) -> str | int | None:
    """Return the key that a property's name, a plain string or an index spells, or else None."""
    if node.type == "computed_property_name":
        node = node.children[0]
    match node.type:
        case "property_identifier" | "shorthand_property_identifier_pattern":
            return node.name
        case "string" | "template_string" if all(part.type == "string_fragment" for part in node.children):
            return node.text[1:-1]
        case "number" if len(text := node.text) < 10 and text.isdecimal() and text == str(int(text)):
            return int(text)
    return None


def is_called(value: SyntaxNode) -> bool:
    return value.with_parentheses().place == ("call_expression", "function")


def is_assigned(target: SyntaxNode) -> bool:
    """Tell whether the expression is given a value that need not derive from its old one."""
    match (target := target.with_parentheses()).place:
        case "assignment_expression" | "for_in_statement", "left":
            return True
        case "augmented_assignment_expression", "left":
            return operator_of(target.parent) in ("??=", "||=")
    return target.place in PATTERN_TARGETS


def operator_of(expression: SyntaxNode) -> str | None:
    operator = expression.child("operator")
    return operator.type if operator else None


def alias_of(value: SyntaxNode, scopes: Scopes) -> ScriptVariable | None:
    """Return the variable that is declared to hold this value, if it never holds another."""
    if (variable := scopes.declared_by.get(value)) is None:  # Else it is a target in a pattern.
        if (value := value.with_parentheses()).place != ("variable_declarator", "value"):
            return None
        variable = scopes.declared_by.get(value.parent.children[0])
    if not variable or variable is scopes.state or len(variable.declarations) > 1:
        return None
    return None if any(map(is_assigned, variable.references)) else variable


def state_references(scopes: Scopes) -> Iterator[SyntaxNode]:
    """Yield the names that surely hold the state: `state`, and the variables declared as copies of it."""
    if scopes.state.declarations or any(map(is_assigned, scopes.state.references)):
        return
    variables = [scopes.state]
    for variable in variables:
        for reference in variable.references:
            yield reference
            if alias := alias_of(reference, scopes):
                variables.append(alias)
