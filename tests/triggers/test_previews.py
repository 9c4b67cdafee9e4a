"""What the designer is told about a schedule, and about a trigger's type that doesn't exist."""

from datetime import UTC, datetime

import pytest
from django.utils import translation

from agent_platform import clock
from tests.support.runs import DEFINITIONS
from tests.triggers.support import hook, row, scheduled
from workflows.dsl.reader import read
from workflows.triggers.schedule import cron, zones

PREVIEW = DEFINITIONS + "schedule-preview"


def test_the_next_starts_are_the_schedulers_across_a_change_of_clocks(api, teammate, runs, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime(2030, 3, 8, 12, tzinfo=UTC))
    preview = api(teammate).get(PREVIEW, cron=" 30 2 * * * ", timezone="america/new york").ok()

    starts = [datetime.fromisoformat(each) for each in preview["starts"]]
    assert [f"{each:%d %H:%M}" for each in starts] == ["09 07:30", "10 07:00", "11 06:30"]
    assert preview["timezone"] == "America/New_York"
    published = runs.publish(scheduled("30 2 * * *", timezone="America/New_York"))
    assert row(published).trigger_next_fire_at == starts[0]


def test_an_expression_is_spelled_out_where_its_words_would_mislead(api, teammate):
    for written, plain, needs_both_days in [
        ("*/15 * * * *", "*/15 * * * *", True),
        ("*/45 */5 * * *", "0,45 0,5,10,15,20 * * *", True),
        ("*/90 * * * *", "0 * * * *", True),
        ("@weekly", "0 0 * * 0", True),
        ("0 9 * * ? *", "0 9 * * * *", True),
        ("0 0 L/2 * *", "0 0 L * *", True),
        ("0 9 ? */6 fril", "0 9 * 1,7 5L", True),
        ("0 9 */14 * MON", "0 9 1,15,29 * MON", True),
        ("0 9 13 * 5", "0 9 13 * 5", False),
    ]:
        preview = api(teammate).get(PREVIEW, cron=written).ok()
        assert (preview["cron"], preview["needsBothDays"]) == (plain, needs_both_days)


def test_a_schedule_that_cannot_be_read_has_a_problem_and_no_starts(api, teammate):
    for query in {"cron": "15 *"}, {"cron": "0 0 30 2 *"}, {"cron": "@daily", "timezone": "Atlantis"}:
        preview = api(teammate).get(PREVIEW, **query).ok()
        assert preview["problem"]
        assert preview["starts"] == []


def test_every_offered_zone_can_be_scheduled_and_has_its_other_names(api, teammate):
    offered = {each["name"]: each for each in api(teammate).get(DEFINITIONS + "time-zones").ok()}

    assert all(cron.zone(name).key == name for name in offered)
    assert "Asia/Calcutta" not in offered
    assert {"Kolkata", "Calcutta", "India Standard Time"} <= set(offered["Asia/Kolkata"]["aliases"])
    assert "纽约" in next(
        each.aliases for each in zones.offered("zh-hans") if each.name == "America/New_York"
    )


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("cron", "Did you mean schedule?"),
        ("trigger.cron", "Did you mean schedule?"),
        ("Scheduled", "Did you mean schedule?"),
        ("cronJob", "Did you mean schedule?"),
        ("http_trigger", "Did you mean webhook?"),
        ("web-hook", "Did you mean webhook?"),
        ("formEvent", "Did you mean form_event?"),
        ("message", "Did you mean chat?"),
        ("manual", "has no trigger. Remove it."),
        ("email", "Choose from: chat, form_event, plugin.feed, plugin.scan, run_failed, schedule, webhook."),
    ],
)
def test_an_unknown_type_is_pointed_to_the_one_that_was_meant(written, advice):
    with translation.override("en"):
        [finding] = read({**hook(), "trigger": {"type": written}})[1]
    assert advice in finding.fix


def test_a_path_that_fits_no_address_is_refused_in_words():
    [finding] = read(hook(path="shop/orders"))[1]
    assert "without slashes or spaces" in finding.fix
