"""A restored run asks before each outside write. The backup is the database as it stands."""

import pytest
from django.test import Client

from agent_platform import clock
from agent_platform.signals import restored
from tests.engine.test_promises import crash_before
from tests.plugin.triggers import FEEDS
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
    workflow,
)
from tests.support.records import column
from tests.support.runs import Crash, Run, notes, work
from tests.support.servers import Answer
from tests.triggers.support import started
from workflows.triggers import polling
from workflows.triggers.due import start_due

__all__ = ["crash_before"]

HAPPENED, REPEAT = {"outcome": "happened"}, {"outcome": "repeat"}
SEND_REST = {"outcome": "repeat", "sendRest": True}


def restore():
    return [line for _receiver, lines in restored.send(None, taken_at=clock.now()) for line in lines]


def doubts(run):
    return sorted(wait["path"] for wait in run.waits if wait["kind"] == "in_doubt")


def paid(partner):
    return [request.json["to"] for request in partner.requests]


@pytest.fixture
def pay(partner):
    partner.on("POST", "/pay", {"paid": True})
    return lambda node_id, to=None, **keys: post(node_id, f"{partner.url}/pay", {"to": to or node_id}, **keys)


@pytest.fixture
def payroll(pay):
    people = script("people", "return ['ann', 'bob', 'cy', 'di']")
    return workflow(people, each("loop", [pay("pay", "{{$.one}}")], itemsVar="people", itemVar="one"))


def test_an_answer_settles_only_its_own_write_until_one_sends_the_rest(runs, payroll, partner):
    run = runs.start(payroll)
    restore()
    work()
    assert "restored from a backup of" in run.wait_at("loop[0]/pay")["message"]
    assert (doubts(run.answer(HAPPENED)), paid(partner)) == (["loop[1]/pay"], [])
    assert (doubts(run.answer(REPEAT)), paid(partner)) == (["loop[2]/pay"], ["bob"])
    assert (run.answer(SEND_REST).status, paid(partner)) == ("SUCCEEDED", ["bob", "cy", "di"])
    assert ("loop[3]/pay", "SUCCESS") in run.trace

    assert runs.run("job").status == "SUCCEEDED"


def test_runs_ask_wherever_they_stood(runs, pay, partner, later):
    runs.publish(workflow(pay("pay", idempotent=True), id="child"))
    at_gate = runs.run(workflow(gate("ask"), parallel("both", [pay("a")], [call("b", "child")]), id="gated"))
    on_timer = runs.run(workflow(pause("nap", "PT1H"), pay("pay"), id="timed"))
    on_event = runs.run(workflow(event("news", "go"), pay("pay"), id="told"))
    partner.on("POST", "/pay", Answer(status=400))
    failed = runs.run(workflow(pay("pay"), id="failed"))
    runs.run(workflow(note("done"), id="ended"))

    assert [line.rpartition(" ")[2] for line in restore()[1:]] == ["3", "1", "0"]
    at_gate.approve()
    later(hours=2)
    runs.send("go")
    failed.retry()

    assert doubts(at_gate) == ["both[0]/a", "both[1]/b/pay"]
    assert [doubts(run) for run in (on_timer, on_event, failed)] == [["pay"]] * 3
    assert len(partner.requests) == 1


def test_an_undo_asks(runs, partner):
    refund = {"method": "POST", "url": f"{partner.url}/refund"}
    charge = echo("charge", compensation={"compensate_ref": "http_request", "before_image": refund})
    run = runs.run(workflow(charge, gate("ask"), boom("bad"), recovery="compensate"))
    restore()

    assert doubts(run.approve()) == ["charge#undo"]
    assert (run.answer(HAPPENED).status, partner.requests) == ("COMPENSATED", [])


def test_an_idempotent_write_that_was_under_way_asks_at_once(runs, pay, partner, crash_before):
    crash_before("pay")
    run = runs.start(workflow(pay("pay", idempotent=True)))
    with pytest.raises(Crash):
        work()
    restore()
    work()

    assert (doubts(run), paid(partner)) == (["pay"], ["pay"])


@pytest.mark.parametrize("answer", [REPEAT, SEND_REST])
def test_an_answer_in_the_backup_may_have_been_acted_on_and_is_asked_for_again(runs, pay, partner, answer):
    run = runs.start(workflow(pay("pay")))
    restore()
    work()
    run.resume(answer).ok()
    restore()
    work()

    assert (doubts(run), paid(partner)) == (["pay"], [])


def test_a_write_that_was_let_go_keeps_all_its_attempts(runs, pay, partner):
    partner.on("POST", "/pay", Answer(status=503), {})
    run = runs.start(workflow(pay("pay", retry={"maxAttempts": 2, "backoffMs": 0})))
    restore()
    work()

    assert (run.answer(REPEAT).status, paid(partner)) == ("SUCCEEDED", ["pay", "pay"])


def test_reads_and_writes_that_the_restore_took_back_ask_nobody(runs):
    table = tool("table", "datamodel_create", {"model": {"tableName": "biz_a", "columns": [column("a")]}})
    run = runs.start(workflow(echo("read"), note("row"), table))
    restore()
    work()

    assert (run.status, notes()) == ("SUCCEEDED", ["row"])


def test_a_run_that_a_restored_run_starts_asks_too(runs, pay, partner, make_form, use):
    trigger = {"type": "form_event", "config": {"formCode": make_form(), "eventType": "create"}}
    runs.publish(workflow(pay("pay"), id="on_order", trigger=trigger))
    runs.start(workflow(tool("add", "form_data_create", {"code": "orders", "data": {"sku": "old"}})))
    restore()
    work()
    use("form_data_create", code="orders", data={"sku": "new"})
    work()

    assert [each.status for each in started()] == ["SUCCEEDED", "INTERRUPTED", "SUCCEEDED"]
    assert paid(partner) == ["pay"]


def test_a_run_that_its_failure_starts_asks_too(runs, pay, partner):
    runs.publish(workflow(pay("refund"), id="on_failure", trigger={"type": "run_failed", "config": {}}))
    runs.start(workflow(boom("bad")))
    restore()
    work()

    assert ([each.status for each in started()], paid(partner)) == (["FAILED", "INTERRUPTED"], [])


def test_a_queued_run_asks_when_its_turn_comes(runs, pay, partner):
    first, second = runs.start(workflow(pay("pay"), concurrency={"limit": 1})), runs.start("job")
    restore()
    work()
    assert (doubts(first), doubts(second)) == (["pay"], [])

    assert (first.answer(HAPPENED).status, doubts(second), paid(partner)) == ("SUCCEEDED", ["pay"], [])


def test_only_the_overdue_firing_of_a_schedule_asks(runs, pay, partner, later):
    for code, cron in ("often", "* * * * *"), ("seldom", "0 0 29 2 *"):
        runs.publish(workflow(pay("pay"), id=code, trigger={"type": "schedule", "config": {"cron": cron}}))
    later(minutes=5)
    assert restore()[-1].endswith(" 1")
    for _firing in 1, 2:
        start_due()
        later(minutes=1)

    assert [doubts(Run(runs.client, each.pk)) for each in started()] == [["pay"], []]
    assert paid(partner) == ["pay"]


def test_the_runs_of_a_first_poll_ask(runs, pay, partner, later, monkeypatch, tenant):
    entries = [{"id": "a"}, {"id": "b"}]
    monkeypatch.setitem(FEEDS, "news", lambda: entries)
    trigger = {"type": "plugin.feed", "config": {"feed": "news"}}
    definition_id = runs.publish(workflow(pay("pay", "{{$.input.id}}"), trigger=trigger))
    restore()
    polling.poll_trigger(tenant.pk, definition_id)
    entries.append({"id": "c"})
    polling.poll_trigger(tenant.pk, definition_id)
    work()

    assert [each.status for each in started()] == ["INTERRUPTED", "INTERRUPTED", "SUCCEEDED"]
    assert paid(partner) == ["c"]


def test_the_inbox_shows_the_write_and_can_send_the_rest(runs, payroll, partner, owner):
    run, browser = runs.start(payroll), Client()
    restore()
    work()
    browser.force_login(owner)
    card = f"/inbox/wait/{run.wait_at()['id']}/"
    assert all(text in browser.get(card).text for text in ("What may have been sent", "ann", "send_rest"))

    browser.post(card, {"decision": "send_rest"})
    work()
    assert (run.status, len(partner.requests)) == ("SUCCEEDED", 4)


def test_send_rest_answers_no_other_doubt(runs, pay, partner):
    partner.on("POST", "/pay", Answer(status=504))

    assert runs.run(workflow(pay("pay"))).resume(SEND_REST).status == 400
