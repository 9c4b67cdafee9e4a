import re

import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.models import AgentConfig, Role, Tenant, Token, User
from agent_platform.tenancy.secrets import store_secret
from agent_platform.tenancy.tokens import issue_token, user_for_token

MEMBERS, ROLES, TOKENS = (f"/admin/tenancy/{model}/" for model in ("user", "role", "token"))
PASSWORDS = {"password1": "a long phrase", "password2": "a long phrase", "usable_password": "true"}


def edit(client, member, **values):
    form = {"username": member.username, "is_active": "on", **values}
    response = client.post(f"{MEMBERS}{member.pk}/change/", form)
    member.refresh_from_db()
    return response


def role_with(tenant, *permissions):
    return Role.rows.of(tenant.pk).create(tenant=tenant, name="Role", permissions=list(permissions))


def test_a_superuser_makes_a_working_tenant_and_its_administrator(browser, root):
    client = browser(root)
    client.post("/admin/tenancy/tenant/add/", {"code": "new", "name": "New"})
    tenant = Tenant.objects.get(code="new")
    form = {"username": "ada", "is_active": "on", "is_tenant_admin": "on", **PASSWORDS}
    assert "Only a superuser may belong to no tenant" in client.post(f"{MEMBERS}add/", form).text
    client.post(f"{MEMBERS}add/", {**form, "tenant": tenant.pk})
    ada = User.rows.of(tenant.pk).get()
    assert admit(ada.pk, tenant.pk).is_admin
    assert ada.is_staff
    assert client.get(f"{MEMBERS}{ada.pk}/change/").status_code == 200


def test_a_retired_tenant_admits_nobody_until_its_administrator_is_back(browser, root, owner, outsider):
    page, names = f"/admin/tenancy/tenant/{owner.tenant_id}/change/", {"code": "acme", "name": "Acme"}
    superuser, member, token = browser(root), browser(owner), issue_token(owner)
    assert "Retire this tenant" in superuser.get(page).text
    superuser.post(page, names)
    assert admit(owner.pk, owner.tenant_id)

    assert "Acme is retired" in superuser.post(page, {**names, "retire": "on"}, follow=True).text

    assert (member.get("/inbox/").status_code, user_for_token(token)) == (302, None)
    assert admit(outsider.pk, outsider.tenant_id)
    edit(superuser, owner, is_tenant_admin="on")
    assert (user_for_token(token), user_for_token(issue_token(owner))) == (None, owner)
    with pytest.raises(PlatformError, match="switched off"):
        admit(owner.pk, owner.tenant_id)


def test_an_administrator_sees_neither_tenants_nor_groups(browser, owner):
    assert browser(owner).get("/admin/tenancy/tenant/").status_code == 403
    assert browser(owner).get("/admin/auth/group/").status_code == 404


def test_an_administrator_adds_a_member_with_roles_and_permissions_but_no_superuser(browser, owner, outsider):
    role = role_with(owner.tenant, "agent:role:query")
    form = {"username": "bo", "roles": [role.pk], "permissions": ["agent:secret:query"], **PASSWORDS}
    browser(owner).post(f"{MEMBERS}add/", {**form, "is_superuser": "on", "tenant": outsider.tenant_id})
    bo = User.rows.of(owner.tenant_id).get(username="bo")
    assert bo.identity().permissions == {"agent:role:query", "agent:secret:query"}
    assert bo.check_password("a long phrase")
    assert not bo.is_superuser


def test_a_member_grants_only_what_they_hold(browser, staff, teammate):
    clerk = staff("member:update", "secret:query")
    client, strong = browser(clerk), role_with(clerk.tenant, "agent:secret:update")
    for member in (clerk, teammate):
        assert edit(client, member, permissions=["agent:secret:update"]).context["errors"]
        assert edit(client, member, roles=[strong.pk]).context["errors"]
    edit(client, teammate, permissions=["agent:secret:query"], is_tenant_admin="on", is_superuser="on")
    assert (teammate.identity().permissions, teammate.identity().is_admin) == ({"agent:secret:query"}, False)


def test_nobody_touches_the_account_of_someone_who_holds_more(browser, staff, owner, teammate):
    clerk = staff("member:query", "member:update", "member:delete")
    teammate.roles.add(role_with(owner.tenant, "agent:secret:update"))
    superuser = User.objects.create_superuser("root", tenant=owner.tenant)
    for actor, member in [(clerk, owner), (clerk, teammate), (clerk, superuser), (owner, superuser)]:
        client = browser(actor)
        assert client.get(f"{MEMBERS}{member.pk}/change/").status_code == 200
        assert edit(client, member).status_code == 403
        assert client.post(f"{MEMBERS}{member.pk}/password/", PASSWORDS).status_code == 403
        assert client.post(f"{MEMBERS}{member.pk}/delete/", {"post": "yes"}).status_code == 403
        in_bulk = {"action": "delete_selected", "_selected_action": member.pk, "post": "yes"}
        assert client.post(MEMBERS, in_bulk).status_code == 403


def test_an_administrator_cannot_lock_themselves_out(browser, owner):
    assert edit(browser(owner), owner, is_active="").status_code == 302
    assert (owner.is_active, owner.is_staff, owner.is_tenant_admin) == (True, True, True)
    assert browser(owner).post(f"{MEMBERS}{owner.pk}/delete/", {"post": "yes"}).status_code == 403


def test_a_member_is_deleted_with_their_tokens(browser, owner, teammate):
    token = issue_token(teammate)
    assert browser(owner).post(f"{MEMBERS}{teammate.pk}/delete/", {"post": "yes"}).status_code == 302
    assert user_for_token(token) is None


def test_a_superuser_deactivates_another_tenants_member_without_seeing_their_rows(browser, root, teammate):
    token, client = issue_token(teammate, "Payroll export"), browser(root)
    assert client.get(f"{MEMBERS}{teammate.pk}/delete/").status_code == 403
    in_bulk = {"action": "delete_selected", "_selected_action": teammate.pk}
    assert "Payroll export" not in client.post(MEMBERS, in_bulk).text
    edit(client, teammate, is_active="")
    assert user_for_token(token) is None


def test_a_role_cannot_be_made_or_changed_beyond_the_editors_rights(browser, staff):
    clerk = staff("role:create", "role:update", "role:delete")
    client, strong = browser(clerk), role_with(clerk.tenant, "agent:secret:update")
    assert client.post(f"{ROLES}add/", {"name": "x", "permissions": ["agent:secret:update"]}).context[
        "errors"
    ]
    assert client.post(f"{ROLES}{strong.pk}/change/", {"name": "x"}).status_code == 403
    assert client.post(f"{ROLES}{strong.pk}/delete/", {"post": "yes"}).status_code == 403


def test_a_permission_that_left_the_catalogue_stays_ticked(browser, owner):
    role = role_with(owner.tenant, "gone:away")
    assert re.search(r'value="gone:away"[^>]* checked', browser(owner).get(f"{ROLES}{role.pk}/change/").text)


def test_a_token_is_shown_once_and_fails_when_deleted(browser, owner, teammate):
    client = browser(owner)
    page = client.post(f"{TOKENS}add/", {"user": teammate.pk, "name": "CI"})
    text = re.search(r"agt_[\w-]{40,}", page.text)[0]
    assert user_for_token(text) == teammate
    assert "no-store" in page["Cache-Control"]
    token = Token.rows.of(owner.tenant_id).get()
    for url in (TOKENS, f"{TOKENS}{token.pk}/change/"):
        assert "CI" in client.get(url).text
        assert text not in client.get(url).text
    client.post(f"{TOKENS}{token.pk}/delete/", {"post": "yes"})
    assert user_for_token(text) is None


def test_only_an_administrator_issues_tokens_for_others_and_never_for_a_superuser(browser, staff, owner):
    clerk, superuser = staff("token:create"), User.objects.create_superuser("root", tenant=owner.tenant)
    for actor, member in [(clerk, owner), (owner, superuser), (clerk, clerk)]:
        browser(actor).post(f"{TOKENS}add/", {"user": member.pk})
    assert [token.user for token in Token.rows.of(owner.tenant_id)] == [clerk]


def test_turning_the_switch_off_stops_the_tenant(browser, owner):
    switch = AgentConfig.rows.of(owner.tenant_id).get()
    browser(owner).post(f"/admin/tenancy/agentconfig/{switch.pk}/change/", {})
    with pytest.raises(PlatformError) as raised:
        admit(owner.pk, owner.tenant_id)
    assert raised.value.code == "AGENT_DISABLED"


def test_someone_who_may_only_look_can_open_every_page(browser, staff, tenant):
    clerk = staff("member:query", "role:query", "token:query", "secret:query", "config:query")
    issue_token(clerk)
    rows = [clerk, role_with(tenant, "agent:role:query"), store_secret(tenant.pk, "crm", "x")]
    rows += [Token.rows.of(tenant.pk).get(), AgentConfig.rows.of(tenant.pk).get()]
    for row in rows:
        page = browser(clerk).get(f"/admin/tenancy/{row._meta.model_name}/{row.pk}/change/")
        assert (page.status_code, page.context["has_change_permission"]) == (200, False)
