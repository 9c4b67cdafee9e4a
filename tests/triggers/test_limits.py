import socket
from collections import Counter

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.core.checks import run_checks
from django.core.handlers.asgi import ASGIHandler

from agent_platform.api.body_limit import limit_bodies
from tests.support.runs import at_once
from tests.support.worker import eventually
from tests.triggers.support import deliver, hook, started
from workflows.triggers.webhook import rate_limits

pytestmark = pytest.mark.backend


def test_simultaneous_deliveries_get_exactly_the_limit_and_other_webhooks_their_own(runs):
    runs.publish(hook(rateLimit=3))
    runs.publish(hook(id="other", path="other", rateLimit=3))
    assert [deliver(headers={}).status for _ in range(4)] == [401] * 4

    replies = at_once(*[deliver] * 8)

    assert Counter(reply.status for reply in replies) == {202: 3, 429: 5}
    assert len(started()) == 3
    assert all(1 <= int(each.response["Retry-After"]) <= 60 for each in replies if each.status == 429)
    assert deliver(path="other").status == 202


def test_deliveries_are_taken_again_once_the_window_has_passed(runs, monkeypatch):
    monkeypatch.setattr(rate_limits, "WINDOW_SECONDS", 0.5)
    runs.publish(hook(rateLimit=1))

    eventually(lambda: deliver().status == 429)
    eventually(lambda: deliver().status == 202)


def test_an_address_gets_sixty_refusals_and_its_verified_deliveries_still_pass(runs):
    runs.publish(hook())

    refusals = [deliver(headers={}, path=path) for path in ["orders", "nowhere"] * 31]

    assert [reply.status for reply in refusals] == [401] * 60 + [429] * 2
    assert "Retry-After" in refusals[-1].response
    assert deliver().status == 202
    assert deliver(headers={}, REMOTE_ADDR="192.0.2.9").status == 401


def test_a_forwarding_header_counts_only_from_a_trusted_proxy(db, settings, monkeypatch):
    monkeypatch.setattr(rate_limits, "REFUSALS", 1)
    settings.AGENT_TRUSTED_PROXIES = ["10.0.0.0/8"]

    def status(peer, forwarded):
        return deliver(headers={"X-Forwarded-For": forwarded}, REMOTE_ADDR=peer).status

    assert [status("192.0.2.1", claim) for claim in ("192.0.2.7", "192.0.2.8")] == [401, 429]
    assert [status("10.0.0.1", sender) for sender in ("192.0.2.2", "192.0.2.3", "unknown")] == [401] * 3
    assert status("::ffff:10.0.0.1", "192.0.2.99, 192.0.2.2, 10.0.0.2") == 429


def test_without_its_limiter_a_webhook_takes_nothing_unless_that_is_switched_off(runs, settings):
    runs.publish(hook(rateLimit=1))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        location = f"redis://127.0.0.1:{deaf.getsockname()[1]}/0"
        settings.CACHES = {"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": location}}

        for reply in deliver(), deliver(headers={}), deliver(path="nowhere"):
            assert (reply.status, reply.error) == (503, "WEBHOOK_LIMITER_UNAVAILABLE")
            assert "Retry-After" in reply.response
        assert started() == []

        settings.AGENT_WEBHOOK_RATE_LIMIT = False
        assert [deliver().status, deliver().status, deliver(headers={}).status] == [202, 202, 401]


def test_start_up_warns_of_a_limiter_that_is_off_and_refuses_a_proxy_that_is_no_address(settings):
    assert run_checks() == []

    settings.AGENT_WEBHOOK_RATE_LIMIT = False
    settings.AGENT_TRUSTED_PROXIES = ["10.0.0.0/8", "nginx"]
    warning, error = run_checks()

    assert ("AGENT_WEBHOOK_RATE_LIMIT" in warning.msg, warning.is_serious()) == (True, False)
    assert ("nginx" in error.msg, error.is_serious()) == (True, True)


@pytest.mark.parametrize(
    ("headers", "chunks"),
    [([(b"content-length", b"1048577")], 0), ([(b"content-type", b"multipart/form-data; boundary=b")], 17)],
)
def test_a_body_over_the_limit_is_refused_before_it_has_all_arrived(headers, chunks):
    async def send():
        scope = {"type": "http", "method": "POST", "path": "/agent/webhook/orders", "headers": headers}
        server = ApplicationCommunicator(limit_bodies(ASGIHandler()), scope)
        for _ in range(chunks):
            await server.send_input({"type": "http.request", "body": b"x" * 2**16, "more_body": True})
        return await server.receive_output(30), await server.receive_output(30)

    start, body = async_to_sync(send)()

    assert (start["status"], b"1,048,576" in body["body"]) == (413, True)
