"""A planned schedule is in its member's time zone."""

from datetime import UTC, datetime

import pytest

from agent_platform import clock
from tests.planner.conftest import SIMPLE


def daily(**config):
    return SIMPLE | {"trigger": {"type": "schedule", "config": {"cron": "0 9 * * *", **config}}}


def zone(draft):
    return draft["dsl"]["trigger"]["config"]["timezone"]


@pytest.fixture(autouse=True)
def _in_auckland(owner):
    owner.time_zone = "Pacific/Auckland"
    owner.save()


def test_the_model_is_told_the_zone_and_the_date_there(planner, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime(2020, 1, 31, 20, tzinfo=UTC))

    assert "Pacific/Auckland, where today is Saturday 2020-02-01" in planner.prompt_for()[1]


def test_a_schedule_that_names_no_zone_gets_the_members_and_a_revision_keeps_its_own(planner, runs):
    assert zone(planner.plan(daily())) == "Pacific/Auckland"
    assert zone(planner.plan(daily(timezone="Europe/Berlin"))) == "Europe/Berlin"
    assert zone(planner.plan(daily(), base=runs.draft(daily()))) == "UTC"
