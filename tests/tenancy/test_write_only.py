"""What is typed into a write-only field survives a refusal of its form, and is never shown."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.models import Secret, User
from tests.access.admin_visits import FormValues
from tools.knowledge.models import KnowledgeBase

MODELS = "/admin/llm/languagemodel/"
MODEL = {"name": "main", "base_url": "https://models.example/v1", "provider_model": "big"}


@pytest.fixture
def model(tenant):
    model = LanguageModel(tenant=tenant, **MODEL)
    model.set_api_key("sk-old")
    model.save()
    return model


@pytest.fixture
def page(model):
    return f"{MODELS}{model.pk}/change/"


def send(client, path, shown, *, without=(), **typed):
    values = FormValues(shown.text).values | typed
    return client.post(path, {name: value for name, value in values.items() if name not in without})


def key_of(model):
    return Secret.rows.of(model.tenant_id).get(pk=model.secret_id).reveal()


def test_a_key_and_headers_survive_two_refusals_unseen(admin, model, page):
    first = send(admin, page, admin.get(page), name="", api_key="sk-new", extra_headers='{"X-A": "h-new"}')
    second = send(admin, page, first, name="main", extra_body="{")
    for refused in first, second:
        assert refused.context["errors"]
        assert not any(text in refused.text for text in ("sk-old", "sk-new", "h-new"))
    assert key_of(model) == "sk-old"

    assert send(admin, page, second, extra_body="").status_code == 302
    model.refresh_from_db()
    assert (key_of(model), model.extra_headers()) == ("sk-new", {"X-A": "h-new"})


@pytest.mark.parametrize(
    ("change", "stored"), [({"api_key": "sk-newer"}, "sk-newer"), ({"without": ["api_key-kept"]}, "sk-old")]
)
def test_a_kept_key_is_replaced_by_typing_and_dropped_by_its_checkbox(admin, model, page, change, stored):
    refused = send(admin, page, admin.get(page), name="", api_key="sk-new")
    assert send(admin, page, refused, name="main", **change).status_code == 302
    assert key_of(model) == stored


def test_a_kept_key_serves_no_other_member_or_page(admin, browser, staff, model, page):
    refused = send(admin, page, admin.get(page), name="", api_key="sk-new")
    for client, path in [(browser(staff("model:update")), page), (admin, f"{MODELS}add/")]:
        assert "could not be kept" in send(client, path, refused, name="other").text
    assert key_of(model) == "sk-old"


def test_a_secrets_value_and_a_new_members_password_are_kept(admin, tenant):
    path = "/admin/tenancy/secret/add/"
    send(admin, path, admin.post(path, {"name": "", "value": "hush"}), name="crm")
    assert Secret.rows.of(tenant.pk).get(name="crm").reveal() == "hush"

    path, password = "/admin/tenancy/user/add/", "a long phrase"
    refused = admin.post(path, {"username": "owner", "password1": password, "password2": password})
    send(admin, path, refused, username="bo")
    assert User.objects.get(username="bo").check_password(password)


def test_a_refused_upload_says_that_its_files_must_be_chosen_again(admin, tenant):
    base = KnowledgeBase.rows.of(tenant.pk).create(tenant=tenant, name="handbook")
    files = [SimpleUploadedFile("leave.md", text) for text in (b"one", b"two")]
    refused = admin.post(f"/admin/knowledge/knowledgebase/{base.pk}/upload/", {"documents": files})
    assert "No file was uploaded. Choose them all again." in refused.text
    assert not base.documents.exists()
