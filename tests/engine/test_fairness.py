"""One tenant's or one workflow's load leaves the others their share of a worker."""

import time
from contextlib import ExitStack, contextmanager

import pytest

from agent_platform import fair_share
from agent_platform.fair_share import Share, Slots
from tests.support.dsl import each, note, pause, script, tool, workflow
from tests.support.runs import Runs, meanwhile, notes, work
from tests.support.servers import Hang
from tests.support.worker import eventually
from workflows.engine import branch_threads, dispatcher, driver, run_queue
from workflows.models import Execution
from workflows.nodes import base
from workflows.scripts.javascript import pool as script_pool

pytestmark = pytest.mark.backend


@pytest.fixture
def others(api, outsider):
    return Runs(api(outsider))


@pytest.fixture
def hang(partner):
    partner.on("GET", "/", hang := Hang({}))
    yield hang
    hang.release()


@contextmanager
def dispatching():
    worker = dispatcher.Dispatcher()
    worker.start()
    try:
        yield worker
    finally:
        worker.stop()


def all_succeed():
    return eventually(lambda: not Execution.rows.across_tenants().exclude(status="SUCCEEDED").exists())


def test_hanging_calls_leave_threads_for_other_tenants_and_workflows_and_are_logged(
    runs, others, partner, hang, settings, monkeypatch, caplog
):
    settings.AGENT_WORKER_THREADS = 24
    monkeypatch.setattr(dispatcher, "WARN_AFTER_SECONDS", 0)
    runs.publish(workflow(tool("get", "http_get", {"url": partner.url}), id="hog"))
    for _run in range(30):
        runs.start("hog")

    with dispatching() as worker:
        eventually(lambda: len(partner.requests) == 21)
        small = [who.start(workflow(pause("nap", 0.01), note("done"))) for who in (others, runs)]
        eventually(lambda: all(run.status == "SUCCEEDED" for run in small))
        eventually(lambda: "Workflow hog of tenant" in caplog.text)
        assert len(partner.requests) == 21
        hang.release()
        all_succeed()
    assert (len(partner.requests), worker.threads.total) == (30, 0)


def test_tenants_and_their_workflows_take_turns_and_each_keeps_its_order(runs, others, settings):
    settings.AGENT_WORKER_THREADS = 1
    for who, code, count in (runs, "a", 6), (runs, "b", 1), (others, "x", 3):
        who.publish(workflow(note("n", code + "{{n}}"), id=code, inputs="n"))
        for number in range(count):
            who.start(code, n=number)

    with dispatching():
        all_succeed()

    order = notes()
    assert [text for text in order if text[0] == "a"] == [f"a{number}" for number in range(6)]
    assert order.index("x2") < order.index("a3") > order.index("b0")


def test_two_workers_get_through_one_queue_and_drive_each_run_once(runs):
    runs.publish(workflow(note("once")))
    for _run in range(20):
        runs.start("job")

    with dispatching(), dispatching():
        all_succeed()

    assert len(notes()) == 20


def test_runs_that_cannot_be_claimed_do_not_hide_those_behind_them(runs, owner):
    runs.publish(workflow(note("once")))
    started = [runs.start("job").id for _run in range(run_queue.PAGE + 2)]
    share = Share(owner.tenant_id, "job")

    first = run_queue.due_runs(share, set())
    rest = run_queue.due_runs(share, set(first))

    assert [execution_id for execution_id, _due in first + rest] == started
    assert run_queue.due_runs(share, {*first, *rest}) == []


def test_parallel_steps_share_a_bounded_number_of_threads(runs, others, partner, hang, monkeypatch):
    slots = Slots(6, reserve=2)
    monkeypatch.setattr(branch_threads, "slots", lambda: slots)
    get = tool("get", "http_get", {"url": partner.url})
    runs.start(workflow(each("loop", [get], times=20, concurrency=20), maxParallelism=20))

    with dispatching():
        eventually(lambda: len(partner.requests) == 5 and slots.queued)
        others.start(workflow(each("loop", [get], times=2, concurrency=2)))
        eventually(lambda: len(partner.requests) == 7)
        hang.release()
        all_succeed()

    assert len(partner.requests) == 22
    eventually(lambda: (slots.holdings.total, slots.queued) == (0, 0))


def test_time_in_the_queue_for_a_script_process_does_not_count_against_the_step(runs, monkeypatch):
    monkeypatch.setattr(script_pool, "_slots", slots := Slots(1))
    monkeypatch.setattr(driver, "GRACE_SECONDS", 0)
    run = runs.start(workflow(script("one", "return 1", timeoutSeconds=1)))

    with ExitStack() as busy:
        with fair_share.charged_to(Share("other")):
            busy.enter_context(slots.held())
        with meanwhile(work):
            eventually(lambda: slots.queued)
            time.sleep(1.3)
            busy.close()

    assert run.status == "SUCCEEDED"


def test_a_script_is_not_run_if_its_run_was_cancelled_while_it_queued(runs, monkeypatch):
    run, asked = runs.start(workflow(script("one", "return 1"))), []
    monkeypatch.setattr(script_pool, "_slots", slots := Slots(1))
    monkeypatch.setattr(script_pool, "_ask", lambda *request: asked.append(request))
    monkeypatch.setattr(base, "LONG_QUEUE_SECONDS", 0)

    slots.take(Share("other"))
    with meanwhile(work):
        eventually(lambda: slots.queued)
        run.cancel()
        slots.give_back(Share("other"))

    assert (run.status, asked, slots.holdings.total) == ("CANCELLED", [], 0)


@pytest.mark.parametrize("at_once", [1, 3])
def test_cancelling_a_run_frees_the_threads_of_its_hanging_reads(runs, partner, hang, monkeypatch, at_once):
    monkeypatch.setattr(driver, "ABANDON_SECONDS", 0.05)
    get = tool("get", "http_get", {"url": partner.url}, timeoutSeconds=600)
    run = runs.start(workflow(each("loop", [get], times=3, concurrency=at_once)))

    with dispatching() as worker:
        eventually(lambda: len(partner.requests) == at_once)
        run.cancel()
        eventually(lambda: worker.threads.total == branch_threads.slots().holdings.total == 0, seconds=20)

    assert (run.status, len(partner.requests)) == ("CANCELLED", at_once)
