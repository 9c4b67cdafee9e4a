"""The table in docs/engine.md, checked against the world's own account of one run."""

from collections import Counter, defaultdict

from tests.simulation.limits import LANE
from tests.simulation.world import promise
from workflows.engine import lifecycle
from workflows.models import Step


def check(world):
    """What the run came to, less what depends on when things happened."""
    execution = world.execution
    steps = list(Step.of(execution).filter(kind="step").defer("input", "writes"))
    done = {step.path: step for step in steps if step.status == "SUCCESS"}
    waits = list(execution.waits.values_list("path", "kind", "closed_seq"))
    rows = world.rows()
    _check_rows(rows, done)
    _check_requests(world, done, {path for path, kind, _closed in waits if kind == "in_doubt"})
    successes = Counter(step.path for step in steps if step.status == "SUCCESS")
    promise("a committed step never runs again", len(done) == successes.total(), successes.most_common(1))
    numbers = list(Step.of(execution).order_by("seq").values_list("seq", flat=True))
    promise("no entry is lost", numbers == list(range(1, len(numbers) + 1)), numbers)
    promise("an ended run has no open wait", all(closed for _path, _kind, closed in waits), waits)
    state = execution.variable_snapshot
    promise("the journal gives the state", dict(lifecycle.folded(execution).state) == state)
    # A thawed worker's late request may land where the partner had refused its repeat.
    landed = [each for each in world.requests if each.tool == "ring_bell" and each.landed]
    return {
        "end": (execution.status, execution.error_code, execution.failed_at_node),
        "state": {
            key: value for key, value in state.items() if key != LANE and not key.endswith("_resumed_at")
        },
        "steps": sorted(done),
        "rows": rows,
        "outside": {each.at: each.args for each in landed if each.at in done or not each.thawed},
    }


def raced(world):
    """Whether a failure cut short steps that ran beside it. How far those get is chance, faults or none."""
    nodes = [node for dsl in world.case.definitions for node in dsl["nodes"]]
    forks = [node["id"] for node in nodes if node["config"].keys() & {"branches", "concurrency"}]
    failures = Step.of(world.execution).filter(status="FAILURE", node_type__in=["parallel", "iteration"])
    return failures.filter(node_id__in=forks).exists()


def met(world):
    """What a run has been through, to show that the simulation does not pass by trying little."""
    execution = world.execution
    steps = list(Step.of(execution).filter(kind="step"))
    tools = {request.at: request.tool for request in world.requests}
    kinds = ("idempotent" if _node(at).startswith("safe") else tool for at, tool in tools.items())
    facts = {
        "nesting": any(step.path.count("/") > 1 for step in steps),
        "back-off": any(step.status == "FAILURE" and "wait" in step.detail for step in steps),
        "error edge": any(f"{step.node_id}_error" in execution.variable_snapshot for step in steps),
        "retried run": world.mended,
    }
    return {
        execution.status,
        *kinds,
        *(step.node_type for step in steps),
        *execution.waits.values_list("kind", flat=True),
        *(fact for fact, holds in facts.items() if holds),
    }


def _check_rows(rows, done):
    written = {path for path, step in done.items() if step.tool_id == "note_add"}
    for path in list(written):
        if done[path].detail.get("undo", {}).get("builtin") and f"{path}#undo" in done:
            written -= {path, f"{path}#undo"}
    found = [row["at"] for row in rows]
    promise("a write to the database happens exactly once", found == sorted(written), found, sorted(written))


def _check_requests(world, done, doubted):
    by_step = defaultdict(list)
    for request in world.requests:
        by_step[request.at].append(request)
    keys = {(request.at, request.key) for request in world.requests}
    promise("a step has one key, its own", len(keys) == len(by_step) == len({key for _, key in keys}), keys)
    for at, step in done.items():
        if step.tool_id == "ring_bell":
            promise("a recorded write has happened", any(each.landed for each in by_step.get(at, [])), at)
    for at in doubted:
        promise("what is safe to repeat runs again unasked", _is_unsafe(at), at)
    for at, requests in by_step.items():
        promise("a repeat is the same request", all(each.args == requests[0].args for each in requests), at)
        if requests[0].tool == "ring_bell" and _is_unsafe(at):
            unrefused = sum(not each.refused for each in requests)
            landed = sum(each.landed and not each.thawed for each in requests)
            holds = unrefused <= 1 + world.repeats[at] and landed <= 1
            promise("an outside write is never repeated unasked", holds, requests)
            promise("an outside write is never forgotten", at in done or not landed, at)


def _is_unsafe(path):
    return path.endswith("#undo") or _node(path).startswith("ring")


def _node(path):
    return path.rpartition("/")[2]
