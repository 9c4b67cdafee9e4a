"""The "Used by" list on a resource's admin page."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_platform.tenancy.secrets import store_secret
from tests.approvals.conftest import step
from tests.resources.scenery import STEPS, has
from tests.support.admin import page_of, used_by
from tests.support.dsl import call, gate, note, workflow
from tests.support.runs import DEFINITIONS
from tests.tenancy.conftest import admin, browser, root, staff

__all__ = ["admin", "browser", "has", "root", "staff"]

SCHEDULE = {"type": "trigger.schedule", "config": {"cron": "0 9 * * *", "timezone": "UTC"}}


@pytest.fixture
def listed(admin):
    return lambda row, client=admin: used_by(client.get(page_of(row)))


@pytest.mark.parametrize("name", STEPS)
def test_a_resources_page_links_to_the_published_workflow_that_names_it(has, runs, admin, listed, name):
    has.tool = has.wrap()
    runs.draft(workflow(STEPS[name], id="unpublished"))
    assert not any("Workflow" in line for line in listed(getattr(has, name)))

    job = has.job(name)

    assert "Workflow: job v1" in listed(getattr(has, name))
    assert f'href="/admin/workflows/definition/{job}/change/"' in admin.get(page_of(getattr(has, name))).text


def test_a_use_through_other_resources_is_listed_with_the_nearest_of_them(has, runs, listed):
    has.wrap()
    has.agent.knowledge_base = has.base
    has.agent.save()
    runs.publish(
        workflow(STEPS["tool"], STEPS["process"] | {"id": "ask"}, STEPS["form"] | {"id": "add"}, inputs="who")
    )

    assert listed(has.secret) == [
        "Data interface: leads",
        "Custom tool: lookup through data interface leads",
        "Workflow: job v1 through custom tool lookup",
    ]
    assert listed(has.embedder) == [
        "Knowledge base: Handbook",
        "Agent: helper through knowledge base Handbook",
    ]
    assert listed(has.role) == [
        "Approval process: purchase",
        "Workflow: job v1 through approval process purchase",
    ]
    assert listed(has.table) == ["Form: orders", "Workflow: job v1 through form orders"]


def test_a_disabled_version_counts_only_while_something_can_still_run_it(has, runs, listed):
    job = has.job("base")
    parent = runs.publish(workflow(call("sub", "job", version=1), id="parent"))
    runs.client.post(DEFINITIONS + "disable", id=job).ok()
    assert listed(has.base) == ["Workflow: job v1", "Workflow: parent v1 through workflow job v1"]

    runs.client.post(DEFINITIONS + "disable", id=parent).ok()
    assert listed(has.base) == []


def test_a_trigger_uses_what_the_sub_workflow_that_was_published_with_it_used(has, runs, listed):
    job = has.job("base")
    runs.publish(workflow(call("sub", "job"), id="nightly", trigger=SCHEDULE))
    runs.publish(workflow(note("nothing")))
    runs.client.post(DEFINITIONS + "disable", id=job).ok()

    assert listed(has.base) == ["Workflow: nightly v1"]


def test_runs_gates_and_approvals_are_listed_until_they_end(has, runs, admin, listed):
    run = runs.run(workflow(STEPS["member"]))
    approving = runs.run(workflow(STEPS["process"], id="buy"))
    has.deploy(step("owner"))
    for each in run, approving:
        runs.client.post(DEFINITIONS + "disable", id=each.workflowDefId).ok()

    assert listed(has.member) == ["Unfinished runs: job v1", "Open gates: job"]
    assert sorted(listed(has.role)) == ["Open approvals: purchase v1", "Unfinished runs: buy v1"]
    assert listed(has.process) == ["Open approvals: purchase v1"]
    for row in has.member, has.role:
        for entry in admin.get(page_of(row)).context["used_by"].entries:
            assert admin.get(entry.url).context["cl"].result_count == 1

    run.cancel()
    approving.cancel()
    assert listed(has.member) + listed(has.role) == []


def test_what_a_member_may_not_see_is_only_counted(has, browser, staff, listed):
    has.job("secret")
    clerk = browser(staff("secret:query", "interface:read"))

    assert listed(has.secret, clerk) == ["Data interface: leads", "1 that you may not see"]
    assert "/admin/interfaces/" not in clerk.get(page_of(has.secret)).text


def test_another_tenants_users_never_appear(has, browser, outsider, root, listed):
    has.job("secret")
    has.job("member")

    assert listed(store_secret(outsider.tenant_id, "crm", "theirs"), browser(outsider)) == []
    assert "job v" not in browser(root).get(page_of(has.member)).text


def test_the_list_is_in_the_readers_language(has, admin):
    has.job("model")

    assert used_by(admin.get(page_of(has.model), headers={"Accept-Language": "zh-hans"})) == [
        "工作流：job v1"
    ]


def test_more_workflows_and_runs_cost_the_page_no_more_queries(has, runs, admin):
    def queries_with(*codes):
        for code in codes:
            runs.run(workflow(gate("ask"), STEPS["model"], id=code))
        admin.get(page_of(has.model))
        with CaptureQueriesContext(connection) as captured:
            admin.get(page_of(has.model))
        return len(captured)

    assert queries_with("a") == queries_with("b", "c", "d")
