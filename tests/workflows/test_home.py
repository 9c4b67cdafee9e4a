"""The members' home page, and the admin's."""

import json
from datetime import timedelta
from decimal import Decimal

from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_platform import clock
from agent_platform.llm.models import LanguageModel, UsageLog
from agent_platform.tenancy.models import User
from planner.models import Adoption
from tests.support.dsl import boom, echo, gate, workflow
from tests.workflows.test_admin import MARKUP, browser
from workflows.models import Definition, Execution


def member(tenant, name, *permissions, staff=False):
    granted = [f"agent:{each}" for each in permissions]
    return browser(User.objects.create_user(name, tenant=tenant, is_staff=staff, permissions=granted))


def checklist(client):
    return [(step.done, bool(step.url)) for step in client.get("/").context["steps"]]


def panels(client):
    return {
        panel.title.partition(",")[0]: (panel, chart)
        for panel, chart in client.get("/admin/").context["panels"]
    }


def test_the_checklist_leads_to_an_example_a_model_and_the_designer_and_then_goes(owner, outsider, runs):
    client = browser(owner)
    assert checklist(client) == [(False, True)] * 3
    assert [client.get(step.url).status_code for step in client.get("/").context["steps"]] == [405, 200, 200]
    opened = {client.post("/example/").url for _twice in range(2)}
    example = Definition.rows.of(owner.tenant_id).get()
    assert opened == {f"/designer/{example.pk}"}

    runs.client.post("/agent/workflow-def/publish", id=example.pk).ok()
    runs.run(example.code)
    assert [done for done, _may in checklist(client)] == [True, False, False]
    LanguageModel(tenant=owner.tenant, name="m", base_url="https://m.invalid/v1", provider_model="m").save()
    assert "2 of 3 done" in client.get("/").text
    runs.draft(workflow(echo("a")))
    assert "Get started" not in client.get("/").text
    assert "0 of 3 done" in browser(outsider).get("/").text


def test_no_other_run_and_no_empty_draft_earns_a_tick(owner, runs):
    runs.draft({"dslVersion": "1.0", "id": "blank", "nodes": [], "edges": []})
    assert [done for done, _may in checklist(browser(owner))] == [False, False, False]
    runs.run(workflow(echo("a")))
    assert [done for done, _may in checklist(browser(owner))] == [False, False, True]


def test_the_permission_alone_lets_a_member_add_a_model(tenant):
    client = member(tenant, "buyer", "workflow:query", "model:query", "model:create")
    [step] = client.get("/").context["steps"]
    assert client.get(step.url).status_code == 200


def test_the_checklist_offers_only_what_the_member_may_do(tenant, teammate):
    builder = member(tenant, "builder", "workflow:query", "workflow:create")
    assert checklist(builder) == [(False, False), (False, True)]
    assert "Ask an administrator" in builder.get("/").text
    runner = member(tenant, "runner", "workflow:query", "workflow:run")
    for client in runner, browser(teammate):
        assert (checklist(client), client.post("/example/").status_code) == ([], 403)
    assert not Definition.rows.of(tenant.pk).exists()


def test_a_superuser_without_a_tenant_is_sent_to_the_admin(transactional_db):
    page = browser(User.objects.create_superuser("root")).get("/", follow=True)
    assert (page.request["PATH_INFO"], page.context["panels"], page.status_code) == ("/admin/", [], 200)


def test_home_lists_what_waits_for_me_and_the_runs_that_i_may_see(owner, teammate, outsider, runs):
    asking = runs.run(
        workflow(gate("ask", message=MARKUP, assignees=["teammate"]), id="ask") | {"name": MARKUP}
    )
    other = runs.run(workflow(echo("a")))
    links = [
        f'href="{url}"'
        for url in (f"/inbox/wait/{asking.wait_at()['id']}/", f"/runs/{asking.id}", f"/runs/{other.id}")
    ]
    for user, shown in (teammate, [True, True, False]), (owner, [False, True, True]), (outsider, [False] * 3):
        page = browser(user).get("/").text
        assert ([link in page for link in links], MARKUP in page) == (shown, False)


def test_the_dashboard_plots_the_tenants_own_figures_in_a_fixed_number_of_queries(owner, outsider, runs):
    client = browser(owner)
    with CaptureQueriesContext(connection) as empty:
        assert [bool(panel.bars or chart) for panel, chart in panels(client).values()] == [False] * 5
    queries = len(empty)

    yesterday, too_old, _today = runs.run(workflow(echo("a"))), runs.run("job"), runs.run("job")
    for run, days in (yesterday, 1), (too_old, 14):
        Execution.rows.of(owner.tenant_id).filter(pk=run.id).update(begin_time=clock.now() - timedelta(days))
    runs.run(workflow(boom("b"), id="broken"))
    runs.run(workflow(gate("g"), id="asking"))
    for cost in Decimal("1.25"), None:
        UsageLog(
            tenant=owner.tenant,
            user_id=owner.pk,
            total_tokens=1500,
            latency_ms=1,
            cost=cost,
            create_time=clock.now(),
        ).save()
    planned = Definition.rows.of(owner.tenant_id).get(code="job")
    Adoption(
        tenant=owner.tenant,
        definition=planned,
        user=owner,
        baseline=planned.dsl | {"name": "job"},
        rounds=1,
        adopt_time=clock.now(),
    ).save()

    with CaptureQueriesContext(connection) as filled:
        found = panels(client)
    assert len(filled) == queries

    def plotted(title):
        return {each["label"]: each["data"][-2:] for each in json.loads(found[title][1]["data"])["datasets"]}

    assert plotted("Runs by status") == {"Succeeded": [1, 1], "Failed": [0, 1], "Waiting": [0, 1]}
    assert plotted("Tokens and cost") == {"Tokens": [0, 3000], "Cost": [0, 1.25]}
    assert [[value for _label, value in panel.figures] for panel, _chart in found.values()] == [
        ["4", "2", "1", "1"],
        ["3,000", "1.25", "1"],
        [1, 1],
        [0, 1, 0],
        [1, "100%"],
    ]
    for title, code in ("Failures", "broken"), ("Open approvals", "asking"):
        [bar] = found[title][0].bars
        assert (bar.label, bar.value, client.get(bar.url).context["cl"].result_count) == (code, 1, 1)
    assert {client.get(panel.url).status_code for panel, _chart in found.values()} == {200}

    assert not any(panel.bars or chart for panel, chart in panels(browser(outsider)).values())
    assert list(panels(member(owner.tenant, "payer", "usage:query", staff=True))) == ["Tokens and cost"]
    [(approvals, _chart)] = panels(member(owner.tenant, "clerk", "process:query", staff=True)).values()
    assert (approvals.figures, approvals.bars) == ([("Approvals", 0)], [])


def test_the_admin_links_to_the_designer_and_the_run_view_and_switches_language(owner, runs):
    client, run = browser(owner), runs.run(workflow(echo("a")))
    for kind, row, action, page in [
        ("definition", run.workflowDefId, "design", f"/designer/{run.workflowDefId}"),
        ("execution", run.id, "watch", f"/runs/{run.id}"),
    ]:
        rows = f"/admin/workflows/{kind}/"
        assert f'href="{page}"' in client.get(rows).text
        assert f"{rows}{row}/{action}/" in client.get(f"{rows}{row}/change/").text
        assert client.get(f"{rows}{row}/{action}/").url == page
    assert 'name="language" type="hidden" value="zh-hans"' in client.get("/admin/").text
