"""Resolve each name in a script to the variable that it refers to."""

from collections import defaultdict
from dataclasses import dataclass, field

from workflows.scripts.javascript.parsing import NAMES, SyntaxNode, Unsure

_DECLARED_FUNCTIONS = {"function_declaration", "generator_function_declaration"}
_FUNCTIONS = {
    *_DECLARED_FUNCTIONS,
    "arrow_function",
    "function_expression",
    "generator_function",
    "method_definition",
}
_SCOPES = {
    *_FUNCTIONS,
    "catch_clause",
    "class",
    "for_in_statement",
    "for_statement",
    "statement_block",
    "switch_body",
}
# The parser takes `await /a/ g` for a keyword and a regular expression, even where `await` is a variable.
_UNSURE_NAMES = {"await", "eval", "yield"}
PATTERN_TARGETS = {
    ("array_pattern", None),
    ("assignment_pattern", "left"),
    ("formal_parameters", None),
    ("object_assignment_pattern", "left"),
    ("object_pattern", None),
    ("pair_pattern", "value"),
    ("rest_pattern", None),
}
"""The places in a pattern that receive a value, unlike its keys and defaults."""


@dataclass(slots=True, eq=False)
class ScriptVariable:
    declarations: list[SyntaxNode] = field(default_factory=list)
    references: list[SyntaxNode] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class _Scope:
    start: int
    end: int
    variables: dict[str, ScriptVariable] = field(default_factory=dict)


class Scopes:
    """The variables of one script. Raises Unsure if it uses `eval` or `with`, which rebind names as it runs.

    `arguments` and `Function` need no such care: a script is an arrow function, and `state` is not global.
    """

    def __init__(self, root: SyntaxNode) -> None:
        self.state = ScriptVariable()
        """The script's parameter."""
        self.undeclared: defaultdict[str, ScriptVariable] = defaultdict(ScriptVariable)
        self.declared_by: dict[SyntaxNode, ScriptVariable] = {}
        self._resolve(*self._declare(root))
        if not _UNSURE_NAMES.isdisjoint(self.undeclared):
            raise Unsure

    def _declare(self, root: SyntaxNode) -> tuple[list[_Scope], list[SyntaxNode]]:
        """Put each declaration in its scope. Return the scopes, outer ones first, and all other names."""
        top = _Scope(root.start, root.end, {"state": self.state})
        scopes, references = [top], []
        # Each node comes with its block's scope, its function's, and the scope that it declares names in.
        pending: list[tuple[SyntaxNode, _Scope, _Scope, _Scope | None]] = [(root, top, top, None)]
        while pending:
            node, block, function, declaring = pending.pop()
            if node.type in NAMES:
                if declaring:
                    self._add(node, declaring)
                else:
                    references.append(node)
            elif node.type == "with_statement":
                raise Unsure
            elif node.type in _SCOPES:
                # A method's computed name comes before its parameters, and cannot see them.
                first = node.child("parameters") if node.type == "method_definition" else None
                scopes.append(block := _Scope((first or node).start, node.end))
                if node.type == "statement_block" and node.parent.type in (*_FUNCTIONS, "class_static_block"):
                    function = block
            for child in reversed(node.children):
                inherits = child.place in PATTERN_TARGETS
                target = declaring if inherits else _scope_declared_in(child, block, function)
                pending.append((child, block, function, target))
        return scopes, references

    def _add(self, node: SyntaxNode, scope: _Scope) -> None:
        name = node.name
        # Whether a function is hoisted out of its block depends on strict mode and on the names around it.
        if name in _UNSURE_NAMES or (name == "state" and node.parent.type in _DECLARED_FUNCTIONS):
            raise Unsure
        variable = self.declared_by[node] = scope.variables.setdefault(name, ScriptVariable())
        variable.declarations.append(node)

    def _resolve(self, scopes: list[_Scope], references: list[SyntaxNode]) -> None:
        """Sweep the source with a stack of open scopes for each name, so that depth costs nothing."""
        open_scopes: defaultdict[str, list[_Scope]] = defaultdict(list)
        in_order: list[_Scope | SyntaxNode] = [*scopes, *references]
        for each in sorted(in_order, key=lambda each: each.start):
            if isinstance(each, _Scope):
                for name in each.variables:
                    open_scopes[name].append(each)
                continue
            stack = open_scopes[name := each.name]
            while stack and stack[-1].end <= each.start:
                stack.pop()
            (stack[-1].variables if stack else self.undeclared)[name].references.append(each)


def _scope_declared_in(node: SyntaxNode, block: _Scope, function: _Scope) -> _Scope | None:
    """Return the scope that receives the names of this node, if it is the target of a declaration."""
    match node.place:
        case "variable_declarator", "name":
            return function if node.parent.parent.type == "variable_declaration" else block
        case "for_in_statement", "left" if kind := node.parent.child("kind"):
            return function if kind.type == "var" else block
        case parent, "name" if parent in _DECLARED_FUNCTIONS:
            return function
        case "class" | "class_declaration" | "function_expression" | "generator_function", "name":
            return block
        case _, "parameter" | "parameters":
            return block
    return None
