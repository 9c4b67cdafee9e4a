"""Adding and changing models, by command and in the admin."""

import json
from io import StringIO
from time import monotonic

import pytest
from django.core.management import CommandError, call_command

from agent_platform.errors import PlatformError
from agent_platform.llm.models import LanguageModel, UsageLog
from agent_platform.tenancy.models import Secret
from tests.llm.support import failure
from tests.support.provider import Stream
from tests.support.servers import Answer
from tools.gateway import Gateway

KEY = "sk-0123456789abcdef"
PAGES = "/admin/llm/languagemodel/"


@pytest.fixture
def add_model(tenant, provider, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)

    def run(*options, url=provider.url):
        call_command(
            "add_model", "--tenant=acme", f"--base-url={url}", "--model=m", *options, stdout=StringIO()
        )
        return LanguageModel.rows.of(tenant.pk).get()

    return run


def save(browser, model, **fields):
    form = {
        "name": "m",
        "kind": "chat",
        "base_url": model and model.base_url,
        "provider_model": "m",
        "sort_order": 0,
        "enabled": "on",
        "token_limit_parameter": "max_tokens",
        "json_mode": "prompt",
        "embedding_batch_size": 10,
    }
    page = browser.post(f"{PAGES}{model.pk}/change/" if model else f"{PAGES}add/", form | fields)
    return "" if page.status_code == 302 else str(page.context["errors"])


def press_test(browser, model):
    return browser.post(f"{PAGES}{model.pk}/test/", {"_form_submitted": "on"}, follow=True)


def test_the_operators_url_is_trusted_until_it_is_changed_in_the_admin(
    add_model, browser, ask, provider, settings
):
    settings.AGENT_OUTBOUND_ALLOW = []
    model = add_model()
    provider.reply("hello")
    assert save(browser, model, sort_order=5) == ""
    assert ask().text == "hello"
    assert save(browser, model, base_url=f"{provider.url}/other") == ""
    with pytest.raises(PlatformError, match="AGENT_OUTBOUND_ALLOW"):
        ask()
    assert len(provider.requests) == 1


def test_a_url_typed_into_the_admin_is_guarded(browser, ask, provider, settings):
    settings.AGENT_OUTBOUND_ALLOW = []
    assert save(browser, None, base_url=provider.url, trusted_url=provider.url) == ""
    with pytest.raises(PlatformError, match="AGENT_OUTBOUND_ALLOW"):
        ask()


def test_a_models_key_is_a_secret_that_no_tool_can_send(add_model, owner, provider):
    model = add_model("--api-key-env=MODEL_KEY")
    assert model.secret.reveal() == KEY
    args = {"url": provider.url, "auth": {"secretName": model.secret.name}}
    with pytest.raises(PlatformError, match="may not be sent"):
        Gateway(owner.pk, owner.tenant_id).call(
            "http_get", args, idempotency_key="k", deadline=monotonic() + 30
        )


def test_running_the_command_again_updates_the_model(add_model, provider):
    first = add_model()
    second = add_model("--api-key-env=MODEL_KEY", url=f"{provider.url}/new")
    assert (second.pk, second.base_url, second.trusted) == (first.pk, f"{provider.url}/new", True)
    with pytest.raises(CommandError, match="key for another URL"):
        add_model()


def test_running_the_command_again_keeps_the_kind_unless_it_is_given(add_model):
    kinds = [add_model(*options).kind for options in ([], ["--kind=embedding"], [], ["--kind=chat"])]
    assert kinds == ["chat", "embedding", "embedding", "chat"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--base-url=localhost:11434", "--base-url: The URL must start with http"),
        ("--base-url=http://llm.test/v1/chat/completions", "before /chat/completions"),
        ("--api-key-env=NO_SUCH_VARIABLE", "NO_SUCH_VARIABLE is empty"),
        ("--header=X-Team", "NAME: VALUE"),
        ("--header=Host: llm.test", "set by the platform"),
        ("--header-env=api-key", "NAME=VAR"),
        ("--tenant=acne", "Did you mean acme"),
    ],
)
def test_a_mistaken_command_says_why_and_adds_nothing(add_model, tenant, option, cause):
    with pytest.raises(CommandError, match=cause):
        add_model(option)
    assert not LanguageModel.rows.of(tenant.pk).exists()


def test_a_key_is_never_shown_and_does_not_follow_a_new_url(browser, tenant, provider):
    assert save(browser, None, base_url=provider.url, api_key=KEY) == ""
    model = LanguageModel.rows.of(tenant.pk).get()
    assert model.secret.reveal() == KEY
    assert KEY not in browser.get(f"{PAGES}{model.pk}/change/").text
    assert "enter the key again" in save(browser, model, base_url="https://llm.test/v1")
    assert save(browser, model, base_url="https://llm.test/v1", remove_key="on") == ""
    assert not Secret.rows.of(tenant.pk).exists()


def test_deleting_a_model_deletes_its_key_and_keeps_its_usage(add_model, browser, ask, provider, tenant):
    model = add_model("--api-key-env=MODEL_KEY")
    provider.reply("hello")
    ask()
    browser.post(PAGES, {"action": "delete_selected", "_selected_action": model.pk, "post": "yes"})
    assert not Secret.rows.of(tenant.pk).exists()
    assert UsageLog.rows.of(tenant.pk).get().model_name == "m"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "scripted"}, "already exists"),
        ({"extra_body": "[1]"}, "JSON object"),
        ({"extra_body": '{"stream": true}'}, "sets stream itself"),
        ({"extra_body": '{"top_p": NaN}'}, "JSON"),
        ({"extra_headers": "X-Team: sales"}, "JSON object"),
        ({"extra_headers": '{"X-Team": 1}'}, "JSON object"),
        ({"extra_headers": '{"X-Team": "a\\nb"}'}, "line break"),
        ({"api_key": "sk-…"}, "printable ASCII"),
    ],
)
def test_a_mistaken_form_says_why(browser, model, fields, cause):
    assert cause in save(browser, None, base_url=model.base_url, **fields)


def test_the_test_button_reports_the_answer_or_the_failure(browser, model, provider):
    provider.reply("<b>OK</b>", Answer(status=401))
    assert f"{PAGES}{model.pk}/test/" in browser.get(f"{PAGES}{model.pk}/change/").text
    assert "&lt;b&gt;OK" in press_test(browser, model).text
    assert "Check the API key" in press_test(browser, model).text
    assert [row.scene for row in UsageLog.rows.of(model.tenant_id)] == ["test", "test"]


def test_the_test_button_tries_an_embedding_model_too(browser, embedding_model):
    assert "a vector of 64 dimensions" in press_test(browser, embedding_model).text


def test_viewing_a_model_is_not_enough_to_test_it(client, teammate, model, provider):
    teammate.is_staff, teammate.permissions = True, ["agent:model:query"]
    teammate.save()
    client.force_login(teammate)
    assert client.get(f"{PAGES}{model.pk}/change/").status_code == 200
    assert (press_test(client, model).status_code, provider.requests) == (403, [])


def test_usage_is_read_only_and_neither_it_nor_a_model_shows_to_another_tenant(
    browser, ask, model, provider, outsider
):
    provider.reply("hello")
    ask()
    page = f"/admin/llm/usagelog/{UsageLog.rows.of(model.tenant_id).get().pk}/"
    assert "triage" in browser.get("/admin/llm/usagelog/").text
    assert "triage" in browser.get(f"{page}change/").text
    assert [browser.post(f"{page}{verb}/").status_code for verb in ["change", "delete"]] == [403, 403]
    browser.force_login(outsider)
    assert "triage" not in browser.get("/admin/llm/usagelog/").text
    assert [browser.get(f"{page}change/").status_code, press_test(browser, model).status_code] == [404, 404]


GATEWAY = "gw-fedcba9876543210"


def test_extra_headers_are_sent_to_their_model_alone_and_never_shown(browser, tenant, ask, provider, model):
    headers = json.dumps({"Helicone-Auth": f"Bearer {GATEWAY}", "X-Title": "Acme Purchasing Desk"})
    refused = browser.post(f"{PAGES}add/", {"extra_headers": headers})
    assert save(browser, None, base_url=provider.url, extra_headers=headers) == ""
    added = LanguageModel.rows.of(tenant.pk).get(name="m")
    assert save(browser, added, sort_order=5) == ""
    assert GATEWAY not in refused.text + browser.get(f"{PAGES}{added.pk}/change/").text

    echo = Stream("Acme Purchasing Desk: ", GATEWAY[:5], GATEWAY[5:])
    provider.reply(echo, Answer({"error": f"Bad token {GATEWAY}"}, 401), "hello")
    heard = []
    ask(model="m", on_delta=lambda kind, text: heard.append(text))
    assert "".join(heard) == "Acme Purchasing Desk: [secret]"
    assert "Bad token [secret]" in failure(ask, model="m").message
    ask(model="scripted")
    sent = [request.headers.get("helicone-auth") for request in provider.requests]
    assert sent == [f"Bearer {GATEWAY}", f"Bearer {GATEWAY}", None]


def test_extra_headers_do_not_follow_a_new_url_and_go_with_their_model(add_model, browser, tenant, provider):
    model = add_model("--header=X-Team: sales")
    with pytest.raises(CommandError, match="headers for another URL"):
        add_model(url=f"{provider.url}/new")
    assert "enter the headers again" in save(browser, model, base_url="https://llm.test/v1")
    assert save(browser, model, base_url="https://llm.test/v1", remove_headers="on") == ""
    assert not Secret.rows.of(tenant.pk).exists()

    add_model("--header=X-Team: sales")
    browser.post(f"{PAGES}{model.pk}/delete/", {"post": "yes"})
    assert not Secret.rows.of(tenant.pk).exists()


def test_the_command_takes_a_headers_value_from_the_environment(add_model, vectors, provider, tenant):
    add_model("--kind=embedding", "--header=X-Team: a:b", "--header-env=api-key=MODEL_KEY")
    add_model()
    vectors()
    sent = provider.requests[0].headers
    assert (sent["x-team"], sent["api-key"], "authorization" in sent) == ("a:b", KEY, False)
    assert Secret.rows.of(tenant.pk).get().hosts == []
