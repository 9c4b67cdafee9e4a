"""The test client hides what a real server does with headers and with large bodies."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support.runs import Run
from tests.system.remote import TIMEOUT_SECONDS
from tests.triggers.support import SECRET, TOKEN, from_github, hook, notices


def post(installation, path, headers, body=b"{}", length=None):
    with closing(HTTPConnection(urlsplit(installation.url).netloc, timeout=TIMEOUT_SECONDS)) as connection:
        connection.putrequest("POST", f"/agent/webhook/{path}")
        for name, value in [*headers, ("Content-Length", length or len(body))]:
            connection.putheader(name, value)
        connection.endheaders(body)
        reply = connection.getresponse()
        return reply.status, json.load(reply)


def test_headers_arrive_as_they_were_sent_and_an_underscore_passes_for_no_hyphen(installation):
    installation.runs.publish(hook(id="shop", path="shop", headersVar="headers"))
    sent = [
        ("shop_id", "7"),
        ("Shop-Id", "8"),
        ("X-Tag", "a"),
        ("X-Tag", "b"),
        ("api_key", "k"),
        ("x_auth", "k"),
    ]
    sent += [("X-Name", "名".encode()), ("X-City", b"K\xf6ln"), ("idempotency_key", "1"), *TOKEN.items()]

    first, second = (post(installation, "shop", sent)[1]["data"]["executionId"] for _ in range(2))

    headers = Run(installation.admin, first).state["headers"]
    expected = {"shop_id": "7", "shop-id": "8", "x-tag": "a,b", "x-name": "名", "x-city": "Köln"}
    assert expected.items() <= headers.items()
    assert ("k" in headers.values(), first == second) == (False, False)
    assert post(installation, "shop", [("X_Webhook_Token", SECRET)])[0] == 401


def test_a_body_over_the_limit_raises_a_notice_only_if_its_sender_is_proven(installation):
    installation.runs.publish(hook(id="hub", path="hub", authType="github"))
    installation.runs.publish(hook(id="plain", path="plain"))
    large = b" " * 3 * 2**20

    def told():
        found = notices(installation.runs)
        return {each["workflowCode"]: each["count"] for each in found if "1,048,576" in each["message"]}

    replies = [
        post(installation, "hub", from_github(large, secret="guessed").items(), large),
        post(installation, "hub", from_github(b"").items(), b"", length=2**30),
        post(installation, "plain", [("X-Webhook-Token", "guessed")], b"", length=len(large)),
    ]
    assert told() == {}
    replies += [
        post(installation, "hub", from_github(large).items(), large),
        post(installation, "plain", TOKEN.items(), b"", length=2**30),
    ]

    assert {(status, "1,048,576" in reply["msg"]) for status, reply in replies} == {(413, True)}
    assert told() == {"hub": 1, "plain": 1}
