"""The pages of the manual that are made from the registries."""

from itertools import groupby

from tests.support.docs import assert_current
from tests.support.schemas import table
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.rules.registry import RULES

ORDER = ["tool", "llm", "script", "condition", "parallel", "iteration", "hitl", "wait", "sub_workflow"]


def ours(thing):
    return not thing.__module__.startswith("tests.")


def section(name, model, shown):
    schema = model.model_json_schema()
    parts = [f"## `{name}`", schema["description"], table(schema)]
    for title, inner in schema.get("$defs", {}).items():
        if title not in shown:
            shown.add(title)
            parts += [f"**{title}**", table(inner)]
    return "\n\n".join(parts)


def test_the_node_reference_is_current():
    def place(name):
        family = name.partition(".")[0]
        return ORDER.index(family) if family in ORDER else len(ORDER), name

    shown = set()
    sections = [
        section(name, NODE_TYPES[name], shown)
        for name in sorted(NODE_TYPES, key=place)
        if ours(NODE_TYPES[name])
    ]
    head = (
        "# Node types\n\nEach type's `config`, generated from its model. "
        "[The workflow language](dsl.md) has what "
        "they share.\nA key marked † may hold [templates](dsl.md#templates)."
    )
    assert_current("docs/nodes.md", "\n\n".join([head, *sections]) + "\n")


def test_the_table_of_rules_is_current():
    rules = sorted(
        (rule for rule in RULES if ours(rule.check)), key=lambda rule: (int(rule.code[1:]), rule.finds)
    )
    rows = [
        f"| {code} | {severity.lower()} | {' '.join(rule.finds for rule in same)} |"
        for (code, severity), same in groupby(rules, lambda rule: (rule.code, rule.severity))
    ]
    head = """\
# Validation rules

One validator serves `validate`, `workflow check` and the publish gate, and reports everything in one pass.
A finding is `{rule, severity, nodeId, path, message, fix}`. An error blocks publishing, and there is no way
around that. A warning means that the workflow will run, but perhaps not as you meant; a node's
`acknowledge` list accepts warnings for that node. Drafts are not validated until they are published.

| rule | severity | finds |
|---|---|---|
"""
    assert_current("docs/rules.md", head + "\n".join(rows) + "\n")
