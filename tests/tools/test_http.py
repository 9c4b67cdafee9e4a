import json
import logging
import traceback
from urllib.parse import quote

import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.secrets import store_secret
from tests.support.servers import Answer, Raw, Server
from tools.changes import Rehearsal, Unknown
from tools.gateway import checked_args, resolve

TOKEN = 'tok/en+"42"=='
AUTH = {"secretName": "crm"}


@pytest.fixture
def secret(tenant):
    return store_secret(tenant.pk, "crm", TOKEN, ["127.0.0.1"])


def test_a_get_gives_status_headers_and_parsed_body(run, partner):
    partner.on("GET", "/a", Answer({"n": 10**30}, headers={"X-Page": "2"}))
    result = run("http_get", url=f"{partner.url}/a", headers={"X-Count": 3, "X-Absent": None})
    assert (list(result), result["status"]) == (["status", "headers", "body"], 200)
    assert (result["headers"]["x-page"], result["body"]) == ("2", {"n": 10**30})
    sent = partner.requests[0].headers
    assert (sent["X-Count"], sent["X-Absent"], sent["Idempotency-Key"]) == ("3", None, None)


def test_query_values_stay_values_and_the_urls_own_query_is_kept(run, partner):
    partner.on("GET", "/a", {})
    query = {"q": "a&b=c #张", "id": [1, 2], "on": True, "none": None}
    run("http_get", url=f" {partner.url}/a?sig=x%2Fy+z#top\n", query=query)
    assert partner.requests[0].target.startswith("/a?sig=x%2Fy+z&")
    assert partner.requests[0].query == {"sig": "x/y z", "q": "a&b=c #张", "id": ["1", "2"], "on": "true"}


@pytest.mark.parametrize("value", [{"s": 'a"b\\c\n名\ud800', "l": [1, True, None], "n": 10**30}, [], 0, None])
def test_json_arrives_with_its_types_and_an_idempotency_key(run, partner, value):
    partner.on("POST", "/pay", {})
    run("http_request", method="post", url=f"{partner.url}/pay", json=value)
    [request] = partner.requests
    assert json.dumps(json.loads(request.body)) == json.dumps(value)
    assert request.headers["Content-Type"] == "application/json"
    assert request.headers["Idempotency-Key"] == "step-1"


def test_the_callers_own_content_type_and_key_are_sent(run, partner):
    partner.on("PUT", "/f", {})
    headers = {"Content-Type": "text/csv", "Idempotency-Key": "order-7"}
    run("http_request", method="PUT", url=f"{partner.url}/f", body="名,1", headers=headers)
    [request] = partner.requests
    assert request.body.decode() == "名,1"
    assert {name: request.headers.get_all(name) for name in headers} == {k: [v] for k, v in headers.items()}


def test_an_accepted_write_with_an_unreadable_reply_succeeds_and_says_so(run, partner, settings):
    settings.AGENT_MAX_VALUE_BYTES = 1000
    partner.on("POST", "/pay", Answer(b"x" * 2000, 201))
    result = run("http_request", method="POST", url=f"{partner.url}/pay")
    assert (result["status"], result["body"]) == (201, None)
    assert "1,000 bytes" in result["bodyUnread"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"headers": {"X-A": "1\r\nX-B: 2"}}, "X-A holds a line break"),
        ({"headers": {"X-A": "名"}}, "printable ASCII"),
        ({"headers": {"X-A: 1\nX-B": "2"}}, "not a header name"),
        ({"headers": {"Host": "other"}}, "set by the platform"),
        ({"auth": {**AUTH, "header": "User-Agent"}}, "follows redirects"),
        ({"json": 1, "body": "x"}, "not both"),
        ({"body": "\ud800"}, "surrogate"),
        ({"query": {"a": {"b": 1}}}, "query.a: Must be"),
        ({"method": "PSOT"}, "Did you mean POST"),
    ],
)
def test_a_bad_request_is_explained_and_not_sent(run, partner, args, cause):
    with pytest.raises(PlatformError, match=cause) as caught:
        run("http_request", **{"method": "POST", "url": partner.url, **args})
    assert (caught.value.retryable, caught.value.in_doubt, partner.requests) == (False, False, [])


def test_auth_sends_the_secret_in_the_chosen_header(run, partner, secret):
    partner.on("GET", "/", {})
    run("http_get", url=partner.url, auth=AUTH, headers={"authorization": "stale"})
    run("http_get", url=partner.url, auth={**AUTH, "header": "X-Key", "prefix": ""})
    assert partner.requests[0].headers.get_all("Authorization") == [f"Bearer {TOKEN}"]
    assert partner.requests[1].headers["X-Key"] == TOKEN


def test_a_secret_goes_only_to_its_hosts_and_only_from_its_tenant(run, partner, tenant, outsider):
    store_secret(tenant.pk, "crm", TOKEN, ["crm.example"])
    store_secret(outsider.tenant_id, "theirs", TOKEN, ["127.0.0.1"])
    with pytest.raises(PlatformError, match=r"may not be sent to 127\.0\.0\.1"):
        run("http_get", url=partner.url, auth=AUTH)
    with pytest.raises(PlatformError, match="no secret named"):
        run("http_get", url=partner.url, auth={"secretName": "theirs"})
    assert partner.requests == []


def test_a_secret_follows_a_redirect_within_its_server_and_no_further(run, partner, secret):
    with Server() as other:
        partner.on("GET", "/a", Answer(status=302, headers={"Location": "/b"}))
        partner.on("GET", "/b", Answer(status=302, headers={"Location": f"{other.url}/c"}))
        other.on("GET", "/c", "there")
        assert run("http_get", url=f"{partner.url}/a", auth={**AUTH, "header": "X-Key"})["body"] == "there"
    assert [TOKEN in str(request.headers) for request in partner.requests + other.requests] == [
        True,
        True,
        False,
    ]


def test_an_echoed_secret_is_masked_in_the_result(run, partner, secret, caplog):
    caplog.set_level(logging.DEBUG)
    body = {TOKEN: [f"Bearer {TOKEN}", quote(TOKEN, safe=""), json.dumps(TOKEN)]}
    partner.on("GET", "/", Answer(body, headers={"X-Seen": TOKEN}))
    result = run("http_get", url=partner.url, auth=AUTH)
    assert result["body"] == {"[secret]": ["Bearer [secret]", "[secret]", '"[secret]"']}
    assert result["headers"]["x-seen"] == "[secret]"
    assert "tok/en" not in caplog.text


@pytest.mark.parametrize(
    "answer",
    [
        Answer({"error": f"bad key {TOKEN}"}, 401),
        Answer(b"x" * 492 + TOKEN.encode(), 500),
        Raw(b"HTTP/1.1 200 OK\r\n" + TOKEN.encode() + b"\r\n\r\n"),
    ],
)
def test_an_echoed_secret_is_masked_in_an_error(run, partner, secret, answer):
    partner.on("GET", "/", answer)
    with pytest.raises(PlatformError, match=r"\[secret\]") as caught:
        run("http_get", url=partner.url, auth=AUTH)
    assert "tok/en" not in "".join(traceback.format_exception(caught.value))


def test_a_request_describes_itself_with_credentials_masked_and_values_unknown(owner):
    request, late = resolve(owner.tenant_id, "http_request"), Unknown("{{x}}")

    def describe(**args):
        return request.describe(Rehearsal(owner.identity()), checked_args(request, args))

    plain = {"Idempotency-Key": "7", "X-Author": late}
    hidden = ["Authorization", "X-Api-Key", "cookie", "X-Auth-Token"]
    headers, url = plain | dict.fromkeys(hidden, TOKEN), "https://a:b@x.example/pay?id=1&api_key=k"
    change = describe(method="post", url=url, headers=headers, query={"sig": "k"}, json=None, auth=AUTH)
    assert str(change.summary) == "Send POST to https://[secret]@x.example/pay"
    assert change.detail_json == {
        "method": "POST",
        "url": "https://[secret]@x.example/pay?id=1&api_key=[secret]",
        "query": {"sig": "[secret]"},
        "headers": plain | dict.fromkeys(hidden, "[secret]"),
        "auth": AUTH,
        "json": None,
    }
    change = describe(method=late, url=late, headers=late, query={"id": [late]}, body=late)
    assert (change.target, change.detail_json["headers"], change.detail_json["body"]) == ("{{x}}", late, late)
    assert isinstance(change.detail_json["url"], Unknown)
