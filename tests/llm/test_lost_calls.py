"""Calls whose end is never seen are counted by estimate."""

import pytest

from agent_platform.celery import app
from agent_platform.llm import tasks
from agent_platform.llm.models import Quota
from agent_platform.llm.quotas import use_of
from agent_platform.llm.signals import usage_logged
from tests.llm.support import failure, logged, price
from tests.support.provider import Stream
from tests.support.runs import meanwhile
from tests.support.servers import Hang


@pytest.fixture
def quota(tenant):
    return Quota.rows.of(tenant.pk).create(tenant=tenant, token_limit=10_000)


def test_a_long_reply_is_counted_as_it_arrives_and_settled_by_the_providers_count(
    ask, model, provider, quota
):
    price(model, 1, 1)
    provider.reply(Stream("a" * 4000, " end"))
    seen = []
    ask(on_delta=lambda _kind, _piece: seen.append((use_of(quota).tokens, *logged(model, "outcome"))))
    assert seen[-1] == (1004, "RUNNING")
    assert logged(model, "outcome", "total_tokens", "source") == [("SUCCESS", 5, "PROVIDER")]
    assert (use_of(quota).tokens, use_of(quota).cost * 10**6, use_of(quota).unpriced_calls) == (5, 5, 0)


def test_a_call_that_outlives_its_deadline_is_closed_and_reported_once(ask, model, provider, quota, later):
    heard = []

    def hear(row, **_signal):
        heard.append((row.error_code, row.total_tokens))

    usage_logged.connect(hear)
    provider.reply(hang := Hang("two words"))
    with meanwhile(ask):
        hang.wait()
        tasks.close_lost_calls()
        assert logged(model, "outcome") == ["RUNNING"]
        later(minutes=2)
        tasks.close_lost_calls()
        assert logged(model, "outcome", "source") == [("FAILURE", "ESTIMATED")]
        hang.release()
    assert (heard, use_of(quota).tokens) == ([("MODEL_CALL_INTERRUPTED", 4)], 5)
    assert tasks.close_lost_calls.name in app.conf.beat_schedule


def test_a_request_that_is_given_up_while_the_server_works_on_it_counts(ask, model, provider, quota):
    provider.reply(Hang())
    assert failure(ask, seconds=1).usage.total_tokens == use_of(quota).tokens == 4
