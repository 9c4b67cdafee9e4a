from tests.approvals.conftest import approval
from tests.support.dsl import bell, call, each, echo, gate, node, note, parallel, script, tool, when, workflow

NIGHTLY = {"type": "schedule", "config": {"cron": "0 3 * * *"}}
ASK = gate("ask", onReject="continue")
RING = bell("ring")


def check(var="hitl_approved", op="is_true", *value, yes="ring", no="END"):
    return when("test", var, op, *value, yes=yes, no=no)


def grouped(logic):
    items = [{"field": "hitl_approved", "operator": "is_true"}, {"field": "input.vip", "operator": "is_true"}]
    branches = [{"target": "yes", "conditionGroups": {"logic": logic, "items": items}}]
    return node("test", "condition.rule", branches=branches, default="no", cases={"yes": "ring", "no": "END"})


GATED = {
    "a gate that stops": [gate("ask"), RING],
    "a gate on each leg": [when("pick", "input.x", yes="a", no="b"), gate("a", then="ring"), gate("b"), RING],
    "a gate before the block": [gate("ask"), each("loop", [parallel("both", [RING])], times=2)],
    "a gate in the same item": [each("loop", [gate("ask"), RING], times=2)],
    "a gate in a sub-workflow": [call("sub", "asking"), RING],
    "the error edge of a step after the gate": [gate("ask"), echo("try", on_error="ring", then="END"), RING],
    "the approved leg": [ASK, check(), RING],
    "the leg left after the rejected one": [ASK, check(op="is_false", yes="END", no="ring"), RING],
    "the verdict in words": [ASK, check("ask_confirmed", "eq", "approved"), RING],
    "an approval's status": [approval(onReject="continue"), check("bpm_status", "eq", 2), RING],
    "the answer and something else": [ASK, grouped("AND"), RING],
    "an answer from within a branch": [parallel("both", [ASK], [echo("other")]), check(), RING],
}
UNGATED = {
    "no gate": [RING],
    "a gate that continues": [ASK, RING],
    "a gate on one leg": [when("pick", "input.x", yes="ask", no="ring"), gate("ask"), RING],
    "the gate's error edge": [gate("ask", on_error="ring"), RING],
    "after a branch with a gate": [parallel("both", [gate("ask")]), RING],
    "beside a branch with a gate": [parallel("both", [gate("ask")], [RING])],
    "after a loop with a gate": [each("loop", [gate("ask")], times=1), RING],
    "the error edge of a sub-workflow with a gate": [call("sub", "asking", on_error="ring"), RING],
    "the rejected leg": [ASK, check(yes="END", no="ring"), RING],
    "both legs": [ASK, check(no="ring"), RING],
    "not rejected, but perhaps timed out": [ASK, check("ask_confirmed", "ne", "rejected"), RING],
    "not rejected, but perhaps cancelled": [
        approval(onReject="continue"),
        check("bpm_status", "ne", 3),
        RING,
    ],
    "the answer or something else": [ASK, grouped("OR"), RING],
    "an answer that a script may replace": [
        ASK,
        when("pick", "input.x", yes="forge", no="test"),
        script("forge", "return true", "hitl_approved"),
        check(),
        RING,
    ],
    "an answer that the input may supply": [
        when("pick", "input.x", yes="ask", no="test"),
        ASK,
        check(),
        RING,
    ],
    "an answer from a loop that may not run": [each("loop", [ASK], itemsVar="input.list"), check(), RING],
    "an answer from an earlier round": [each("loop", [check(no="ask"), RING, ASK], times=2)],
    "an answer that another gate may edit": [
        ASK,
        gate("edit", onReject="continue", approveVar="ok", editable=["hitl_approved"]),
        check(),
        RING,
    ],
}


def test_an_irreversible_step_needs_an_approval_on_every_path(runs, found):
    runs.publish(workflow(gate("inner"), id="asking"))
    verdicts = {
        name: found(workflow(*nodes, trigger=NIGHTLY), "V11") for name, nodes in (GATED | UNGATED).items()
    }
    assert verdicts == {name: [] for name in GATED} | {name: [("E", "ring")] for name in UNGATED}


def test_it_is_found_inside_a_sub_workflow_and_as_an_undo_and_is_a_warning_without_a_trigger(runs, found):
    runs.publish(workflow(RING, id="ringing"))
    assert found(workflow(call("sub", "ringing"), trigger=NIGHTLY), "V11") == [("E", "sub")]
    undone = echo("a", compensation={"compensate_ref": "ring_bell", "before_image": {"text": "x"}})
    assert found(workflow(undone, trigger=NIGHTLY), "V11") == [("E", "a")]
    assert found(workflow(bell("ring", acknowledge=["V11"]), trigger=NIGHTLY), "V11") == [("E", "ring")]
    assert found(workflow(RING), "V11") == [("W", "ring")]


def test_other_writes_without_an_approval_get_one_warning_together(runs):
    dsl = workflow(note("a", acknowledge=["V11"]), note("b"), note("c"), gate("ask"), note("d"))
    [warning] = runs.validate(dsl)["warnings"]
    assert (warning["rule"], warning["message"].endswith(": b, c.")) == ("V11", True)


def test_a_process_must_be_deployed_or_deployed_upstream(found, use):
    args = {"key": "purchase", "name": "Purchase", "steps": [{"name": "Review", "users": ["owner"]}]}
    deploy = tool("deploy", "process_create_and_deploy", args)
    assert found(workflow(approval(), deploy), "V7") == [("E", "ask")]
    assert found(workflow(deploy, approval()), "V7") == []
    use("process_create_and_deploy", **args)
    assert found(workflow(approval()), "V7") == []


def test_a_gate_must_stop_or_have_its_answer_read(found):
    assert found(workflow(ASK, note("a")), "V36") == [("E", "ask")]
    assert found(workflow(ASK, gate("again", onReject="continue"), check(yes="END")), "V36") == [("E", "ask")]
    for reader in (
        check(yes="END"),
        note("a", "{{$.ask_confirmed}}"),
        script("all", "return Object.keys(state)"),
    ):
        assert found(workflow(ASK, reader), "V36") == []
    assert (
        found(workflow(each("loop", [ASK], times=2, collect="{{$.hitl_approved}}", outputVar="all")), "V36")
        == []
    )
