"""A database that is away or busy, and a process that stops in mid-step. tests/chaos has the real thing."""

import threading
from time import monotonic

import pytest
from django.db import OperationalError, connection, transaction

from agent_platform.db import outages
from agent_platform.serving import process
from tests.support.dsl import bell, echo, event, note, parallel, post, tool, workflow
from tests.support.locks import on_mysql
from tests.support.runs import Crash, crash, meanwhile, notes, once, work
from tests.support.servers import Hang
from tools.records.models import Table
from tools.records.tables.ddl import Editor
from tools.records.tables.locks import restructuring
from workflows.engine import leases, transitions, waits
from workflows.engine.driver import MAX_RECOVERIES, drive
from workflows.engine.journal import Journal
from workflows.models import Execution


def row(run):
    return Execution.rows.across_tenants().get(pk=run.id)


@pytest.fixture
def refuse(monkeypatch):
    """Acts as the database does when it is down."""
    monkeypatch.setattr(outages, "RETRY_SECONDS", 0)

    def refuse():
        outages.record_refusal()
        raise OperationalError(2002, "Can't connect")

    return refuse


@pytest.mark.parametrize("committed", [False, True], ids=["refused", "its answer lost"])
def test_a_finished_outside_write_is_recorded_once_when_the_database_is_back(
    runs, partner, refuse, monkeypatch, committed
):
    append, lock, away = Journal.append, transitions.lock, [refuse] * 4

    def flaky_append(journal, records):
        if away and (records[-1].path, records[-1].status) == ("pay", "SUCCESS"):
            if committed:
                append(journal, records)
            away.pop()()
        return append(journal, records)

    def flaky_lock(*execution):
        if away:
            away.pop()()
        return lock(*execution)

    monkeypatch.setattr(Journal, "append", flaky_append)
    monkeypatch.setattr(transitions, "lock", flaky_lock)
    partner.on("POST", "/pay", {"paid": True})
    run = runs.run(workflow(post("pay", partner.url + "/pay"), note("after")))

    assert (away, len(partner.requests), run.state["pay"]["body"]) == ([], 1, {"paid": True})
    assert run.trace == [("pay", "SUCCESS"), ("after", "SUCCESS")]


def test_an_outside_write_with_an_undo_is_recorded_although_it_finished_during_an_outage(
    runs, hooks, refuse, monkeypatch
):
    monkeypatch.setattr("tools.gateway.ADMISSION_SECONDS", 0)
    away, rung = [], []
    hooks["ding"] = lambda: (rung.append("ding"), away.extend([refuse] * 3))
    undo = {"compensate_ref": "note_add", "before_image": {"text": "not {{ring}}"}}
    run = runs.start(workflow(bell("ring", "ding", compensation=undo, then="FAIL"), recovery="compensate"))

    with connection.execute_wrapper(lambda execute, *query: away.pop()() if away else execute(*query)):
        work()

    assert (run.status, away, rung, notes()) == ("COMPENSATED", [], ["ding"], ["not ding"])


def test_an_outage_in_one_branch_lets_the_outside_write_in_another_finish(runs, partner, hooks, refuse):
    partner.on("POST", "/pay", hang := Hang({}))
    hooks["row"] = once(lambda: (hang.wait(), hang.release(), refuse()))
    run = runs.run(workflow(parallel("fan", [post("pay", partner.url + "/pay")], [note("row")])))

    assert (run.status, len(partner.requests), notes()) == ("SUCCEEDED", 1, ["row"])


def test_a_table_is_made_although_the_database_went_away_in_the_middle(runs, refuse, monkeypatch):
    create, go_away = Editor.create, once(refuse)

    def create_and_go_away(editor):
        create(editor)
        if not editor._editor.collect_sql:
            go_away()

    monkeypatch.setattr(Editor, "create", create_and_go_away)
    model = {"tableName": "biz_orders", "columns": [{"columnName": "sku", "columnType": "STRING"}]}
    run = runs.run(workflow(tool("make", "datamodel_create", {"model": model})))

    assert outages.seen_within(1000)
    assert (run.status, run.trace) == ("SUCCEEDED", [("make", "SUCCESS")])
    assert [table.name for table in Table.rows.across_tenants()] == ["biz_orders"]


def test_outages_are_not_recoveries_but_a_step_that_always_loses_its_connection_ends(runs, hooks, refuse):
    def lose_connection():
        raise OperationalError(2006, "Server has gone away")

    hooks["row"] = refuse
    run = runs.start(workflow(note("row")))
    for _outage in range(MAX_RECOVERIES + 2):
        drive(run.id)
    assert (run.status, row(run).recoveries) == ("RUNNING", 0)

    outages._refused_at = float("-inf")
    hooks["row"] = lose_connection
    work()
    assert run.errorCode == "WORKFLOW_RECOVERY_EXHAUSTED"


def test_a_lease_that_ran_out_during_an_outage_is_left_to_its_holder_for_a_moment(
    runs, later, refuse, monkeypatch
):
    run = runs.start(workflow(note("row")))
    leases.claim(run.id)
    later(seconds=31, and_work=False)
    outages.record_refusal()
    assert leases.claim(run.id) is None
    outages._refused_at = monotonic() - 1000
    assert leases.claim(run.id) is None

    later(seconds=leases.REGAIN_SECONDS, and_work=False)
    assert leases.claim(run.id)


def test_a_step_in_flight_at_a_shutdown_is_handed_back_and_is_no_recovery(runs, hooks):
    began, release, recoveries = threading.Event(), threading.Event(), []
    hooks["slow"] = once(lambda: (began.set(), release.wait()))
    run = runs.start(workflow(echo("slow"), note("once")))
    hooks["once"] = lambda: recoveries.append(row(run).recoveries)

    with meanwhile(lambda: drive(run.id)):
        began.wait()
        process.hand_back()
        work()
        release.set()

    assert (run.status, notes(), recoveries) == ("SUCCEEDED", ["once"], [0])


def test_whoever_follows_a_driver_that_was_cut_short_looks_for_its_event(runs, monkeypatch):
    run = runs.start(workflow(event("news", "key")))
    waits.send_event(row(run).tenant_id, "key", "early")
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(waits, "take_event", lambda wait: (process.hand_back(), crash()))
        drive(run.id)
    work()

    assert run.status == "SUCCEEDED"


def select(what):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {what}")
        return cursor.fetchone()[0]


@on_mysql
def test_only_a_transaction_is_cut_off_for_silence_and_not_one_that_waits_for_ddl(tenant):
    with transaction.atomic():
        assert select("@@wait_timeout") == 30
    assert select("@@wait_timeout") == select("@@global.wait_timeout")
    with restructuring(tenant.pk, "biz_large"):
        assert select("@@wait_timeout") == select("@@global.wait_timeout")


@on_mysql
def test_a_commit_leaves_the_session_as_it_was_before_the_transaction(tenant):
    with transaction.atomic():
        assert select("@@autocommit") == 0
    assert (select("@@autocommit"), select("@@wait_timeout")) == (1, select("@@global.wait_timeout"))

    # Whoever turns autocommit off by hand keeps it off across a commit.
    transaction.set_autocommit(False)
    transaction.commit()
    still_off = select("@@autocommit")
    transaction.set_autocommit(True)
    assert (still_off, select("@@autocommit")) == (0, 1)


@on_mysql
def test_a_connection_lost_just_after_a_rollback_leaves_its_thread_fit_for_work(tenant, monkeypatch):
    rollback = connection.rollback

    def roll_back_and_lose_it():
        rollback()
        victim = connection.connection.thread_id()
        with meanwhile(lambda: connection.cursor().execute(f"KILL {victim}")):
            pass

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(connection, "rollback", roll_back_and_lose_it)
        with transaction.atomic():
            transaction.set_rollback(True)

    with transaction.atomic():
        assert select("1") == 1
