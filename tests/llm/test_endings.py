"""A reply counts only if the model finished it."""

import pytest

from tests.llm.support import add, failure, logged
from tests.support.dsl import node, workflow
from tests.support.provider import Completion, Stream, event
from tests.support.servers import Answer


def ignore(kind, text):
    pass


def ending(**choice):
    return {"choices": [{"message": {"content": "Pay 1"}, **choice}]}


@pytest.mark.parametrize("reason", ["abort", "repetition", "insufficient_system_resource", "something_new"])
def test_a_reply_that_the_server_broke_off_is_an_outage(ask, model, provider, reason):
    add(model, "spare")
    provider.reply(*[Completion("Pay 1", reason)] * 3, "Pay 100")
    assert ask().text == "Pay 100"
    assert logged(model, "error_code") == ["MODEL_CALL_FAILED"] * 3 + [""]

    provider.reply(Stream("Pay 1", finish_reason=reason))
    error = failure(ask, on_delta=ignore)
    assert (error.code, error.retryable, reason in error.message) == ("MODEL_STREAM_BROKEN", True, True)


def test_each_servers_word_for_an_ending_is_understood(ask, model, provider):
    for reason in ["STOP", "eos", "eos_token", "end_turn", "stop_sequence", None]:
        provider.reply(Completion("Pay 100", reason))
        assert ask().text == "Pay 100"
    for reason, code in {
        "model_length": "MODEL_REPLY_TRUNCATED",
        "MAX_TOKENS": "MODEL_REPLY_TRUNCATED",
        "sensitive": "MODEL_REFUSED",
        "content_filter: RECITATION": "MODEL_REFUSED",
    }.items():
        provider.reply(*[Completion("Pay 1", reason)] * 2)
        assert [failure(ask).code, failure(ask, on_delta=ignore).code] == [code] * 2


def test_a_failure_counts_though_a_proxy_calls_it_stop(ask, model, provider):
    for reply in [
        Answer(ending(finish_reason="stop", native_finish_reason="abort")),
        Answer(ending(finish_reason="stop", error={"message": "Upstream died."})),
        Stream("Pay 1", event({"choices": [{"delta": {}, "finish_reason": "abort"}]})),
        Stream("Pay 1", b'event: error\ndata: {"message": "Upstream died."}\n\n'),
    ]:
        provider.reply(lambda request, reply=reply: reply)
        error = failure(ask)
        assert error.retryable and ("abort" in error.message or "Upstream died" in error.message)

    unfinished = event({"choices": [{"delta": {"content": "Pay"}, "finish_reason": "null"}]})
    provider.reply(
        Answer(ending(finish_reason="stop", native_finish_reason="done")), Stream(unfinished, " 1")
    )
    assert [ask().text, ask(on_delta=ignore).text] == ["Pay 1"] * 2


def test_a_step_is_retried_no_sooner_than_the_models_server_asks(runs, provider, model, later):
    provider.reply(Answer(status=429, headers={"Retry-After": "600"}), "Done.")
    run = runs.run(workflow(node("draft", "llm", prompt="Write.", retry={"maxAttempts": 2, "backoffMs": 0})))
    later(seconds=500)
    assert len(provider.chats) == 1
    later(seconds=101)
    assert run.status == "SUCCEEDED"
