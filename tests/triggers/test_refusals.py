"""A sender may never send again, so the owner hears of each refusal. Strangers raise no notice."""

import pytest

from agent_platform.tenancy.models import Secret
from tests.triggers.support import deliver, from_github, hook, notices, started, switch
from workflows.engine import lifecycle

LARGE = b"[" + b" " * 2**20 + b"]"


def signed(body=b"{}", **more):
    return deliver(body, from_github(body) | {"X-GitHub-Delivery": "d-17"}, **more)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [(LARGE, 413, "1,048,576 bytes"), (b'{"a":', 400, "not valid JSON"), (b"\xff", 400, "not utf-8")],
    ids=["large", "broken", "binary"],
)
def test_a_body_that_is_refused_raises_a_notice_only_if_it_was_signed(runs, body, status, words):
    runs.publish(hook(authType="github"))

    assert deliver(body, from_github(body, secret="guessed")).status in (401, 413)
    assert notices(runs) == []
    assert signed(body).status == status

    [notice] = notices(runs)
    assert (notice["kind"], notice["count"]) == ("TRIGGER_SKIPPED", 1)
    assert (words in notice["message"], "d-17" in notice["message"]) == (True, True)


def test_deliveries_over_the_rate_limit_are_counted_in_one_notice(runs):
    runs.publish(hook(authType="github", rateLimit=1))

    assert [deliver(b"{}", from_github(b"{}")).status for _ in range(3)] == [202, 429, 429]

    [notice] = notices(runs)
    assert (notice["count"], "1 deliveries a minute" in notice["message"]) == (2, True)


def test_a_signed_delivery_to_a_path_that_was_given_up_raises_a_notice(runs):
    first = runs.publish(hook(authType="github"))
    runs.draft(hook(authType="github", path="draft"))
    switch(runs, "disable", first).ok()

    strangers = [
        deliver(b"{}", from_github(b"{}", secret="guessed")),
        signed(path="draft"),
        signed(path="Orders"),
    ]
    assert notices(runs) == []
    assert {reply.response.content for reply in [signed(), *strangers]} == {
        signed(path="none").response.content
    }
    runs.publish(hook(authType="github", path="moved"))
    signed()

    [notice] = notices(runs)
    assert (notice["count"], "/agent/webhook/orders" in notice["message"], started()) == (2, True, [])


def test_a_fault_of_the_server_raises_a_notice(runs, monkeypatch):
    runs.publish(hook(authType="github"))
    monkeypatch.setattr(lifecycle, "start", lambda *_args, **_keywords: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        signed()
    assert "fault of its own" in notices(runs)[0]["message"]


def test_strangers_cannot_repeat_the_notice_of_a_lost_secret(runs, tenant):
    runs.publish(hook())
    Secret.rows.of(tenant.pk).delete()

    assert [deliver(headers={}).status for _ in range(3)] == [401] * 3
    [notice] = notices(runs)
    runs.client.post("/agent/notice/dismiss", id=notice["id"]).ok()
    deliver(headers={})

    assert (notice["count"], notices(runs)) == (1, [])


def test_a_filter_that_cannot_compare_raises_a_notice_unless_the_delivery_is_of_another_kind(runs):
    conditions = [
        {"var": "input.total", "op": "gt", "value": "500"},
        {"var": "input.kind", "op": "eq", "value": "order"},
    ]
    runs.publish(hook(filter=conditions))

    for other in {"kind": "note", "total": "N/A"}, {"kind": "order"}, {"kind": "order", "total": None}:
        assert deliver(other).ok()["filtered"]
    assert notices(runs) == []
    assert "cannot be compared" in deliver({"kind": "order", "total": "N/A"}).ok()["reason"]

    assert started() == []
    assert '$.input.total is "N/A", which gt cannot compare with "500"' in notices(runs)[0]["message"]
