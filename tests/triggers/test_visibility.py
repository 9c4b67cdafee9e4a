"""What the admin and the diagnosis say of a trigger."""

import pytest

from agent_platform.errors import PlatformError
from tests.support.dsl import boom, workflow
from tests.support.runs import work
from tests.triggers.support import ONE, deliver, hook, scheduled, set_active, switch
from tools.diagnosis import diagnose


def causes(user, code="job"):
    return [fault.cause for fault in diagnose(user.identity(), "workflow", code)]


def test_the_admin_shows_the_address_the_next_start_and_the_last_skip(runs, owner, client, settings):
    settings.AGENT_PUBLIC_URL = "https://agents.example"
    client.force_login(owner)
    old, new = (
        runs.publish(hook(path="old")),
        runs.publish(hook(variables=[{"key": "input", "type": "array"}])),
    )
    daily = runs.publish(scheduled("30 9 * * *", id="daily", timezone="Asia/Shanghai"))
    deliver("<b>")

    def page(definition_id):
        return client.get(f"/admin/workflows/definition/{definition_id}/change/").text

    assert "POST https://agents.example/agent/webhook/orders" in page(new)
    assert "must be of type array, and it is &quot;&lt;b&gt;" in page(new)
    assert "/agent/webhook/" not in page(old)
    assert "01:30:00 UTC" in page(daily)


def test_the_diagnosis_says_why_a_version_does_not_run(runs, owner, teammate, outsider):
    first = runs.draft(workflow(ONE))
    assert causes(owner) == ["job v1 is a draft, which has not been published. No version runs."]
    switch(runs, "publish", first).ok()
    assert causes(owner) == ["job v1 has no trigger, and nobody has run it."]
    runs.run("job")
    assert causes(owner, " Job") == []
    switch(runs, "set-primary", first).ok()
    second = runs.publish(workflow(ONE))
    assert "another version is primary" in causes(owner)[0]
    switch(runs, "disable", second).ok()
    assert causes(owner) == ["job v2 is disabled. job v1 runs in its place."]

    assert causes(outsider) == ["There is no workflow job."]
    with pytest.raises(PlatformError, match="agent:workflow:query"):
        causes(teammate)


def test_the_diagnosis_follows_a_trigger_from_its_skip_to_a_failed_run(theirs, publisher, owner):
    theirs.publish(hook(boom("fail")))
    assert causes(owner) == []

    set_active(publisher, False)
    deliver()
    obstacle, skip = causes(owner)
    assert "cannot start a run. Its publisher" in obstacle
    assert "was skipped. Its publisher" in skip

    set_active(publisher, True)
    deliver()
    work()
    [failure] = causes(owner)
    assert "ended as FAILED" in failure
    assert "boom" in failure


def test_the_diagnosis_notices_a_schedule_that_no_beat_attends(runs, owner, later):
    runs.publish(scheduled("@hourly"))
    assert causes(owner) == []

    later(hours=2, and_work=False)

    assert "nothing has started it" in causes(owner)[0]
