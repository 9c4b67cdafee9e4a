from datetime import timedelta

import pytest

from agent_platform import backlog, clock
from agent_platform.backlog import Job
from agent_platform.fair_share import Share

pytestmark = pytest.mark.usefixtures("transactional_db")


def work_through(due, action=lambda item: None):
    """Work through a list of (tenant, workflow, number), and return the items in the order done."""
    done = []

    def do(item):
        action(item)
        due.remove(item)
        done.append(item)

    backlog.work_through(lambda: [Job(Share(*item[:2]), str(item), do, (item,)) for item in due])
    return done


def test_tenants_take_turns_and_so_do_one_tenants_workflows():
    flood = [(1, "flood", number) for number in range(50)]

    done = work_through([*flood, (1, "small", 0), (2, "small", 0)])

    assert done == [flood[0], (2, "small", 0), (1, "small", 0), *flood[1:]]


def test_what_falls_due_during_a_backlog_does_not_wait_for_it(monkeypatch):
    monkeypatch.setattr(backlog, "LOOK_SECONDS", 0)
    monkeypatch.setattr(backlog, "LOOK_PART", float("inf"))
    due = [(1, "flood", number) for number in range(50)]

    done = work_through(due, lambda item: item[2] == 10 and due.append((2, "late", 0)))

    assert done.index((2, "late", 0)) <= 12


def test_a_job_that_fails_is_logged_and_holds_up_no_other(caplog):
    done = work_through([(1, "job", number) for number in range(3)], lambda item: 1 / item[2])

    assert done == [(1, "job", 1), (1, "job", 2)]
    assert "Work on (1, 'job', 0) has failed" in caplog.text


def test_what_falls_due_between_two_ticks_is_done_at_its_time_and_the_rest_is_left(monkeypatch):
    monkeypatch.setattr(backlog, "SHIFT_SECONDS", 60)
    calls, times = [], [clock.now() + timedelta(seconds=seconds) for seconds in (0.2, 3600)]

    backlog.keep_time(
        lambda: calls.append(clock.now()), lambda after: next(time for time in times if time > after)
    )

    assert times[0] <= calls[-1] < times[1]
