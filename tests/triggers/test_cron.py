"""Cron expressions that don't mean what they seem to, or mean something else to another scheduler."""

from datetime import datetime

from agent_platform import clock
from tests.support.runs import DEFINITIONS
from tests.triggers.support import notices, row, scheduled, started, switch
from workflows.models import Definition
from workflows.triggers.due import start_due


def findings(runs, cron):
    report = runs.validate(scheduled(cron))
    found = report["errors"] + report["warnings"]
    assert all((each["rule"], each["path"]) == ("V28", "trigger.config.cron") for each in found)
    return " ".join(f"{each['severity']} {each['message']} {each['fix']}" for each in found)


def test_a_step_beyond_its_fields_range_is_an_error(runs):
    for cron in [
        "*/90 * * * *",
        "0,5/61 * * * *",
        "0-59/120 * * * *",
        "*/90 * * * * *",
        "0 */36 * * *",
        "0 0 */45 * *",
        "0 0 L/2 * *",
        "0 0 1 */13 *",
        "0 0 0 ? * MON/14",
    ]:
        assert findings(runs, cron).startswith("ERROR"), cron
    assert "*/90 in the minute field is read as 0" in findings(runs, "*/90 * * * *")
    assert switch(runs, "publish", runs.draft(scheduled("*/90 * * * *"))).status == 400


def test_a_warning_says_how_an_expression_is_read_where_that_may_surprise(runs):
    for cron, words in [
        ("0 0 9 1-7 * MON", "on the days 1-7 of the month, and also on every Monday"),
        ("0 9 13 * 5", "on the days 13 of the month, and also on every Friday"),
        ("0 9 */2 * MON", "only when they fall on Monday"),
        ("0 0 9 ? * 2-6", "Tuesday, Wednesday, Thursday, Friday, Saturday. Quartz"),
        ("0 0 9 * * 1", "Monday. Quartz"),
        ("0 9 ? * 7", "Sunday. Quartz"),
        ("0 0 9 ? * 6#3", "Saturday#3. Quartz"),
        ("0 0 9 ? * 6L", "Saturday (last). Quartz"),
        ("0 9 * * MON/2", "Sunday, Monday, Wednesday, Friday"),
        ("0 9 * * ? *", "second 0, minute 9, hour *"),
        ("*/45 * * * *", "*/45 in the minute field is read as 0, 45"),
        ("0 9 */14 * *", "*/14 in the day field is read as 1, 15, 29"),
        ("0 9-17/12 * * *", "9-17/12 in the hour field is read as 9"),
    ]:
        found = findings(runs, cron)
        assert (words in found, "ERROR" in found) == (True, False), found


def test_an_expression_that_every_scheduler_reads_alike_has_no_finding(runs):
    for cron in [
        "@weekly",
        "0 9 * * 1-5",
        "5/15 9-17/2 * */3 *",
        "*/60 */24 * * *",
        "0 0 9 ? * MON-FRI",
        "0 0 9 * * 0",
        "0 0 9 ? * mon#1",
        "0 0 9 ? * FRIL",
        "0 0 9 1-7 * ?",
    ]:
        assert findings(runs, cron) == "", cron


def test_a_schedule_published_with_such_a_step_still_starts_and_tells_its_owner(runs, tenant, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat("2027-01-01T08:30Z"))
    old, stored = runs.publish(scheduled("@hourly")), scheduled("*/90 * * * *")
    Definition.rows.of(tenant.pk).update(dsl=stored, trigger_spec=stored["trigger"])
    switch(runs, "disable", runs.publish(scheduled("@yearly"))).ok()
    runs.publish(scheduled("@hourly", id="other"))

    monkeypatch.setattr(clock, "now", lambda: datetime.fromisoformat("2027-01-01T09:00Z"))
    start_due()

    assert sorted(each.workflow_code for each in started()) == ["job", "other"]
    assert row(old).trigger_next_fire_at == datetime.fromisoformat("2027-01-01T10:00Z")
    [notice] = notices(runs)
    assert (notice["kind"], notice["workflowCode"]) == ("SCHEDULE_INVALID", "job")
    assert "*/90 in the minute field is read as 0" in notice["message"]
    assert runs.client.get(DEFINITIONS + "get", id=old).status == 200
