import logging
import traceback

import pytest
from django.db import connection, connections

from agent_platform.llm import failover
from agent_platform.llm.calls import Usage
from agent_platform.llm.models import UsageLog
from agent_platform.llm.signals import usage_logged
from agent_platform.tenancy.models import AgentConfig
from tests.llm.support import KEY, add, change, failure, logged
from tests.support.provider import Completion
from tests.support.servers import Answer, Hang, Raw, Reset


@pytest.fixture
def receiver():
    connected = []
    yield lambda function: (connected.append(function), usage_logged.connect(function))
    for function in connected:
        usage_logged.disconnect(function)


def test_a_call_gives_the_answer_and_logs_who_used_what(ask, model, provider, owner):
    provider.reply("two words")
    reply = ask()
    assert (reply.text, reply.reasoning) == ("two words", "")
    assert reply.usage == Usage(model.pk, 3, 2, provider.total_tokens, "PROVIDER")
    row = UsageLog.rows.of(owner.tenant_id).get()
    assert (row.user_id, row.scene, row.workflow_code, row.execution_id) == (owner.pk, "node", "triage", 7)
    assert (row.model_id, row.model_name, row.total_tokens, row.outcome) == (
        model.pk,
        "scripted",
        5,
        "SUCCESS",
    )


def test_only_what_is_set_is_sent_in_the_models_own_dialect(ask, model, provider):
    provider.reply(lambda request: "ok")
    ask("名\0\ud800")
    ask(temperature=0, max_tokens=9)
    change(
        model,
        accepts_temperature=False,
        token_limit_parameter="max_completion_tokens",
        extra_body={"seed": 1},
    )
    ask(temperature=0, max_tokens=9)
    plain, tuned, dialect = (request.json for request in provider.requests)
    assert plain == {"model": "scripted-1", "messages": [{"role": "user", "content": "名\0\ud800"}]}
    assert provider.requests[0].headers["Content-Type"] == "application/json"
    assert {key: tuned[key] for key in tuned.keys() - plain} == {"temperature": 0, "max_tokens": 9}
    assert {key: dialect[key] for key in dialect.keys() - plain} == {"seed": 1, "max_completion_tokens": 9}


def test_a_server_gets_its_models_key_and_nothing_of_anyone_elses(ask, model, provider, monkeypatch):
    for name in ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"]:
        monkeypatch.setenv(name, "operators")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Own: operators\nAuthorization: operators")
    keyed = add(model, "keyed")
    keyed.set_api_key(KEY + "\n")
    keyed.save()
    provider.reply(Answer({"choices": [{"message": {"content": "a"}}]}, headers={"Set-Cookie": "s=1"}), "b")
    ask(model="keyed")
    ask()
    first, second = (request.headers for request in provider.requests)
    assert first["Authorization"] == f"Bearer {KEY}"
    assert (second["Authorization"], second["Cookie"]) == (None, None)
    assert "operators" not in f"{first}{second}"


def test_an_echoed_key_is_masked(ask, model, provider, caplog):
    caplog.set_level(logging.DEBUG)
    model.set_api_key(KEY)
    model.save()
    provider.reply(f"you sent {KEY}", Answer({"error": {"message": f"Incorrect key {KEY}"}}, 401))
    assert ask().text == "you sent [secret]"
    error = failure(ask)
    assert "Incorrect key [secret]" in error.message
    assert KEY not in "".join(traceback.format_exception(error)) + caplog.text


def test_the_default_is_the_first_enabled_chat_model_and_others_go_by_name_or_id(ask, model, provider):
    add(model, "off", sort_order=-3, enabled=False)
    add(model, "vectors", sort_order=-2, kind="embedding")
    add(model, "first", sort_order=-1)
    provider.reply(lambda request: request.json["model"])
    assert ask().text == "first"
    assert {ask(model=wanted).text for wanted in ["scripted", model.pk, str(model.pk)]} == {"scripted-1"}
    assert failure(ask, model="off").code == "MODEL_DISABLED"
    assert "Did you mean first?" in failure(ask, model="frist").message


def test_another_tenants_model_is_not_there(ask, model, outsider):
    theirs = add(model, "theirs", tenant=outsider.tenant)
    assert failure(ask, model=theirs.pk).code == "MODEL_NOT_FOUND"


def test_with_no_model_the_error_says_how_to_add_one(ask):
    error = failure(ask)
    assert (error.code, "add_model" in error.message) == ("MODEL_NOT_CONFIGURED", True)


def test_a_tenant_that_is_switched_off_calls_no_model(ask, model, provider):
    AgentConfig.rows.of(model.tenant_id).update(enabled=False)
    assert (failure(ask).code, provider.requests) == ("AGENT_DISABLED", [])


FAILURES = [
    (Completion("cut", "length"), "MODEL_REPLY_TRUNCATED", "at 9 tokens", False, 4),
    (Completion(None, "length"), "MODEL_REPLY_TRUNCATED", "maxTokens", False, 3),
    (Completion(" "), "MODEL_REPLY_EMPTY", "empty", True, 3),
    (Completion("<think>hm"), "MODEL_REPLY_EMPTY", "reasoning and no answer", True, 4),
    (Completion(None, "content_filter"), "MODEL_REFUSED", "declined", False, 3),
    (Answer(b"<html>Welcome"), "MODEL_REPLY_INVALID", "base URL", False, 0),
    (Answer({"error": {"message": "overloaded"}}), "MODEL_CALL_FAILED", "overloaded", True, 0),
    (Answer(status=401), "MODEL_CALL_FAILED", "Check the API key", False, 0),
    (Answer(status=402), "MODEL_CALL_FAILED", "no credit", False, 0),
    (Answer(status=429), "MODEL_CALL_FAILED", "429", True, 0),
    (Answer(b"[" * 5000, status=503), "MODEL_CALL_FAILED", "503", True, 0),
    (Answer(status=307, headers={"Location": "/v2"}), "MODEL_CALL_FAILED", "Redirects", False, 0),
    (Answer(status=307, headers={"Location": "http://["}), "MODEL_CALL_FAILED", "307", False, 0),
    (Answer(b"x" * 10_001), "LIMIT_EXCEEDED", "10,000 bytes", False, 0),
    (Reset(), "MODEL_NO_ANSWER", "no answer", True, 0),
]


def test_each_failure_names_its_cause_and_is_one_usage_row(ask, model, provider, settings, monkeypatch):
    settings.AGENT_MAX_VALUE_BYTES = 10_000
    monkeypatch.setattr(failover, "BACKOFF_SECONDS", [])
    for answer, code, cause, retryable, tokens in FAILURES:
        provider.reply(answer)
        error = failure(ask, max_tokens=9)
        assert (error.code, error.retryable, error.in_doubt) == (code, retryable, False), answer
        assert error.message.startswith("Model scripted: ")
        assert cause in error.message
        assert (error.usage and error.usage.total_tokens) == (tokens or None), answer
    rows = [("FAILURE", code, tokens, model.pk) for _answer, code, _cause, _retryable, tokens in FAILURES]
    assert logged(model, "outcome", "error_code", "total_tokens", "model_id") == rows
    assert len(provider.requests) == len(FAILURES)


@pytest.mark.parametrize("answer", [Hang, lambda: Raw(b"HTTP/1.1 200 OK\r\n\r\n", drip=b" ")])
def test_the_deadline_is_for_the_whole_call(ask, model, provider, answer):
    provider.reply(answer())
    error = failure(ask, seconds=0.5)
    assert ("the time ran out" in error.message, error.retryable, error.in_doubt) == (True, True, False)


def test_a_server_that_is_down_may_come_back(ask, model, closed_url):
    change(model, base_url=closed_url)
    error = failure(ask)
    assert (error.code, error.retryable) == ("MODEL_UNREACHABLE", True)


def test_the_row_and_its_signal_share_a_transaction_and_the_request_has_none(ask, model, provider, receiver):
    own, heard = connections["default"], []
    receiver(lambda row, **_: heard.append((row.pk, connection.in_atomic_block)))
    provider.reply(lambda request: f"in a transaction: {own.in_atomic_block}")
    assert ask().text == "in a transaction: False"
    assert heard == [(UsageLog.rows.of(model.tenant_id).get().pk, True)]


def test_a_failed_log_write_is_logged_and_the_call_stands(ask, model, provider, receiver, caplog):
    receiver(lambda **_: 1 / 0)
    provider.reply("fine")
    assert ask().text == "fine"
    assert logged(model, "outcome", "source") == [("RUNNING", "ESTIMATED")]
    assert [record.levelname for record in caplog.records if "not logged" in record.message] == ["ERROR"]
