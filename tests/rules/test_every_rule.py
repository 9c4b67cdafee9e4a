"""For each rule, a definition that trips it and no other, and a near miss that passes without a word."""

import re

import pytest

from tests.approvals.conftest import approval
from tests.rules.support import NIGHTLY, draft, field, new_table, page, summary
from tests.support.docs import ROOT
from tests.support.dsl import bell, call, each, echo, event, gate, node, note, parallel, script, tool, when
from tests.support.dsl import workflow as plain
from tools.models import ToolOverride
from workflows.rules.registry import RULES

HOOK = {"type": "webhook", "config": {"path": "orders", "authType": "hmac", "secret": "shared"}}
CHAT = {"type": "chat", "config": {"agentId": "platform_assistant"}}
DEPLOY = {"key": "purchase", "name": "Purchase", "steps": [{"name": "Review", "users": ["owner"]}]}
ASK = gate("ask", assignees=["owner"])


def gated(*nodes, **keys):
    return plain(ASK, *nodes, **keys)


def edged(dsl, source, **edge):
    """With this edge in place of the one that leaves `source`."""
    others = [each for each in dsl["edges"] if each["from"] != source]
    return {**dsl, "edges": [*others, {"from": source, **edge}]}


def also(dsl, **edge):
    return {**dsl, "edges": [*dsl["edges"], {"from": "a", **edge}]}


def check(var, op="is_true", **cases):
    return when("a", var, op, **{"yes": "END", "no": "END", **cases})


def hook(**config):
    return {"type": "webhook", "config": HOOK["config"] | config}


def publish(**args):
    return tool("a", "form_publish_bundle", {"code": "orders", **args})


# For each rule: the finding, then a function from the detail that differs to the definition, with the
# detail that is wrong and the one that is right.
CASES = {
    "V0": ("E a", lambda to: edged(plain(echo("a")), "a", to=to), "EDN", "END"),
    "V1": ("E a", lambda name: gated(tool("a", name, {"text": 1})), "ecko", "echo"),
    "V2": ("E a", lambda name: gated(tool("a", name)), "form_list", "datamodel_list"),
    "V3": (
        "E a",
        lambda name: plain(node("a", "agent_loop", goal="Look.", tools=[name], outputVar="a")),
        "note_add",
        "echo",
    ),
    "V4": (
        "E a",
        lambda count: gated(tool("a", "form_data_create", {"code": "orders", "data": {"quantity": count}})),
        "many",
        3,
    ),
    "V5": ("E table", lambda name: gated(new_table(name)), "biz_orders", "biz_loans"),
    "V6": ("E form", lambda name: gated(draft("biz_orders", field(name))), "prize", "price"),
    "V7": (
        "E ask2",
        lambda key: gated(
            tool("a", "process_create_and_deploy", DEPLOY | {"key": key}), approval() | {"id": "ask2"}
        ),
        "other",
        "purchase",
    ),
    "V8": ("W a", lambda name: plain(node("a", "llm", prompt="Hello", modelId=name)), "absent", None),
    "V10": ("E a", lambda code: plain(call("a", code)), "chlid", "child"),
    "V11": ("E a", lambda first: plain(first, bell("a"), trigger=NIGHTLY), echo("b"), ASK),
    "V13": ("E a", lambda names: plain(gate("a", assignees=names), trigger=NIGHTLY), [], ["owner"]),
    "V14": ("E a", lambda limit: plain(event("a", "paid", timeout=limit), trigger=NIGHTLY), None, 60),
    "V15": ("E None", lambda kind: plain(echo("a"), trigger=hook(authType=kind)), "none", "token"),
    "V16": ("W a", lambda text: gated(note("a", text), trigger=HOOK), "{{input.text}}", "Seen"),
    "V17": (
        "W a",
        lambda text: plain(gate("a", assignees=["owner"], message=text), trigger=HOOK),
        "{{input.text}}",
        "Go on?",
    ),
    "V18": ("E b", lambda to: edged(plain(echo("a"), echo("b")), "a", to=to), "END", "b"),
    "V20": ("W a", lambda out: plain(echo("a", out=out), trigger=CHAT), "answer", "output"),
    "V21": ("E a", lambda size: plain(page("a", pageSize=size), inputs="n"), "ten", "{{n}}"),
    "V22": ("E a", lambda code: plain(script("a", code)), "return fetch('x')", "return 'fetch(x)'"),
    "V24": ("E a", lambda var: plain(check(var), inputs="paid"), "payed", "paid"),
    "V25": (
        "E a",
        lambda source: edged(plain(source, inputs="x"), "a", type="conditional", default="END"),
        echo("a"),
        check("x"),
    ),
    "V26": (
        "E a",
        lambda value: plain(page("rows"), script("a", f"return {value}.map((row) => row.id)")),
        "state.rows",
        "state.rows.list",
    ),
    "V27": ("E a", lambda name: gated(publish(parentMenuName=name)), "Sale", "Sales"),
    "V28": (
        "E None",
        lambda cron: plain(echo("a"), trigger={"type": "schedule", "config": {"cron": cron}}),
        "0 24 * * *",
        "0 23 * * *",
    ),
    "V29": ("E form", lambda widget: gated(draft("biz_orders", field("sku", widget))), "select", "text"),
    "V30": ("E form", lambda name: gated(new_table(), draft("biz_loans", field(name))), "items", "item"),
    "V32": ("E a", lambda op: plain(echo("x"), check("x", op)), "exists", "not_empty"),
    "V33": (
        "E a",
        lambda route: edged(
            plain(check("x"), inputs="x"), "a", type="conditional", cases={"yes": "END", route: "END"}
        ),
        "nay",
        "no",
    ),
    "V34": ("E a", lambda kind: also(plain(echo("a")), to="END", type=kind), None, "error"),
    "V35": ("E a", lambda key: plain(page("rows"), echo("a", f"{{{{rows.{key}}}}}")), "count", "total"),
    "V36": ("E a", lambda then: plain(gate("a", onReject=then)), "continue", "stop"),
    "V37": (
        "E both",
        lambda out: plain(parallel("both", [echo("x")], [echo("b", out=out)]), echo("a", "{{x}}")),
        "x",
        "y",
    ),
    "V38": ("E a", lambda to: edged(plain(echo("a"), echo("b")), "b", to=to), "a", "END"),
    "V39": ("W a", lambda times: plain(each("loop", [echo("x")], times=times), echo("a", "{{x}}")), 0, 1),
    "V40": (
        "W a",
        lambda key: plain(node("a", "script", code="return 1", **{key: 5})),
        "timeout",
        "timeoutMs",
    ),
    "V41": (
        "W a",
        lambda limit: plain(when("a", "x", "gt", limit, yes="b", no="END"), echo("b"), inputs="x"),
        "1,000",
        "1000",
    ),
    "V42": ("E a", lambda name: plain(page("a", sortField=name)), "prize", "price"),
}


def test_each_rule_finds_its_mistake_alone_and_lets_the_near_miss_pass(
    runs, tenant, make_form, sales_menu, model
):
    make_form()
    runs.publish(plain(echo("a"), id="child"))
    ToolOverride(tenant=tenant, tool_name="form_list", changes={"enabled": False}).save()

    verdicts = {
        code: (summary(runs.validate(build(wrong))), summary(runs.validate(build(right))))
        for code, (_finding, build, wrong, right) in CASES.items()
    }

    assert verdicts == {code: ([f"{code} {finding}"], []) for code, (finding, *_rest) in CASES.items()}


@pytest.mark.parametrize(
    "codes", [set(CASES), set(re.findall(r"^\| (V\d+) ", (ROOT / "docs/rules.md").read_text(), re.MULTILINE))]
)
def test_the_rules_that_are_registered_are_those_with_a_case_and_those_in_the_manual(codes):
    assert {rule.code for rule in RULES if not rule.check.__module__.startswith("tests.")} == codes


def test_a_name_in_capitals_or_full_width_letters_gets_its_near_name(worded):
    for typed in "SCRIPT", "ｓｃｒｉｐｔ":
        assert worded(node("a", typed, code="return 1")).endswith("Did you mean script?")
