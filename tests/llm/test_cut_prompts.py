"""Servers that drop what doesn't fit their context, and tell it only by their count of tokens."""

import json

import pytest

from tests.llm.support import failure, logged
from tests.support.provider import Stream, event
from tests.support.servers import Answer

# Each has somewhat more than the 4,096 tokens that Ollama cuts to 2,050.
PROSE = "The customer asked for a refund of the second order, which came late. " * 300
ROWS = json.dumps([{"id": n, "name": "Ann", "paid": True} for n in range(400)], separators=(",", ":"))
CHINESE = "客户要求退还第二笔订单的款项，因为货物到得太晚了。" * 280


def counting(tokens, **usage):
    message = {"message": {"content": "Fine."}, "finish_reason": "stop"}
    return Answer({"choices": [message], "usage": {"prompt_tokens": tokens, "completion_tokens": 2, **usage}})


@pytest.mark.parametrize("prompt", [PROSE, ROWS, CHINESE], ids=["prose", "rows", "Chinese"])
def test_a_prompt_that_the_server_cut_fails_and_names_the_setting(ask, model, provider, prompt):
    usage = {"prompt_tokens": 2050, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 2049}}
    provider.reply(counting(2050), Stream("Fine.", event({"usage": usage}), reports_usage=False))
    for error in [failure(ask, text=prompt), failure(ask, text=prompt, on_delta=lambda *delta: None)]:
        assert (error.code, error.retryable) == ("MODEL_PROMPT_TRUNCATED", False)
        assert "2,050" in error.message and "OLLAMA_CONTEXT_LENGTH" in error.message
    assert logged(model, "total_tokens") == [2052] * 2


def test_a_low_count_with_an_innocent_cause_is_no_failure(ask, model, provider):
    for prompt, reply in [
        (PROSE, counting(300, cache_read_input_tokens=4000)),
        (PROSE, counting(300, cache_creation_input_tokens=4000)),
        (PROSE, counting(300, prompt_tokens_details={"cached_tokens": 4000})),
        (PROSE, counting(300, prompt_cache_hit_tokens=4000, prompt_tokens_details=None)),
        (PROSE, counting(300, total_tokens=4302)),
        (PROSE, counting(0)),
        (PROSE, counting(1)),
        (CHINESE, counting(len(CHINESE) // 2)),
        (CHINESE, counting(len(CHINESE) // 4)),
        (ROWS.replace(",", ", "), counting(1200)),
        ("ग्राहक ने दूसरे आदेश की वापसी माँगी " * 300, counting(2300)),
        (("a" + " " * 80 + "-" * 80 + "\n" * 20) * 100, counting(500)),
        ("哈" * 8000, counting(1000)),
    ]:
        provider.reply(reply)
        assert ask(prompt).text == "Fine."


def test_a_text_that_was_cut_before_it_was_embedded_fails(vectors, embedding_model, provider):
    provider.embed_reply(Answer({"data": [{"embedding": [1]}], "usage": {"prompt_tokens": 512}}))
    assert failure(vectors, texts=[PROSE]).code == "MODEL_PROMPT_TRUNCATED"
    assert len(vectors([PROSE, ROWS, CHINESE])) == 3
