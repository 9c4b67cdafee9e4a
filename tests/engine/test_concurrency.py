"""`settings.concurrency`: never more than the limit, none stranded, none lost."""

from contextlib import ExitStack
from functools import partial

import pytest
from django.db import OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import User
from tests.support.dsl import boom, call, echo, gate, note, workflow
from tests.support.locks import on_mysql
from tests.support.runs import DEFINITIONS, RUNS, Crash, Run, Runs, at_once, crash, meanwhile, notes, work
from tests.triggers.support import deliver, hook, notices, row, started, switch
from workflows.engine import concurrency, concurrency_upkeep, lifecycle, tickets, transitions
from workflows.engine.driver import drive
from workflows.engine.sweep import sweep
from workflows.executions import bulk, operations, retention
from workflows.models import Execution, KeyLock, Ticket
from workflows.triggers import arming, starting

KEY = "{{$.who}}"
WHO = {"key": "who", "required": True}


def limited(*nodes, id="job", **setting):
    setting = {"limit": 1, "key": KEY, **setting}
    return workflow(*nodes or [gate("ask")], id=id, variables=[WHO], concurrency=setting)


def hooked(*nodes, **setting):
    setting = {"limit": 1, "key": "{{$.input.who}}", **setting}
    return hook(*nodes or [gate("ask", assignees=["owner"])]) | {"settings": {"concurrency": setting}}


def several(runs, count, who="ann"):
    return [runs.run("job", who=who) for _ in range(count)]


def standing(*found):
    return ["queued" if run.queued else run.status for run in found]


def test_runs_beyond_the_limit_queue_and_go_in_order_while_other_keys_pass(runs):
    runs.publish(limited(limit=2))
    first, second, third, fourth = ann = several(runs, 4)
    bob = runs.run("job", who="bob")

    assert standing(*ann, bob) == ["INTERRUPTED", "INTERRUPTED", "queued", "queued", "INTERRUPTED"]
    assert (fourth.status, fourth.steps) == ("CREATED", [])
    assert fourth.queue == {
        "reason": "concurrency",
        "text": "It is queued, as job limits its unfinished runs for “ann” to 2. "
        "It is number 2 in the queue.",
        "key": "ann",
        "limit": 2,
        "position": 2,
        "behind": [first.id, second.id],
    }
    progress = runs.client.get(RUNS + "execution/progress", id=fourth.id).ok()
    assert (progress["queue"], progress["nodes"]) == (fourth.queue, [])
    listed = runs.client.get(RUNS + "execution/page", queued=True).ok()["list"]
    behind = {each["id"]: each["queuedBehind"] for each in listed}
    assert behind == {run.id: [first.id, second.id] for run in (third, fourth)}

    second.approve()
    assert standing(*ann) == ["INTERRUPTED", "SUCCEEDED", "INTERRUPTED", "queued"]
    assert (third.queue, fourth.queue["position"]) == (None, 1)
    for run in first, third, fourth, bob:
        run.approve()
    assert not Ticket.rows.across_tenants().exists()


@pytest.mark.parametrize("ending", ["success", "failure", "rejection", "cancel", "undo", "deletion"])
def test_every_ending_passes_the_place_on_without_a_sweep(runs, ending):
    last = boom("last") if ending == "failure" else echo("last")
    runs.publish(limited(note("write", compensation={"builtin": True}), gate("ask"), last))
    holder, waiting = several(runs, 2)

    if ending in ("cancel", "undo"):
        runs.client.post(RUNS + "cancel", executionId=holder.id, compensate=ending == "undo").ok()
    elif ending == "deletion":
        lifecycle.remove(Execution.rows.across_tenants().filter(pk=holder.id))
    else:
        holder.resume({"hitl_approved": ending != "rejection"}).ok()
    assert waiting.queued is (ending not in ("cancel", "deletion"))
    drive(holder.id)

    assert not waiting.queued


def test_a_cancelled_queued_run_leaves_the_queue_and_frees_no_place(runs):
    runs.publish(limited())
    holder, cancelled, last = several(runs, 3)

    cancelled.cancel(compensate=True)
    assert standing(holder, cancelled, last) == ["INTERRUPTED", "CANCELLED", "queued"]
    holder.approve()
    assert (last.status, cancelled.status) == ("INTERRUPTED", "CANCELLED")


@pytest.mark.parametrize("when_full", ["queue", "skip"])
@pytest.mark.parametrize(("action", "end"), [("retry", "SUCCEEDED"), ("undo", "COMPENSATED")])
def test_a_failed_run_needs_a_place_again(runs, hooks, when_full, action, end):
    def refuse():
        raise PlatformError("DOWN", "Not now.")

    nodes = note("write", compensation={"builtin": True}), gate("ask"), echo("send")
    runs.publish(limited(*nodes, whenFull=when_full))
    hooks["send"] = refuse
    failed = runs.run("job", who="ann").approve()
    holder = runs.run("job", who="ann")
    hooks.clear()

    failed.retry() if action == "retry" else failed.cancel(compensate=True)
    assert (standing(failed), failed.endTime, len(notes())) == (["queued"], None, 2)
    holder.approve()
    assert failed.status == end


def test_the_effective_versions_limit_holds_for_the_runs_of_all(runs):
    runs.publish(limited())
    old = several(runs, 3)
    runs.publish(limited(limit=2))
    work()
    assert standing(*old) == ["INTERRUPTED", "INTERRUPTED", "queued"]

    runs.publish(limited(limit=1))
    new = runs.run("job", who="ann")
    old[0].approve()
    assert standing(*old, new) == ["SUCCEEDED", "INTERRUPTED", "queued", "queued"]


def test_queued_runs_keep_their_own_limit_where_the_new_version_has_none_for_their_key(runs):
    runs.publish(limited())
    old = several(runs, 3)
    runs.publish(limited(limit=10, key=""))
    work()
    assert standing(*old) == ["INTERRUPTED", "queued", "queued"]

    runs.publish(workflow(gate("ask")))
    old[0].approve()
    assert standing(*old, runs.run("job")) == ["SUCCEEDED", "INTERRUPTED", "queued", "INTERRUPTED"]


def test_runs_that_began_before_there_was_a_limit_count_towards_it(runs):
    runs.publish(workflow(gate("ask")))
    ann, keyless = runs.run("job", who="ann"), runs.run("job")
    runs.publish(limited())

    new = [runs.run("job", who=who) for who in ("ann", "bob")]
    assert standing(*new) == ["queued", "INTERRUPTED"]
    ann.approve()
    assert standing(*new, keyless) == ["INTERRUPTED"] * 3


def test_a_run_that_failed_before_there_was_a_limit_needs_a_place_for_its_retry(runs):
    runs.publish(workflow(boom("send")))
    ann, keyless = runs.run("job", who="ann"), runs.run("job")
    runs.publish(limited())
    holder = runs.run("job", who="ann")

    ann.retry(), keyless.retry()
    assert standing(ann, keyless) == ["queued", "FAILED"]
    holder.approve()
    assert standing(ann) == ["FAILED"]


def test_a_version_stays_published_if_its_earlier_runs_cannot_be_counted(runs, monkeypatch, caplog):
    def give_up(*_args):
        raise OperationalError("Lock wait timeout exceeded")

    monkeypatch.setattr(concurrency_upkeep, "_count_earlier_runs", give_up)

    assert row(runs.publish(limited())).status == "PUBLISHED"
    assert "Lock wait timeout" in caplog.text


def test_cancelling_many_admits_none_of_them_though_a_retry_has_queued_behind_a_younger_run(
    runs, owner, monkeypatch
):
    runs.publish(limited(gate("ask"), boom("send")))
    older = runs.run("job", who="ann").approve()
    holder = runs.run("job", who="ann")
    older.retry()
    admitted = []
    monkeypatch.setattr(concurrency, "let_go", admitted.append)

    ids = bulk.select(owner.identity(), "cancel", Execution.rows.of(owner.tenant_id)).ids
    assert bulk.cancel(owner.identity(), ids).done == ids == [older.id, holder.id]
    assert admitted == []


def test_a_disabled_versions_queue_stands_still_and_holds_nobody_up(runs):
    old = runs.publish(limited())
    holder, held = several(runs, 2)
    runs.publish(limited())
    new = runs.run("job", who="ann")
    switch(runs, "disable", old).ok()

    holder.cancel()
    assert (standing(held, new), held.queue["reason"]) == (["queued", "INTERRUPTED"], "disabled")
    new.approve()
    switch(runs, "publish", old).ok()
    work()
    assert held.status == "INTERRUPTED"


def test_force_deleting_a_version_frees_its_places(runs):
    old = runs.publish(limited())
    several(runs, 2)
    runs.publish(limited())
    new = runs.run("job", who="ann")

    runs.client.post(DEFINITIONS + "force-delete", id=old).ok()
    work()
    assert (new.status, len(started())) == ("INTERRUPTED", 1)


def test_keys_match_exactly_whatever_their_length_or_type(runs):
    runs.publish(limited())
    long = "x" * 100_000
    distinct = [
        "ann",
        "Ann",
        "ann ",
        "änn",
        "",
        "\ud800",
        long + "a",
        long + "b",
        7,
        7.5,
        {"a": 1, "b": 2},
        True,
    ]
    assert not any(runs.start("job", who=who).queued for who in distinct)
    assert all(
        runs.start("job", who=who).queued for who in ["7", 7.0, {"b": 2, "a": 1}, "\ud800", long + "a"]
    )


def test_workflows_and_tenants_count_apart(runs, api, outsider):
    runs.run(limited(), who="ann")
    assert not runs.run(limited(id="other"), who="ann").queued
    assert not Runs(api(outsider)).run(limited(), who="ann").queued


def test_a_start_without_the_key_is_refused(runs):
    runs.publish(limited(key="{{$.who.id}}"))
    reply = runs.client.post(RUNS + "run", {"code": "job", "input": {"who": {"name": "ann"}}})

    assert (reply.status, reply.error, started()) == (400, "WORKFLOW_INPUT_INVALID", [])
    assert "concurrency key. $.who.id does not exist" in repr(reply)


def test_a_queued_run_names_only_the_runs_that_its_viewer_may_see(runs, api, tenant):
    runs.run(limited(), who="ann")
    clerk = User.objects.create_user("clerk", tenant=tenant, permissions=["agent:workflow:run"])

    queue = Runs(api(clerk)).run("job", who="ann").queue
    assert (queue["position"], queue["behind"]) == (1, [])


def test_a_skip_is_refused_and_recorded_but_a_repeat_gets_its_first_run(runs):
    definition_id = runs.publish(limited(whenFull="skip"))
    body = {"code": "job", "input": {"who": "ann"}, "idempotencyKey": "once"}
    first = runs.client.post(RUNS + "run", body).ok()

    assert runs.client.post(RUNS + "run", body).ok()["id"] == first["id"]
    reply = runs.client.post(RUNS + "run", body | {"idempotencyKey": "twice"})
    assert (reply.status, reply.error, len(started())) == (409, "WORKFLOW_RUN_SKIPPED", 1)
    record = runs.client.get(DEFINITIONS + "get", id=definition_id).ok()
    assert (record["triggerSkipCount"], notices(runs)) == (1, [])
    assert "for “ann”" in record["triggerSkipReason"]


def test_a_skipped_delivery_is_told_so_and_its_owner_only_once(runs):
    definition_id = runs.publish(hooked(whenFull="skip"))
    replies = [deliver({"who": "ann"}) for _ in range(4)]

    assert [reply.status for reply in replies] == [202, 200, 200, 200]
    assert (replies[1].data["executionId"], replies[1].data["skipped"]) == (None, True)
    assert (row(definition_id).trigger_skip_count, [each["count"] for each in notices(runs)]) == (3, [1])


@pytest.mark.parametrize("when_full", ["queue", "skip"])
def test_racing_starts_never_pass_the_limit(runs, owner, when_full):
    runs.publish(limited(limit=2, whenFull=when_full))

    def start():
        try:
            return operations.run(owner.identity(), "job", {"who": "ann"}).queued
        except PlatformError as error:
            return error.code

    beyond = True if when_full == "queue" else "WORKFLOW_RUN_SKIPPED"
    assert sorted(at_once(*[start] * 8), key=bool) == [False] * 2 + [beyond] * 6
    assert sum(not run.queued for run in started()) == 2


@pytest.mark.parametrize("when_full", ["queue", "skip"])
def test_transactions_that_fire_keys_in_opposite_orders_do_not_deadlock(runs, when_full, caplog):
    definition = row(runs.publish(hooked(whenFull=when_full)))

    @transaction.atomic
    def fire(keys):
        for who in keys:
            starting.deliver(definition, arming.trigger_of(definition), {"who": who})

    at_once(*[partial(fire, keys) for keys in ("abc", "cba", "bca", "acb")])

    assert sorted(run.concurrency["value"] for run in started() if not run.queued) == ["a", "b", "c"]
    assert (len(started()), row(definition.pk).trigger_skip_count) == (
        (12, 0) if when_full == "queue" else (3, 9)
    )
    assert not caplog.text


def test_a_triggers_run_that_loses_the_last_place_after_its_commit_is_skipped(runs, owner):
    definition = row(runs.publish(hooked(whenFull="skip")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(concurrency, "refuse_if_full", lambda execution: None)  # Both see room.
        for _delivery in range(2):
            starting.deliver(definition, arming.trigger_of(definition), {"who": "ann"})

    assert ([run.queued for run in started()], row(definition.pk).trigger_skip_count) == ([False], 1)


def test_the_sweep_passes_on_a_place_whose_holders_worker_died(runs):
    runs.publish(limited())
    holder, waiting = several(runs, 2)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
        patch.setattr(concurrency, "review", lambda *key: crash())
        holder.approve()

    assert standing(holder, waiting) == ["SUCCEEDED", "queued"]
    sweep()
    assert not waiting.queued


@on_mysql
@pytest.mark.parametrize("locked", ["run", "key"])
def test_an_outside_lock_holds_up_one_queue_and_no_longer_than_it_lasts(runs, owner, locked):
    runs.publish(limited())
    ann, bob = several(runs, 3), several(runs, 2, "bob")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(concurrency, "review", lambda *key: None)
        ann[0].approve(), bob[0].approve()

    with ExitStack() as stack:
        stack.enter_context(transaction.atomic())
        if locked == "run":
            transitions.lock(owner.tenant_id, ann[1].id)
        else:
            KeyLock.objects.select_for_update().get(pk=started()[0].concurrency["key"])
        with meanwhile(sweep):
            pass
    assert [run.queued for run in (*ann[1:], bob[1])] == [True, True, False]

    sweep()
    assert [run.queued for run in ann[1:]] == [False, True]


def test_a_longer_queue_takes_no_more_queries_and_a_workflow_without_a_limit_none(runs, owner):
    def queries(action):
        with CaptureQueriesContext(connection) as captured:
            action()
        return [each["sql"] for each in captured]

    def turn():
        operations.run(owner.identity(), "job", {"who": "ann"})
        drive(Execution.rows.across_tenants().get(wake_at__isnull=False).pk)
        sweep()

    runs.publish(limited(echo("one")))
    counts = []
    for more in 3, 3 * tickets.PAGE:
        for _run in range(more):
            operations.run(owner.identity(), "job", {"who": "ann"})
        turn()
        counts.append(len(queries(turn)))
    assert counts[0] == counts[1]

    runs.publish(workflow(echo("one"), id="free"))
    free = queries(lambda: drive(operations.run(owner.identity(), "free", {}).pk))
    assert not [sql for sql in free if "workflows_ticket" in sql or "keylock" in sql]


@on_mysql
def test_the_locks_of_keys_that_are_out_of_use_are_cleared_away(runs, later):
    runs.publish(limited())
    holder, waiting = several(runs, 2)
    later(days=2)
    retention.clear()

    assert not KeyLock.objects.exists()
    holder.approve()
    assert waiting.status == "INTERRUPTED"


@pytest.mark.parametrize(
    ("setting", "severity", "words"),
    [
        ({"limit": 0}, "ERROR", "concurrency.limit"),
        ({"limit": True}, "ERROR", "concurrency.limit"),
        ({"whenFull": "drop"}, "ERROR", "concurrency.whenFull"),
        ({"key": 7}, "ERROR", "concurrency.key"),
        ({"key": "{{$.who + 1}}"}, "ERROR", "concurrency.key"),
        ({"key": "{{$.one}}"}, "ERROR", "reads one, which a run doesn't have"),
        ({"key": "{{$.maybe}}"}, "WARNING", "not given it cannot start"),
        ({"key": "who"}, "WARNING", "no placeholder"),
        ({"keys": KEY}, "WARNING", "unknown key"),
    ],
)
def test_a_bad_setting_is_a_finding(runs, setting, severity, words):
    report = runs.validate(limited(echo("one"), **setting) | {"variables": [WHO, {"key": "maybe"}]})

    [finding] = report["errors"] + report["warnings"]
    assert (finding["severity"], words in f"{finding['path']} {finding['message']}") == (severity, True), (
        finding
    )


def test_a_sub_workflows_limit_is_not_ignored_in_silence(runs):
    runs.publish(limited(echo("one"), id="child"))
    parent = workflow(call("sub", "child", inputMap={"who": "ann"}))

    [warning] = runs.validate(parent)["warnings"]
    assert (warning["rule"], warning["nodeId"]) == ("V40", "sub")
    assert Run(runs.client, runs.run(parent).id).status == "SUCCEEDED"
