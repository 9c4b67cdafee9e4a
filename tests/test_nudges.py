import queue
import threading

import pytest
from django.db import connection

from agent_platform import celery
from agent_platform.celery import app, every, nudge
from agent_platform.db import pool
from agent_platform.serving.beat import Beat
from agent_platform.serving.task_threads import THREADS_PER_TASK
from agent_platform.serving.worker import Worker
from tests.support.worker import running

pytestmark = pytest.mark.backend

TIMEOUT_SECONDS = 30
_jobs = {}


@app.task
def perform(number):
    _jobs.pop(number)()


def on_worker(job):
    """Have a worker call the function. Its result arrives on the queue."""
    results = queue.Queue()
    _jobs[id(results)] = lambda: results.put(job())
    nudge(perform, id(results))
    return results


def test_a_nudged_task_runs_on_a_worker_thread(worker):
    assert on_worker(threading.current_thread).get(timeout=TIMEOUT_SECONDS) is not threading.current_thread()


@pytest.fixture
def only_worker(transactional_db):
    with running(Worker()):
        yield


def driver_connection():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    used = connection.connection
    pool.release()
    return used


def test_tasks_reuse_a_database_connection_until_it_breaks(only_worker):
    first = on_worker(driver_connection).get(timeout=TIMEOUT_SECONDS)
    assert on_worker(driver_connection).get(timeout=TIMEOUT_SECONDS) is first

    # Only a server can drop a connection.
    if connection.vendor == "mysql":
        with connection.cursor() as cursor:
            cursor.execute("KILL %s", [first.thread_id()])
        assert on_worker(driver_connection).get(timeout=TIMEOUT_SECONDS) is not first


_calls, _release = queue.Queue(), threading.Event()


@app.task(per_tenant=True)
def hang(tenant_id, number):
    _calls.put((tenant_id, number))
    _release.wait(TIMEOUT_SECONDS)


@pytest.fixture
def next_call(only_worker):
    """A function that returns the arguments of the next call of `hang` to begin."""
    global _calls
    _calls = queue.Queue()
    _release.clear()
    yield lambda: _calls.get(timeout=TIMEOUT_SECONDS)
    _release.set()


def test_one_tenants_hanging_calls_hold_up_neither_another_tenant_nor_another_task(next_call):
    for number in range(3 * THREADS_PER_TASK):
        nudge(hang, 1, number)
    nudge(hang, 2, 0)

    begun = list(iter(next_call, (2, 0)))

    assert len(begun) < THREADS_PER_TASK
    assert on_worker(lambda: "done").get(timeout=TIMEOUT_SECONDS) == "done"


def test_nudges_for_a_call_that_is_running_make_it_run_once_more(next_call):
    nudge(hang, 1, 0)
    next_call()
    for _tick in range(20):
        nudge(hang, 1, 0)
    nudge(hang, 1, 1)
    assert next_call() == (1, 1)

    _release.set()
    assert next_call() == (1, 0)
    on_worker(bool).get(timeout=TIMEOUT_SECONDS)
    assert _calls.empty()


def test_a_task_that_is_sent_with_celerys_own_call_runs_too(next_call):
    hang.delay(1, number=7)

    assert next_call() == (1, 7)


def test_stopping_lets_a_task_in_flight_finish(transactional_db):
    began = threading.Event()
    with running(Worker()):
        ended = on_worker(lambda: began.set() or celery.stopping.wait(TIMEOUT_SECONDS))
        assert began.wait(TIMEOUT_SECONDS)
    assert ended.get_nowait() is True


_beats = threading.Semaphore(0)


@app.task
def count_beat():
    _beats.release()


@pytest.mark.parametrize(("seconds", "beats"), [(86_400, 1), (0.02, 3)])
def test_beat_nudges_a_task_at_its_start_and_then_at_the_interval(transactional_db, seconds, beats):
    while _beats.acquire(blocking=False):
        pass
    every(seconds, count_beat)
    try:
        with running(Worker(), Beat()):
            assert all(_beats.acquire(timeout=TIMEOUT_SECONDS) for _ in range(beats))
    finally:
        del app.conf.beat_schedule[count_beat.name]
