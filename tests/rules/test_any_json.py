"""Whatever is sent to `validate` or `manifest` gives findings or a refusal, and never a 500."""

import copy
import logging
import os

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.rules.specimens import SPECIMENS, furnished
from tests.rules.support import summary
from tests.support.dsl import each, echo, note, parallel, tool, workflow
from tests.support.runs import DEFINITIONS
from tools.registry import TOOLS
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.dsl.triggers import TRIGGERS
from workflows.rules.registry import RULES, Rule

__all__ = ["furnished"]

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "300"))

TEMPLATES = (
    "{{x}}",
    "{{x?}}",
    "a{{x}}",
    "{{fixed}}",
    "{{x.y[0]}}",
    "{{item}}",
    "{{form.id}}",
    "{{row.id}}",
    "{{$",
)
TEXTS = (
    "",
    " ",
    "\ud800",
    "a\udfff",
    "\0",
    "%(id)s %",
    "é" * 300,
    "İ",
    "²",
    "9" * 5000,
    "1e999",
    "a.b",
    "a[0]",
)
NUMBERS = -1, 0, 1, 2**31, 2**63, -(2**63) - 1, 10**400, 0.5, 1e308, -1e-308
ODD = st.sampled_from([*TEMPLATES, *TEXTS, "START", "END", "FAIL"])
JUNK = st.recursive(
    st.sampled_from(TEMPLATES) | ODD | st.sampled_from([None, True, False, *NUMBERS]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ODD, inner, max_size=2),
    max_leaves=2,
)


def slots(value):
    """Each holder and key, at any depth."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@st.composite
def damaged(draw):
    random = draw(st.randoms(use_true_random=False))
    dsl = copy.deepcopy(random.choice(SPECIMENS))
    ids = [each["id"] for each in dsl["nodes"]]
    # Most harm goes deep into the nodes, since a broken outside would hide it.
    parts = [dsl, dsl["edges"], dsl["nodes"], [each["config"] for each in dsl["nodes"]]]
    parts += [[each["config"].get("args") for each in dsl["nodes"]]] * 2
    for _harm in range(random.randint(1, 4)):
        found = list(slots(random.choice(parts))) or list(slots(dsl))
        holder, key = random.choice(found)
        match random.choice(["junk"] * 4 + ["node", "move", "key", "drop"]):
            case "junk":
                holder[key] = draw(JUNK)
            case "node":  # Makes cycles, and blocks that hold themselves.
                named = [(each, at) for each, at in slots(dsl) if each[at] in ids and at != "id"]
                holder, key = random.choice(named or found)
                holder[key] = random.choice(ids)
            case "move":
                source, at = random.choice(found)
                holder[key] = copy.deepcopy(source[at])
            case "key" if isinstance(holder, dict):
                holder[draw(ODD)] = copy.deepcopy(holder[key])
            case _:
                del holder[key]
    return dsl


def test_the_specimens_are_sound_and_use_every_node_type_trigger_and_tool(runs, furnished):
    nodes = [each for dsl in SPECIMENS for each in dsl["nodes"]]

    assert [each for dsl in SPECIMENS for each in runs.validate(dsl)["errors"]] == []
    assert set(NODE_TYPES) - {each["type"] for each in nodes} == set()
    assert set(TOOLS) - {each["config"].get("toolId") for each in nodes} == set()
    assert set(TRIGGERS) - {dsl["trigger"]["type"] for dsl in SPECIMENS if "trigger" in dsl} == set()


def test_any_damage_gives_findings_or_a_refusal_and_nothing_is_logged(runs, furnished, caplog):
    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(damaged() | damaged() | damaged() | JUNK, st.sampled_from(["validate"] * 3 + ["manifest"]))
    def send(dsl, route):
        caplog.clear()
        reply = runs.client.post(DEFINITIONS + route, {"dsl": dsl})
        assert [
            each.exc_text or each.message for each in caplog.records if each.levelno >= logging.ERROR
        ] == []
        assert reply.status in (200, 400), reply
        if route == "validate" and reply.status == 200:
            assert all(
                each["message"] and each["fix"] for each in reply.data["errors"] + reply.data["warnings"]
            )

    send()


@pytest.mark.parametrize(
    "block", [lambda id, inner: each(id, inner, times=1), parallel], ids=["loops", "forks"]
)
def test_blocks_nested_as_deep_as_there_are_nodes_are_one_finding(runs, block):
    dsl = workflow(block("n0", [echo("n1")]))
    dsl["nodes"] = [workflow(block(f"n{n}", [echo(f"n{n + 1}")]))["nodes"][0] for n in range(1999)]
    dsl["nodes"] += workflow(echo("n1999"))["nodes"]

    report = runs.validate(dsl)

    assert (summary(report), report["manifest"]["degraded"]) == (["V0 E n0"], True)
    assert runs.client.post(DEFINITIONS + "manifest", {"dsl": dsl}).status == 400


def test_a_crash_in_a_rule_is_a_500_and_publishes_nothing(runs):
    draft = runs.draft(workflow(echo("a")))
    runs.client.client.raise_request_exception = False
    RULES.append(Rule("V99", "WARNING", "Crashes.", lambda subject: 1 / 0))
    try:
        validated = runs.client.post(DEFINITIONS + "validate", {"dsl": workflow(echo("a"))})
        published = runs.client.post(DEFINITIONS + "publish", id=draft)
    finally:
        RULES.pop()

    assert (validated.status, validated.data, published.status) == (500, None, 500)
    assert runs.client.get(DEFINITIONS + "get", id=draft).ok()["status"] == "DRAFT"


def test_a_manifest_that_cannot_be_built_leaves_the_other_findings(runs, monkeypatch, caplog):
    monkeypatch.setattr("manifest.summary.stats", lambda *given: 1 / 0)

    report = runs.validate(workflow(note("a"), tool("b", "http_get")))

    assert summary(report) == ["V21 E b", "V11 W a"]
    assert (report["manifest"]["degraded"], report["manifest"]["riskLevel"]) == (True, "HIGH")
    assert "ZeroDivisionError" in caplog.text
