from agent_platform.guards import jsontext
from manifest.card import build
from tests.approvals.conftest import approval, step
from tests.support.dsl import call, each, gate, note, parallel, script, when, workflow
from workflows.analysis import preview
from workflows.models import Wait


def texts(wait):
    return {change["path"]: change["detail"]["arguments"]["text"] for change in wait["manifest"]["changes"]}


def test_approvers_get_no_manifest_if_the_node_says_so(runs, deploy, manager):
    deploy(step("manager"))
    runs.run(workflow(approval(injectManifest=False), note("write")))
    assert manager.task["manifest"] is None


def test_settled_values_are_shown_and_those_of_later_steps_are_marked(runs):
    nodes = (
        note("done"),
        script("x", "return 5"),
        gate("ask"),
        script("y", "return 6"),
        note("write", ["{{$.x}}", "{{$.y}}", "{{$.x}} of {{$.y}}"]),
    )
    wait = runs.run(workflow(*nodes)).wait_at()
    assert texts(wait) == {"write": [5, {"$unknown": "{{$.y}}"}, {"$unknown": "5 of {{$.y}}"}]}
    assert wait["manifest"]["scope"] == {
        "fromNodeId": "ask",
        "path": "ask",
        "hiddenChanges": 1,
        "earlierUndos": 0,
    }


def test_a_gate_says_that_earlier_steps_may_yet_be_undone(runs):
    loop = each("loop", [note("row", compensation={"builtin": True})], times=3)
    manifest = runs.run(workflow(loop, gate("ask"), recovery="compensate")).wait_at()["manifest"]

    assert (manifest["scope"]["earlierUndos"], manifest["scope"]["hiddenChanges"]) == (3, 1)
    remarks = [remark.text for remark in build.card(manifest).remarks]
    assert "If the run is undone, so are 3 steps that have run already." in remarks


def test_a_leg_that_settled_values_rule_out_is_hidden_unless_the_person_may_edit_them(runs):
    rest = when("pick", "n", "gt", 5, yes="big", no="small"), note("big", then="END"), note("small")
    assert list(texts(runs.run(workflow(gate("ask"), *rest, inputs="n"), n=9).wait_at())) == ["big"]
    editable = workflow(gate("ask", editable=["n"]), *rest, inputs="n")
    assert set(texts(runs.run(editable, n=9).wait_at())) == {"big", "small"}


def test_a_loop_over_settled_items_is_shown_item_by_item_and_a_long_one_by_its_length(runs):
    runs.publish(
        workflow(gate("ask"), each("loop", [note("write", "{{$.item}}")], itemsVar="list"), inputs="list")
    )
    assert texts(runs.run("job", list=["a", "b"]).wait_at()) == {"loop[0]/write": "a", "loop[1]/write": "b"}
    assert texts(runs.run("job", list=[]).wait_at()) == {}
    [change] = runs.run("job", list=[0] * 900).wait_at()["manifest"]["changes"]
    assert (change["path"], change["certainty"], change["repeats"]) == ("loop[*]/write", "per_item", 900)


def test_a_gate_deep_inside_shows_its_own_item_and_what_follows_each_block_around_it(runs):
    runs.publish(workflow(gate("ask"), note("inner", "{{$.v}}"), id="child", inputs="v"))
    sub = call("sub", "child", inputMap={"v": "{{$.item}}"}, outputMap={"back": "{{$.v}}"})
    both = parallel("both", [sub], [script("other", "return 1")])
    body = [both, note("outer", ["{{$.back}}", "{{$.other}}", "{{$.item}}"])]
    dsl = workflow(
        each("loop", body, itemsVar="list", concurrency=2),
        note("last", ["{{$.back?}}", "{{$.list}}"]),
        inputs="list",
    )
    assert texts(runs.run(dsl, list=["a", "b"]).wait_at("loop[1]/both[0]/sub/ask")) == {
        "loop[1]/both[0]/sub/inner": "b",
        "loop[1]/outer": [{"$unknown": "{{$.back}}"}, {"$unknown": "{{$.other}}"}, "b"],
        "last": [{"$unknown": "{{$.back}}"}, ["a", "b"]],
    }


def test_a_gate_whose_manifest_cannot_be_built_opens_with_a_degraded_one(runs, monkeypatch):
    monkeypatch.setattr(preview, "build_outline_from", None)
    run = runs.run(workflow(gate("ask"), note("write")))
    manifest = run.wait_at()["manifest"]
    assert (manifest["degraded"], manifest["riskLevel"]) == (True, "HIGH")
    assert run.approve().status == "SUCCEEDED"


def test_a_later_gate_unsettles_only_what_it_may_edit(runs):
    nodes = gate("ask"), gate("next", editable=["order.amount"]), note("write", "{{$.order}}")
    wait = runs.run(workflow(*nodes, inputs="order"), order={"id": 7, "amount": 10}).wait_at()
    assert texts(wait) == {"write": {"id": 7, "amount": {"$unknown": "{{$.order.amount}}"}}}


def test_a_null_is_shown_as_what_it_becomes(runs):
    text = ["{{$.log}}", "{{$.none?}} {{$.x}}"]
    log = {"key": "log", "merge": "append"}
    runs.publish(
        workflow(script("x", "return 1"), note("write", text), id="child", inputs="none", variables=[log])
    )
    run = runs.run(workflow(gate("ask"), call("sub", "child", inputMap={"log": None, "none": None})))
    assert texts(run.wait_at()) == {"sub/write": [[], {"$unknown": " {{$.x}}"}]}


def test_in_an_item_always_means_whenever_this_gate_approves_and_the_run_succeeds(runs):
    def certainties(*body, **keys):
        wait = runs.run(workflow(each("loop", [gate("ask"), *body], times=1, **keys))).wait_at()
        return [change["certainty"] for change in wait["manifest"]["changes"]]

    assert certainties(note("a"), gate("next"), note("b")) == ["always", "conditional"]
    assert certainties(note("a"), onItemError="continue") == ["conditional"]


def test_the_gates_of_a_loop_share_one_allowance_for_what_follows_it(runs):
    asking = each("loop", [gate("ask"), note("own", "{{$.item}}")], itemsVar="list")
    after = each("again", [note("row", "{{$.item}}")], itemsVar="list"), note("all", "{{$.list}}")
    runs.publish(workflow(asking, *after, inputs="list"))
    assert len(texts(runs.run("job", list=["a", "b"]).wait_at())) == 4
    wait = runs.run("job", list=["x" * 100] * 400).wait_at()
    assert texts(wait) == {
        "loop[0]/own": "x" * 100,
        "again[*]/row": {"$unknown": "{{$.item}}"},
        "all": {"$unknown": "{{$.list}}"},
    }
    assert "Too large to show here" in wait["manifest"]["unresolved"][0]["reason"]
    assert not wait["manifest"]["degraded"]


def test_what_a_gate_stores_stays_within_the_limit_and_says_what_it_lost(runs, settings):
    settings.AGENT_MAX_VALUE_BYTES = 20_000

    def stored(text, times):
        run = runs.run(workflow(gate("ask"), each("loop", [note("write", text)], times=times)))
        assert len(jsontext.dumps(Wait.rows.across_tenants().get(execution=run.id).manifest)) <= 20_000
        return run.wait_at()["manifest"]

    cut = stored('"' * 3000, 10)
    assert {"$cut" in change["detail"] for change in cut["changes"]} == {True, False}
    counted = stored("x", 100)
    assert (counted["degraded"], counted["riskLevel"], counted["stats"]["GENERIC_TOOL"]) == (
        True,
        "HIGH",
        100,
    )


def test_later_items_are_shown_where_the_answer_decides_them(runs):
    def shown(run):
        changes = run.wait_at()["manifest"]["changes"]
        return [(each["path"], each["certainty"], each["gatedBy"]) for each in changes]

    ask, refused = gate("ask", onReject="continue"), [{"var": "hitl_approved", "op": "is_false"}]
    batches = runs.run(workflow(each("loop", [note("send"), ask], times=2, until=refused)))
    assert shown(batches) == [("loop[*]/send", "per_item", ["loop[0]/ask"])]
    assert shown(batches.approve()) == []

    approved = [{"var": "hitl_approved", "op": "is_true"}]
    redrafting = runs.run(workflow(each("loop", [note("send"), ask], times=2, until=approved)))
    assert shown(redrafting) == [("loop[*]/send", "per_item", [])]

    once_for_all = [when("asked", "hitl_approved", yes="send", no="ask"), gate("ask"), note("send")]
    paths = [path for path, *_rest in shown(runs.run(workflow(each("loop", once_for_all, times=3))))]
    assert paths == ["loop[0]/send", "loop[*]/send"]
