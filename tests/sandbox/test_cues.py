"""Answers, pinned outputs, and waits that pass at once."""

from tests.approvals.conftest import approval, step
from tests.sandbox.conftest import NO, YES, stored
from tests.support.dsl import (
    boom,
    call,
    each,
    echo,
    event,
    gate,
    note,
    parallel,
    pause,
    post,
    script,
    tool,
    when,
    workflow,
)
from tests.support.servers import Answer


def test_without_answers_it_goes_as_far_as_it_can_and_lists_the_waits(trial, deploy, manager, mailbox):
    deploy(step("manager"))
    asking = gate("ask", message="Note {{text}}?", editable=["text"], timeout=60)
    branches = (
        [asking, note("noted", "{{text}}")],
        [approval("sign")],
        [event("paid", "order")],
        [echo("free")],
    )
    before = stored()
    tried = trial(workflow(parallel("all", *branches), echo("after"), inputs="text"), input={"text": "this"})
    assert (tried.type, tried.trace) == ("INTERRUPTED", [("all[3]/free", "SUCCESS")])
    assert [(wait["path"], wait["kind"], wait["message"], wait["id"]) for wait in tried.waits] == [
        ("all[0]/ask", "confirm", "Note this?", None),
        ("all[1]/sign", "approval", "Purchase", None),
        ("all[2]/paid", "event", "order", None),
    ]
    [change] = tried.waits[0]["manifest"]["changes"]
    assert change["detail"] == {"arguments": {"text": "this"}}
    assert tried.waits[0]["editable"] == {"text": "this"}
    assert tried.waits[1]["manifest"]["scope"]["fromNodeId"] == "sign"
    assert (stored(), mailbox.messages) == (before, [])

    manager.deactivate()
    assert trial(workflow(approval()), answers={"ask": YES}).errorCode == "APPROVAL_NO_APPROVER"


def test_answers_pass_gates_and_events_and_a_path_answers_one_item(trial, runs, deploy, manager):
    deploy(step("manager"))
    runs.publish(workflow(gate("ask"), event("paid", "order"), id="child"))
    body = [gate("ask", editable=["item.amount"]), note("noted", "{{item.amount}}")]
    dsl = workflow(
        each("loop", body, itemsVar="items", collect="{{item.amount}}", outputVar="amounts"),
        each("twice", [call("sub", "child", outputMap={"got": "{{paid}}"})], times=2),
        approval("sign", onReject="continue"),
        inputs="items",
    )
    answers = {
        "ask": YES,
        "loop[1]/ask": NO,
        " Loop[2]/ask": {**YES, "item.amount": 7},
        "loop[9]/ask": NO,
        "twice[*]/sub/ask": YES,
        "paid": {"sum": 3},
        "sign": {"bpm_approved": False},
    }
    given = {"items": [{"amount": 10}] * 3}
    tried = trial(dsl, input=given, answers=answers)
    assert tried.status == "SUCCEEDED", tried
    assert (tried.state["amounts"], tried.state["got"], tried.state["bpm_status"]) == (
        [10, None, 7],
        {"sum": 3},
        3,
    )
    assert [change["detail"]["arguments"]["text"] for change in tried.changes] == [10, 7]
    assert tried.step("loop[2]/ask")["answer"]["edits"] == [{"path": "item.amount", "before": 10, "after": 7}]
    assert tried.unused == ["answers.loop[9]/ask"]

    # The id is that of the definition's own gate, and does not answer its child's.
    assert [wait["path"] for wait in trial(dsl, input=given, answers={"ask": YES}).waits] == [
        "twice[0]/sub/ask"
    ]
    tried = trial(dsl, input=given, answers={"ask": {**YES, "item.amount": "seven"}})
    assert (tried.type, tried.errorCode) == ("ERROR", "WORKFLOW_FEEDBACK_INVALID")
    assert tried.errorMsg.startswith("answers.ask: item.amount must stay of type number")


def test_timers_and_back_offs_pass_at_once_in_the_order_of_their_times(trial, partner):
    partner.on("GET", "/flaky", Answer(status=503), Answer(status=503), {"ok": True})
    retry = {"maxAttempts": 3, "backoffMs": 3_600_000}
    tried = trial(
        workflow(
            parallel("both", [pause("long", "P30D"), echo("late")], [pause("short", 600), echo("soon")]),
            tool("fetch", "http_get", {"url": f"{partner.url}/flaky"}, retry=retry),
            each("poll", [echo("look")], times=2, interval=900),
        )
    )
    assert tried.status == "SUCCEEDED"
    assert [(each["path"], each["skippedSeconds"]) for each in tried.nodes if each["simulated"]] == [
        ("both[0]/long", 2_592_000),
        ("both[1]/short", 600),
        ("both[1]/short", 600),
        ("both[0]/long", 2_592_000),
        ("fetch", 3600),
        ("fetch", 7200),
        *[("poll[0]#/interval", 900)] * 2,
    ]
    tried = trial(
        workflow(parallel("both", [pause("long", 60), note("late")], [echo("first"), boom("fails")]))
    )
    assert (tried.status, tried.step("both[0]/long")["status"], tried.changes) == ("FAILED", "SKIPPED", [])


def test_a_pin_stands_in_for_a_node_of_any_type(trial, runs):
    runs.publish(workflow(boom("inner"), id="child"))
    dsl = workflow(
        boom("value"),
        tool("unwritten", "no_such_tool"),
        when("choose", "value.large", yes="END", no="loop"),
        each("loop", [boom("item")], times=2, collect="{{item}}", outputVar="items"),
        each("again", [boom("one")], times=2, collect="{{one}}", outputVar="ones"),
        parallel("both", [boom("left")], [boom("right")]),
        call("sub", "child", outputMap={"mapped": "{{inner}}"}),
        call("real", "child", outputMap={"inside": "{{inner}}"}),
        event("paid", "order"),
        gate("ask"),
        echo("never"),
    )
    pinned = {
        "value": {"large": True},
        "unwritten": None,
        "choose": " NO ",
        "loop": [1, 2],
        "one": "any",
        "again[1]/one": "second",
        "both": {"left": 1, "right": 2},
        "sub": {"mapped": 3},
        "inner": 4,
        "paid": {"paid": None, "paid_waited": False},
        "ask": NO,
    }
    tried = trial(dsl, pinned=pinned)
    assert tried.status == "REJECTED", tried
    assert tried.state == {
        "value": {"large": True},
        "unwritten": None,
        "items": [1, 2],
        "one": "second",
        "ones": ["any", "second"],
        "again_errors": [],
        "again_ended": "exhausted",
        "left": 1,
        "right": 2,
        "mapped": 3,
        "inside": 4,
        "paid": None,
        "paid_waited": False,
        **NO,
    }
    assert (tried.step("choose")["pinned"], tried.step("again")["pinned"]) == (True, False)
    assert tried.step("loop")["warnings"] == ["The pinned output leaves out loop_ended, loop_errors."]


def test_a_pinned_write_is_still_reported_and_says_if_it_would_have_failed(trial, partner):
    refund = {"compensate_ref": "note_add", "before_image": {"text": "refund {{pay.body.id}}"}}
    dsl = workflow(
        post("pay", partner.url, {"sum": 3}, compensation=refund),
        post("broken", partner.url, {"sum": "{{missing}}"}),
        boom("fails"),
        recovery="compensate",
    )
    tried = trial(dsl, pinned={"pay": {"body": {"id": 42}}, "broken": {}})
    pay, broken, undo = tried.changes
    assert (pay["detail"]["json"], tried.step("pay")["warnings"]) == ({"sum": 3}, [])
    assert broken["dryRun"]["outcome"] == "REJECTED"
    assert "Without the pin, this step would fail" in tried.step("broken")["warnings"][0]
    assert undo["detail"] == {"arguments": {"text": "refund 42"}}
    assert partner.requests == []


def test_an_answer_or_a_pin_that_fits_no_step_is_refused_before_the_stream(post):
    dsl = workflow(
        script("count", "return 1"),
        when("choose", "count", yes="loop", no="END"),
        each("loop", [gate("approve", editable=["count"])], times=2),
        parallel("both", [pause("nap", 1)]),
    )
    for part, key, value, told in [
        ("answers", "aprove", YES, "Did you mean approve?"),
        ("pinned", "cont", 1, "Did you mean count?"),
        ("pinned", "\ud800", 1, "Choose from: approve"),
        ("answers", "lop[0]/approve", YES, "Did you mean loop?"),
        ("answers", "loop/approve", YES, "loop[*]"),
        ("answers", "loop[0]/count", YES, "Choose from: approve."),
        ("pinned", "count/", 1, "There is no node"),
        ("answers", "count", 1, "under pinned"),
        ("answers", "nap", None, "under pinned"),
        ("answers", "approve", True, '{"hitl_approved": true}'),
        ("answers", "approve", {"count": 2}, "one decision"),
        ("answers", "approve", {**YES, "other": 2}, "other cannot be changed"),
        ("pinned", "approve", "yes", "true or false"),
        ("pinned", "approve", {**YES, "other": 2}, "approve_confirmed, count, hitl_approved"),
        ("pinned", "choose", "yess", "Did you mean yes?"),
        ("pinned", "choose", True, "Choose from: no, yes."),
        ("pinned", "both", 3, "nap_waited"),
    ]:
        answer = post(dsl, **{part: {key: value}})
        assert (answer.status, answer.msg.startswith(f"{part}."), told in answer.msg) == (400, True, True), (
            answer
        )
    assert "same step as pinned.count" in post(dsl, pinned={"count": 1, "Count": 2}).msg
