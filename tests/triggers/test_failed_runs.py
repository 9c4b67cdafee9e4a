import pytest
from django.conf import settings

from agent_platform.errors import PlatformError
from agent_platform.resources.used_by import used_by
from tests.support.dsl import boom, call, echo, gate, note, script, workflow
from tests.support.runs import Crash, Run, Runs, crash, once, work
from tests.triggers.support import ONE, row, set_active, started, switch
from workflows.analysis import versions
from workflows.signals import execution_ended

BAD = workflow(boom("bad"))
UNDOABLE = note("a", compensation={"builtin": True})


def watcher(*nodes, id="alert", variables=(), **config):
    trigger = {"type": "trigger.run_failed", "config": config}
    return workflow(*nodes or [ONE], id=id, variables=variables, trigger=trigger)


def heard(runs, code="alert"):
    return [Run(runs.client, run.pk).state["input"] for run in started() if run.workflow_code == code]


def codes():
    return [run.workflow_code for run in started()]


def refuse(*_args):
    raise PlatformError("REFUSED", "Not now.")


def test_a_failure_starts_its_watcher_with_the_code_the_step_the_error_and_the_link(runs, theirs, publisher):
    runs.publish(BAD | {"name": "Nightly job"})
    theirs.publish(watcher(workflowCodes=["job"]))
    runs.run(BAD | {"id": "unwatched"})
    failed = runs.run("job")

    assert heard(runs) == [
        {
            "workflowCode": "job",
            "workflowName": "Nightly job",
            "workflowVersion": 1,
            "executionId": failed.id,
            "status": "FAILED",
            "failedAtNode": "bad",
            "errorCode": failed.errorCode,
            "errorMsg": failed.errorMsg,
            "link": f"{settings.AGENT_PUBLIC_URL}/runs/{failed.id}",
            "earlierFailures": [],
        }
    ]
    assert (started()[-1].status, started()[-1].user) == ("SUCCEEDED", publisher)
    failed.retry().cancel()
    assert len(heard(runs)) == 2


@pytest.mark.parametrize("config", [{}, {"workflowCodes": []}])
def test_without_codes_it_watches_all_of_its_own_tenant(runs, api, outsider, config):
    runs.publish(watcher(**config))
    Runs(api(outsider)).run(BAD | {"id": "foreign"})
    runs.publish(BAD | {"id": "child"})
    runs.run(workflow(call("inner", "child")))

    assert [each["workflowCode"] for each in heard(runs)] == ["job"]


def test_a_success_a_caught_error_a_rejection_and_a_cancel_start_nothing(runs):
    runs.publish(watcher())
    runs.run(workflow(boom("bad", on_error="END"), id="caught"))
    runs.run(workflow(UNDOABLE, gate("ask"))).reject()
    runs.run("job").approve()
    runs.run("job").cancel()
    runs.run("job").cancel(compensate=True)

    statuses = ["SUCCEEDED", "REJECTED", "SUCCEEDED", "CANCELLED", "COMPENSATED"]
    assert [run.status for run in started()] == statuses


def test_an_undone_failure_and_each_failed_undo_start_it_once(runs, hooks):
    runs.publish(watcher())
    runs.run(workflow(UNDOABLE, boom("bad"), recovery="compensate"))
    hooks["undo a"] = refuse
    stuck = runs.run("job").retry()
    runs.run(workflow(UNDOABLE, gate("ask"), id="gated")).cancel(compensate=True)
    hooks.clear()

    assert stuck.retry().status == "COMPENSATED"
    assert [each["status"] for each in heard(runs)] == ["COMPENSATED", *["COMPENSATION_FAILED"] * 3]


def test_a_run_that_cannot_be_loaded_or_kills_its_workers_starts_it(runs, hooks, later, monkeypatch):
    runs.publish(watcher())
    hooks["poison"] = crash
    runs.start(workflow(echo("poison")))
    for _driver in range(6):
        with pytest.raises(Crash):
            later(seconds=31)
    later(seconds=31)
    unloadable, load = runs.start("job"), versions.machine_for
    monkeypatch.setattr(
        versions, "machine_for", lambda run: refuse() if run.pk == unloadable.id else load(run)
    )
    work()

    causes = [(each["errorCode"], each["failedAtNode"]) for each in heard(runs)]
    assert causes == [("WORKFLOW_RECOVERY_EXHAUSTED", "poison"), ("REFUSED", "")]


def test_a_crash_as_the_run_ends_neither_loses_nor_repeats_the_start(runs, later):
    runs.publish(watcher())
    first_time = once(crash)

    def die(**_signal):
        first_time()

    execution_ended.connect(die)
    try:
        with pytest.raises(Crash):
            runs.run(BAD)
        assert codes() == ["job"]
        later(seconds=31)
    finally:
        execution_ended.disconnect(die)
    assert codes() == ["job", "alert"]


def test_it_never_starts_for_its_own_failure_nor_for_one_that_this_led_to(runs):
    runs.publish(watcher(boom("bad"), id="ping", workflowCodes=["ping", "pong"]))
    runs.publish(watcher(boom("bad"), id="pong", workflowCodes=["ping"]))
    runs.publish(watcher(id="last", workflowCodes=["pong"]))
    runs.run("ping", input={"workflowCode": "last"})

    assert codes() == ["ping", "pong", "last"]
    assert heard(runs, "last")[0]["earlierFailures"] == ["ping"]


def test_failing_watchers_of_everything_hear_of_each_other_once(runs):
    for code in "abc":
        runs.publish(watcher(boom("bad"), id=code))
    runs.run(BAD)

    assert sorted(codes()) == [*"aaabbbccc", "job"]


def test_a_watcher_that_cannot_start_is_skipped_and_the_failed_run_ends(runs, theirs, publisher, skips):
    theirs.publish(watcher())
    runs.publish(watcher(id="unfit", variables=[{"key": "needed", "required": True}]))
    runs.publish(watcher(id="sound"))
    publisher.permissions = ["agent:workflow:publish"]
    publisher.save()
    first = runs.run(BAD)
    set_active(publisher, False)

    assert (first.status, runs.run("job").status) == ("FAILED", "FAILED")
    assert codes() == ["job", "sound"] * 2
    causes = ["agent:workflow:query", "no longer an active member", "needed"]
    assert [sum(cause in reason for reason in skips) for cause in causes] == [1, 1, 2]


def test_a_credential_in_the_error_is_masked(runs):
    runs.publish(watcher())
    dsl = workflow(script("text", "return 'https://shop.example/?key=hunter2hunter2'", then="FAIL"))
    dsl["edges"][-1]["message"] = "{{text}}"
    runs.run(dsl)

    assert heard(runs)[0]["errorMsg"] == "https://shop.example/?key=[secret]"


def test_its_payload_is_outside_data_and_has_an_example_of_the_same_shape(runs):
    dsl = watcher(note("tell", "{{input.errorMsg}}"), workflowCodes=["job"])
    assert [each["sourceKind"] for each in runs.manifest(dsl)["untrustedInputs"]] == ["TRIGGER_RUN_FAILED"]
    runs.publish(dsl)
    runs.run(BAD)

    form = runs.client.post("/agent/workflow/payload-form", {"code": "alert", "trigger": dsl["trigger"]}).ok()
    example, [real] = form["fields"][0]["example"], heard(runs)
    assert {key: type(it) for key, it in example.items()} == {key: type(it) for key, it in real.items()}


def test_a_code_that_is_unknown_or_its_own_is_a_warning(runs):
    runs.publish(BAD)
    report = runs.validate(watcher(workflowCodes=["job", "jobs", "alert"]))

    unknown, own = report["warnings"]
    assert report["errors"] == [] and unknown["path"].endswith("workflowCodes[1]")
    assert "Did you mean job?" in unknown["message"] and "its own failure" in own["message"]


def test_a_watched_workflow_lists_its_watcher_and_can_still_be_disabled(runs, owner):
    job = runs.publish(BAD)
    runs.publish(watcher(workflowCodes=["job"]))
    runs.publish(workflow(call("inner", "alert"), id="caller"))

    assert [each.name for each in used_by(owner.identity(), "workflows", job).entries] == ["alert v1"]
    switch(runs, "disable", job).ok()
    assert row(job).status == "DISABLED"
