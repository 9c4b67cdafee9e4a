from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from agent_platform import clock
from agent_platform.llm.models import UsageLog
from agent_platform.monitoring import pulse
from tests.monitoring.support import other_process
from tests.support.docs import ROOT
from tests.support.dsl import boom, echo, gate, node, pause, post, workflow
from tests.support.runs import Runs
from tests.support.servers import Reset

TOKEN = {"Authorization": "Bearer s3cret"}


@pytest.fixture
def scrape(client, settings, transactional_db):
    """Returns the samples that Prometheus's parser finds, by their name and their label's value."""
    settings.AGENT_METRICS_TOKEN = "s3cret"

    def scrape():
        families = text_string_to_metric_families(client.get("/metrics", headers=TOKEN).text)
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([each.name, *each.labels.values()]): each.value for each in samples}

    return scrape


def test_metrics_are_off_without_a_token(client, db):
    for headers in {}, {"Authorization": "Bearer "}:
        reply = client.get("/metrics", headers=headers)
        assert (reply.status_code, "AGENT_METRICS_TOKEN" in reply.text) == (404, True)


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer s3cre", "Bearer s3crét", "Basic s3cret", "s3cret"])
def test_any_other_token_is_refused(client, scrape, header):
    assert client.get("/metrics", headers={"Authorization": header}).status_code == 401


def test_the_probes_answer_under_any_host_name(client, scrape):
    other_process()
    for path in "/healthz", "/readyz", "/metrics":
        assert client.get(path, headers=TOKEN | {"Host": "10.0.0.7:8000"}).status_code == 200


def test_the_runs_and_waits_of_all_tenants_are_counted(scrape, runs, api, outsider, partner, later):
    with CaptureQueriesContext(connection) as empty:
        names = scrape().keys()
    queries = len(empty)
    partner.on("POST", "/pay", Reset())
    runs.run(workflow(echo("a")))
    runs.run(workflow(post("pay", partner.url + "/pay"), id="paying"))
    runs.run(workflow(pause("p", "PT1M"), id="pausing"))
    asking = runs.run(workflow(gate("g"), id="asking"))
    Runs(api(outsider)).run(workflow(boom("b")))
    later(seconds=50, and_work=False)
    asking.approve()
    runs.start("job")
    later(seconds=100, and_work=False)
    other_process(threads=256, busy_threads=3)
    other_process(threads=8)

    with CaptureQueriesContext(connection) as filled:
        found = scrape()
    assert len(filled) == queries
    expected = {
        "agent_ready": 1,
        "agent_workers": 2,
        "agent_worker_threads": 264,
        "agent_worker_busy_threads": 3,
        "agent_runs SUCCEEDED": 2,
        "agent_runs INTERRUPTED": 2,
        "agent_runs FAILED": 1,
        "agent_runs RUNNING": 0,
        "agent_due_runs": 1,
        "agent_waits in_doubt": 1,
        "agent_waits timer": 1,
        "agent_waits confirm": 0,
        "agent_late_timers": 1,
        "agent_recent_runs SUCCEEDED": 2,
        "agent_recent_runs FAILED": 1,
    }
    assert {name: found[name] for name in expected} == expected
    assert found["agent_due_run_max_age_seconds"] >= 100
    assert found["agent_late_timer_max_age_seconds"] >= 90
    assert found["agent_recent_run_duration_seconds 50"] < 50 < found["agent_recent_run_duration_seconds 100"]
    # No series comes from a tenant's names.
    assert {name.split()[0] for name in found - names} == {
        "agent_recent_run_duration_seconds",
        "agent_sweep_age_seconds",
    }

    later(minutes=5, and_work=False)
    found = scrape()
    assert (found["agent_recent_runs FAILED"], found["agent_runs FAILED"], found["agent_workers"]) == (
        0,
        1,
        0,
    )


def test_a_model_call_counts_for_five_minutes_from_its_end(scrape, runs, model, provider):
    provider.reply("Hello")
    runs.run(workflow(node("ask", "llm", prompt="Hi", outputVar="answer")))
    call = UsageLog.rows.of(model.tenant_id).get()
    found = scrape()
    assert found["agent_recent_model_calls SUCCESS"] == 1
    assert found["agent_recent_model_tokens input"] == call.prompt_tokens > 0
    assert found["agent_recent_model_tokens output"] == call.completion_tokens > 0

    for began, took, counted in (6, 2, 1), (6, 0.5, 0), (30, 29, 1), (30, 20, 0):
        call.create_time, call.latency_ms = clock.now() - timedelta(minutes=began), took * 60_000
        call.save()
        assert scrape()["agent_recent_model_calls SUCCESS"] == counted


def test_without_the_database_a_scrape_still_says_what_fails(scrape, monkeypatch):
    monkeypatch.setattr(pulse, "read", lambda: 1 / 0)
    found = scrape()
    assert (found["agent_ready"], found["agent_check_failing database"]) == (0, 1)
    assert "agent_workers" not in found


def test_the_manual_lists_every_metric(client, scrape):
    other_process()
    names = [each.name for each in text_string_to_metric_families(client.get("/metrics", headers=TOKEN).text)]
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert names and [name for name in names if f"`{name}" not in manual] == []
