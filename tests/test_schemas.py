"""Tenants' JSON Schemas, as a custom tool's parameters and as a model's reply."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from agent_platform import json_schema
from agent_platform.json_schema import checker, pool
from planner.prompt.signatures import Signatures
from tests.support.dsl import echo, node, workflow
from tests.support.worker import eventually
from workflows.models import Definition

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
SNAKE_CASE, LONG_KEY = "^([a-z]+_?)+$", "customer_shipping_address_line_two_extra!"


def doubling(depth, keyword="allOf"):
    levels = {f"d{n}": {keyword: [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(depth)}
    return {"$ref": "#/$defs/d0", "$defs": {**levels, f"d{depth}": {"type": "object"}}}


def ask(schema):
    return node("ask", "llm", prompt="Extract it.", outputSchema=schema, outputVar="found")


def faults(schema, value):
    return [str(each) for each in json_schema.problems(1, schema, value)]


@pytest.mark.parametrize(
    "schema",
    [
        {"patternProperties": {SNAKE_CASE: {}}, "additionalProperties": False},
        {"patternProperties": {SNAKE_CASE: {}}, "unevaluatedProperties": False},
        {"propertyNames": {"pattern": SNAKE_CASE}},
        {"additionalProperties": {**DRAFT_7, "pattern": SNAKE_CASE}},
    ],
)
def test_a_pattern_that_would_backtrack_only_fails_the_reply(runs, provider, model, schema):
    provider.reply({LONG_KEY: LONG_KEY})
    run = runs.run(workflow(ask(schema)))
    assert run.steps[0]["errorCode"] == "MODEL_OUTPUT_INVALID" and LONG_KEY in run.errorMsg


def test_ten_thousand_objects_are_told_apart():
    rows = [{"id": n} for n in range(10_000)]
    assert faults({"uniqueItems": True}, rows) == []
    assert "non-unique" in faults({"uniqueItems": True}, [*rows, {"id": 5.0}])[0]


def test_a_large_value_that_is_wrong_throughout_is_told_its_first_fault():
    assert faults({"items": {"type": "string"}}, [1] * 500_000) == ["[0]: 1 is not of type 'string'."]


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "oneOf"])
def test_references_that_double_are_found_before_publishing(runs, keyword):
    [finding] = runs.validate(workflow(ask(doubling(40, keyword))))["errors"]
    assert "more than 10,000 schemas" in finding["fix"]
    json_schema.check(1, doubling(8, keyword))


def test_a_check_that_would_take_minutes_is_stopped_while_others_go_on():
    slow = {"pattern": "[ab]*a[ab]{2000}c"}, "".join(random.Random(0).choices("ab", k=3_000_000))
    refusals, passed = [], 0

    def check_slowly():
        with pytest.raises(json_schema.UnusableSchemaError) as refusal:
            json_schema.problems(1, *slow)
        refusals.append(refusal.value.message)

    (thread := threading.Thread(target=check_slowly)).start()
    while thread.is_alive():
        passed += faults({"type": "string"}, "a") == []
        thread.join(0.01)
    assert "more than 2 seconds" in refusals[0] and passed > 10


def test_tenants_take_turns_at_slow_checks(monkeypatch):
    order, go, lane = [], threading.Event(), pool._slow_lane

    def exchange(seconds, text):
        if seconds < pool.MAX_SECONDS:
            return None
        go.wait()
        order.append(json.loads(text)["values"][0])
        return b'{"errors": []}'

    monkeypatch.setattr(pool, "_exchange", exchange)
    checks = [(1, "a1"), (1, "a2"), (1, "a3"), (2, "b1"), (2, "b2"), (3, "c1")]
    with ThreadPoolExecutor(len(checks)) as threads:
        for ahead, (tenant_id, value) in enumerate(checks):
            threads.submit(json_schema.problems, tenant_id, {}, value)
            eventually(lambda ahead=ahead: lane.holdings.total + lane.queued > ahead)
        go.set()
    assert order == ["a1", "b1", "c1", "a2", "b2", "a3"]


def test_a_slow_check_ends_with_its_step(runs, provider, model, monkeypatch):
    twice = {"anyOf": [{"items": {"$ref": "#"}, "minItems": least} for least in (2, 3)]}
    provider.reply("[" * 50 + "]" * 50)
    # By the checks' own clock, every deadline has passed.
    monkeypatch.setattr(pool, "monotonic", lambda: 1e15)
    assert runs.run(workflow(ask(twice))).steps[0]["errorCode"] == "SCHEMA_CHECK_TIMEOUT"
    provider.reply("[[], []]")
    assert runs.run(workflow(ask({"type": "array"}), id="quick")).state["found"] == [[], []]


def test_a_child_that_died_is_replaced():
    json_schema.check(1, {})
    children = [each for each in psutil.Process().children() if checker.__file__ in each.cmdline()]
    for child in children:
        child.kill()
    psutil.wait_procs(children)
    assert children and faults({"type": "string"}, 1) == ["1 is not of type 'string'."]


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.995),
        ({"multipleOf": 0.1}, 0.3, 0.35),
        ({"format": "date-time"}, "2027-01-05T09:00:00+08:00", "next tuesday"),
        ({"format": "time"}, "09:00:00Z", "noon"),
        ({"format": "duration"}, "PT5M", "a while"),
        ({"format": "uri"}, "https://example.com/a", "our site"),
        ({"format": "uuid"}, "6f1e0c1e-8a44-4d0e-9c56-0d6f3b1f4a11", "7"),
        ({"dependencies": {"card": ["expiry"]}}, {"card": 1, "expiry": 1}, {"card": 1}),
        ({"dependencies": {"card": {"required": ["expiry"]}}}, {}, {"card": 1}),
        ({"items": [{"type": "string"}, {"type": "number"}]}, ["a", 1, None], ["a", "b"]),
        ({"items": [{}], "additionalItems": False}, [1], [1, 2]),
        ({"$ref": "#n", "definitions": {"n": {"$id": "#n", "type": "number"}}}, 1, "a"),
        ({"$ref": "#/definitions/n", "definitions": {"n": {"type": "number"}}, "minimum": 1}, 1, 0),
        *(
            ({"$ref": f"#/$defs/{name}", "$defs": {name: {"type": "number"}}}, 1, "a")
            for name in ("地址", "Page[Item]", "order line")
        ),
        ({"$ref": "#/parts/a", "parts": {"a": {"$ref": "#/parts/数"}, "数": {"type": "number"}}}, 1, "a"),
        ({"$id": "订单 line", "type": "number"}, 1, "a"),
        ({"prefixItems": [{"type": "string"}]}, ["a"], [1]),
        ({"dependentRequired": {"card": ["expiry"]}}, {}, {"card": 1}),
        ({"maxLength": 1}, "\ud800", "\ud800\ud800"),
        ({"properties": {"next": {"$ref": "#"}}, "type": "object"}, {"next": {}}, {"next": {"next": 1}}),
    ],
)
@pytest.mark.parametrize("declared", [{}, DRAFT_7], ids=["undeclared", "draft-07"])
def test_each_keyword_counts_whatever_draft_is_declared(schema, declared, good, bad):
    assert faults(schema | declared, good) == []
    assert faults(schema | declared, bad)


def test_a_published_schema_that_cannot_be_used_fails_only_its_own_step(runs, provider, model):
    runs.publish(workflow(echo("first", 1), ask({}), id="stored"))
    stored = Definition.rows.of(model.tenant_id).get(code="stored")
    stored.dsl["nodes"][1]["config"]["outputSchema"] = {"patternProperties": {"^(?!x-)": {}}}
    stored.digest = "of an earlier release"  # Graphs are cached by it.
    stored.save()

    run = runs.run("stored")
    assert [each["errorCode"] for each in run.steps] == [None, "SCHEMA_INVALID"]
    assert "without look-around" in run.errorMsg


@pytest.mark.parametrize("schema", [{"properties": ["a"]}, {"$ref": 5}, {"anyOf": 5}, {"items": 5}])
def test_a_malformed_schema_that_a_later_node_reads_is_one_finding(runs, schema):
    [finding] = runs.validate(workflow(ask(schema), echo("next", "{{found.a[0]}}")))["errors"]
    assert finding["path"] == "nodes[0].config.outputSchema"


def test_the_planner_goes_through_nested_alternatives_once():
    schema = {"anyOf": [{"const": 1}] * 5000}
    for _level in range(5):
        schema = {"type": ["string", "number", "integer", "boolean", "array", "object"], "anyOf": [schema]}
    assert Signatures().of(schema) == "1"
