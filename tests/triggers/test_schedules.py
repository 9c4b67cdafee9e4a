from contextlib import ExitStack
from datetime import datetime, timedelta

import pytest
from django.db import transaction

from agent_platform import clock
from agent_platform.db import row_locks
from tests.support.locks import on_mysql
from tests.support.runs import Crash, Run, at_once, meanwhile, work
from tests.support.worker import eventually
from tests.triggers.support import row, scheduled, set_active, started, switch
from workflows.definitions import operations as definitions
from workflows.engine import lifecycle
from workflows.triggers.due import start_due


@pytest.fixture
def at(monkeypatch):
    """`at("2027-01-01T09:00Z")` stops the clock there."""

    def move(time):
        time = datetime.fromisoformat(time) if isinstance(time, str) else time
        monkeypatch.setattr(clock, "now", lambda: time)

    move("2027-01-01T08:00Z")
    return move


def fire_times(runs):
    return [Run(runs.client, each.pk).state["input"]["scheduledFireTime"] for each in started()]


def test_a_schedule_runs_once_as_its_publisher_however_many_beats_see_it(runs, theirs, publisher, at):
    published = switch(theirs, "publish", theirs.draft(scheduled("0 9 * * *"))).ok()
    assert datetime.fromisoformat(published["triggerNextFireAt"]) == datetime.fromisoformat(
        "2027-01-01T09:00Z"
    )
    at("2027-01-01T08:59:59.9Z")
    start_due()
    assert started() == []

    at("2027-01-01T09:00Z")
    at_once(*[start_due] * 4)
    work()

    [execution] = started()
    assert (execution.status, execution.user_id, execution.headless) == ("SUCCEEDED", publisher.pk, True)
    assert execution.variable_snapshot["input"] == {
        "triggerType": "schedule",
        "scheduledFireTime": "2027-01-01T09:00:00+00:00",
        "cron": "0 9 * * *",
    }


@on_mysql
def test_a_beat_that_meets_a_change_of_version_starts_nothing_of_the_old_one(runs, owner, at, caplog):
    for other in range(10):
        runs.publish(scheduled("@yearly", id=f"other_{other}"))
    definition_id = runs.publish(scheduled("0 9 * * *"))
    at("2027-01-01T09:00Z")

    with ExitStack() as beating, transaction.atomic():
        definitions.set_primary(owner.identity(), definition_id)
        beating.enter_context(meanwhile(start_due))
        eventually(lambda: row_locks.seen_within(f"the trigger of definition {definition_id}", 60))
        definitions.disable(owner.identity(), definition_id)

    assert (started(), caplog.text) == ([], "")


def test_cron_is_read_as_people_write_it(runs, at):
    for cron, zone, first in [
        (" @Daily ", "UTC", "2027-01-02T00:00Z"),
        ("@weekly", "utc", "2027-01-03T00:00Z"),
        ("*/20 * * * * ?", "UTC", "2027-01-01T08:00:20Z"),
        ("15 30 9 ? * mon-thu", "UTC", "2027-01-04T09:30:15Z"),
        ("0  9 L * *", " asia/shanghai", "2027-01-31T01:00Z"),
        ("0 0 29 2 *", "America/New York", "2028-02-29T05:00Z"),
    ]:
        definition = row(runs.publish(scheduled(cron, timezone=zone)))
        assert definition.trigger_next_fire_at == datetime.fromisoformat(first), cron


@pytest.mark.parametrize("seconds", ["", "0 "])
@pytest.mark.parametrize(
    ("cron", "midnight", "only"),
    [
        ("30 2 * * *", "2027-03-14T00:00-05:00", "2027-03-14T03:00:00-04:00"),
        ("30 1 * * *", "2027-11-07T00:00-04:00", "2027-11-07T01:30:00-04:00"),
    ],
)
def test_a_daily_time_runs_once_on_the_days_when_clocks_change(runs, at, seconds, cron, midnight, only):
    at(midnight)
    runs.publish(scheduled(seconds + cron, timezone="America/New_York"))

    for step in range(24):
        at(datetime.fromisoformat(midnight) + step * timedelta(minutes=15))
        start_due()

    assert fire_times(runs) == [only]


def test_a_time_that_has_passed_does_not_come_again_in_the_repeated_hour(runs, at):
    at("2027-11-07T01:10-05:00")

    definition = row(runs.publish(scheduled("30 1 * * *", timezone="America/New_York")))

    assert definition.trigger_next_fire_at == datetime.fromisoformat("2027-11-08T01:30-05:00")


def test_a_slow_beat_misses_nothing_and_one_that_was_down_runs_once(runs, at):
    definition_id = runs.publish(scheduled("* * * * * *", overlap="allow"))

    for time in "2027-01-01T08:00:02.1Z", "2027-01-04T08:00Z", "2027-01-04T08:00:00.5Z":
        at(time)
        start_due()

    assert fire_times(runs) == [f"2027-01-01T08:00:0{second}+00:00" for second in (1, 2, 3)]
    assert row(definition_id).trigger_next_fire_at == datetime.fromisoformat("2027-01-04T08:00:01Z")


@pytest.mark.parametrize("published_at", ["08:59:59.9", "09:00:00.1"])
def test_a_version_published_at_the_due_time_takes_that_one_run(runs, at, published_at):
    runs.publish(scheduled("0 9 * * *"))
    at(f"2027-01-01T{published_at}Z")
    runs.publish(scheduled("0 9 * * *"))

    at("2027-01-01T09:00:00.5Z")
    at_once(start_due, start_due)

    assert [each.workflow_version for each in started()] == [2]


def test_a_due_time_has_one_run_even_if_it_is_armed_again_by_a_clock_that_is_behind(runs, at):
    runs.publish(scheduled("0 9 * * *"))
    at("2027-01-01T09:00Z")
    start_due()
    at("2027-01-01T08:59:59Z")
    runs.publish(scheduled("0 9,17 * * *"))

    at("2027-01-01T09:00:01Z")
    start_due()

    assert [each.workflow_version for each in started()] == [1]


def test_a_crash_while_starting_leaves_the_time_due(runs, at, monkeypatch):
    runs.publish(scheduled("@hourly"))
    at("2027-01-01T09:00Z")

    def crash(*_args, **_keywords):
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(lifecycle, "start", crash)
        start_due()
    start_due()

    assert fire_times(runs) == ["2027-01-01T09:00:00+00:00"]


def test_a_schedule_that_cannot_start_is_skipped_visibly_and_holds_up_no_other(
    runs, theirs, publisher, at, skips
):
    orphan = theirs.publish(scheduled("10 * * * *", id="orphan"))
    runs.publish(scheduled("20 * * * *", id="picky", variables=[{"key": "input", "type": "string"}]))
    runs.publish(scheduled("30 * * * *", id="sound"))
    set_active(publisher, False)

    at("2027-01-01T09:00Z")
    start_due()
    start_due()

    assert [each.workflow_code for each in started()] == ["sound"]
    assert ["publisher" in skips[0], "type string" in skips[1], len(skips)] == [True, True, 2]
    assert (row(orphan).trigger_skip_time, row(orphan).trigger_skip_reason) == (clock.now(), skips[0])
    assert row(orphan).trigger_next_fire_at == datetime.fromisoformat("2027-01-01T09:10Z")


def test_beat_starts_what_is_due(runs, worker):
    runs.publish(scheduled("* * * * * *"))

    eventually(lambda: any(each.status == "SUCCEEDED" for each in started()))
