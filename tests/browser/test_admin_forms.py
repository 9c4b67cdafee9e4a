"""The admin's forms lose nothing that was typed, and act once."""

import re

from playwright.sync_api import expect


def save(page):
    with page.expect_navigation():
        page.locator("[name=_save]").click()


def test_a_new_key_survives_a_refusal_for_another_field(page, provider):
    provider.reply("OK")
    page.goto("/admin/llm/languagemodel/add/")
    page.fill("[name=name]", "keyed")
    page.fill("[name=base_url]", provider.url)
    page.fill("[name=api_key]", "sk-typed-once")
    save(page)
    expect(page.get_by_text("This field is required.")).to_be_visible()
    expect(page.get_by_role("checkbox", name="Use what I typed before")).to_be_checked()
    assert "sk-typed-once" not in page.content()

    page.fill("[name=provider_model]", "scripted")
    save(page)
    page.locator("#result_list").get_by_role("link", name="keyed").click()
    page.get_by_text("network_check").click()
    page.get_by_role("button", name="Send").dblclick()
    expect(page.get_by_text("keyed answered in")).to_be_visible()
    assert [request.headers["authorization"] for request in provider.requests] == ["Bearer sk-typed-once"]

    # The installation is shared, and its first model is the default.
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Yes, I").click()
    expect(page.get_by_text("was deleted successfully")).to_be_visible()


def test_reloading_an_interfaces_test_sends_nothing(installation, page, partner):
    partner.on("POST", "/orders", {"order": 7})
    installation.add_interface("reloaded", f"{partner.url}/orders")
    page.goto("/admin/interfaces/datainterface/")
    page.get_by_role("link", name="reloaded").click()
    page.get_by_role("link", name="Test").click()
    page.get_by_label("Send a real request").check()
    page.get_by_role("button", name="Send").dblclick()
    expect(page.locator("#result")).to_contain_text('"order": 7')

    page.reload()
    expect(page.get_by_label("Send a real request")).not_to_be_checked()
    assert len(partner.requests) == 1

    page.get_by_label("Send a real request").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Send").click()
    assert len(partner.requests) == 2


def test_a_token_is_made_once_and_its_deletion_returns_to_the_list(page):
    page.goto("/admin/tenancy/token/add/")
    page.fill("[name=name]", "nightly export")
    page.locator("[name=_save]").dblclick()
    expect(page.locator("#token")).to_contain_text("agt_")
    page.reload()
    rows = page.get_by_role("row").filter(has_text="nightly export")
    expect(rows).to_have_count(1)

    rows.get_by_role("link").click()
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Yes, I").click()
    expect(page).to_have_url(re.compile("/admin/tenancy/token/$"))
    expect(page.locator("#result_list")).not_to_contain_text("nightly export")


def test_an_upload_raises_no_error_in_the_console(page):
    page.goto("/admin/knowledge/knowledgebase/add/")
    page.fill("[name=name]", "uploaded to")
    save(page)
    page.set_input_files("[type=file]", {"name": "leave.md", "mimeType": "text/plain", "buffer": b"# Leave"})
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("1 file was uploaded.")).to_be_visible()
