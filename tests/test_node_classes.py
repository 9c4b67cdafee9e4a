"""Outside a node type's own module, code goes by what the type declares, and never by its class or name."""

import ast

import pytest

from tests.support.docs import ROOT
from workflows.dsl.nodetypes import NODE_TYPES

# These rules are about one type's own settings.
ALLOWED = {
    "workflows/rules/ai.py": {"LlmNode"},
    "workflows/rules/results.py": {"ScriptNode"},
    "workflows/rules/scripts.py": {"ScriptNode"},
    "workflows/rules/triggers.py": {"ConfirmNode", "WaitNode"},
    "workflows/rules/wording.py": {"ToolNode"},
}
TYPE_ATTRIBUTES = {"type", "type_name", "node_type"}


def types_named_in(source):
    """Return the node classes that this code uses, and the types' names that it compares a type with."""
    classes, found = {kind.__name__ for kind in NODE_TYPES.values()}, set()
    for node in ast.walk(ast.parse(source)):
        found |= {_name_of(node)} & classes
        parts = []
        if isinstance(node, ast.Compare) and _name_of(node.left) in TYPE_ATTRIBUTES:
            parts = node.comparators
        elif isinstance(node, ast.Match) and _name_of(node.subject) in TYPE_ATTRIBUTES:
            parts = [case.pattern for case in node.cases]
        elif isinstance(node, ast.keyword) and (node.arg or "").startswith("node_type"):
            parts = [node.value]
        values = (each.value for part in parts for each in ast.walk(part) if isinstance(each, ast.Constant))
        found |= {value for value in values if value in NODE_TYPES}
    return found


def _name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "name", None)


def test_only_rules_about_one_type_name_it():
    files = (path for package in ("workflows", "planner") for path in (ROOT / package).rglob("*.py"))
    named = {path.relative_to(ROOT).as_posix(): types_named_in(path.read_text("utf-8")) for path in files}

    elsewhere = (path for path in named if not path.startswith(("workflows/nodes/", "workflows/migrations/")))
    assert {path: named[path] for path in elsewhere if named[path]} == ALLOWED


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("from workflows.nodes.tool import ToolNode as Call", {"ToolNode"}),
        ("isinstance(node.config, wait.WaitNode)", {"WaitNode"}),
        ("node.spec.type == 'iteration'", {"iteration"}),
        ("config.type_name in ('llm', 'script')", {"llm", "script"}),
        ("match step.node_type:\n case 'wait': pass", {"wait"}),
        ("steps.filter(node_type__in=['hitl.confirm'])", {"hitl.confirm"}),
        ("message['role'] == 'tool' and isinstance(config, StepNode)", set()),
    ],
)
def test_the_scan_finds_each_way_of_naming_a_type(source, found):
    assert types_named_in(source) == found
