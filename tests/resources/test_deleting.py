"""A resource that something needs cannot be deleted, whichever way that is tried."""

from contextlib import ExitStack

import pytest

from agent_platform.tenancy.models import AgentConfig, Secret, User
from tests.approvals.conftest import step
from tests.resources.scenery import STEPS, has
from tests.support.admin import delete, delete_in_bulk, exists, notices_of, page_of, used_by
from tests.support.dsl import call, node, note, workflow
from tests.support.locks import await_blocked, on_mysql
from tests.support.runs import DEFINITIONS, meanwhile
from tests.tenancy.conftest import admin, browser, staff
from tools.models import ToolDef
from workflows.definitions import operations as definitions

__all__ = ["admin", "browser", "has", "staff"]

CHAT = {"type": "trigger.chat", "config": {"agentId": "helper"}}
SCHEDULE = {"type": "trigger.schedule", "config": {"cron": "0 9 * * *", "timezone": "UTC"}}


def disable(runs, definition_id):
    return runs.client.post(DEFINITIONS + "disable", id=definition_id)


def needed_by_job(has, runs, name):
    """Publish `job` so that it alone needs this resource. Returns its id."""
    if name == "agent":
        return runs.publish(workflow(note("reply"), trigger=CHAT))
    if name == "tool":
        has.tool = has.wrap()
    if name == "secret":
        has.interface.delete()
    return has.job(name)


@pytest.mark.parametrize("remove", [delete, delete_in_bulk])
@pytest.mark.parametrize("name", ["secret", "interface", "tool", "model", "base", "form", "member", "agent"])
def test_the_admin_refuses_until_the_workflow_is_disabled(has, runs, admin, name, remove):
    job = needed_by_job(has, runs, name)
    row = getattr(has, name)

    refused = remove(admin, row)
    assert (refused.status_code, used_by(refused), exists(row)) == (409, ["Workflow: job v1"], True)
    assert 'name="post"' not in admin.get(page_of(row, "delete")).text

    disable(runs, job).ok()
    assert (remove(admin, row).status_code, exists(row)) == (302, False)


@pytest.mark.parametrize(
    ("name", "route", "error"),
    [
        ("tool", "tool-def", "RESOURCE_IN_USE"),
        ("base", "knowledge", "RESOURCE_IN_USE"),
        ("agent", "def", "AGENT_DEF_IN_USE"),
    ],
)
def test_the_api_refuses_with_the_list(has, runs, name, route, error):
    needed_by_job(has, runs, name)

    refused = runs.client.delete(f"/agent/{route}/delete", id=getattr(has, name).pk)

    assert (refused.status, refused.error, exists(getattr(has, name))) == (409, error, True)
    job = {"kind": "workflows", "name": "job v1", "through": None, "cause": None}
    assert refused.data == {"usedBy": [job], "hidden": 0}
    assert "job v1" in refused.msg


def test_a_refusal_counts_what_the_member_may_not_see(has, api, staff):
    has.job("base")

    refused = api(staff("knowledge:delete")).delete("/agent/knowledge/delete", id=has.base.pk)

    assert (refused.data, "job" in refused.msg) == ({"usedBy": [], "hidden": 1}, False)


@pytest.mark.parametrize("remove", [delete, delete_in_bulk])
def test_resources_and_agents_keep_what_they_need(has, admin, remove):
    has.wrap()
    has.agent.knowledge_base = has.base
    has.agent.save()

    for row, user in (
        (has.secret, "Data interface: leads"),
        (has.interface, "Custom tool: lookup"),
        (has.embedder, "Knowledge base: Handbook"),
        (has.role, "Approval process: purchase"),
        (has.base, "Agent: helper"),
        (has.agent.model, "Agent: helper"),
    ):
        assert (used_by(remove(admin, row))[0], exists(row)) == (user, True)


def test_one_row_in_use_keeps_all_that_were_chosen_with_it(has, admin):
    refused = delete_in_bulk(admin, has.model, has.embedder)

    assert "embedder cannot be deleted" in refused.text
    assert (exists(has.model), exists(has.embedder)) == (True, True)


def test_an_unfinished_run_keeps_what_its_disabled_version_needs(has, runs, admin):
    run = runs.run(workflow(STEPS["member"] | {"id": "ask"}, STEPS["base"]))
    disable(runs, run.workflowDefId).ok()

    assert used_by(delete(admin, has.base)) == ["Unfinished runs: job v1"]
    run.cancel()
    assert delete(admin, has.base).status_code == 302


def test_an_open_approval_keeps_the_role_that_its_process_has_since_dropped(has, runs, admin):
    run = runs.run(workflow(STEPS["process"]))
    has.deploy(step("maria"))

    assert "Open approvals: purchase v1" in used_by(delete(admin, has.role))
    run.cancel()
    assert delete(admin, has.role).status_code == 302


def test_the_default_model_can_go_only_if_another_takes_its_place(has, runs, admin):
    runs.publish(workflow(node("ask", "llm", prompt="Hello")))
    successor = has.agent.model
    has.agent.delete()
    has.add_model("spare", enabled=False)

    assert delete_in_bulk(admin, has.model, successor).status_code == 409
    assert delete(admin, has.model).status_code == 302
    assert used_by(delete(admin, successor)) == ["Workflow: job v1"]


def test_a_webhook_keeps_the_secret_that_is_in_force(has, runs, admin, tenant):
    for value in "the first value", "the second value":
        config = {"path": "orders", "authType": "hmac", "secret": value}
        runs.publish(workflow(note("a"), trigger={"type": "trigger.webhook", "config": config}))
    replaced, in_force = Secret.rows.of(tenant.pk).filter(name__startswith="webhook.").order_by("pk")

    assert sorted(used_by(delete(admin, in_force))) == ["Workflow: job v1", "Workflow: job v2"]
    assert delete(admin, replaced).status_code == 302


def test_deleting_a_role_says_whose_triggers_lose_its_permissions(has, runs, admin, owner):
    has.deploy(step("maria"))
    owner.roles.add(has.role)
    runs.publish(workflow(note("a"), trigger=SCHEDULE))

    assert "job v1" in notices_of(admin.get(page_of(has.role, "delete")))
    assert delete(admin, has.role).status_code == 302


def test_a_sub_workflows_last_published_version_cannot_be_disabled_or_force_deleted(has, runs, admin):
    has.job("child")

    for verb in "disable", "force-delete":
        refused = runs.client.post(DEFINITIONS + verb, id=has.child.pk)
        assert (refused.error, refused.data["usedBy"][0]["name"]) == ("WORKFLOW_DEF_STATE_INVALID", "job v1")
        assert "job v1" in admin.post(page_of(has.child).replace("change", verb)).text
    assert runs.run("job").status == "SUCCEEDED"

    runs.publish(workflow(note("b"), id="child"))
    runs.client.post(DEFINITIONS + "force-delete", id=has.child.pk).ok()


def test_a_version_that_a_parent_names_can_be_disabled_but_not_deleted(has, runs, admin):
    runs.publish(workflow(call("sub", "child", version=1)))
    disable(runs, has.child.pk).ok()

    assert runs.client.delete(DEFINITIONS + "delete", id=has.child.pk).status == 409
    assert runs.client.post(DEFINITIONS + "force-delete", id=has.child.pk).status == 409
    assert (
        used_by(delete(admin, has.child)) == used_by(delete_in_bulk(admin, has.child)) == ["Workflow: job v1"]
    )


def test_a_deletion_between_the_verdict_and_the_publishing_is_noticed(has, runs, monkeypatch):
    draft, verdict = runs.draft(workflow(STEPS["tool"], inputs="who")), definitions.verdict
    rows = [has.wrap()]

    def overtaken(*args):
        report = verdict(*args)
        while rows:
            runs.client.delete("/agent/tool-def/delete", id=rows.pop().pk).ok()
        return report

    monkeypatch.setattr(definitions, "verdict", overtaken)
    assert runs.client.post(DEFINITIONS + "publish", id=draft).error == "WORKFLOW_VALIDATION_FAILED"


@on_mysql
def test_a_deletion_waits_for_a_publishing_that_has_yet_to_commit(has, runs, owner, api):
    draft, client = definitions.get(owner.identity(), runs.draft(workflow(STEPS["base"]))), api(owner)

    with ExitStack() as deleting, definitions.publishing(owner.identity(), draft, None):
        reply = deleting.enter_context(
            meanwhile(lambda: client.delete("/agent/knowledge/delete", id=has.base.pk))
        )
        await_blocked(AgentConfig)

    assert reply[0].error == "RESOURCE_IN_USE"


def test_a_role_that_a_process_asks_keeps_one_active_member(has, admin, tenant):
    [felix] = has.role.members.all()
    has.job("process")
    User.objects.create_user("idle", tenant=tenant, is_active=False).roles.add(has.role)

    refused = delete(admin, felix)
    assert used_by(refused)[0] == "Approval process: purchase"
    assert ("job v1" in refused.text, "give another that role" in refused.text) == (True, True)

    has.member.roles.add(has.role)
    assert delete_in_bulk(admin, felix, has.member).status_code == 409
    assert (delete(admin, felix).status_code, delete(admin, has.member).status_code) == (302, 409)


def test_an_open_approval_keeps_the_last_member_of_the_role_that_it_will_ask(has, runs, admin):
    [felix] = has.role.members.all()
    has.deploy(step("maria"), step(name="Pay", role="Finance"))
    run = runs.run(workflow(STEPS["process"]))
    has.deploy(step("maria"))

    assert "Open approvals: purchase v2" in used_by(delete(admin, felix))
    run.cancel()
    assert delete(admin, felix).status_code == 302


def test_a_custom_tool_that_a_built_in_one_hides_is_needed_by_nothing(has, runs, admin):
    hidden = has.add(ToolDef, tool_key="note_add", interface_code="leads", risk_level="READ_ONLY")
    runs.publish(workflow(note("a")))

    assert delete(admin, hidden).status_code == 302
