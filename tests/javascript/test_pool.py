import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from agent_platform import fair_share
from tests.javascript.test_scripts import run
from tests.support.worker import eventually
from workflows.scripts.javascript import ScriptError, child, pool, syntax_error


def children(pid=None):
    found = []
    for process in psutil.Process(pid).children():
        if process.status() != psutil.STATUS_ZOMBIE and child.__file__ in process.cmdline():
            found.append(process)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_many_threads_share_a_bounded_pool_and_get_their_own_answers():
    with ThreadPoolExecutor(pool.SIZE * 4) as threads:
        values = list(threads.map(lambda n: run("return state.n", {"n": n}).value, range(500)))
    assert values == list(range(500))
    assert 0 < len(children()) <= pool.SIZE + pool.RESERVE


@pytest.mark.parametrize("share", [fair_share.Share("other"), fair_share.Share(None, "other")])
def test_another_tenant_or_workflow_does_not_queue_behind_one_that_holds_its_whole_share(share):
    with ExitStack() as stack:
        for _script in range(pool.SIZE):
            stack.enter_context(pool._slots.held())
        assert not pool._slots.take(fair_share.current(), timeout=0)
        with fair_share.charged_to(share):
            assert (run("return 1").value, syntax_error("return 1")) == (1, None)


def test_time_in_the_queue_does_not_count_against_a_script():
    with ThreadPoolExecutor(pool.SIZE) as threads:
        loops = [threads.submit(run, "for (;;);", timeout=1) for _ in range(pool.SIZE)]
        eventually(lambda: sum(c.status() == psutil.STATUS_RUNNING for c in children()) == pool.SIZE)
        assert run("return 1", timeout=0.5).value == 1
    assert {loop.exception().code for loop in loops} == {"WORKFLOW_SCRIPT_TIMEOUT"}


def test_a_child_that_died_while_idle_fails_no_script():
    run("return 1")
    for process in children():
        process.kill()
    assert run("return 2").value == 2


def test_a_script_whose_child_keeps_crashing_fails_alone():
    with ThreadPoolExecutor(1) as threads:
        loop = threads.submit(run, "for (;;);")

        def crash():
            for process in children():
                os.kill(process.pid, signal.SIGSEGV)
            return loop.done()

        eventually(crash)
    with pytest.raises(ScriptError, match="without a result"):
        loop.result()
    assert run("return 1").value == 1


def test_a_child_gets_a_blocking_socket_despite_a_default_timeout(monkeypatch):
    blocking, start, before = [], subprocess.Popen, socket.getdefaulttimeout()

    def note_and_start(command, stdin, **options):
        blocking.append(os.get_blocking(stdin))
        return start(command, stdin=stdin, **options)

    monkeypatch.setattr(subprocess, "Popen", note_and_start)
    socket.setdefaulttimeout(1)
    try:
        pool.ChildProcess().end()
    finally:
        socket.setdefaulttimeout(before)
    assert blocking == [True]


def test_a_child_sees_none_of_our_environment():
    run("return 1")
    assert set(children()[0].environ()) <= {"TZ", "LC_CTYPE"}


def test_a_busy_child_dies_with_a_killed_parent_and_django_is_not_needed():
    program = """if True:
        import sys
        from workflows.scripts.javascript import run
        assert "django" not in sys.modules
        run("for (;;);", {}, timeout=120, memory_bytes=1 << 26, max_output_bytes=10)
    """
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        try:
            (process,) = eventually(lambda: children(parent.pid))
            eventually(lambda: process.cpu_times().user > 0.2)
        finally:
            parent.kill()
    eventually(lambda: has_ended(process))
