"""Runs whose `until` was decided while all text was ordered as text."""

from importlib import import_module

import pytest
from django.db.migrations.loader import MigrationLoader

from tests.support.dsl import call, each, gate, script, when, workflow
from workflows.dsl import comparison


@pytest.fixture
def stored(runs, monkeypatch):
    """Run a workflow as far as it goes under that order, and then upgrade."""

    def run(dsl):
        with monkeypatch.context() as patch:
            patch.setattr(comparison, "sort_keys", lambda left, right: (left, right))
            waiting = runs.run(dsl)
        apps = MigrationLoader(None).project_state(("workflows", "0003_until_verdicts")).apps
        import_module("workflows.migrations.0003_until_verdicts").record_verdicts(apps, None)
        return waiting

    return run


def loop(values, *more):
    body = [script("total", f"return {values}[state.i]"), *more]
    until = [{"var": "total", "op": "gt", "value": "500"}]
    return each("loop", body, times=4, indexVar="i", until=until, collect="{{total}}", outputVar="seen")


def test_a_loop_that_ended_before_the_upgrade_stays_ended(runs, stored):
    runs.publish(workflow(loop(["-", "N/A", "900"]), id="inner"))
    run = stored(workflow(call("go", "inner", outputMap={"seen": "{{seen}}"}), gate("ask")))

    run.approve()

    assert (run.status, run.state["seen"]) == ("SUCCEEDED", ["-", "N/A"])


def test_a_loop_that_waits_keeps_its_earlier_items_and_goes_on_by_todays_order(stored):
    run = stored(workflow(loop(["-", "N/A"], when("late", "i", "eq", 1, yes="ask", no="END"), gate("ask"))))

    run.approve()

    assert (run.status, '"N/A", which gt cannot compare' in run.errorMsg) == ("FAILED", True)
