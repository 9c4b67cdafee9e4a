import queue
import threading

import pytest
from django.db import connection

from agent_platform import celery
from agent_platform.celery import app, every, nudge
from agent_platform.serving.beat import Beat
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
def one_thread(transactional_db, monkeypatch):
    monkeypatch.setitem(app.conf, "worker_concurrency", 1)
    with running(Worker()):
        yield


def driver_connection():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return connection.connection


def test_a_thread_keeps_its_database_connection_until_it_breaks(one_thread):
    first = on_worker(driver_connection).get(timeout=TIMEOUT_SECONDS)
    assert on_worker(driver_connection).get(timeout=TIMEOUT_SECONDS) is first

    # Only a server can drop a connection.
    if connection.vendor == "mysql":
        with connection.cursor() as cursor:
            cursor.execute("KILL %s", [first.thread_id()])
        assert on_worker(driver_connection).get(timeout=TIMEOUT_SECONDS) is not first


def test_a_busy_worker_leaves_messages_to_another(transactional_db, monkeypatch):
    monkeypatch.setitem(app.conf, "worker_concurrency", 1)
    began, release = threading.Event(), threading.Event()
    with running(Worker(), Worker()):
        try:
            on_worker(lambda: began.set() or release.wait())
            assert began.wait(TIMEOUT_SECONDS)
            answers = [on_worker(lambda: "done") for _ in range(20)]
            assert [answer.get(timeout=TIMEOUT_SECONDS) for answer in answers] == ["done"] * 20
        finally:
            release.set()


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
