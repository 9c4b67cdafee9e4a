"""The moment between an outside write's intent and its first byte."""

import socket
import threading

import pytest
from django.db import OperationalError, connection

from agent_platform.guards import network
from tests.interfaces.conftest import mailbox, register
from tests.support.dsl import bell, parallel, pause, post, tool, workflow
from tests.support.runs import Crash, crash, meanwhile, once, work
from workflows.engine import driver, leases
from workflows.engine.driver import drive
from workflows.engine.journal import Journal

__all__ = ["mailbox", "register"]

INVOKE = tool("send", "data_interface_invoke", {"code": "crm", "params": {}})
MAIL = tool("send", "send_email", {"to": "a@example.com", "subject": "Hello", "body": "Hello"})


def lose_connection():
    raise OperationalError(2013, "Lost connection")


@pytest.fixture
def writes(partner, register, mailbox, hooks):
    """By kind: a step called `send` that writes outside, and a function that counts what has arrived."""
    partner.on("POST", "/pay", {})
    register("crm", "POST /pay")
    rung = []
    hooks["send"] = lambda: rung.append(1)
    return {
        "request": (post("send", partner.url + "/pay"), lambda: len(partner.requests)),
        "interface": (INVOKE, lambda: len(partner.requests)),
        "mail": (MAIL, lambda: len(mailbox.messages)),
        "plug-in": (bell("send"), lambda: len(rung)),
    }


@pytest.fixture
def after_intent(monkeypatch):
    """`after_intent(action)` acts once, just after the intent of the step `send` has been committed."""

    def arm(action):
        append, act = Journal.append, once(action)

        def appending(journal, records):
            appended = append(journal, records)
            if (records[-1].path.endswith("send"), "intent" in records[-1].detail) == (True, True):
                act()
            return appended

        monkeypatch.setattr(Journal, "append", appending)

    return arm


@pytest.mark.parametrize("kind", ["request", "interface", "mail", "plug-in"])
def test_a_worker_that_thaws_after_its_lease_was_taken_sends_nothing(
    runs, writes, after_intent, later, monkeypatch, kind
):
    (step, arrived), frozen, thaw = writes[kind], threading.Event(), threading.Event()
    monkeypatch.setattr(leases, "renew", lambda held: set())
    after_intent(lambda: (frozen.set(), thaw.wait()))
    run = runs.start(workflow(step))

    with meanwhile(lambda: drive(run.id)):
        frozen.wait()
        later(seconds=31)
        assert run.answer({"outcome": "repeat"}).status == "SUCCEEDED"
        thaw.set()

    assert arrived() == 1


def test_the_lease_is_checked_once_the_connection_is_made(runs, writes, later, monkeypatch):
    (step, arrived), frozen, thaw = writes["request"], threading.Event(), threading.Event()
    resolve, freeze = network._resolve, once(lambda: (frozen.set(), thaw.wait()))
    monkeypatch.setattr(leases, "renew", lambda held: set())
    monkeypatch.setattr(network, "_resolve", lambda *args: (freeze(), resolve(*args))[1])
    run = runs.start(workflow(step))

    with meanwhile(lambda: drive(run.id)):
        frozen.wait()
        later(seconds=31)
        thaw.set()

    assert (run.wait_at()["kind"], arrived()) == ("in_doubt", 0)


def test_a_lease_that_has_run_out_unclaimed_is_renewed_and_the_write_is_sent(
    runs, writes, after_intent, later
):
    step, arrived = writes["request"]
    after_intent(lambda: later(seconds=31, and_work=False))

    assert (runs.run(workflow(step)).status, arrived()) == ("SUCCEEDED", 1)


@pytest.mark.parametrize("kind", ["request", "interface", "mail", "plug-in"])
def test_a_database_connection_lost_before_the_send_leaves_no_doubt(runs, writes, after_intent, kind):
    (step, arrived), failures = writes[kind], []
    after_intent(lambda: failures.append(lose_connection))
    run = runs.start(workflow(step))

    with connection.execute_wrapper(
        lambda execute, *query: failures.pop()() if failures else execute(*query)
    ):
        work()

    assert (run.status, arrived()) == ("SUCCEEDED", 1)


def test_nor_does_one_that_is_lost_with_the_answer_to_the_intents_commit(runs, writes, after_intent):
    step, arrived = writes["request"]
    after_intent(lose_connection)

    assert (runs.run(workflow(step)).status, arrived()) == ("SUCCEEDED", 1)


def test_nor_does_one_that_is_lost_on_a_branchs_own_thread(runs, writes, monkeypatch):
    (step, arrived), confirm, lose = writes["request"], leases.confirm, once(lose_connection)
    monkeypatch.setattr(leases, "confirm", lambda execution: (lose(), confirm(execution)))
    run = runs.run(workflow(parallel("both", [step], [pause("rest", 0.01)])))

    assert (run.status, arrived()) == ("SUCCEEDED", 1)


def test_a_fault_before_the_send_fails_the_step_and_leaves_no_doubt(runs, writes, monkeypatch):
    monkeypatch.setattr(network, "_resolve", None)
    run = runs.run(workflow(writes["request"][0]))

    assert (run.status, run.errorCode) == ("FAILED", "WORKFLOW_STEP_CRASHED")


def test_a_step_that_is_given_up_before_it_sent_is_not_in_doubt_and_never_sends(runs, writes, monkeypatch):
    (step, arrived), release, ended = writes["mail"], threading.Event(), threading.Event()
    connect, close = socket.create_connection, driver.Driver._run_in_thread
    monkeypatch.setattr(driver, "GRACE_SECONDS", 0)
    monkeypatch.setattr(socket, "create_connection", lambda *args: (release.wait(), connect(args[0]))[1])
    monkeypatch.setattr(driver.Driver, "_run_in_thread", lambda *args: (close(*args), ended.set()))
    run = runs.run(workflow(parallel("both", [{**step, "timeoutSeconds": 0.1}], [pause("rest", 60)])))
    release.set()
    ended.wait()

    assert (run.status, run.errorCode, arrived()) == ("FAILED", "WORKFLOW_STEP_TIMEOUT", 0)


@pytest.mark.parametrize("was_idempotent", [False, True])
def test_a_write_that_a_crash_cut_off_is_in_doubt_if_its_interface_has_been_edited_since(
    runs, register, partner, after_intent, later, was_idempotent
):
    crm = register("crm", "POST /pay", idempotent=was_idempotent)
    after_intent(crash)
    run = runs.start(workflow(INVOKE))
    with pytest.raises(Crash):
        work()
    crm.url, crm.idempotent = crm.url + "/elsewhere", True
    crm.save()
    later(seconds=31)

    assert (run.wait_at()["kind"], partner.requests) == ("in_doubt", [])
