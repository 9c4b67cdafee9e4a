import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import Secret
from agent_platform.tenancy.secrets import find_secret, store_secret

ADD = "/admin/tenancy/secret/add/"


def test_a_value_is_encrypted_at_rest_and_replaced_by_name(tenant):
    store_secret(tenant.pk, "crm", "first")
    store_secret(tenant.pk, "crm", "pässword-2")
    assert find_secret(tenant.pk, "crm").reveal() == "pässword-2"
    (stored,) = Secret.rows.of(tenant.pk).values()
    assert "ssword" not in str(stored)


def test_names_that_differ_in_case_or_accent_are_different_secrets(tenant):
    names = ["key", "KEY", "kéy"]
    for name in names:
        store_secret(tenant.pk, name, name)
    assert [find_secret(tenant.pk, name).reveal() for name in names] == names


@pytest.mark.parametrize("name", ["Crm", "crm ", "", "\ud800", "theirs"], ids=ascii)
def test_only_the_exact_name_in_the_own_tenant_is_found(tenant, outsider, name):
    store_secret(tenant.pk, "crm", "x")
    store_secret(outsider.tenant_id, "theirs", "x")
    with pytest.raises(PlatformError) as raised:
        find_secret(tenant.pk, name)
    assert raised.value.code == "SECRET_NOT_FOUND"


def test_after_a_change_of_key_a_secret_is_readable_only_through_the_fallback(tenant, settings):
    secret = store_secret(tenant.pk, "crm", "x")
    old, settings.SECRET_KEY = settings.SECRET_KEY, "another key"
    with pytest.raises(PlatformError, match=r"crm.*SECRET_KEY_FALLBACKS"):
        secret.reveal()
    settings.SECRET_KEY_FALLBACKS = [old]
    assert secret.reveal() == "x"


def test_a_secret_allows_its_hosts_and_no_others(tenant):
    secret = store_secret(tenant.pk, "crm", "x", ["API.example.com", "[::1]"])
    assert all(map(secret.allows, ["api.example.com", "api.example.com.", "::1"]))
    assert not any(map(secret.allows, ["example.com", "x.api.example.com", "api.example.com.test", ""]))
    assert not store_secret(tenant.pk, "bare", "x").allows("api.example.com")


def test_the_admin_stores_a_value_and_never_shows_it(browser, owner):
    client = browser(owner)
    client.post(ADD, {"name": "crm", "value": "s3cret-value", "hosts": "a.example.com\r\nb.example.com"})
    secret = find_secret(owner.tenant_id, "crm")
    assert (secret.reveal(), secret.hosts) == ("s3cret-value", ["a.example.com", "b.example.com"])
    pages = [client.get(f"/admin/tenancy/secret/{url}") for url in ("", f"{secret.pk}/change/")]
    pages += [client.get(f"/admin/tenancy/secret/{secret.pk}/history/")]
    pages += [client.post(ADD, {"name": "crm", "value": "s3cret-value"})]
    for page in pages:
        assert page.status_code == 200
        assert "s3cret-value" not in page.text
        assert secret.encrypted_value not in page.text


@pytest.mark.parametrize("host", ["https://api.example.com/v1", "api.example.com:8443", "*.example.com"])
def test_what_is_not_a_host_is_refused_in_the_form(browser, owner, host):
    assert "is not a host" in browser(owner).post(ADD, {"name": "crm", "value": "x", "hosts": host}).text


def test_a_host_can_be_removed_without_the_value_but_added_only_with_it(browser, owner):
    secret = store_secret(owner.tenant_id, "crm", "kept", ["a.example.com", "b.example.com"])
    url, client = f"/admin/tenancy/secret/{secret.pk}/change/", browser(owner)
    assert "enter the value again" in client.post(url, {"name": "crm", "hosts": "c.example.com"}).text
    client.post(url, {"name": "crm", "hosts": "a.example.com"})
    secret.refresh_from_db()
    assert (secret.reveal(), secret.hosts) == ("kept", ["a.example.com"])


@pytest.mark.parametrize("listed", ["Straße.example", "xn--strae-oqa.example"])
def test_an_international_host_is_allowed_in_either_spelling_and_its_lookalike_is_not(tenant, listed):
    secret = store_secret(tenant.pk, "crm", "x", [listed])
    hosts = ["straße.example", "xn--strae-oqa.example", "strasse.example"]
    assert [secret.allows(host) for host in hosts] == [True, True, False]
