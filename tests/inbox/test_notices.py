from functools import partial

from django.db import transaction

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import User
from tests.support.dsl import boom, echo, gate, note, workflow
from tests.support.runs import at_once
from workflows import signals
from workflows.definitions import operations as definitions
from workflows.engine import lifecycle
from workflows.engine.driver import drive
from workflows.models import Definition, Execution

PAGE, DISMISS = "/agent/notice/page", "/agent/notice/dismiss"
UNDONE = {"compensation": {"builtin": True}}


def refuse():
    raise PlatformError("PARTNER_DOWN", "The partner is down.")


def told(client):
    return [(each["kind"], each["count"], each["executionId"]) for each in client.get(PAGE).ok()["list"]]


@transaction.atomic
def skip(tenant, reason):
    signals.trigger_skipped.send(
        Definition, definition=definitions.effective(tenant.pk, "job"), reason=reason
    )


def test_unattended_failures_fold_into_one_notice_until_it_is_dismissed(
    runs, unattended, api, teammate, outsider
):
    assert runs.run(workflow(boom("bad"))).status == "FAILED"
    assert told(runs.client) == []

    last = [unattended() for _ in range(3)][-1]
    [notice] = runs.client.get(PAGE).ok()["list"]
    assert (notice["workflowCode"], notice["count"], notice["executionId"]) == ("job", 3, last.id)
    assert notice["message"] == last.errorMsg

    for other in api(teammate), api(outsider):
        assert (told(other), other.post(DISMISS, id=notice["id"]).status) == ([], 404)
    for _twice in range(2):
        runs.client.post(DISMISS, id=notice["id"]).ok()
    assert told(runs.client) == []

    again = unattended()
    assert told(runs.client) == [("RUN_FAILED", 1, again.id)]


def test_a_successful_retry_takes_away_its_own_run_and_no_other(runs, unattended, hooks):
    hooks["call"] = refuse
    runs.publish(workflow(echo("call")))
    first, second = unattended(), unattended()
    second.retry()
    assert told(runs.client) == [("RUN_FAILED", 2, second.id)]

    hooks.clear()
    assert (unattended().status, second.retry().status) == ("SUCCEEDED", "SUCCEEDED")
    assert told(runs.client) == [("RUN_FAILED", 1, first.id)]
    first.retry()
    assert told(runs.client) == []


def test_an_undone_run_is_reported_if_unattended_and_a_failed_undo_always(runs, unattended, hooks):
    assert runs.run(workflow(note("a", **UNDONE), boom("bad"), recovery="compensate")).status == "COMPENSATED"
    undone = unattended()
    assert told(runs.client) == [("RUN_FAILED", 1, undone.id)]

    hooks["undo a"] = refuse
    stuck = [runs.run("job"), unattended()]
    assert told(runs.client) == [("UNDO_FAILED", 2, stuck[1].id), ("RUN_FAILED", 1, undone.id)]

    hooks.clear()
    assert [run.retry().status for run in stuck] == ["COMPENSATED"] * 2
    assert told(runs.client) == [("RUN_FAILED", 1, undone.id)]


def test_a_run_that_a_person_rejects_or_cancels_is_no_trouble(runs, unattended):
    runs.publish(workflow(note("a", **UNDONE), gate("ask")))
    unattended().reject()
    unattended().cancel(compensate=True)

    assert told(runs.client) == []


def test_the_author_is_told_only_of_runs_that_they_may_see(runs, unattended, api, tenant, teammate):
    runs.publish(workflow(boom("bad")))
    Definition.rows.of(tenant.pk).update(owner=teammate)
    unattended()
    assert told(api(teammate)) == []

    teammate.permissions = ["agent:workflow:query"]
    teammate.save()
    run = unattended()
    assert (told(api(teammate)), told(runs.client)) == (
        [("RUN_FAILED", 1, run.id)],
        [("RUN_FAILED", 2, run.id)],
    )


def test_a_skipped_trigger_reaches_its_owners_or_else_the_administrators(runs, api, tenant, teammate):
    runs.publish(workflow(echo("a")))
    Definition.rows.of(tenant.pk).update(owner=teammate, publisher=teammate)
    skip(tenant, "The input doesn't fit.")
    skip(tenant, "The chain is too deep.")
    assert (told(api(teammate)), told(runs.client)) == ([("TRIGGER_SKIPPED", 2, None)], [])

    User.rows.of(tenant.pk).filter(pk=teammate.pk).update(is_active=False)
    skip(tenant, "Its publisher has left.")
    assert [each["message"] for each in runs.client.get(PAGE).ok()["list"]] == ["Its publisher has left."]


def test_runs_that_fail_at_once_are_all_counted_and_their_notice_outlives_them(runs, unattended, tenant):
    runs.publish(workflow(note("a", "refused")))
    started = [unattended(and_work=False) for _ in range(6)]
    at_once(*(partial(drive, run.id) for run in started))
    assert [each[:2] for each in told(runs.client)] == [("RUN_FAILED", 6)]

    lifecycle.remove(Execution.rows.of(tenant.pk))
    assert told(runs.client) == [("RUN_FAILED", 6, None)]
