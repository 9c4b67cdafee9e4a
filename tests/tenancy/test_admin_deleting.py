"""Deleting in the admin: what goes along, what stays, and where one lands."""

from django.contrib.admin import site

from agent_platform.llm.models import LanguageModel, ModelPrice, Quota
from agent_platform.tenancy.models import Role, Token, User
from agent_platform.tenancy.tokens import issue_token
from planner.assistant.models import Conversation
from tests.access.world import MARK, add, world
from tests.support.dsl import gate, workflow
from tests.support.runs import Run
from tests.tenancy.test_admin import MEMBERS, ROLES, TOKENS, role_with
from tools.models import ToolOverride
from workflows.models import Definition, Execution, Step

__all__ = ["world"]

SURE = {"post": "yes"}


def test_a_member_who_has_done_everything_is_deleted_and_every_page_still_opens(
    world,
    browser,
    owner,
    runs,
    use,
):
    successor = User.objects.create_user("successor", tenant=owner.tenant, is_tenant_admin=True)
    admin, tenant_id = browser(successor), owner.tenant_id
    quota = add(Quota, owner, dimension="USER", target=str(owner.pk), token_limit=1)
    # Whatever asks them would keep them.
    use(
        "process_create_and_deploy", key="purchase", name="Buy", steps=[{"name": "A", "users": ["successor"]}]
    )
    for run in Execution.rows.of(tenant_id).filter(workflow_code__in=["buy", "ask"]):
        Run(runs.client, run.pk).cancel()
    before = [model.rows.of(tenant_id).count() for model in (Definition, Execution)]

    asked = admin.get(f"{MEMBERS}{owner.pk}/delete/").text
    assert ("Conversations: 1" in asked, MARK in asked.partition('id="content"')[2]) == (True, False)
    assert admin.post(f"{MEMBERS}{owner.pk}/delete/", SURE).url == MEMBERS

    assert not User.objects.filter(pk=owner.pk).exists()
    assert not Conversation.rows.of(tenant_id).exists()
    assert not Quota.rows.of(tenant_id).filter(pk=quota.pk).exists()
    assert [model.rows.of(tenant_id).count() for model in (Definition, Execution)] == before
    for model, row in world.rows.items():
        if site.is_registered(model) and row and model.rows.of(tenant_id).filter(pk=row.pk).exists():
            home = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
            if model not in (Step, ToolOverride):
                assert admin.get(home).status_code == 200, home
                assert admin.get(f"{home}{row.pk}/change/").status_code == 200, home
    for path in "/runs/", f"/runs/{world.run}", "/inbox/":
        assert admin.get(path, follow=True).status_code == 200, path


def test_history_keeps_a_deleted_members_changes_in_their_place(browser, owner, staff):
    role, clerk, admin = role_with(owner.tenant), staff("role:update"), browser(owner)
    for client, name in (admin, "One"), (browser(clerk), "Two"), (admin, "Three"):
        client.post(f"{ROLES}{role.pk}/change/", {"name": name})
    admin.post(MEMBERS, {"action": "delete_selected", "_selected_action": clerk.pk, **SURE})

    entries = admin.get(f"{ROLES}{role.pk}/history/").context["action_list"]
    assert [(entry.user.username, entry.get_change_message()) for entry in entries] == [
        (name, "Changed Name.") for name in ("owner", "clerk (deleted)", "owner")
    ]


def test_deleting_needs_no_permission_for_what_goes_along(browser, owner, staff, teammate):
    clerk = browser(staff("member:delete", "role:delete", "model:delete"))
    model = add(LanguageModel, owner, name="main", base_url="https://models.example", provider_model="big")
    add(ModelPrice, owner, model=model, input_price=1, output_price=1)
    teammate.roles.add(role := role_with(owner.tenant))
    issue_token(teammate)

    assert "Role (members who lose it: 1)" in clerk.get(f"{ROLES}{role.pk}/delete/").text
    for home, row in (ROLES, role), (MEMBERS, teammate), ("/admin/llm/languagemodel/", model):
        assert clerk.post(f"{home}{row.pk}/delete/", SURE).url == "/admin/"
    assert not any(kind.rows.of(owner.tenant_id).exists() for kind in (Role, Token, ModelPrice))


def test_a_deletion_returns_to_the_list_as_it_was_searched(browser, staff):
    clerk = staff("token:query", "token:delete")
    issue_token(clerk)
    token = Token.rows.of(clerk.tenant_id).get()
    reply = browser(clerk).post(f"{TOKENS}{token.pk}/delete/?_changelist_filters=q%3Dci", SURE)
    assert reply.url == f"{TOKENS}?q=ci"


def test_a_deleted_members_runs_keep_their_name(browser, api, runs, owner):
    successor = User.objects.create_user("successor", tenant=owner.tenant, is_tenant_admin=True)
    run, admin = runs.run(workflow(gate("ask", assignees=["successor"]))), browser(successor)
    admin.post(f"{MEMBERS}{owner.pk}/delete/", SURE, follow=True)

    [row] = api(successor).get("/agent/workflow/execution/page").ok()["list"]
    assert row["userName"] == "owner (deleted)"
    record = "/admin/workflows/execution/"
    for path in f"{record}?q=owner", f"{record}{run.id}/change/", "/inbox/":
        assert "owner (deleted)" in admin.get(path).text, path
