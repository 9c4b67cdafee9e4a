"""What a schedule does when it fires while an earlier run is unfinished."""

import pytest

from tests.support.dsl import event, gate, parallel, pause
from tests.support.runs import Run, work
from tests.triggers.support import notices, row, scheduled, started, switch
from workflows.analysis import versions
from workflows.engine import overlap
from workflows.models import Definition
from workflows.triggers.due import start_due

MINUTELY = "* * * * *"
ASK = gate("ask", assignees=["owner"])
AWAIT = event("news", "news", timeout=86_400)


@pytest.fixture
def tick(later):
    def fire(times=1, *, and_work=True):
        for _time in range(times):
            later(minutes=1, and_work=False)
            start_due()
            if and_work:
                work()

    return fire


@pytest.mark.parametrize(
    ("node", "holds_up"),
    [
        (pause("nap", 3600), True),
        (AWAIT, True),
        (parallel("both", [ASK], [pause("nap", 3600)]), True),
        (ASK, False),
        (gate("ask", assignees=["owner"], timeout=3600), False),
    ],
    ids=["timer", "event", "gate and timer", "gate", "gate with a timeout"],
)
def test_by_default_a_firing_is_skipped_unless_the_last_run_only_waits_for_a_person(
    runs, tick, node, holds_up
):
    definition_id = runs.publish(scheduled(MINUTELY, node))
    tick(3)

    assert (len(started()), row(definition_id).trigger_skip_count) == ((1, 2) if holds_up else (3, 0))


def test_a_skip_names_the_run_tells_the_owner_once_and_ends_with_that_run(runs, tick):
    definition_id = runs.publish(scheduled(MINUTELY))
    tick(4, and_work=False)

    [first] = started()
    assert f"Run #{first.pk} was still at work." in row(definition_id).trigger_skip_reason
    assert [each["count"] for each in notices(runs)] == [1]
    work()
    tick()
    assert [run.status for run in started()] == ["SUCCEEDED"] * 2


def test_another_versions_run_holds_it_up_until_that_version_is_disabled(runs, tick):
    old = runs.publish(scheduled(MINUTELY, AWAIT))
    tick()
    runs.publish(scheduled(MINUTELY))
    tick()
    assert len(started()) == 1

    switch(runs, "disable", old).ok()
    tick()
    assert len(started()) == 2


def test_a_run_by_hand_holds_nothing_up_and_allow_starts_every_firing(runs, tick):
    runs.run(scheduled(MINUTELY, AWAIT))
    tick()
    runs.publish(scheduled(MINUTELY, AWAIT, overlap="allow"))
    tick(2)

    assert [run.status for run in started()] == ["INTERRUPTED"] * 4


def test_queued_firings_go_one_at_a_time_and_are_bounded(runs, tick, later, monkeypatch):
    monkeypatch.setattr(overlap, "MAX_QUEUED", 3)
    definition_id = runs.publish(scheduled(MINUTELY, pause("nap", 3600), ASK, overlap="queue"))
    tick(5)

    first, second, cancelled, last = found = [Run(runs.client, run.pk) for run in started()]
    assert [run.queued for run in found] == [False, True, True, True]
    assert "3 of its starts are queued already" in row(definition_id).trigger_skip_reason
    assert [last.queue[key] for key in ("reason", "position", "behind")] == ["overlap", 3, [first.id]]
    cancelled.cancel()
    later(hours=1)
    work()  # The first now waits for a person.
    assert (second.wait_at()["kind"], last.queued) == ("timer", True)
    second.cancel()
    assert (last.status, cancelled.status) == ("INTERRUPTED", "CANCELLED")


def test_a_queued_firing_still_needs_a_place_under_the_workflows_limit(runs, tick, later):
    dsl = scheduled(MINUTELY, pause("nap", 3600), ASK, overlap="queue")
    runs.publish(dsl | {"settings": {"concurrency": {"limit": 1}}})
    tick(3)
    later(hours=1)
    work()

    first, second, third = (Run(runs.client, run.pk) for run in started())
    assert (second.queue["reason"], third.queue["reason"]) == ("concurrency", "overlap")
    first.approve()
    assert (second.status, third.queued) == ("INTERRUPTED", True)


def test_a_firing_that_queued_before_there_was_a_limit_needs_a_place_too(runs, tick, later):
    dsl = scheduled("0 0 1 1 *", ASK) | {"settings": {"concurrency": {"limit": 1}}}
    runs.publish(scheduled(MINUTELY, pause("nap", 3600), ASK, overlap="queue"))
    tick(2)
    runs.publish(dsl)
    later(hours=1)
    work()

    first, second = (Run(runs.client, run.pk) for run in started())
    assert second.queue["reason"] == "concurrency"
    first.approve()
    assert second.status == "INTERRUPTED"


@pytest.mark.parametrize("concurrency", [5, {"max": 1}, {"limit": 1, "key": "{{$.a + 1}}"}])
def test_a_version_that_was_published_while_these_keys_were_unknown_still_runs(runs, tick, concurrency):
    definition_id = runs.publish(scheduled(MINUTELY, ASK))
    tick()
    dsl = scheduled(MINUTELY, ASK, overlap=False)
    dsl["settings"] = {"concurrency": concurrency, "recovery": "compensate"}
    stored = Definition.rows.across_tenants().filter(pk=definition_id)
    stored.update(dsl=dsl, trigger_spec=dsl["trigger"], digest=f"earlier {concurrency}")
    tick()

    assert [Run(runs.client, run.pk).approve().status for run in started()] == ["SUCCEEDED"] * 2
    assert versions.graph_of(stored.get()).settings.recovery == "compensate"
    paths = [finding["path"] for finding in runs.validate(dsl)["errors"]]
    assert all(any(key in path for path in paths) for key in ("settings.concurrency", "config.overlap"))
