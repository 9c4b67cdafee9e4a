from html import unescape

from django.test import Client

from agent_platform.tenancy.models import User
from tests.approvals.conftest import approval, step
from tests.support.dsl import workflow

ADMIN = "/admin/approvals/"
MARKUP = "<img src=x>"


def browser(user):
    client = Client()
    client.force_login(user)
    return client


def typed(*steps, key="purchase"):
    rows = {
        f"steps-{index}-{name}": value
        for index, row in enumerate(steps)
        for name, value in {"mode": "any", **row}.items()
    }
    return {"key": key, "name": "Purchase", "steps-TOTAL_FORMS": len(steps), "steps-INITIAL_FORMS": 0, **rows}


def test_a_process_is_deployed_from_the_admin_and_a_refusal_keeps_what_was_typed(
    use, owner, manager, deputy, finance
):
    admin, first = browser(owner), {"name": "Manager", "users": "manager, Deputy"}

    def refused(form):
        return unescape(admin.post(ADMIN + "process/add/", form).text)

    page = refused(typed(first, {"name": "Second", "users": "manger"}))
    assert "Did you mean manager?" in page
    assert 'value="manager, Deputy"' in page
    assert "Give users or a role" in refused(typed({"name": "Nobody"}))
    assert "at least one step" in refused(typed({}))
    assert "key: Use a letter" in refused(typed(first, key="no good"))
    assert use("process_list")["total"] == 0

    admin.post(ADMIN + "process/add/", typed(first, {"mode": "all"}, {"name": "Finance", "role": "Finance"}))
    process = use("process_get_simple", key="purchase")
    assert [each["users"] or each["role"] for each in process["steps"]] == [["manager", "deputy"], "Finance"]

    again = f"{ADMIN}process/{process['id']}/new_version/"
    assert 'value="manager, deputy"' in admin.get(again).text
    assert "Version 2 of purchase is deployed" in admin.post(again, typed(first), follow=True).text
    listed = admin.get(ADMIN + "process/", {"versions": "latest"}).context["cl"].result_list
    assert list(map(str, listed)) == ["purchase v2"]


def test_the_record_is_shown_as_text_to_those_who_may_see_it_and_cannot_be_changed(
    runs, deploy, manager, owner, outsider, tenant
):
    process_id = deploy(step("manager", name=MARKUP), name=MARKUP)["id"]
    runs.run(workflow(approval(formVars={"item": MARKUP})))
    instance_id = manager.task["instanceId"]
    manager.reject(comment=f"No {MARKUP}")
    pages = [f"{ADMIN}process/{process_id}/change/", f"{ADMIN}instance/{instance_id}/change/"]
    admin, foreign = browser(owner), browser(outsider)
    clerk = User.objects.create_user("clerk", tenant=tenant, is_staff=True)

    for page in [*pages, ADMIN + "process/", ADMIN + "instance/"]:
        text = admin.get(page).text
        assert (MARKUP in text, MARKUP in unescape(text)) == (False, True)
        assert MARKUP not in unescape(foreign.get(page).text)
    assert f"No {MARKUP}" in unescape(admin.get(pages[1]).text)
    for page in pages:
        assert [admin.post(url).status_code for url in (page, page.replace("change", "delete"))] == [403, 403]
        assert [client.get(page).status_code for client in (foreign, browser(clerk))] == [404, 403]

    clerk.permissions = ["agent:process:query"]
    clerk.save()
    for page in ADMIN + "process/add/", pages[0].replace("change", "new_version"):
        assert browser(clerk).post(page, typed({"name": "Me", "users": "clerk"})).status_code == 403


def test_a_process_shows_its_approvers_by_their_present_names(use, deploy, owner, manager, finance):
    page = f"{ADMIN}process/{deploy(step('manager'), step(role='Finance'))['id']}/"
    User.objects.filter(pk=manager.user.pk).update(username="ada")
    User.objects.create_user("manager", tenant=owner.tenant)
    finance.name = "Accounts"
    finance.save()

    first, second = use("process_get_simple", key="purchase")["steps"]
    assert (first["users"], second["role"]) == (["ada"], "Accounts")
    assert "approval of ada" in use("explain_process", key="purchase")["explanation"]
    assert "</strong>: ada" in browser(owner).get(page + "change/").text
    assert 'value="ada"' in browser(owner).get(page + "new_version/").text
