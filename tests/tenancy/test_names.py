"""Names of members, roles, menus and tenants differ by more than letter case and accents."""

import pytest
from django.core.management import CommandError, call_command

from agent_platform.tenancy.models import Role, User
from tests.tenancy.test_admin import MEMBERS, PASSWORDS, ROLES, edit
from tools.records.models import Menu


@pytest.mark.parametrize("name", ["MIA", "mia", "Mía", "ÉMILE", "Outsider"])
def test_a_member_is_neither_added_nor_renamed_to_a_name_that_reads_like_anothers(
    browser, owner, teammate, outsider, name
):
    for taken in "mia", "émile":
        User.objects.create_user(taken, tenant=owner.tenant)
    admin = browser(owner)
    for reply in (
        edit(admin, teammate, username=name),
        admin.post(f"{MEMBERS}add/", {"username": name, **PASSWORDS}),
    ):
        assert reply.context["adminform"].form.errors == {
            "username": [f"The name {name} is taken. All tenants share one login page, so choose another."]
        }


def test_a_member_may_change_the_case_of_their_own_name(browser, owner, teammate):
    edit(browser(owner), teammate, username="TeamMate")
    assert teammate.username == "TeamMate"


@pytest.mark.sqlite_only  # MySQL has never stored such a pair.
def test_members_whose_names_already_read_alike_can_still_be_edited(browser, owner, teammate):
    User.objects.create_user(teammate.username.upper(), tenant=owner.tenant)
    edit(browser(owner), teammate, first_name="Tea")
    assert teammate.first_name == "Tea"


@pytest.mark.parametrize(("model", "home"), [(Role, ROLES), (Menu, "/admin/records/menu/")])
def test_a_roles_or_a_menus_name_is_taken_only_within_its_tenant(browser, owner, outsider, model, home):
    for member, name in (owner, "Finance"), (owner, "FINANCE"), (outsider, "finance"):
        browser(member).post(f"{home}add/", {"name": name, "position": 0})
    assert sorted(model.rows.across_tenants().values_list("name", flat=True)) == ["Finance", "finance"]


def test_tenants_and_superusers_follow_the_same_rule(browser, root, owner):
    reply = browser(root).post("/admin/tenancy/tenant/add/", {"code": "ACME", "name": "Other"})
    assert "The tenant ACME already exists" in reply.text
    with pytest.raises(CommandError, match="taken"):
        call_command("createsuperuser", username="OWNER", email="a@example.com", interactive=False)
