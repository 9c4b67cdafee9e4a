import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, connections, transaction

from agent_platform.db import pool
from agent_platform.db.prepared import prepared
from agent_platform.fair_share import Share, charged_to
from agent_platform.tenancy.models import Tenant
from tests.support.dsl import note, parallel, post, workflow
from tests.support.runs import notes
from tests.support.servers import Hang
from tests.support.worker import eventually


@pytest.fixture
def shared(transactional_db):
    shared = pool.Pool(1, timeout=60)
    yield shared
    shared.close_idle()


def on_a_thread(shared, action):
    def borrow():
        with pool.borrowing(shared):
            return action()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(borrow).result()


def query():
    Tenant.objects.count()
    return connection.connection


def test_runs_and_branches_that_wait_for_the_network_hold_no_connection(
    runs, partner, settings, monkeypatch, request
):
    settings.AGENT_WORKER_CONNECTIONS = 1
    monkeypatch.setattr("workflows.engine.dispatcher.STANDSTILL_SECONDS", 600)
    partner.on("POST", "/", hang := Hang({}))
    fork = parallel("fork", [post("left", partner.url), note("a")], [post("right", partner.url), note("b")])
    request.getfixturevalue("worker")
    started = [
        runs.start(workflow(fork, id="forked")),
        *(runs.start(workflow(post("only", partner.url), note("c"), id=code)) for code in ("one", "two")),
    ]

    eventually(lambda: len(partner.requests) == 4)
    hang.release()

    eventually(lambda: all(run.status == "SUCCEEDED" for run in started))
    assert sorted(notes()) == ["a", "b", "c", "c"]


def test_a_connection_passes_between_threads_unless_it_is_in_a_transaction_or_was_closed(shared):
    def hold_and_release():
        with transaction.atomic():
            mine = query()
            pool.release()
            assert not shared.has_room()
        pool.release()
        assert on_a_thread(shared, query) is mine is query()
        connection.close()
        assert shared.has_room()
        assert query() is not mine

    on_a_thread(shared, hold_and_release)
    assert shared.has_room()


def test_a_connection_is_set_up_for_its_first_borrower_alone(shared, monkeypatch):
    set_up = []
    backend = type(connections["default"]).__bases__[-1]
    monkeypatch.setattr(backend, "init_connection_state", lambda self: set_up.append(self.connection))

    assert [on_a_thread(shared, query), on_a_thread(shared, query)] == set_up * 2


def test_a_connection_that_the_server_dropped_while_it_lay_idle_is_replaced(shared):
    if connection.vendor != "mysql":
        pytest.skip("SQLite has no server")
    first = on_a_thread(shared, query)
    connection.cursor().execute(f"KILL {first.thread_id()}")

    assert on_a_thread(shared, query) is not first


def test_a_queue_that_stands_still_gets_one_more_place_for_as_long_as_it_lasts():
    shared, served = pool.Pool(1, timeout=0.01), threading.Event()
    shared.take(Share())
    threading.Thread(target=lambda: (shared.take(Share()), served.set())).start()

    eventually(served.is_set)
    shared.put(Share(), None)
    assert not shared.has_room()
    shared.put(Share(), None)
    assert shared.has_room()


def test_a_pool_that_grew_for_one_tenants_stuck_work_keeps_its_reserve_for_the_others():
    shared, stuck, other = pool.Pool(4, timeout=0.001), Share(1), Share(2)
    for _borrower in range(10):
        shared.take(stuck)
    shared.take(other)
    shared.put(other, None)

    with charged_to(other):
        assert shared.has_room()


def test_a_prepared_query_is_built_once_and_gives_each_call_its_own_rows(db):
    built = []

    @prepared
    def named(code):
        built.append(code)
        return Tenant.objects.filter(code=code, name="same")

    one, two = (Tenant.objects.create(code=code, name="same") for code in ("one", "two"))

    assert [named("one"), named("two"), named("' OR ''='"), named(None)] == [[one], [two], [], []]
    assert len(built) == 1
