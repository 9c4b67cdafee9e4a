"""A form of the admin acts once, however often it is sent."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Event

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection

from agent_platform import clock
from agent_platform.tenancy import submissions
from agent_platform.tenancy.admin import TokenAdmin
from agent_platform.tenancy.models import Role, Submission, Token, User
from tests.approvals.test_admin import typed
from tools.approvals.models import Process
from tools.knowledge.models import Document, KnowledgeBase

TOKENS, ROLES = "/admin/tenancy/token/", "/admin/tenancy/role/"
NOTICE = "You had sent this already"


@pytest.fixture
def later(monkeypatch):
    def move(**duration):
        then = clock.now() + timedelta(**duration)
        monkeypatch.setattr(clock, "now", lambda: then)

    move(seconds=0)
    return move


def add_token(client, user, page="one", **values):
    return client.post(TOKENS + "add/", {"user": user.pk, "_page": page, **values}, follow=True)


def token_in(reply):
    return re.search(r"agt_[\w-]{40,}", reply.text)[0]


def test_a_double_click_shows_the_one_token_and_a_later_reload_does_not(admin, owner, later):
    text = token_in(add_token(admin, owner, name="ci"))
    again = add_token(admin, owner, name="ci")
    assert (token_in(again), NOTICE in again.text) == (text, True)

    later(minutes=1)
    reloaded = add_token(admin, owner, name="ci").text
    assert (text in reloaded, "The token ci was made already" in reloaded) == (False, True)
    assert Token.rows.of(owner.tenant_id).count() == 1


def test_other_values_another_page_or_another_member_are_no_repeat(admin, browser, owner, staff):
    add_token(admin, owner)
    add_token(admin, owner, name="other")
    add_token(admin, owner, page="two")
    assert Token.rows.of(owner.tenant_id).count() == 3
    assert "agt_" not in add_token(browser(staff("token:create")), owner).text


def test_without_scripts_a_page_is_known_by_its_csrf_token(admin, owner):
    for _page in range(2):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', admin.get(TOKENS + "add/").text)[1]
        for _click in range(2):
            admin.post(TOKENS + "add/", {"user": owner.pk, "csrfmiddlewaretoken": token})
    assert Token.rows.of(owner.tenant_id).count() == 2


def test_a_repeat_goes_where_the_first_went_and_says_once_what_that_did(admin, tenant):
    form = {"name": "Sales", "_page": "one"}
    admin.post(ROLES + "add/", form)
    again = admin.post(ROLES + "add/", form, follow=True)
    assert again.redirect_chain == [(ROLES, 302)]
    assert (again.text.count("was added successfully"), NOTICE in again.text) == (1, True)


def test_a_form_that_was_refused_can_be_sent_again_as_it_is(admin, tenant):
    in_the_way = Role.rows.of(tenant.pk).create(tenant=tenant, name="Sales")
    form = {"name": "Sales", "_page": "one"}
    assert admin.post(ROLES + "add/", form).status_code == 200
    in_the_way.delete()
    assert admin.post(ROLES + "add/", form).status_code == 302
    assert Role.rows.of(tenant.pk).exists()


def test_a_form_that_failed_can_be_sent_again(admin, owner, monkeypatch):
    def fail(*_args):
        raise OperationalError("broken")

    with monkeypatch.context() as patched, pytest.raises(OperationalError):
        patched.setattr(TokenAdmin, "save_model", fail)
        add_token(admin, owner)
    assert token_in(add_token(admin, owner))


def test_a_repeat_waits_for_the_reply_to_the_first(browser, owner, monkeypatch):
    begun, waiting, view = Event(), Event(), TokenAdmin.changeform_view

    def slow(*args):
        begun.set()
        assert waiting.wait(30)
        return view(*args)

    def send(client):
        try:
            return token_in(add_token(client, owner))
        finally:
            connection.close()

    monkeypatch.setattr(TokenAdmin, "changeform_view", slow)
    monkeypatch.setattr(submissions, "sleep", lambda _seconds: waiting.set())
    one, other = browser(owner), browser(owner)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(send, one)
        assert begun.wait(30)
        assert pool.submit(send, other).result() == first.result()
    assert Token.rows.of(owner.tenant_id).count() == 1


def test_a_form_whose_server_died_is_not_done_again(admin, owner, later):
    add_token(admin, owner)
    Submission.objects.update(reply="")
    later(minutes=5)
    assert "no answer came. Check whether it was done" in add_token(admin, owner).text
    assert Token.rows.of(owner.tenant_id).count() == 1


def test_an_upload_is_a_repeat_only_with_the_same_content(admin, tenant):
    base = KnowledgeBase.rows.of(tenant.pk).create(tenant=tenant, name="Manual")

    def upload(content):
        form = {"documents": SimpleUploadedFile("a.md", content), "_page": "one"}
        return admin.post(f"/admin/knowledge/knowledgebase/{base.pk}/upload/", form, follow=True).text

    assert [NOTICE in upload(content) for content in (b"one", b"one", b"other")] == [False, True, False]
    assert Document.rows.of(tenant.pk).get().size == len(b"other")


def test_forms_older_than_any_session_are_forgotten(admin, owner, later):
    add_token(admin, owner)
    later(days=15)
    add_token(admin, owner, page="two")
    assert Submission.objects.count() == 1


def test_a_refused_deployment_can_be_sent_again_once_its_cause_is_mended(admin, tenant):
    entry = typed({"name": "Review", "users": "mia"}) | {"_page": "one"}
    assert "mia" in str(admin.post("/admin/approvals/process/add/", entry).context["form"].errors)
    User.objects.create_user("mia", tenant=tenant)

    assert NOTICE not in admin.post("/admin/approvals/process/add/", entry, follow=True).text
    assert Process.rows.of(tenant.pk).count() == 1
