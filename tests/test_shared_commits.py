"""Writes that queue for SQLite's lock: what they share, and what stays each one's own."""

import sqlite3
import threading
from contextlib import contextmanager
from functools import partial

import pytest
from django.db import IntegrityError, InterfaceError, OperationalError, connection, transaction
from django.utils import translation

from agent_platform import fair_share, threads
from agent_platform.db import shared_commits
from agent_platform.db.sqlite import write_lock
from agent_platform.db.sqlite.base import DatabaseWrapper
from agent_platform.fair_share import Share
from tests.plugin.models import Note
from tests.support.dsl import script, workflow
from tests.support.worker import eventually
from workflows.engine import lifecycle
from workflows.engine.journal import Journal
from workflows.engine.new_entries import NewEntry
from workflows.executions import operations as executions
from workflows.interpreter.entries import EntryKind
from workflows.models import Execution, Step

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def add(tenant):
    @shared_commits.atomic
    def add(text, then=lambda: None, tenant_id=tenant.pk):
        Note(tenant_id=tenant_id, text=text).save()
        then()
        return text

    return add


@pytest.fixture
def commits(monkeypatch):
    """The threads that have begun a commit. A function in `commits.before` is called ahead of the next."""

    class Commits(list):
        before = ()

    def commit(wrapper, plain=DatabaseWrapper._commit):
        found.append(threading.current_thread())
        hooks, found.before = found.before, ()
        for hook in hooks:
            hook()
        plain(wrapper)

    found = Commits()
    monkeypatch.setattr(DatabaseWrapper, "_commit", commit)
    return found


@contextmanager
def lock_held():
    """Hold the lock, and yield a function that queues a write behind it. All have ended after the block."""

    def queue(write, *args, **kwargs):
        before = len(write_lock._queue)
        future = executor.submit(write, *args, **kwargs)
        eventually(lambda: len(write_lock._queue) > before)
        return future

    with threads.Executor("writer", 50) as executor:
        write_lock.acquire()
        try:
            yield queue
        finally:
            write_lock.release()


def stored():
    return list(Note.rows.across_tenants().order_by("pk").values_list("text", flat=True))


def fail(error):
    raise error


def test_a_lone_write_commits_on_its_own_thread(add, commits):
    assert add("alone") == "alone"
    assert commits == [threading.current_thread()]


def test_queued_writes_share_one_commit_and_none_goes_on_before_it(add, commits):
    seen = []
    commits.before = [lambda: seen.append(any(each.done() for each in writes))]
    with lock_held() as queue:
        writes = [queue(add, text) for text in "abcde"]

    assert [each.result() for each in writes] == stored() == list("abcde")
    assert (len(commits), seen) == (1, [False])


def test_a_commit_is_shared_by_a_bounded_number(add, commits, monkeypatch):
    monkeypatch.setattr(shared_commits, "MAX_WRITES", 2)
    with lock_held() as queue:
        for text in "abcde":
            queue(add, text)
    assert (len(commits), stored()) == (3, list("abcde"))


def test_a_write_that_raises_is_rolled_back_alone_with_its_hooks(add, commits):
    called = []

    def then(text):
        transaction.on_commit(lambda: called.append(text))
        if text == "b":
            raise KeyError(text)

    with lock_held() as queue:
        writes = [queue(add, text, partial(then, text)) for text in "abc"]

    assert isinstance(writes[1].exception(), KeyError)
    assert (stored(), sorted(called), len(commits)) == (["a", "c"], ["a", "c"], 1)


def test_a_write_whose_parent_row_is_gone_fails_alone(add):
    called = []
    with lock_held() as queue:
        first = queue(add, "a", lambda: transaction.on_commit(lambda: called.append("a")))
        orphan, last = queue(add, "b", tenant_id=10**9), queue(add, "c")

    assert isinstance(orphan.exception(), IntegrityError)
    assert sorted(stored()) == [first.result(), last.result()]
    assert called == ["a"]


def test_an_error_that_ends_the_whole_transaction_loses_no_other_write(add):
    def fill_the_disk():
        connection.connection.rollback()  # As SQLite may, when a statement finds no room.
        raise OperationalError("database or disk is full")

    with lock_held() as queue:
        writes = [queue(add, "a"), queue(add, "b", fill_the_disk), queue(add, "c")]

    assert [bool(each.exception()) for each in writes] == [False, True, False]
    assert sorted(stored()) == ["a", "c"]


@pytest.mark.parametrize(
    ("failure", "told"),
    [(OperationalError("disk I/O error"), OperationalError), (SystemExit(), InterfaceError)],
)
def test_a_commit_that_fails_is_reported_to_every_write_and_not_repeated(add, commits, failure, told):
    commits.before = [partial(fail, failure)]
    with lock_held() as queue:
        writes = [queue(add, text) for text in "abc"]

    assert [type(each.exception()) for each in writes] == [type(failure), told, told]
    assert len(commits) == 1
    assert stored() in ([], list("abc"))
    assert add("later") == "later"


def test_a_write_keeps_its_language_and_share_and_runs_its_hooks_on_its_own_thread(add):
    seen = {}

    def write(name, language):
        def then():
            seen[name] = [translation.get_language(), fair_share.current().workflow]
            transaction.on_commit(lambda: seen[name].append(threading.current_thread() is own))

        own = threading.current_thread()
        with translation.override(language), fair_share.charged_to(Share(1, name)):
            add(name, then)
            return translation.get_language()

    with lock_held() as queue:
        writes = [queue(write, "a", "en"), queue(write, "b", "zh-hans"), queue(write, "c", "en")]

    assert seen == {"a": ["en", "a", True], "b": ["zh-hans", "b", True], "c": ["en", "c", True]}
    assert [each.result() for each in writes] == ["en", "zh-hans", "en"]


def test_a_tenant_waits_for_one_turn_of_another_that_floods_the_lock(tenant):
    def write(name):
        with fair_share.charged_to(Share(name)), transaction.atomic():
            Note(tenant=tenant, text=name).save()

    with lock_held() as queue:
        for name in ["flood"] * 8 + ["other"]:
            queue(write, name)
    assert stored().index("other") == 1


def test_a_write_that_waits_too_long_is_refused_and_never_made(add, monkeypatch):
    monkeypatch.setattr(write_lock, "TIMEOUT_SECONDS", 0.01)
    write_lock.acquire()
    try:
        with pytest.raises(OperationalError, match="database is locked"):
            add("late")
    finally:
        write_lock.release()
    add("next")
    assert stored() == ["next"]


def test_another_connection_sees_a_shared_write_as_soon_as_its_thread_goes_on(add):
    def write(text):
        add(text)
        other = sqlite3.connect(connection.settings_dict["NAME"])
        try:
            return other.execute(f"SELECT text FROM {Note._meta.db_table} ORDER BY id").fetchall()
        finally:
            other.close()

    with lock_held() as queue:
        writes = [queue(write, text) for text in "ab"]
    assert [each.result() for each in writes] == [[("a",), ("b",)]] * 2


@pytest.mark.parametrize("trouble", ["overtaken", "deleted"])
def test_each_run_in_a_shared_commit_has_its_own_fence(runs, owner, trouble):
    runs.publish(workflow(script("one", "return 1"), id="fenced"))
    identity = owner.identity()
    started = [executions.run(identity, "fenced", {}) for _ in range(3)]
    journals = [Journal.at_end(each) for each in started]
    if trouble == "overtaken":
        Journal.at_end(started[1]).append_locked(NewEntry(EntryKind.CLAIM))
    else:
        lifecycle.remove(Execution.rows.across_tenants().filter(pk=started[1].pk))

    with lock_held() as queue:
        appends = [
            queue(each.append, [NewEntry(EntryKind.STEP), NewEntry(EntryKind.STEP)]) for each in journals
        ]

    assert [each.result() for each in appends] == [True, False, True]
    assert [each.seq for each in journals] == [3, 1, 3]
    assert [Step.of(each.pk).filter(kind="step").count() for each in started] == [2, 0, 2]
