"""The rules that keep a broken graph from running. Each mistake is made in a definition that passes."""

import copy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.dsl import call, each, echo, gate, node, parallel, pause, script, tool, when, workflow
from tests.support.runs import DEFINITIONS
from workflows.definitions import validator

SOUND = workflow(
    when("size", "amount", "gt", 100, yes="ask", no="fan"),
    gate("ask", message="Pay {{amount}}?"),
    parallel("fan", [echo("a"), echo("b", "{{a}}")], [each("loop", [script("s", "return 1")], times=2)]),
    inputs="amount",
)


def changed(change):
    dsl = copy.deepcopy(SOUND)
    change(dsl, {each["id"]: each for each in dsl["nodes"]})
    return dsl


def edge(source, to=None, **more):
    return lambda dsl, nodes: dsl["edges"].append({"from": source, **({"to": to} if to else {}), **more})


def config(node_id, **keys):
    return lambda dsl, nodes: nodes[node_id]["config"].update(keys)


def added(new, *edges):
    def change(dsl, nodes):
        dsl["nodes"] += workflow(new)["nodes"]
        dsl["edges"] += [{"from": source, "to": to} for source, to in edges]

    return change


def test_the_sound_definition_passes(runs):
    verdict = runs.validate(SOUND)

    assert (verdict["passed"], verdict["errors"], verdict["warnings"]) == (True, [], [])


MISTAKES = {
    "bad id": (added(echo("Bad-Id"), ("Bad-Id", "END")), "V0", "Bad-Id", "nodes[7].id", "lower-case letter"),
    "repeated id": (added(echo("a")), "V0", "a", "nodes[7].id", "Two nodes"),
    "unknown type": (
        lambda d, n: n["s"].update(type="scirpt"),
        "V0",
        "s",
        "nodes[6].type",
        "Did you mean script",
    ),
    "missing key": (
        lambda d, n: n["s"]["config"].pop("code"),
        "V0",
        "s",
        "nodes[6].config.code",
        "“JavaScript” is missing",
    ),
    "wrong type": (config("loop", times="two"), "V0", "loop", "nodes[5].config.times", "whole number"),
    "past a limit": (config("s", timeoutMs=10_001), "V0", "s", "nodes[6].config.timeoutMs", "10000 ms"),
    "templated tool": (
        config("a", toolId="{{amount}}"),
        "V0",
        "a",
        "nodes[3].config.toolId",
        "cannot be a template",
    ),
    "bad operator": (
        lambda d, n: n["size"]["config"]["branches"][0]["conditions"][0].update(op="gte"),
        "V0",
        "size",
        "nodes[0].config.branches[0].conditions[0].op",
        "gt",
    ),
    "edge to nowhere": (edge("a", "bb"), "V0", "a", "edges[4].to", "Did you mean b"),
    "edge out of a block": (edge("a", "s"), "V0", "a", "edges[4].to", "border of a block"),
    "member twice": (config("loop", body=["s", "a"]), "V0", "a", "nodes[5].config.body[1]", "twice"),
    "no start": (lambda d, n: d["edges"].pop(0), "V0", None, "edges", "Start leads nowhere"),
    "no end": (lambda d, n: d["edges"].pop(2), "V0", "fan", "nodes[2]", "no way from it to End"),
    "unknown root": (
        config("ask", message="{{amuont}}"),
        "V0",
        "ask",
        "nodes[1].config.message",
        "Did you mean amount",
    ),
    "unknown tool": (
        config("a", toolId="http_gte"),
        "V1",
        "a",
        "nodes[3].config.toolId",
        "Did you mean http_get",
    ),
    "unreachable": (added(echo("lost"), ("lost", "END")), "V18", "lost", "nodes[7]", "cannot be reached"),
    "no route": (edge("a", type="conditional", cases={"x": "b"}), "V25", "a", "edges[4]", "chooses no route"),
    "no case": (lambda d, n: d["edges"][3]["cases"].pop("no"), "V33", "size", "nodes[0]", "can choose no"),
    "two ways out": (edge("ask", "END"), "V34", "ask", "edges[4]", "“Parallel”"),
    "cycle": (lambda d, n: d["edges"][2].update(to="ask"), "V38", "ask", "nodes[1]", "ask → fan → ask"),
    "backwards": (edge("b", "a"), "V38", "b", "edges[4].to", "backwards"),
}


@pytest.mark.parametrize(("change", "rule", "node_id", "path", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_found_with_its_place_and_its_fix(runs, change, rule, node_id, path, words):
    verdict = runs.validate(changed(change))
    first = verdict["errors"][0]

    assert (verdict["passed"], first["rule"], first["nodeId"], first["path"]) == (False, rule, node_id, path)
    assert words in f"{first['message']} {first['fix']}"


def test_one_broken_block_is_one_finding(runs):
    assert len(runs.validate(changed(config("fan", join="any")))["errors"]) == 1


def test_everything_is_reported_in_one_pass(runs):
    dsl = changed(
        lambda d, n: [MISTAKES[name][0](d, n) for name in ("unknown tool", "wrong type", "two ways out")]
    )

    assert [error["rule"] for error in runs.validate(dsl)["errors"]] == ["V0", "V1", "V34"]


def test_an_item_exists_only_inside_its_iteration(runs):
    dsl = workflow(
        each("loop", [echo("inside", "{{item}}")], itemsVar="xs"), echo("after", "{{item}}"), inputs="xs"
    )

    assert [(error["rule"], error["nodeId"]) for error in runs.validate(dsl)["errors"]] == [("V0", "after")]


def test_an_unknown_key_is_a_warning_that_names_the_nearest(runs):
    verdict = runs.validate(changed(config("ask", onRejcet="stop")))
    [warning] = verdict["warnings"]

    assert (verdict["passed"], warning["rule"], warning["fix"]) == (True, "V40", "Did you mean onReject?")


@pytest.mark.parametrize(("acknowledge", "rules"), [([], ["P1"]), (["P1"], [])])
def test_a_plug_ins_rule_applies_and_its_warning_can_be_acknowledged(runs, acknowledge, rules):
    dsl = workflow(node("shout", "plugin.shout", text="hey", marks=4, acknowledge=acknowledge))

    assert [warning["rule"] for warning in runs.validate(dsl)["warnings"]] == rules


def test_an_error_cannot_be_acknowledged(runs):
    assert not runs.validate(workflow(tool("a", "nothing", acknowledge=["V1"])))["passed"]


@pytest.mark.parametrize(("depth", "passed"), [(8, True), (9, False)])
def test_blocks_nest_eight_deep(runs, depth, passed):
    inner = echo("leaf")
    for level in range(depth):
        inner = each(f"level{level}", [inner], times=1)

    assert runs.validate(workflow(inner))["passed"] is passed


def test_a_cycle_through_published_workflows_is_found(runs):
    runs.publish(workflow(echo("a"), id="first"))
    runs.publish(workflow(call("sub", "first"), id="second"))
    [error] = runs.validate(workflow(call("sub", "second"), id="first"))["errors"]

    assert (error["rule"], error["nodeId"]) == ("V38", "sub")


def test_a_sub_workflow_must_be_runnable_and_given_its_inputs(runs):
    child = workflow(echo("a"), id="child", variables=[{"key": "x", "required": True}])
    runs.draft(child)
    assert (
        "no version that can run"
        in runs.validate(workflow(call("sub", "child", version=1)))["errors"][0]["message"]
    )

    runs.publish(child)
    assert runs.validate(workflow(call("sub", "child")))["errors"][0]["fix"] == "Fill in x under “Input”."
    assert runs.validate(workflow(call("sub", "child", inputMap={"x": 1}, outputMap={"y": "{{a}}"})))[
        "passed"
    ]
    assert not runs.validate(workflow(call("sub", "child", inputMap={"x": 1}, outputMap={"y": "{{b}}"})))[
        "passed"
    ]


@pytest.mark.parametrize(
    ("dsl", "status", "words"),
    [
        ('{\r\n  "nodes": [,]}', 400, "line 2, column 13"),
        ("[]", 400, "JSON object"),
        ({"nodes": [{}] * 2001}, 400, "the limit is 2000"),
        ({"description": "x" * 2**21}, 413, "2,097,152"),
    ],
    ids=["syntax", "no object", "nodes", "size"],
)
def test_what_is_no_definition_or_past_a_limit_is_refused_and_not_stored(runs, dsl, status, words):
    for route in "validate", "create":
        reply = runs.client.post(DEFINITIONS + route, {"dsl": dsl})
        assert (reply.status, words in reply.msg) == (status, True), reply
    assert runs.client.get(DEFINITIONS + "page").ok()["total"] == 0


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


RICH = workflow(
    pause("rest", "PT1M"),
    tool(
        "get", "http_get", {"url": "https://x.example/{{amount}}"}, retry={"maxAttempts": 2}, on_error="FAIL"
    ),
    call("sub", "job", inputMap={"a": 1}, outputMap={"b": "{{a}}"}),
    gate("edit", editable=["amount"], assignees=["owner"], timeout=5),
    variables=[{"key": "amount", "type": "number", "default": 1}],
    recovery="compensate",
)
WORDS = st.sampled_from(
    ["", "a", "fan", "loop", "START", "END", "FAIL", "{{a}}", "{{$", "\ud800", "\0", "parallel"]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats(-1e9, 1e9) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=400, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_any_damage_to_a_definition_gives_findings_and_never_a_crash(owner, data):
    dsl = copy.deepcopy(data.draw(st.sampled_from([SOUND, RICH])))
    for _damage in range(data.draw(st.integers(1, 3))):
        *path, last = data.draw(st.sampled_from(list(places(dsl))[1:]))
        holder = dsl
        for key in path:
            holder = holder[key]
        holder[last] = data.draw(JUNK)

    report = validator.validate(owner.identity(), validator.accept(dsl))

    assert all(each.message and each.fix not in each.message for each in report.errors + report.warnings)
