"""Parallel branches, iterations and sub-workflows, nested in any way."""

import threading
from itertools import product

import pytest

from tests.support.dsl import (
    boom,
    call,
    each,
    echo,
    gate,
    node,
    note,
    parallel,
    pause,
    script,
    when,
    workflow,
)
from tests.support.runs import DEFINITIONS, notes

LOG = {"key": "log", "merge": "append"}


@pytest.mark.parametrize(("left", "right"), list(product([True, False], repeat=2)))
def test_the_node_after_a_join_runs_once_after_both_conditions(runs, left, right):
    def branch(side):
        return [when(f"if_{side}", side, yes=f"{side}_yes", no="END"), echo(f"{side}_yes", out="log")]

    dsl = workflow(parallel("both", branch("l"), branch("r")), note("after"), inputs="l r", variables=[LOG])
    run = runs.run(dsl, l=left, r=right)

    assert run.state["log"] == ["l_yes"] * left + ["r_yes"] * right
    assert run.trace[-2:] == [("both", "SUCCESS"), ("after", "SUCCESS")]
    assert notes() == ["after"]


def test_a_join_sees_an_instant_branch_and_a_slow_one(runs, hooks):
    quick_done = threading.Event()
    hooks["quick"], hooks["slow"] = quick_done.set, quick_done.wait
    slow = [when("check", "go", yes="slow", no="END"), echo("slow"), echo("slower")]
    after = script("sum", "return [state.quick, state.slow, state.slower]")

    run = runs.run(workflow(parallel("both", slow, [echo("quick")]), after, inputs="go"), go=True)

    assert run.state["sum"] == ["quick", "slow", "slower"]


def test_a_branch_sees_the_fork_and_its_own_writes_and_they_land_in_branch_order(runs, hooks):
    second_wrote = threading.Event()
    hooks["first"], hooks["done"] = second_wrote.wait, second_wrote.set
    first = [echo("first", out="log"), script("saw", "return [state.log, state.facts]")]
    second = [echo("second", out="log"), echo("b", {"b": 2}, out="facts"), echo("done")]
    facts = {"key": "facts", "merge": "merge", "default": {"a": 1}}

    state = runs.run(workflow(parallel("both", first, second), variables=[LOG, facts])).state

    assert state["saw"] == [["first"], {"a": 1}]
    assert (state["log"], state["facts"]) == (["first", "second"], {"a": 1, "b": 2})


def test_no_more_steps_run_at_once_than_max_parallelism(runs, hooks):
    pair, running, most = threading.Barrier(2, timeout=30), [], []

    def count():
        running.append(1)
        pair.wait()
        most.append(len(running))
        pair.wait()
        running.pop()

    hooks["busy"] = count
    run = runs.run(workflow(each("all", [echo("busy")], times=6, concurrency=6), maxParallelism=2))

    assert (run.status, set(most)) == ("SUCCEEDED", {2})


def test_an_iteration_over_nothing_gives_an_empty_list_and_goes_on(runs):
    loop = each("loop", [note("never")], itemsVar="items", collect="{{item}}", outputVar="all")
    run = runs.run(workflow(loop, note("after"), inputs="items"), items=[])

    assert (run.state["all"], run.state["loop_ended"], notes()) == ([], "exhausted", ["after"])


@pytest.mark.parametrize(("concurrency", "seen"), [(1, [1, 3, 6]), (3, [1, 2, 3])])
def test_items_see_earlier_items_only_when_they_run_in_turn(runs, concurrency, seen):
    add = script("add", "return state.total + state.n", out="total")
    loop = each(
        "loop",
        [add],
        itemsVar="$.ns",
        itemVar="n",
        concurrency=concurrency,
        collect="{{total}}",
        outputVar="seen",
    )
    state = runs.run(workflow(loop, inputs="ns total"), ns=[1, 2, 3], total=0).state

    assert (state["seen"], state["total"]) == (seen, seen[-1])
    assert "n" not in state


def test_collected_values_are_in_item_order_whatever_order_the_items_end_in(runs):
    loop = each("loop", [gate("ask")], times=3, indexVar="i", concurrency=3, collect="{{i}}", outputVar="all")
    run = runs.run(workflow(loop)).approve("loop[2]/ask").reject("loop[1]/ask").approve("loop[0]/ask")

    assert (run.status, run.state["all"]) == ("SUCCEEDED", [0, None, 2])


def test_a_waiting_item_keeps_its_place_in_the_concurrency(runs):
    run = runs.run(workflow(each("loop", [gate("ask")], times=3, concurrency=2)))
    assert [wait["path"] for wait in run.waits] == ["loop[0]/ask", "loop[1]/ask"]

    run.approve("loop[1]/ask")
    assert [wait["path"] for wait in run.waits] == ["loop[0]/ask", "loop[2]/ask"]


def test_failed_items_are_listed_when_the_iteration_continues_past_them(runs):
    half = script("half", "if (state.item % 2) throw new Error('odd'); return state.item / 2")
    loop = each("loop", [half], itemsVar="ns", onItemError="continue", collect="{{half}}", outputVar="all")
    state = runs.run(workflow(loop, inputs="ns"), ns=[2, 3, 4]).state

    assert state["all"] == [1, None, 2]
    assert [(error["index"], error["code"]) for error in state["loop_errors"]] == [
        (1, "WORKFLOW_SCRIPT_FAILED")
    ]


def polling(answer):
    until = [{"var": "poll", "op": "eq", "value": "done"}]
    return each("loop", [script("poll", answer)], times=120, indexVar="i", interval="PT30S", until=until)


def test_a_poll_that_is_done_at_once_polls_once_and_goes_on(runs):
    run = runs.run(workflow(polling("return 'done'")))

    assert run.trace == [("loop[0]/poll", "SUCCESS"), ("loop", "SUCCESS")]
    assert (run.status, run.state["loop_ended"]) == ("SUCCEEDED", "until")


def test_a_poll_suspends_between_its_items(runs, later):
    run = runs.run(workflow(polling("return state.i == 1 ? 'done' : 'busy'")))
    assert (run.status, run.wait_at()["kind"]) == ("INTERRUPTED", "timer")

    later(seconds=31)
    assert (run.status, run.state["loop_ended"]) == ("SUCCEEDED", "until")


@pytest.mark.parametrize(
    ("keys", "given", "cause"),
    [
        ({"itemsVar": "x"}, {"a": 1}, "x must be a list, and it is an object"),
        ({"itemsVar": "x.rows"}, {"list": []}, "$.x has these keys: list"),
        ({"times": "{{x}}"}, 6, "There are 6 items, and maxIterations is 5"),
        ({"times": "{{x}}"}, 10**30, "maxIterations is 5"),
        ({"times": "{{x}}"}, "many", "times is not valid"),
    ],
)
def test_an_iteration_that_cannot_begin_says_why_and_runs_no_item(runs, keys, given, cause):
    run = runs.run(workflow(each("loop", [note("never")], **keys), inputs="x", maxIterations=5), x=given)

    assert (run.status, run.failedAtNode, notes()) == ("FAILED", "loop", [])
    assert cause in run.errorMsg


def test_a_collect_that_misses_fails_the_iteration_at_that_item(runs):
    loop = each("loop", [note("n", "{{item}}")], itemsVar="xs", collect="{{item.id}}", outputVar="ids")
    run = runs.run(workflow(loop, inputs="xs"), xs=[{"id": 1}, {}, {"id": 3}])

    assert (run.status, len(notes())) == ("FAILED", 2)
    assert "collect, for item 1" in run.errorMsg


def child(*nodes):
    return workflow(*nodes, id="child", variables=[{"key": "x", "type": "number", "required": True}])


CALL = call("sub", "child", inputMap={"x": "{{start}}"}, outputMap={"result": "{{x}}"})


def test_a_parent_sees_what_its_child_wrote_after_a_wait_and_nothing_else(runs, later):
    runs.publish(
        child(pause("rest", 60), script("inc", "return state.x + 1", out="x"), script("all", "return state"))
    )
    run = runs.run(workflow(CALL, inputs="start"), start=1)
    assert run.wait_at()["path"] == "sub/rest"

    later(seconds=61)
    assert run.state == {"start": 1, "result": 2}
    assert "start" not in run.step("sub/all")["output"]["all"]


def test_a_child_that_fails_after_its_wait_fails_the_parents_node(runs, later):
    runs.publish(child(pause("rest", 60), boom("bad")))
    run = runs.run(workflow(CALL, note("never"), inputs="start"), start=1)
    later(seconds=61)

    assert (run.status, run.failedAtNode, notes()) == ("FAILED", "sub", [])
    assert run.trace[-2:] == [("sub/bad", "FAILURE"), ("sub", "FAILURE")]
    assert run.errorMsg.startswith("sub/bad: ")


def test_a_childs_input_is_checked(runs):
    runs.publish(child(note("never")))
    run = runs.run(workflow(CALL, inputs="start"), start="one")

    assert "x must be of type number" in run.errorMsg


def test_a_run_keeps_the_version_of_its_child_that_it_started_with(runs):
    first = runs.publish(workflow(note("v1"), id="child"))
    run = runs.run(workflow(gate("ask"), call("sub", "child")))
    runs.publish(workflow(note("v2"), id="child"))
    runs.client.post(DEFINITIONS + "force-delete", id=first).ok()

    run.approve()
    runs.run("job").approve()
    assert notes() == ["v1", "v2"]


def test_a_named_version_of_a_child_runs_though_it_is_disabled(runs):
    first = runs.publish(workflow(note("v1"), id="child"))
    runs.publish(workflow(note("v2"), id="child"))
    runs.client.post(DEFINITIONS + "disable", id=first).ok()

    runs.run(workflow(call("sub", "child", version=1)))
    assert notes() == ["v1"]


def test_a_rejection_in_a_child_stops_the_parents_item_and_keeps_its_writes(runs):
    runs.publish(child(echo("early", 5, out="x"), gate("ask"), echo("late")))
    sub = call("sub", "child", inputMap={"x": 1}, outputMap={"kept": "{{x}}", "lost": "{{late}}"})
    run = runs.run(workflow(each("loop", [sub, note("never")], times=1), note("after"))).reject(
        "loop[0]/sub/ask"
    )

    assert (run.status, run.state["kept"], notes()) == ("SUCCEEDED", 5, ["after"])
    assert "outputMap.lost" in run.step("loop[0]/sub")["warnings"][0]


def test_everything_nests(runs):
    runs.publish(child(each("inner", [gate("ask"), note("n", "{{x}}-{{j}}")], times=2, indexVar="j")))
    shout = node("shout", "plugin.shout", text="item {{i}}", outputVar="log")
    fan = parallel("fan", [call("sub", "child", inputMap={"x": "{{i}}"})], [shout])
    run = runs.run(workflow(each("outer", [fan], times=2, indexVar="i"), variables=[LOG]))

    for i, j in product(range(2), repeat=2):
        run.approve(f"outer[{i}]/fan[0]/sub/inner[{j}]/ask")

    assert (run.status, run.state["log"]) == ("SUCCEEDED", ["ITEM 0!", "ITEM 1!"])
    assert notes() == ["0-0", "0-1", "1-0", "1-1"]
    assert run.step("outer[1]/fan[0]/sub/inner[1]/n")["parentNodeId"] == "inner"
