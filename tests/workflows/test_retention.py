from tests.support.dsl import echo, event, gate, workflow
from workflows.executions import retention
from workflows.models import Event, Execution, Step


def kept(tenant):
    steps = set(Step.rows.of(tenant.pk).values_list("execution", flat=True))
    assert steps == set(Execution.rows.of(tenant.pk).values_list("pk", flat=True))
    return steps


def test_ended_runs_go_and_one_that_has_waited_longer_still_resumes(runs, later, settings, tenant):
    settings.AGENT_RETENTION_DAYS = 30
    runs.run(workflow(echo("a"), id="quick"))
    waiting = runs.run(workflow(gate("ask"), event("news", "paid")))
    runs.send("paid", 5)
    later(days=39)
    recent = runs.run("quick")
    later(days=1)
    retention.clear()
    assert kept(tenant) == {waiting.id, recent.id}
    assert (waiting.approve().status, waiting.state["news"]) == ("SUCCEEDED", 5)
    retention.clear()
    assert (kept(tenant), Event.rows.of(tenant.pk).count()) == ({waiting.id, recent.id}, 0)


def test_zero_days_keeps_every_run(runs, later, settings, tenant):
    settings.AGENT_RETENTION_DAYS = 0
    run = runs.run(workflow(echo("a")))
    later(days=4000)
    retention.clear()
    assert kept(tenant) == {run.id}
