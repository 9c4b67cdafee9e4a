import pytest

from agent_platform.llm import failover
from tests.llm.support import add, failure, logged
from tests.support.provider import Completion, outage
from tests.support.servers import Answer, Hang, Raw, Reset


@pytest.fixture
def spare(model):
    add(model, "off", enabled=False)
    return add(model, "spare")


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(failover, "sleep", (asked := []).append)
    return asked


def test_a_passing_failure_is_retried_and_each_request_is_a_row(ask, model, spare, provider):
    passing = [Reset(), Answer(status=408), Answer(status=429), Answer(status=500), Answer({"error": "busy"})]
    for answer in passing:
        provider.reply(answer, "ok")
        assert ask().usage.model_id == model.pk
    assert logged(model, "outcome") == ["FAILURE", "SUCCESS"] * len(passing)
    assert sum(logged(model, "total_tokens")) == provider.total_tokens


def test_half_an_answer_that_ends_in_an_error_is_charged_and_asked_again(ask, model, provider):
    provider.reply(Completion("Refund 1", "error"), "Refund 10")
    assert ask().text == "Refund 10"
    assert sum(logged(model, "total_tokens")) == provider.total_tokens


def test_with_no_credit_the_next_model_takes_over_after_three_requests(ask, model, spare, provider):
    for answer in [Answer({"error": {"code": "insufficient_quota"}}, 429), Answer(status=402)]:
        provider.reply(answer, answer, answer, "ok")
        assert ask().usage.model_id == spare.pk
    assert [chat["model"] for chat in provider.chats] == (["scripted-1"] * 3 + ["spare"]) * 2
    assert logged(model, "model_name") == (["scripted"] * 3 + ["spare"]) * 2


def test_when_all_are_down_the_error_names_each_and_a_named_model_stands_alone(ask, spare, provider):
    provider.reply(*outage(503), *outage(429), *outage(), "unasked")
    error = failure(ask)
    assert error.retryable
    assert ["Model scripted: " in error.message, "503" in error.message, "Model spare: " in str(error)] == [
        True
    ] * 3
    assert "spare" not in failure(ask, model="scripted").message
    assert len(provider.requests) == 9


def test_what_waiting_cannot_mend_is_one_request(ask, spare, provider):
    lasting = [Answer(status=400), Answer(status=401), "", Completion("cut", "length"), "no JSON"]
    for count, answer in enumerate(lasting, 1):
        provider.reply(answer)
        failure(ask, output_schema={"type": "object"})
        assert len(provider.requests) == count


def test_pauses_grow_and_heed_retry_after(ask, model, provider, pauses, monkeypatch, at):
    at("2030-01-01 00:00")
    monkeypatch.setattr(failover, "BACKOFF_SECONDS", [1, 4])
    for first, second in [("7", "Tue, 01 Jan 2030 00:00:09 GMT"), ("soon", "nan")]:
        provider.reply(*(Answer(status=429, headers={"Retry-After": each}) for each in (first, second)), "ok")
        ask()
    assert pauses[:2] == [7, 9]
    assert 0.5 <= pauses[2] <= 1 < 2 <= pauses[3] <= 4


def test_a_retry_after_that_is_too_long_goes_to_the_next_model_at_once(ask, spare, provider, pauses):
    for wait, seconds in [("20", 30), ("600", 3600), ("inf", 30)]:
        provider.reply(Answer(status=429, headers={"Retry-After": wait}), "ok")
        assert ask(seconds=seconds).usage.model_id == spare.pk
    assert pauses == []


@pytest.mark.parametrize("answer", [Hang, lambda: Raw(b"HTTP/1.1 200 OK\r\n\r\n", drip=b" ")])
def test_a_model_that_hangs_or_drips_costs_one_request_and_leaves_time(ask, model, spare, provider, answer):
    provider.reply(answer(), "ok")
    assert ask(seconds=3).text == "ok"
    assert logged(model, "model_name", "outcome") == [("scripted", "FAILURE"), ("spare", "SUCCESS")]
