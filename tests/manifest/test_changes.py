from tests.approvals.conftest import approval, step
from tests.support.dsl import (
    bell,
    call,
    each,
    echo,
    event,
    gate,
    note,
    parallel,
    pause,
    post,
    tool,
    when,
    workflow,
)
from tests.support.runs import DEFINITIONS


def by_path(manifest, key):
    return {change["path"]: change[key] for change in manifest["changes"]}


def test_every_write_is_listed_with_how_certain_it_is(runs):
    runs.publish(workflow(note("inner"), id="child"))
    manifest = runs.manifest(
        workflow(
            note("first", compensation={"builtin": True}),
            when("pick", "flag", yes="left", no="loop"),
            note("left"),
            each("loop", [note("row")], times=2),
            parallel("both", [note("sure")], [gate("ask"), note("asked")]),
            call("sub", "child"),
            note("risky", on_error="mend", then="last"),
            note("mend"),
            note("last"),
            inputs="flag",
        )
    )
    assert by_path(manifest, "certainty") == {
        "first": "always",
        "first#undo": "on_failure",
        "left": "conditional",
        "loop[*]/row": "per_item",
        "both[0]/sure": "always",
        "both[1]/asked": "conditional",
        "sub/inner": "always",
        "risky": "conditional",
        "mend": "on_failure",
        "last": "always",
    }
    assert {path for path, gates in by_path(manifest, "gatedBy").items() if gates} == {"both[1]/asked"}
    assert by_path(manifest, "undoes")["first#undo"] == "first"
    assert (manifest["stats"]["GENERIC_TOOL"], manifest["stats"]["undos"]) == (9, 1)
    assert (
        manifest["headline"] == "Will take 4 actions, and may take 4 actions and take 1 action for each item"
    )


def test_a_leg_that_only_fails_does_not_make_the_other_conditional(runs):
    dsl = workflow(when("pick", "flag", yes="write", no="FAIL"), note("write"), inputs="flag")
    assert by_path(runs.manifest(dsl), "certainty") == {"write": "always"}


def test_changing_nothing_differs_from_not_having_been_looked_at(runs):
    calm = runs.manifest(workflow(echo("a"), echo("b")))
    assert (calm["headline"], calm["riskLevel"], calm["degraded"]) == ("Changes nothing", "READ_ONLY", False)
    assert calm["stats"]["readOnlyTools"] == 2
    for unknown in call("sub", "absent"), tool("odd", "no_such_tool"):
        blind = runs.manifest(workflow(unknown))
        assert (blind["degraded"], blind["riskLevel"]) == (True, "HIGH")
        assert blind["unresolved"][0]["nodeId"] == unknown["id"]
        assert "Could not be fully analysed" in blind["headline"]


def test_a_broken_definition_has_a_degraded_manifest_beside_its_findings_and_none_alone(runs):
    dsl = workflow(note("a"), note("b", then="nowhere"))
    report = runs.validate(dsl)
    assert (report["passed"], report["manifest"]["degraded"], len(report["manifest"]["changes"])) == (
        False,
        True,
        2,
    )
    assert runs.client.post(DEFINITIONS + "manifest", {"dsl": dsl}).error == "WORKFLOW_DSL_INVALID"


def test_arguments_show_what_is_settled_and_mask_credentials(runs):
    runs.publish(
        workflow(
            note("inner", {"to": "{{$.who}}", "cost": "{{$.n}}", "token": "abc"}), id="child", inputs="who n"
        )
    )
    request = {
        "method": "POST",
        "url": "https://a.example/{{$.id}}",
        "headers": {"Authorization": "Bearer abc"},
    }
    dsl = workflow(
        call("sub", "child", inputMap={"who": "stores", "n": "{{$.id}}"}),
        tool("send", "http_request", request),
        inputs="id",
    )
    inner, send = runs.manifest(dsl)["changes"]
    assert inner["detail"]["arguments"]["text"] == {
        "to": "stores",
        "cost": {"$unknown": "{{$.n}}"},
        "token": "[secret]",
    }
    assert send["detail"]["url"] == {"$unknown": "https://a.example/{{$.id}}"}
    assert send["detail"]["headers"] == {"Authorization": "[secret]"}
    assert (send["riskLevel"], send["reversible"], send["dryRun"]["outcome"]) == ("HIGH", False, "NOT_PROBED")


def test_gates_list_the_kinds_of_change_after_them_and_waits_are_listed(runs, deploy, manager):
    deploy(step("manager"))
    nodes = (
        gate("ask", assignees=["manager"]),
        post("send", "https://a.example"),
        approval("sign"),
        pause("rest", 60),
    )
    manifest = runs.manifest(workflow(*nodes, event("paid", "paid:{{$.id}}", timeout="P1D"), inputs="id"))
    ask, sign = manifest["approvals"]
    assert (ask["kind"], ask["assignees"], ask["changesAfter"]) == ("confirm", ["manager"], ["GENERIC_TOOL"])
    assert (sign["processKey"], sign["changesAfter"]) == ("purchase", [])
    rest, paid = manifest["waits"]
    assert (rest["duration"], paid["eventKey"]) == (60, {"$unknown": "paid:{{$.id}}"})


def test_from_a_node_it_lists_what_can_follow_and_counts_the_rest(runs):
    dsl = workflow(
        note("early"), parallel("both", [gate("ask"), note("mine")], [note("beside")]), bell("late")
    )
    manifest = runs.manifest(dsl, fromNodeId="ask")
    assert list(by_path(manifest, "kind")) == ["both[0]/mine", "late"]
    assert manifest["scope"] == {
        "fromNodeId": "ask",
        "path": "both[0]/ask",
        "hiddenChanges": 2,
        "earlierUndos": 0,
    }
    refused = runs.client.post(DEFINITIONS + "manifest", {"dsl": dsl, "fromNodeId": "asks"})
    assert (refused.status, "Did you mean ask" in refused.msg) == (404, True)


def test_sub_workflows_that_multiply_are_refused_rather_than_walked(runs):
    runs.publish(workflow(*(echo(f"n{i}") for i in range(30)), id="level0"))
    for level in range(1, 5):
        calls = [call(f"n{i}", f"level{level - 1}") for i in range(30)]
        runs.publish(workflow(*calls, id=f"level{level}"))
    nightly = {"type": "schedule", "config": {"cron": "0 3 * * *"}}
    report = runs.validate(workflow(call("all", "level4"), trigger=nightly))
    assert ([error["rule"] for error in report["errors"]], report["manifest"]["degraded"]) == (["V11"], True)


def test_a_value_that_sub_workflows_multiply_is_withheld_rather_than_written_out(runs):
    runs.publish(workflow(note("write", "{{$.v}}"), id="level0", inputs="v"))
    for level in range(1, 7):
        more = call("sub", f"level{level - 1}", inputMap={"v": ["{{$.v}}"] * 100})
        runs.publish(workflow(more, id=f"level{level}", inputs="v"))
    manifest = runs.manifest(workflow(call("all", "level6", inputMap={"v": "x"})))
    assert "Too large to show" in manifest["unresolved"][0]["reason"]


def test_the_headline_does_not_count_an_action_for_each_item_as_one(runs):
    loop = each("loop", [note("a")], times=900)
    assert runs.manifest(workflow(loop))["headline"] == "May take 1 action for each item"
    assert runs.manifest(workflow(note("first"), loop))["headline"] == (
        "Will take 1 action, and may take 1 action for each item"
    )
