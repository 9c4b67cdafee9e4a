"""A permission that has a page in the admin opens it, without the Staff tick."""

import pytest

from agent_platform.tenancy.models import User
from agent_platform.tenancy.permissions import catalogue
from tests.tenancy.test_admin import MEMBERS, PASSWORDS, role_with


def test_whatever_one_permission_a_role_holds_every_link_that_it_is_offered_opens(browser, teammate):
    role, client, entered = role_with(teammate.tenant), browser(teammate), set()
    teammate.roles.add(role)
    for permission in catalogue(teammate.tenant_id):
        role.permissions = [permission]
        role.save()
        if (home := client.get("/admin/")).status_code == 200:
            entered.add(permission)
            links = [item["link"] for group in home.context["sidebar_navigation"] for item in group["items"]]
            assert all(links), permission
            for link in links:
                if link.startswith("/admin/"):
                    assert client.get(link).status_code == 200, (permission, link)
    assert {"agent:secret:query", "agent:model:create", "agent:workflow:cancel"} <= entered
    assert not {"agent:http:get", "agent:workflow:run"} & entered


@pytest.mark.parametrize("is_staff", [False, True])
def test_the_staff_tick_is_shown_only_where_it_can_be_taken_away(browser, owner, teammate, is_staff):
    teammate.is_staff = is_staff
    teammate.save()
    assert ('name="is_staff"' in browser(owner).get(f"{MEMBERS}{teammate.pk}/change/").text) == is_staff


def test_someone_who_may_only_add_members_adds_one_who_holds_no_more(browser, staff):
    client, form = browser(staff("member:create")), {"username": "bo", **PASSWORDS}
    assert client.post(f"{MEMBERS}add/", {**form, "permissions": "agent:secret:query"}).context["errors"]
    reply = client.post(
        f"{MEMBERS}add/", {**form, "is_tenant_admin": "on", "is_superuser": "on"}, follow=True
    )
    assert "was added successfully" in reply.text
    assert not User.objects.get(username="bo").identity().is_admin
