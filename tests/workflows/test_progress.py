"""What the run view reads: progress by node, steps by place, whole inputs, and its pages."""

import json

import pytest

from tests.support.dsl import (
    boom,
    call,
    each,
    echo,
    event,
    gate,
    node,
    note,
    parallel,
    script,
    when,
    workflow,
)
from tests.support.runs import RUNS, work
from workflows.executions.progress import ProgressTracker
from workflows.models import Execution

LONG = "长" * 1000 + "end"


def progress(run, client=None):
    return (client or run.client).get(RUNS + "execution/progress", id=run.id).ok()


def counts(run):
    return {each["place"]: each["counts"] for each in progress(run)["nodes"]}


def paths(run, **filters):
    found = run.client.get(RUNS + "node-trace/list", executionId=run.id, **filters).ok()
    return [step["path"] for step in found["list"]]


def whole_input(run, path):
    return run.client.get(RUNS + "node-trace/input", executionId=run.id, id=run.step(path)["id"]).ok()


def test_steps_are_counted_and_found_by_their_place_though_a_sub_workflow_has_the_same_ids(runs):
    runs.publish(workflow(each("loop", [echo("a")], times=3), id="child"))
    body = [script("a", "if (state.i == 1) throw new Error('no'); return 1"), call("sub", "child")]
    loop = each("loop", body, times=3, indexVar="i", onItemError="continue")
    choice = when("which", "$.loop_errors", "empty", yes="fine", no="ask")
    run = runs.run(workflow(loop, choice, echo("fine", then="END"), gate("ask")))

    assert counts(run) == {
        "loop": {"success": 1},
        "loop/a": {"success": 2, "failure": 1},
        "loop/sub": {"success": 2},
        "loop/sub/loop": {"success": 2},
        "loop/sub/loop/a": {"success": 6},
        "which": {"success": 1},
        "ask": {"waiting": 1},
    }
    nodes = {each["place"]: each for each in progress(run)["nodes"]}
    assert (nodes["which"]["routes"], nodes["loop/a"]["state"]) == (["no"], "failure")
    assert (nodes["loop/a"]["within"], nodes["loop/sub/loop/a"]["within"]) == ("", "loop/sub")
    assert paths(run, place="loop/a") == ["loop[0]/a", "loop[1]/a", "loop[2]/a"]
    assert paths(run, place="loop/a", status="FAILURE") == paths(run, path="loop[1]/a") == ["loop[1]/a"]
    assert paths(run, inside="loop[2]/sub") == ["loop[2]/sub/loop"]
    assert paths(run, inside="(") == paths(run, place="[/a") == paths(run, inside="\0") == []


def test_a_step_at_work_is_running_though_the_journal_has_nothing_of_it_yet(runs, owner, hooks):
    first = parallel("both", [note("first"), note("only")])
    run = runs.start(
        workflow(first, each("loop", [note("x", "x{{i}}"), note("y", "y{{i}}")], times=2, indexVar="i"))
    )
    tracker, seen = ProgressTracker(owner.identity(), Execution.rows.of(owner.tenant_id).get()), {}

    def read(text):
        seen[text] = [each.place for each in tracker.read().nodes if each.state == "running"]

    hooks.update({text: lambda text=text: read(text) for text in ("only", "y0", "x1")})
    read("created")
    work()
    read("ended")

    assert seen == {
        "created": ["both"],
        "only": ["both", "both/only"],
        "y0": ["loop", "loop/y"],
        "x1": ["loop", "loop/x"],
        "ended": [],
    }
    assert tracker.read().model_dump(mode="json", by_alias=True)["nodes"] == progress(run)["nodes"]


def test_the_cause_is_the_innermost_step_and_a_retry_sets_it_going_again(runs):
    caught = boom("caught", on_error="loop")
    run = runs.run(workflow(caught, each("loop", [boom("inner")], times=2)))

    failed = progress(run)
    assert (failed["cause"]["path"], failed["cause"]["status"]) == ("loop[0]/inner", "FAILURE")
    runs.client.post(RUNS + "retry", {"executionId": run.id, "planHash": failed["planHash"]}).ok()
    assert counts(run) == {"caught": {"failure": 1}, "loop": {"running": 1}, "loop/inner": {"running": 1}}
    assert progress(run)["cause"] is None


def test_an_undone_step_says_so_and_an_edge_to_fail_is_a_cause(runs):
    undo = {"compensate_ref": "echo", "before_image": {"text": "undo"}}
    run = runs.run(workflow(note("a", compensation=undo, then="FAIL"), recovery="compensate"))

    assert (counts(run), paths(run, place="a")) == ({"a": {"undone": 1}}, ["a", "a#undo"])
    assert (progress(run)["cause"]["path"], progress(run)["planHash"]) == ("FAIL", None)


def test_my_waits_come_first_among_many(runs, api, teammate, owner):
    loop = each("loop", [gate("ask", assignees=["{{item}}"])], itemsVar="who", concurrency=25)
    run = runs.run(workflow(loop, inputs="who"), who=[owner.username] * 24 + ["teammate"])

    seen = progress(run, api(teammate))
    assert (seen["waitCount"], len(seen["waits"]), counts(run)["loop"]) == (25, 20, {"waiting": 1})
    assert [(each["path"], each["mine"], each["asked"]) for each in seen["waits"][:2]] == [
        ("loop[24]/ask", True, ["teammate"]),
        ("loop[0]/ask", False, [owner.username]),
    ]
    run.approve("loop[0]/ask").reject("loop[1]/ask")
    asked = progress(run)["nodes"][1]
    assert (asked["counts"], asked["rejected"]) == ({"waiting": 23, "success": 2}, 1)


def test_an_input_is_rebuilt_whole_as_it_was_then(runs, provider, model):
    provider.reply("fine", "yes")
    body = [echo("say", "{{i}}{{text}}"), script("grow", "return state.text + '!'", "text")]
    choose = node("choose", "condition.llm", prompt="{{text}}", choices=["yes"], cases={"yes": "ask"})
    steps = each("loop", body, times=2, indexVar="i"), node("think", "llm", prompt="{{text}}"), choose
    waits = gate("ask", message="{{text}}"), event("hear", "{{text}}", timeout="P1D")
    run = runs.run(workflow(*steps, *waits, inputs="text"), text=LONG).approve()

    assert run.step("loop[1]/say")["input"]["$cut"]
    assert whole_input(run, "loop[1]/say") == {"input": {"text": f"1{LONG}!"}, "cut": False, "reads": {}}
    assert whole_input(run, "loop[0]/grow")["input"] == {"text": LONG}
    assert [whole_input(run, path)["input"] for path in ("think", "choose")] == [
        request.json["messages"] for request in provider.requests
    ]
    assert whole_input(run, "ask")["input"] == {"message": f"{LONG}!!"}
    heard = whole_input(run, "hear")
    assert (heard["cut"], heard["reads"]) == (True, {"$.text": f"{LONG}!!"})
    assert runs.client.get(RUNS + "execution/input", id=run.id).ok() == {"text": LONG}


@pytest.mark.parametrize("route", ["execution/progress", "execution/input", "node-trace/input"])
def test_only_those_who_may_see_a_run_read_it(runs, api, teammate, outsider, route):
    run = runs.run(workflow(echo("a")))
    query = {"id": run.id} if "execution" in route else {"executionId": run.id, "id": run.step("a")["id"]}

    assert [
        client.get(RUNS + route, **query).status for client in (runs.client, api(teammate), api(outsider))
    ] == [200, 404, 404]


def test_a_member_without_query_gets_the_shape_of_their_own_runs_and_no_others(
    runs, api, client, owner, teammate
):
    choice = when("which", "$.a", "eq", "private", yes="loop", no="loop")
    loop = each("loop", [gate("ask", assignees=["teammate"])], times=1)
    asked = runs.run(workflow(script("a", "return 'private'"), choice, loop))
    other = runs.run(workflow(echo("a"), id="other"))

    def props(user, url):
        client.force_login(user)
        return json.loads(client.get(url).context["props"])

    assert "private" in str(props(owner, f"/runs/{asked.id}")["definitions"])
    drawn = props(teammate, f"/runs/{asked.id}")["definitions"][""]
    assert [each["config"] for each in drawn["nodes"]] == [
        {},
        {"branches": [{"target": "yes"}], "default": "no"},
        {"body": ["ask"]},
        {},
    ]
    assert [each["code"] for each in props(teammate, "/runs/")["workflows"]] == ["job"]
    assert client.get(f"/runs/{other.id}").status_code == 404
