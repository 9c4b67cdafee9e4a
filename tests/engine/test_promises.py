"""What becomes of a step after a crash at the worst moment: the table in docs/engine.md, row by row."""

import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.dsl import (
    boom,
    each,
    echo,
    gate,
    node,
    note,
    parallel,
    pause,
    post,
    script,
    tool,
    workflow,
)
from tests.support.runs import Crash, Run, Runs, at_once, crash, meanwhile, notes, once, work
from tests.support.servers import Hang, Reset
from tests.support.worker import eventually
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.engine import journal_sync
from workflows.engine.driver import drive
from workflows.engine.journal import Journal
from workflows.models import Execution


@pytest.fixture
def crash_before(monkeypatch):
    """Kill the driver once, just as it would commit this step's success."""

    def arm(path):
        append, kill = Journal.append, once(crash)

        def dying(journal, records):
            if any((record.path, record.status) == (path, "SUCCESS") for record in records):
                kill()
            return append(journal, records)

        monkeypatch.setattr(Journal, "append", dying)

    return arm


@pytest.fixture
def crashed(runs, later):
    """A run whose first driver died, after its lease has run out and another has taken over."""

    def run_it(dsl):
        run = runs.start(dsl)
        with pytest.raises(Crash):
            work()
        work()
        assert run.status == "RUNNING", "The lease must keep others out until it runs out."
        later(seconds=31)
        return run

    return run_it


def test_a_committed_step_never_runs_again_and_a_read_does(crashed, crash_before, hooks):
    calls = []
    hooks["a"], hooks["b"] = lambda: calls.append("a"), lambda: calls.append("b")
    crash_before("b")
    run = crashed(workflow(echo("a"), echo("b")))

    assert (run.status, calls) == ("SUCCEEDED", ["a", "b", "b"])
    assert run.trace == [("a", "SUCCESS"), ("b", "SUCCESS")]


def test_a_write_to_the_database_happens_exactly_once(crashed, crash_before):
    crash_before("b")
    run = crashed(workflow(note("a"), note("b"), note("c")))

    assert (run.status, notes()) == ("SUCCEEDED", ["a", "b", "c"])


def test_a_database_write_that_fails_leaves_nothing(runs):
    run = runs.run(workflow(note("a"), note("b", "refused")))

    assert (run.errorCode, notes()) == ("NOTE_REFUSED", ["a"])


def test_an_idempotent_outside_write_runs_again_with_the_same_key(crashed, crash_before, partner):
    partner.on("POST", "/pay", {})
    crash_before("pay")
    run = crashed(
        workflow(post("pay", partner.url + "/pay", idempotent=True), post("tip", partner.url + "/pay"))
    )

    first, again, other = (request.headers["Idempotency-Key"] for request in partner.requests)
    assert (run.status, first) == ("SUCCEEDED", again)
    assert other != first


@pytest.mark.parametrize(
    ("feedback", "status", "requests", "result"),
    [
        ({"outcome": "repeat"}, "SUCCEEDED", 2, {"paid": True}),
        ({"outcome": "happened", "result": {"body": "by hand"}}, "SUCCEEDED", 1, "by hand"),
        ({"outcome": "failed"}, "FAILED", 1, None),
    ],
)
def test_any_other_outside_write_waits_for_a_person(
    crashed, crash_before, partner, feedback, status, requests, result
):
    partner.on("POST", "/pay", {"paid": True})
    crash_before("pay")
    run = crashed(workflow(post("pay", partner.url + "/pay", retry={"maxAttempts": 3})))
    assert (run.status, run.wait_at()["kind"], len(partner.requests)) == ("INTERRUPTED", "in_doubt", 1)

    run.answer(feedback)
    assert (run.status, len(partner.requests)) == (status, requests)
    assert run.state.get("pay", {}).get("body") == result
    assert run.steps[0]["answer"]["by"] == "owner"


@pytest.mark.parametrize("silence", [Hang, Reset])
def test_a_write_without_a_definite_answer_is_in_doubt_before_any_retry_or_error_edge(
    runs, partner, later, silence
):
    partner.on("POST", "/pay", silence())
    retry = {"maxAttempts": 3, "backoffMs": 0}
    pay = post("pay", partner.url + "/pay", retry=retry, timeoutSeconds=0.3, then="END", on_error="mend")
    run = runs.run(workflow(pay, note("mend")))
    later(days=400)
    assert (run.wait_at()["kind"], len(partner.requests), notes()) == ("in_doubt", 1, [])

    run.answer({"outcome": "failed"})
    assert (run.status, len(partner.requests), notes()) == ("SUCCEEDED", 1, ["mend"])


def test_a_write_that_was_never_sent_is_not_in_doubt(runs, closed_url):
    run = runs.run(workflow(post("pay", closed_url, retry={"maxAttempts": 2, "backoffMs": 0})))

    assert (run.status, run.trace) == ("FAILED", [("pay", "FAILURE")] * 2)


def test_a_write_whose_result_cannot_be_stored_is_in_doubt_rather_than_failed(runs):
    dsl = workflow(
        tool("ring", "ring_bell", {"text": "no object"}), variables=[{"key": "ring", "merge": "merge"}]
    )

    assert runs.run(dsl).wait_at()["kind"] == "in_doubt"


def test_a_doubt_outlasts_a_failure_beside_it_and_a_cancel(runs, partner):
    partner.on("POST", "/pay", Reset())
    fan = parallel("fan", [post("pay", partner.url + "/pay")], [gate("ask")], [gate("go"), boom("bad")])
    run = runs.run(workflow(fan)).approve("fan[2]/go").cancel()
    assert (run.status, run.wait_at()["kind"]) == ("INTERRUPTED", "in_doubt")

    run.answer({"outcome": "happened", "result": 1})
    assert run.status == "CANCELLED"
    assert ("fan[0]/pay", "SUCCESS") in run.trace


def test_a_driver_frozen_past_its_lease_commits_nothing_when_it_thaws(runs, hooks, later, monkeypatch):
    frozen, thaw = threading.Event(), threading.Event()
    hooks["slow"] = once(lambda: (frozen.set(), thaw.wait()))
    monkeypatch.setattr(
        "workflows.engine.leases.renew", lambda held: ({run.pk for run, _node in held}, set())
    )
    run = runs.start(workflow(echo("slow"), note("once")))

    with meanwhile(lambda: drive(run.id)):
        frozen.wait()
        later(seconds=31)
        assert run.status == "SUCCEEDED"
        thaw.set()

    assert (notes(), run.trace) == (["once"], [("slow", "SUCCESS"), ("once", "SUCCESS")])


def test_the_heartbeat_keeps_the_lease_through_a_long_step(runs, hooks, settings):
    settings.AGENT_LEASE_SECONDS = 0.3
    began, release = threading.Event(), threading.Event()
    hooks["slow"] = lambda: (began.set(), release.wait())
    run = runs.start(workflow(echo("slow")))
    row = Execution.rows.across_tenants().filter(pk=run.id)

    with meanwhile(lambda: drive(run.id)):
        began.wait()
        first = row.get().lease_until
        eventually(lambda: row.get().lease_until > first)
        assert run.currentNode == "slow"
        release.set()


def test_a_run_that_keeps_killing_its_workers_fails_after_five_recoveries(runs, hooks, later):
    hooks["poison"] = crash
    run = runs.start(workflow(note("first"), echo("poison")))
    for _driver in range(6):
        with pytest.raises(Crash):
            later(seconds=31)
    later(seconds=31)
    assert (run.status, run.errorCode, run.failedAtNode) == (
        "FAILED",
        "WORKFLOW_RECOVERY_EXHAUSTED",
        "poison",
    )

    hooks.clear()
    assert (run.retry().status, notes()) == ("SUCCEEDED", ["first"])


def test_recoveries_that_make_progress_are_not_counted(runs, hooks, later):
    hooks.update({str(index): once(crash) for index in range(8)})
    run = runs.start(workflow(each("loop", [note("n", "{{i}}")], times=8, indexVar="i")))
    for _driver in range(8):
        with pytest.raises(Crash):
            later(seconds=31)
    later(seconds=31)

    assert (run.status, notes()) == ("SUCCEEDED", list("01234567"))


def test_a_repeated_nudge_runs_nothing_twice(runs):
    run = runs.start(workflow(note("once")))
    at_once(*[lambda: drive(run.id)] * 4)
    drive(run.id)

    assert (run.status, notes()) == ("SUCCEEDED", ["once"])


def test_a_worker_finds_a_run_whose_nudge_was_lost(runs, request):
    run = runs.start(workflow(note("once")))
    request.getfixturevalue("worker")  # It starts with an empty queue.

    eventually(lambda: run.status == "SUCCEEDED")


def test_a_long_run_gives_its_thread_back_when_others_want_it(runs, monkeypatch):
    monkeypatch.setattr("workflows.engine.driver.TURN_SECONDS", 0.005)
    run = runs.start(workflow(each("loop", [note("n")], times=300)))

    drive(run.id, others_wait=lambda: True)
    assert run.status == "RUNNING"
    assert len(notes()) < 300

    monkeypatch.undo()
    work()
    assert (run.status, len(notes())) == ("SUCCEEDED", 300)


def test_a_user_deactivated_meanwhile_stops_the_run(runs, api, teammate, later):
    teammate.permissions = ["agent:workflow:run"]
    teammate.save()
    runs.publish(workflow(pause("rest", 60), note("never", then="END", on_error="mend"), note("mend")))
    run = Run(runs.client, Runs(api(teammate)).run("job").id)

    teammate.is_active = False
    teammate.save()
    later(seconds=61)

    assert (run.status, run.errorCode, notes()) == ("FAILED", "AGENT_NO_LOGIN_CONTEXT", [])


def test_a_run_whose_plug_in_is_gone_fails_and_can_be_retried_once_it_is_back(runs, monkeypatch):
    run = runs.start(workflow(node("shout", "plugin.shout", text="gone"), inputs="x"), x=1)
    with monkeypatch.context() as patch:
        patch.delitem(NODE_TYPES, "plugin.shout")
        patch.setattr("workflows.analysis.versions._parsed", {})
        work()
        assert (run.status, run.errorCode, run.state) == (
            "FAILED",
            "WORKFLOW_DEFINITION_UNREADABLE",
            {"x": 1},
        )

    assert run.retry().state["shouted"] == "GONE!"


def statements_of(runs, dsl):
    run = runs.start(dsl)
    with CaptureQueriesContext(connection) as queries:
        drive(run.id)
    count = len(queries)
    assert count
    assert run.status == "SUCCEEDED"
    return count


def test_a_step_costs_one_statement(runs, monkeypatch):
    monkeypatch.setattr("tools.gateway.ADMISSION_SECONDS", 1000)
    short, long = (workflow(*[echo(f"s{index}") for index in range(count)]) for count in (5, 25))

    assert statements_of(runs, long) - statements_of(runs, short) == 20


def test_steps_without_effects_share_a_commit(runs, monkeypatch):
    monkeypatch.setattr("tools.gateway.ADMISSION_SECONDS", 1000)
    monkeypatch.setattr(journal_sync, "SHARED_SECONDS", 1000)
    short, long = (workflow(each("loop", [script("s", "return 1")], times=count)) for count in (1, 50))

    assert statements_of(runs, long) == statements_of(runs, short)


def test_a_long_journal_gives_the_same_run_whether_it_is_remembered_or_read_again(runs, monkeypatch):
    monkeypatch.setattr(journal_sync, "LONG_JOURNAL", 1)
    run = runs.run(workflow(each("loop", [gate("ask"), note("n", "{{i}}")], times=3, indexVar="i")))
    run.approve().approve()
    journal_sync._folded.clear()

    assert (run.approve().status, notes()) == ("SUCCEEDED", ["0", "1", "2"])


def test_the_runs_that_a_worker_remembers_share_the_limit_of_one(runs, settings, monkeypatch):
    settings.AGENT_MAX_RUN_BYTES = 2500
    monkeypatch.setattr(journal_sync, "LONG_JOURNAL", 1)
    journal_sync._folded.clear()
    runs.publish(workflow(echo("keep", "{{x}}"), gate("ask"), inputs="x"))
    for _run in range(3):
        runs.run("job", x="y" * 1000)

    assert len(journal_sync._folded) == 2
