"""Findings speak to people in the words of the screens, and to readers of the JSON with its keys."""

import copy
import re

import pytest
from django.utils import translation

from tests.rules.specimens import SPECIMENS, furnished
from tests.rules.support import NIGHTLY, page
from tests.rules.test_every_rule import CASES
from tests.support.dsl import call, echo, gate, node, note, script, workflow
from workflows.definitions import validator
from workflows.designer import node_schemas
from workflows.rules.registry import RULES

__all__ = ["furnished"]

# A rule's code, a key in camel case, a term that has no title, or a word that only the JSON uses.
JARGON = re.compile(r"\bV\d+\b|\b[a-z]+[A-Z]\w*|`(?!state|\?)\w[^`]*`|\b(?:START|END|edge|[A-Z]+_[A-Z]+)\b")


def named(dsl):
    return {**dsl, "nodes": [{**each, "name": f"Step {n}"} for n, each in enumerate(dsl["nodes"], 1)]}


def sentences(report):
    return [text for each in report["errors"] + report["warnings"] for text in (each["message"], each["fix"])]


def faulty(texts):
    return {text for text in texts if JARGON.search(text) or not text.endswith((".", "?"))}


def test_jargon_and_a_missing_stop_would_be_noticed():
    texts = {"Add n to inputMap.", "Accept V11.", "Set `join`.", "It is READ_ONLY.", "Run add_model"}

    assert faulty(texts | {"Read it from `state`."}) == texts


def test_no_rule_speaks_of_keys_or_codes(runs, make_form, sales_menu):
    make_form()
    runs.publish(workflow(echo("a"), id="child"))
    # The mistakes in these two can be made only in the JSON, whose spelling their fixes have to give.
    cases = [build(wrong) for code, (_, build, wrong, _) in CASES.items() if code not in ("V0", "V40")]

    texts = [text for dsl in cases for text in sentences(runs.validate(named(dsl)))]

    assert len(texts) > len(cases)
    assert faulty(texts) == set()


def test_no_setting_that_is_left_out_is_spoken_of_by_its_key(runs, furnished):
    texts = []
    for dsl in map(named, copy.deepcopy(SPECIMENS)):
        parts = [each["config"] for each in (*dsl["nodes"], dsl.get("trigger", {"config": {}}))]
        for part in parts:
            for key in list(part):
                value = part.pop(key)
                texts += sentences(runs.validate(dsl))
                part[key] = value

    assert "“Step 3”: “Tool” is missing." in texts
    assert faulty(texts) == set()


def test_a_finding_keeps_its_code_and_path_and_has_its_keys_for_readers_of_the_json(runs, owner):
    runs.publish(workflow(echo("a"), id="child", variables=[{"key": "n", "required": True}]))
    report = validator.validate(owner.identity(), workflow(call("a", "child", name="Count")))

    [worded], [keyed] = report.as_json()["errors"], report.as_json(with_keys=True)["errors"]

    assert worded == {
        "rule": "V10",
        "severity": "ERROR",
        "nodeId": "a",
        "path": "nodes[0].config.inputMap",
        "message": "“Count” doesn't give child its required input n.",
        "fix": "Fill in n under “Input”.",
    }
    assert keyed == worded | {"fix": "Fill in n under `inputMap`."}


def test_titles_are_in_the_readers_language(owner):
    with translation.override("zh-hans"):
        [error] = validator.validate(owner.identity(), workflow(gate("a", onReject="continue"))).as_json()[
            "errors"
        ]
        title = translation.gettext("If rejected")

    assert title != "If rejected"
    assert f"“{title}”" in error["fix"]


UNDO = {"compensate_ref": "form_data_page", "before_image": {"code": "orders", "pageSize": "ten"}}


@pytest.mark.parametrize(
    ("dsl", "place"),
    [
        (workflow(page("a", pageSize="ten")), "Step 1 → Page size"),
        (workflow(echo("a", compensation=UNDO)), "Step 1 → Undo → Arguments → Page size"),
        (workflow(node("a", "script")), "Step 1 → JavaScript"),
        (workflow(note("a")), "Step 1"),
        (workflow(echo("a"), trigger=NIGHTLY | {"config": {"cron": "x"}}), "Trigger → Cron expression"),
        (workflow(echo("a"), variables=[{"key": "a b"}]), "Inputs 1 → Name"),
    ],
)
def test_the_place_of_a_finding_is_given_in_words(owner, dsl, place):
    assert validator.validate(owner.identity(), named(dsl)).rows()[0][0] == place


def test_the_admin_and_a_refusal_use_the_same_words(runs, client, owner):
    client.force_login(owner)
    draft = runs.draft(workflow(script("a", "", name="Add up")))

    shown = client.get(f"/admin/workflows/definition/{draft}/publish/").text
    table = shown[shown.index('id="findings"') :].partition("</table>")[0]
    refusal = runs.client.post("/agent/workflow-def/publish", id=draft)

    assert "Add up → JavaScript" in table
    assert not re.search(r"V0|nodes\[", table)
    assert "“Add up”: “JavaScript” is empty." in refusal.msg


def test_each_warning_that_a_node_can_accept_has_a_name():
    names = node_schemas.describe()["node"]["properties"]["acknowledge"]["x-labels"]
    own = [rule for rule in RULES if not rule.check.__module__.startswith("tests.")]
    warning = {rule.code for rule in own if rule.severity == "WARNING" or "a warning" in rule.finds}

    # These two are about the trigger, which accepts nothing.
    assert set(names) == warning - {"V15", "V28"}


@pytest.mark.parametrize(
    ("name", "called"), [("Send a web request", "its tool"), ("Order", "“Send a web request”")]
)
def test_a_node_that_is_named_after_its_tool_is_not_said_to_call_itself(runs, name, called):
    dsl = workflow(
        {**node("a", "tool", toolId="http_request", args={"url": "https://shop.example"}), "name": name}
    )

    assert f"“{name}” calls {called} without “Method”." in sentences(runs.validate(dsl))
