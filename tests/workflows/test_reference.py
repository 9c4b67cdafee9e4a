"""The pages of the manual that are made from the registries."""

from itertools import groupby

from tests.support.docs import assert_current
from tests.support.schemas import table
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.dsl.triggers import TRUSTED
from workflows.rules.registry import RULES
from workflows.triggers.base import registered

ORDER = ["tool", "llm", "script", "condition", "parallel", "iteration", "hitl", "wait", "sub_workflow"]


def ours(thing):
    return not thing.__module__.startswith("tests.")


def section(name, model, shown):
    schema = model.model_json_schema()
    parts = [
        f"## `{name}`",
        f"**{model.look.title}** in the designer. {schema['description']}",
        table(schema),
    ]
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


def test_the_trigger_reference_is_current():
    def payload(kind):
        if kind.payload_source == TRUSTED:
            return "The server makes its payload, which is trusted."
        return f"Its payload is [outside data](untrusted.md), of the `sourceKind` `{kind.payload_source}`."

    shown = set()
    sections = [
        f"{section(kind.type_name, kind, shown)}\n\n{payload(kind)}" for kind in registered() if ours(kind)
    ]
    head = (
        "# Trigger types\n\nEach type's `config`, generated from its model. "
        "[Triggers](triggers.md) says how they behave."
    )
    assert_current("docs/trigger-types.md", "\n\n".join([head, *sections]) + "\n")


RULES_HEAD = """\
# Validation rules

One validator serves `POST /agent/workflow-def/validate`, `workflow check` and the publish gate. It reports
everything in one pass, in the order of this table, and sees inside blocks and sub-workflows. A finding is
`{rule, severity, nodeId, path, message, fix}`. One within a sub-workflow is laid at the node that calls it.

- **Severity.** An error blocks publishing. A warning means that it will run, but perhaps not as you meant.
- **`acknowledge`.** A node with `"acknowledge": ["V16"]` no longer gets that warning. In the designer this is
  **Accept this warning**. The manifest still shows the facts, and an error cannot be acknowledged.
- **The publish gate** is the same for the API, the admin and the command line, and has no force flag. It
  judges a version once, when it is published: a draft may hold anything. What the dry run could not try
  never blocks.
- **`GET /agent/workflow-def/audit-all`** says what the gate would say of each saved version today, such as
  after a tool was switched off. It changes nothing.

While a node or an edge cannot be read, the rules that follow values from step to step (V24, V26, V32, V35,
V36 and V39) wait until it is mended. A plug-in can [add rules](extending.md#a-rule).

## Wording

`message` and `fix` are for people, in their language. They call a node by its name, or by its id if it has
none, and a field, a choice, a node type or a tool by its title in the designer: Set “If rejected” to “Stop”.
`workflow check` and the planner's repair rounds work on the JSON, so they get its keys: Set `onReject` to
`stop`. Programs should go by `rule`, `nodeId` and `path`.

## Missing resources

Whatever a definition needs and the tenant lacks is a finding, in its trigger, its steps, their undos and
its sub-workflows.

| what is missing or unusable | rule |
|---|---|
| a tool | V1, V2 |
| what a write's dry run looks for | V4 |
| a gate's approval process | V7 |
| a model, or the base of a `knowledge_retrieval` | V8, a warning |
| a sub-workflow | V10 |
| an assignee | V13 |
| a webhook's secret | V15 |
| an interface that a step names | V21, a warning |
| the menu or a role of a form's publication | V27 |
| a trigger's form or agent | V28 |
| all else | V42 |

V42 finds, for example, a read of a missing or unpublished form, a condition or a sort on a field that the
form lacks, a secret that is missing or may not go to the URL's host, a read-only call of an interface that
writes, and a process that nobody can decide. It follows what a resource needs in turn, such as a custom
tool's interface and that interface's secret.

- It is an error where the step would always fail. It is a warning where the step can do without: a tool
  that is offered to a model, a base's embedding model, one of several approvers.
- A template or a condition that reads a field which a form's row lacks, such as `row.prize`, is found where
  the row comes straight from `form_data_get`, from `form_data_page` or a loop over its list, or from a form
  trigger. With `?`, or in a test such as `empty`, it is a warning.
- There is no finding for a name that is a template, or for what an earlier step may make or change. Where
  the dry run knows that step's result, such as a new form's fields, the name is checked against that.
- Suggestions and causes name only what the member may know of.

## What a script reads

V39 warns of `state.total`, `state["total"]` or `const {total} = state` where no input, trigger, loop or
earlier node supplies `total`. It is no error, because a run's input may hold keys that aren't declared.
Comments, strings, inner variables named `state` and keys that the script sets itself don't count. The rule
cannot see a computed key such as `state[name]`, and names at most 20 variables of one script at a time. It
passes over a script that assigns to `state`, or that
[cannot be analysed](scripts.md#which-variables-it-gets). So do V26, and V22's search for `fetch`, `tools`
and `require`.

## The rules

| rule | severity | finds |
|---|---|---|
"""


def test_the_table_of_rules_is_current():
    def place(rule):
        return int(rule.code[1:]), rule.check.__module__, rule.check.__code__.co_firstlineno

    rows = []
    for code, checks in groupby(sorted((r for r in RULES if ours(r.check)), key=place), lambda r: r.code):
        same = list(checks)
        [severity] = {rule.severity.lower() for rule in same}
        rows.append(f"| {code} | {severity} | {'<br>'.join(rule.finds for rule in same)} |\n")
    assert_current("docs/rules.md", RULES_HEAD + "".join(rows))
