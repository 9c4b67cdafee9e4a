import logging
import threading
from concurrent.futures import Future
from zoneinfo import ZoneInfo

import pytest
from django.db import connections
from django.utils import timezone, translation

from agent_platform import logs, sending, threads
from agent_platform.db import pool


def on_thread(work, **options):
    result = Future()
    threads.start("test", lambda: result.set_result(work()), **options).join()
    return result.result(0)


def on_executor(work, **options):
    with threads.Executor("test", 1, **options) as executor:
        return executor.submit(work).result()


either = pytest.mark.parametrize("run", [on_thread, on_executor])


def context():
    line = logs.Formatter().format(logging.makeLogRecord({}))
    return (
        "execution=7" in line,
        translation.get_language(),
        timezone.get_current_timezone_name(),
        pool.current(),
    )


def query():
    connections["default"].ensure_connection()
    return connections["default"]


@either
def test_work_has_the_execution_language_zone_and_pool_of_its_starter_unless_it_declines(run):
    lender, plain = pool.Pool(1, 1), context()
    with logs.about(7), translation.override("zh-hans"), timezone.override(ZoneInfo("Asia/Tokyo")):  # noqa: SIM117
        with pool.borrowing(lender):
            assert run(context) == (True, "zh-hans", "Asia/Tokyo", lender)
            assert run(context, inherit=False) == plain


@either
def test_a_send_from_a_steps_thread_is_checked_as_the_steps_own_is(run):
    checked = []
    with sending.checked_by(lambda: checked.append(threading.current_thread().name)):
        run(sending.about_to_send)
    assert [name[:4] for name in checked] == ["test"]


def test_one_call_leaves_nothing_for_the_next_on_its_thread():
    with threads.Executor("test", 1) as executor:
        with logs.about(7):
            executor.submit(translation.activate, "zh-hans").result()
        assert executor.submit(context).result() == context()


@either
@pytest.mark.parametrize("inherit", [True, False])
def test_work_leaves_no_connection_open(transactional_db, run, inherit):
    assert run(query, inherit=inherit).connection is None


def test_a_borrowed_connection_goes_back_to_its_pool(transactional_db):
    lender = pool.Pool(1, 1)
    with pool.borrowing(lender):
        first, second = (on_thread(lambda: query().connection) for _ in range(2))
    assert first is second and lender.has_room()
    lender.close_idle()


def test_an_executor_can_keep_its_connections(transactional_db):
    with threads.Executor("test", 1, keep_connections=True) as executor:
        assert executor.submit(query).result().connection is not None
        executor.submit(connections.close_all)


def test_a_failure_is_logged_with_the_threads_name_and_its_execution(caplog, thread_failures):
    caplog.handler.setFormatter(logs.Formatter())
    with logs.about(7):
        threads.start("divider", lambda: 1 / 0).join()
    assert "execution=7: The thread divider failed." in caplog.text
    assert thread_failures.pop().exc_info[0] is ZeroDivisionError


def test_an_executors_failure_goes_to_whoever_asked():
    with pytest.raises(ZeroDivisionError):
        on_executor(lambda: 1 / 0)
