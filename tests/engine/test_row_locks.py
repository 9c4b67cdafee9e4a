"""A row that an outside session has locked holds up only what needs it."""

import threading
from contextlib import ExitStack

import pytest

from agent_platform import backlog, clock
from agent_platform.db import row_locks
from agent_platform.tenancy.models import Tenant
from tests.support.dsl import echo, event, note, pause, workflow
from tests.support.locks import locked, on_mysql
from tests.support.runs import Runs, meanwhile, notes, once, work
from tests.support.worker import eventually
from tests.triggers.support import scheduled, started
from workflows.engine import leases
from workflows.engine.driver import drive
from workflows.executions import retention
from workflows.models import Definition, Event, Execution, Wait
from workflows.triggers.due import start_due

pytestmark = on_mysql


@pytest.fixture(autouse=True)
def _no_lock_is_brief(monkeypatch):
    monkeypatch.setattr(backlog, "BRIEF_LOCK_SECONDS", 0)
    monkeypatch.setattr(row_locks, "WARN_AFTER_SECONDS", 0)


def row(run):
    return Execution.rows.across_tenants().get(pk=run.id)


def test_a_locked_run_is_not_claimed_and_is_logged_once(runs, caplog):
    stuck, free = runs.start(workflow(note("row"))), runs.start("job")

    with locked(Execution, stuck.id):
        work()
        work()
        assert (stuck.status, free.status) == ("CREATED", "SUCCEEDED")
    work()

    assert stuck.status == "SUCCEEDED"
    assert caplog.text.count(f"Work on execution {stuck.id} is put off") == 1


@pytest.mark.parametrize("model", [Execution, Wait])
def test_a_timer_passes_one_whose_row_is_locked(runs, later, model):
    stuck, free = runs.run(workflow(pause("nap", 60))), runs.run("job")

    with locked(model, stuck.id if model is Execution else stuck.wait_at()["id"]):
        later(seconds=61)
        assert (stuck.status, free.status) == ("INTERRUPTED", "SUCCEEDED")
    work()

    assert stuck.status == "SUCCEEDED"


def test_an_event_wakes_the_others_at_once_and_a_locked_run_when_it_is_free(runs, later):
    stuck, free = runs.run(workflow(event("news", "key"))), runs.run("job")

    with locked(Execution, stuck.id):
        assert runs.send("key") == 1
        later(seconds=2)
        assert (stuck.status, free.status) == ("INTERRUPTED", "SUCCEEDED")
    work()

    assert (stuck.status, Event.rows.across_tenants().get().delivered) == ("SUCCEEDED", True)


@pytest.mark.parametrize("model", [Definition, Tenant])
def test_a_schedule_passes_one_whose_row_is_locked(runs, tenant, api, outsider, later, model):
    definition_id = runs.publish(scheduled("@hourly", id="stuck"))
    Runs(api(outsider)).publish(scheduled("@hourly", id="free"))
    later(hours=1, and_work=False)

    with locked(model, definition_id if model is Definition else tenant.pk):
        start_due()
        assert [run.workflow_code for run in started()] == ["free"]
    start_due()

    assert [run.workflow_code for run in started()] == ["free", "stuck"]


def test_retention_deletes_the_old_runs_around_a_locked_one(runs, later, settings):
    settings.AGENT_RETENTION_DAYS = 30
    _before, stuck, _after = runs.run(workflow(note("row"))), runs.run("job"), runs.run("job")
    later(days=31)

    with locked(Execution, stuck.id):
        retention.clear()

    assert [run.pk for run in Execution.rows.across_tenants()] == [stuck.id]


def test_other_leases_are_renewed_and_the_locked_run_stays_with_its_driver(runs, hooks, settings):
    settings.AGENT_LEASE_SECONDS = 0.4
    began, release = threading.Semaphore(0), threading.Event()
    hooks["slow"] = lambda: (began.release(), release.wait(30))
    stuck, free = runs.start(workflow(echo("slow"), note("once"))), runs.start("job")

    with ExitStack() as drivers:
        for run in stuck, free:
            drivers.enter_context(meanwhile(lambda run=run: drive(run.id)))
            began.acquire()
        drivers.callback(release.set)
        with locked(Execution, stuck.id):
            eventually(lambda: row(stuck).lease_until < clock.now() < row(free).lease_until)
            assert leases.claim(stuck.id) is None  # As another worker tries to.
        assert leases.claim(stuck.id) is None

    assert (stuck.status, free.status, notes()) == ("SUCCEEDED", "SUCCEEDED", ["once", "once"])


def test_a_step_that_overruns_while_its_row_is_locked_is_given_up_afterwards(runs, hooks, monkeypatch):
    monkeypatch.setattr("workflows.engine.driver.GRACE_SECONDS", -3600)
    began, is_locked, release = threading.Event(), threading.Event(), threading.Event()
    lock_at_once = leases.lock_at_once
    monkeypatch.setattr(leases, "lock_at_once", lambda pk: (is_locked.wait(30), lock_at_once(pk)))
    hooks["slow"] = once(lambda: (began.set(), release.wait(30)))
    run = runs.start(workflow(echo("slow")))

    with meanwhile(lambda: drive(run.id)):
        began.wait()
        with locked(Execution, run.id):
            is_locked.set()
            eventually(lambda: row_locks.seen_within(leases.subject(run.id), 60))
        eventually(lambda: row(run).lease is None)
        release.set()
    work()

    assert run.trace == [("slow", "FAILURE")]
