"""A write that only some paths gate says which gate, on which paths, and on which it is made unasked."""

import pytest

from manifest import approval_paths
from manifest.card import build
from tests.support.dsl import call, each, echo, gate, node, note, script, when, workflow


def said(manifest):
    """Return what the card says of the last change's approval."""
    entry = build.card(manifest).changes[-1]
    return [term for term in entry.terms if "approv" in term or "reject" in term] + entry.paths


def large_orders(**keys):
    return (
        when("size", "large", yes="ask", no="pay") | {"name": "Large order?"},
        gate("ask", name="Manager", **keys),
        note("pay"),
    )


def test_the_gate_and_the_route_that_goes_round_it_are_named(runs):
    manifest = runs.manifest(workflow(*large_orders(), inputs="large"))

    assert said(manifest) == [
        "needs approval on some paths only",
        "Once approved at “Manager”: when “Large order?” takes the route “yes”.",
        "With no approval: when “Large order?” takes the route “no”.",
    ]
    [change] = manifest["changes"]
    assert change["gatedBy"] == []
    assert [(path["gatedBy"], path["turns"][0]["route"]) for path in change["approvalPaths"]] == [
        (["ask"], "yes"),
        ([], "no"),
    ]


def test_a_manifest_that_was_stored_without_its_paths_is_still_drawn(runs):
    manifest = runs.manifest(workflow(*large_orders(), inputs="large"))
    del manifest["changes"][0]["approvalPaths"]

    assert build.card(manifest).changes[0].paths == []


@pytest.mark.parametrize(
    ("nodes", "term"),
    [
        ([note("pay")], "needs no approval"),
        (large_orders(onReject="continue"), "needs no approval"),
        ([each("all", [gate("ask")], times=2), note("pay")], "needs no approval"),
        ([*large_orders()[:2], gate("pay", name="Last"), note("last")], "once approved at “Last”"),
    ],
)
def test_a_write_that_all_paths_treat_alike_lists_none(runs, nodes, term):
    assert said(runs.manifest(workflow(*nodes, inputs="large"))) == [term]


def test_forks_that_make_no_difference_are_left_out_however_many(runs):
    def idle(name, onward):
        return when(name, "other", yes=f"{name}_yes", no=onward), echo(f"{name}_yes")

    before = [part for n in range(40) for part in idle(f"b{n}", f"b{n + 1}" if n < 39 else "open")]
    nodes = [
        *before,
        when("open", "other", yes="size", no="END"),
        when("size", "large", yes="ask", no="after"),
        gate("ask"),
        *idle("after", "pay"),
        note("pay"),
    ]

    assert said(runs.manifest(workflow(*nodes, inputs="large other")))[1:] == [
        "Once approved at “ask”: when “size” takes the route “yes”.",
        "With no approval: when “size” takes the route “no”.",
    ]


def test_each_of_two_gates_has_its_paths(runs):
    nodes = [
        when("size", "large", yes="boss", no="origin"),
        gate("boss"),
        when("origin", "foreign", yes="customs", no="pay"),
        gate("customs"),
        note("pay"),
    ]

    assert said(runs.manifest(workflow(*nodes, inputs="large foreign")))[1:] == [
        "Once approved at “boss”: when “size” takes the route “yes” and “origin” takes the route “no”.",
        "Once approved at “customs”: when “origin” takes the route “yes”.",
        "With no approval: when “size” takes the route “no” and “origin” takes the route “no”.",
    ]


def test_an_error_edge_round_the_gate_is_named(runs):
    nodes = script("check", "return 1", on_error="pay"), gate("ask"), note("pay")

    assert said(runs.manifest(workflow(*nodes)))[1:] == [
        "Once approved at “ask”: when “check” succeeds.",
        "With no approval: when “check” fails.",
    ]


def test_a_gate_in_a_sub_workflow_counts_for_a_write_in_a_later_loop(runs):
    runs.publish(workflow(when("size", "large", yes="ask", no="END"), gate("ask"), id="vet", inputs="large"))
    nodes = call("sub", "vet", inputMap={"large": "{{$.large}}"}), each("all", [note("pay")], times=2)

    assert said(runs.manifest(workflow(*nodes, inputs="large")))[1:] == [
        "Once approved at “ask”: when “size” takes the route “yes”.",
        "With no approval: when “size” takes the route “no”.",
    ]


def test_a_gate_whose_rejection_leads_to_the_write_too_says_so(runs):
    nodes = [
        gate("ask", onReject="continue"),
        when("agreed", "hitl_approved", yes="thank", no="pay"),
        echo("thank"),
        note("pay"),
    ]

    assert said(runs.run(workflow(*nodes)).wait_at()["manifest"]) == [
        "may happen even if this is rejected",
        "Once approved at “ask”: when “agreed” takes the route “yes”.",
        "With no approval: when “agreed” takes the route “no”.",
    ]


def test_paths_too_many_to_list_are_summed_up(runs):
    routes = [f"r{number}" for number in range(approval_paths.MAX_PATHS + 2)]
    branches = [
        {"target": each, "conditions": [{"var": "kind", "op": "eq", "value": each}]} for each in routes
    ]
    cases = dict.fromkeys(routes, "pay") | {"rest": "ask"}
    switch = node("kind", "condition.rule", branches=branches, default="rest", cases=cases)

    assert said(runs.manifest(workflow(switch, gate("ask"), note("pay"), inputs="kind")))[1:] == [
        "Once approved at “ask”: when “kind” takes the route “rest”.",
        "With no approval: on every other path.",
    ]


def test_paths_that_double_at_every_fork_stay_few(runs):
    nodes = [
        part
        for n in range(60)
        for part in (when(f"c{n}", "large", yes=f"g{n}", no=f"c{n + 1}" if n < 59 else "pay"), gate(f"g{n}"))
    ]

    [change] = runs.manifest(workflow(*nodes, note("pay"), inputs="large"))["changes"]

    assert len(change["approvalPaths"]) <= 2 * approval_paths.MAX_PATHS
    assert len({path for each in change["approvalPaths"] for path in each["gatedBy"]}) == 60


def test_a_degraded_card_has_no_backticks(runs):
    manifest = runs.manifest(workflow(call("sub", "absent")))
    manifest["unresolved"][0]["reason"] = "It lacks `workflowId`."

    assert build.card(manifest).warning.sentences == ["sub: It lacks “workflowId”."]


def test_a_write_that_every_path_reaches_is_not_said_to_be_sure_while_a_gate_can_stop_it(runs):
    [entry] = build.card(runs.manifest(workflow(*large_orders(), inputs="large"))).changes

    assert entry.terms[1] == "needs approval on some paths only"
    assert "always" not in entry.terms
