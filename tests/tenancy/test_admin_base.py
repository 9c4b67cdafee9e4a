import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import AgentConfig, Role, Token, User
from agent_platform.tenancy.secrets import store_secret
from agent_platform.tenancy.tokens import issue_token

ROLES = "/admin/tenancy/role/"


def role_of(user, name):
    return Role.rows.of(user.tenant_id).create(tenant_id=user.tenant_id, name=name)


def refuse(*_arguments):
    raise PlatformError("REFUSED", "Not <now>.")


@pytest.fixture
def configure(monkeypatch):
    def set_options(model, **options):
        for name, value in options.items():
            monkeypatch.setattr(admin.site.get_model_admin(model), name, value)

    return set_options


def test_another_tenants_rows_are_not_listed_and_their_ids_are_404(browser, owner, outsider):
    issue_token(outsider)
    theirs = [
        outsider,
        role_of(outsider, "Theirs"),
        store_secret(outsider.tenant_id, "theirs", "x"),
        Token.rows.of(outsider.tenant_id).get(),
        AgentConfig.rows.of(outsider.tenant_id).get(),
    ]
    client = browser(owner)
    for row in theirs:
        base = f"/admin/tenancy/{row._meta.model_name}/"
        assert row not in client.get(base).context["cl"].result_list
        for page in ("change", "history", "delete"):
            assert client.get(f"{base}{row.pk}/{page}/").status_code == 404
    assert client.get(f"/admin/tenancy/user/{outsider.pk}/password/").status_code == 404


@pytest.mark.parametrize("bad_id", ["abc", "9" * 30])
def test_an_id_that_cannot_exist_is_404(browser, owner, bad_id):
    assert browser(owner).get(f"{ROLES}{bad_id}/change/").status_code == 404


def test_choices_and_autocomplete_hold_only_the_tenants_rows(browser, owner, teammate, outsider):
    ours, theirs = role_of(owner, "Ours"), role_of(outsider, "Theirs")
    client = browser(owner)
    assert client.post("/admin/tenancy/token/add/", {"user": outsider.pk}).context["errors"]
    form = {"username": "teammate", "roles": [theirs.pk]}
    assert client.post(f"/admin/tenancy/user/{teammate.pk}/change/", form).context["errors"]
    found = client.get("/admin/autocomplete/?app_label=tenancy&model_name=user&field_name=roles").json()
    assert found["results"] == [{"id": str(ours.pk), "text": "Ours"}]


@pytest.mark.parametrize("path", ["user", "user__username"])
def test_list_filters_offer_only_the_tenants_values(browser, owner, teammate, outsider, configure, path):
    configure(Token, list_filter=[path])
    for user in (owner, teammate, outsider):
        issue_token(user)
    changelist = browser(owner).get("/admin/tenancy/token/").context["cl"]
    offered = {str(choice["display"]) for choice in changelist.filter_specs[0].choices(changelist)}
    assert offered == {"All", "owner", "teammate"}


def test_a_new_row_joins_the_users_tenant_and_a_repeated_name_is_a_form_error(browser, owner, outsider):
    role_of(outsider, "Clerk")
    client = browser(owner)
    assert client.post(f"{ROLES}add/", {"name": "Clerk", "tenant": outsider.tenant_id}).status_code == 302
    assert Role.rows.of(owner.tenant_id).get().name == "Clerk"
    assert "already exists" in client.post(f"{ROLES}add/", {"name": "Clerk"}).text


@pytest.mark.parametrize("verb", ["query", "create", "update", "delete"])
def test_each_page_needs_its_own_permission(browser, staff, verb):
    clerk = staff(f"role:{verb}")
    role, client = role_of(clerk, "Clerk"), browser(clerk)
    statuses = {
        "create": client.post(f"{ROLES}add/", {"name": "New"}).status_code,
        "update": client.post(f"{ROLES}{role.pk}/change/", {"name": "Renamed"}).status_code,
        "query": client.get(ROLES).status_code,
        "delete": client.post(f"{ROLES}{role.pk}/delete/", {"post": "yes"}).status_code,
    }
    # Django lists rows to whoever may change them.
    expected = {"update", "query"} if verb == "update" else {verb}
    assert {name for name, status in statuses.items() if status != 403} == expected


def test_a_read_only_admin_refuses_even_the_administrator(browser, owner, configure):
    configure(Role, read_only=True)
    role, client = role_of(owner, "Clerk"), browser(owner)
    assert client.get(f"{ROLES}{role.pk}/change/").status_code == 200
    for url in ("add/", f"{role.pk}/change/", f"{role.pk}/delete/"):
        assert client.post(ROLES + url, {"name": "x", "post": "yes"}).status_code == 403


def test_a_refused_save_is_rolled_back_and_shown_with_what_was_typed(browser, owner, configure):
    configure(Role, save_related=refuse)
    page = browser(owner).post(f"{ROLES}add/", {"name": "Typed with care"})
    assert "Not &lt;now&gt;." in page.text
    assert "Typed with care" in page.text
    assert not Role.rows.of(owner.tenant_id).exists()


def test_a_refused_action_becomes_a_message(browser, owner, configure):
    configure(Role, actions=[refuse])
    form = {"action": "refuse", "_selected_action": role_of(owner, "Clerk").pk}
    assert "Not &lt;now&gt;." in browser(owner).post(ROLES, form, follow=True).text
    assert browser(owner).post(ROLES, form, headers={"HX-Request": "true"})["HX-Redirect"] == ROLES


def test_a_superuser_sees_tenant_owned_rows_of_their_own_tenant_only(browser, root, owner, outsider):
    ours, theirs = role_of(owner, "Ours"), role_of(outsider, "Theirs")
    assert browser(root).get(ROLES).status_code == 403
    root.tenant = owner.tenant
    root.save()
    assert list(browser(root).get(ROLES).context["cl"].result_list) == [ours]
    assert browser(root).get(f"{ROLES}{theirs.pk}/change/").status_code == 404


@pytest.mark.parametrize("model", ["user", "role", "token", "secret"])
def test_a_list_takes_as_many_queries_for_many_rows_as_for_few(browser, staff, model):
    clerk = staff("member:query", "role:query", "token:query", "secret:query")
    client, counts = browser(clerk), []
    for names in ("ab", "cdefg"):
        for name in names:
            issue_token(User.objects.create_user(name, tenant=clerk.tenant))
            role_of(clerk, name)
            store_secret(clerk.tenant_id, name, "x")
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"/admin/tenancy/{model}/").status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 9
