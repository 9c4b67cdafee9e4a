"""The ways in which providers differ, each read into the same reply."""

import json

from agent_platform.llm.calls import ToolCall, ToolSpec, Usage
from tests.llm.support import change, failure
from tests.support.provider import Completion, Stream, calls, event
from tests.support.servers import Answer

LOOKUP = ToolSpec("lookup", "Finds an order.", {"type": "object", "properties": {"id": {"type": "integer"}}})


def ignore(kind, text):
    pass


def heard_by(ask, **options):
    heard = {"text": "", "reasoning": ""}
    reply = ask(on_delta=lambda kind, text: heard.update({kind: heard[kind] + text}), **options)
    return reply, heard["text"], heard["reasoning"].strip()


def piece(arguments="", name=None, **keys):
    return {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **keys}]}


def test_a_streams_usage_is_the_last_that_was_reported(ask, model, provider):
    def so_far(tokens):
        usage = {"prompt_tokens": 7, "completion_tokens": tokens}
        return event({"choices": [{"delta": {"content": "a"}}], "usage": usage})

    provider.reply("in a last chunk", Stream(so_far(1), so_far(2), "b", reports_usage=False))
    assert ask(on_delta=ignore).usage == Usage(model.pk, 3, 4, 7, "PROVIDER")
    assert ask(on_delta=ignore).usage == Usage(model.pk, 7, 2, 9, "PROVIDER")


def test_usage_that_is_not_reported_is_estimated(ask, model, provider):
    for usage in [None, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": -1}]:
        provider.reply(Answer({"choices": [{"message": {"content": "你好吗"}}], "usage": usage}))
        assert ask("12345678").usage == Usage(model.pk, 2, 3, 5, "ESTIMATED")
    provider.reply(Stream("你好", "吗", reports_usage=False))
    assert ask("12345678", on_delta=ignore).usage == Usage(model.pk, 2, 3, 5, "ESTIMATED")


def test_reasoning_is_kept_apart_from_the_answer(ask, model, provider):
    for completion, text, reasoning in [
        (Completion("4", message={"reasoning_content": "add"}), "4", "add"),
        (Completion("4", message={"reasoning": "add"}), "4", "add"),
        (Completion("\n<think>\nadd\n</think>\n\n4"), "4", "add"),
        (Completion("add</think>4"), "4", "add"),
        (Completion("Write <think>so</think>."), "Write <think>so</think>.", ""),
        (Completion([{"type": "text", "text": "4"}]), "4", ""),
    ]:
        provider.reply(completion, completion)
        for reply in [ask(), ask(on_delta=ignore)]:
            assert (reply.text, reply.reasoning) == (text, reasoning)
            assert reply.message == {"role": "assistant", "content": text}


def test_a_listener_hears_reasoning_apart_wherever_the_tags_are_split(ask, model, provider):
    whole = "\n<think>a<b </t</think>\n\n1<2"
    for size in [1, 2, 3, 5, 8, len(whole)]:
        provider.reply(Stream(*(whole[start : start + size] for start in range(0, len(whole), size))))
        assert heard_by(ask)[1:] == ("1<2", "a<b </t"), size
    provider.reply(Stream({"reasoning_content": "a"}, {"reasoning": "b"}, "<", "th"))
    assert heard_by(ask)[1:] == ("<th", "ab")


def test_an_answer_that_mentions_the_closing_tag_stays_whole(ask, model, provider):
    for answer in [
        "Reasoning ends at `</think>`, and the answer follows.",
        "Split it: ``text.split(`x</think>`)``.",
        "Like this:\n```\nhm\n</think>\n```\nThat is all.",
        '{"tag": "a \\"b</think>c"}',
        "Look for '</think>' in it.",
        "The tag </think> ends it.",
        "模型用</think>结束思考。",
        "It is **</think>**, or <code></think></code> in HTML.",
        "Tags:\n- </think> ends it.",
    ]:
        thought = "Is it `<think>` or `</think>`?"
        provider.reply(answer, Stream(*answer), f"{thought}\n</think>\n\n{answer}")
        assert (ask().text, heard_by(ask)[0].text, ask().text) == (answer,) * 3
        for thought in ["Easy.", "About `</think>`, then.", 'Is "</think>" it?']:
            provider.reply(Stream(*f"<think>{thought}</think>{answer}"))
            reply, *heard = heard_by(ask)
            assert [reply.text, reply.reasoning] == heard == [answer, thought]


def test_a_stray_quote_in_the_reasoning_does_not_hide_its_end(ask, model, provider):
    for thought, answer in [('A 5" nail.', '{"size": 5}'), ("A ` sign.", "Use `x`."), ("`x`", "`x` it is.")]:
        provider.reply(Stream(*f"<think>{thought}</think>{answer}"))
        reply, *heard = heard_by(ask)
        assert [reply.text, reply.reasoning] == heard == [answer, thought]


def test_reasoning_details_go_back_whole_with_the_tool_calls(ask, model, provider):
    text = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    sealed = [{"type": "reasoning.encrypted", "data": data, "index": 0} for data in ("YQ==", "Yg==")]
    blocks = [{**text, "text": "Look it up.", "signature": "c2ln"}, {**text, "text": "Now."}, *sealed]
    pieces = [{**text, "text": "Look", "signature": ""}, {**text, "text": " it up."}]
    pieces += [{**text, "signature": "c2ln"}, *blocks[1:]]
    deltas = [{"reasoning_details": [each]} for each in pieces]
    provider.reply(calls(("lookup", {}), reasoning_details=blocks), Stream(*deltas, piece("{}", "lookup")))
    for on_delta in [None, ignore]:
        assert ask(tools=[LOOKUP], on_delta=on_delta).message["reasoning_details"] == blocks


def test_a_history_with_tool_calls_is_sent_with_tools_that_may_not_be_called(ask, model, provider):
    provider.reply(calls(("lookup", {}), ("lookup", {}), ("no such!", {})), "Shipped.", "Hello.")
    ask([ask(tools=[LOOKUP]).message])
    ask()
    first, last, plain = provider.chats
    assert [tool["function"]["name"] for tool in last["tools"]] == ["lookup", "no_such_"]
    assert last["tool_choice"] == "none"
    assert "tool_choice" not in first and not plain.keys() & {"tools", "tool_choice"}


def test_reasoning_and_signatures_go_back_with_the_tool_calls(ask, model, provider):
    signature = {"google": {"thought_signature": "c2ln"}}
    first = calls(("lookup", {"id": 1}), reasoning_content="Look it up.")
    first.message["tool_calls"][0]["extra_content"] = signature
    for on_delta in [None, ignore]:
        provider.reply(first, "Shipped.")
        reply = ask(tools=[LOOKUP], on_delta=on_delta)
        (call,) = reply.tool_calls
        assert (call.name, call.arguments_text, reply.text) == ("lookup", '{"id": 1}', "")
        result = {"role": "tool", "tool_call_id": call.id, "content": "shipped"}
        assert ask([json.loads(json.dumps(reply.message)), result], tools=[LOOKUP]).text == "Shipped."
        assert provider.chats[-1]["messages"] == [
            {"role": "assistant", "content": None, **first.message},
            result,
        ]
    function = {"name": "lookup", "description": "Finds an order.", "parameters": LOOKUP.parameters}
    assert provider.chats[0]["tools"] == [{"type": "function", "function": function}]


def test_two_tool_calls_streamed_interleaved_are_two_whole_calls(ask, model, provider):
    starts = [piece(name="a", id="one", index=0), piece(name="b", id="two", index=1)]
    rest = [piece('{"x"', index=0), piece('{"y"', index=1), piece(":1}", index=0), piece(":2}", index=1)]
    provider.reply(Stream(*starts, *rest, finish_reason="tool_calls"))
    assert ask(on_delta=ignore).tool_calls == [
        ToolCall("one", "a", '{"x":1}'),
        ToolCall("two", "b", '{"y":2}'),
    ]


def test_tool_deltas_are_put_together_whatever_their_indexes_and_ids(ask, model, provider):
    def two(first, second, first_again, second_again):
        return [
            piece('{"x"', "f", **first),
            piece(":1}", **first_again),
            piece('{"x"', "f", **second),
            piece(":2}", **second_again),
        ]

    zero, empty = {"index": 0}, {"index": 0, "id": "", "name": ""}
    for dialect, pieces in {
        "no index": two({"id": "a"}, {"id": "b"}, {}, {}),
        "always 0": two({"id": "a", **zero}, {"id": "b", **zero}, zero, zero),
        "empty values": two({"id": "a", **zero}, {"id": "b", **zero}, empty, empty),
        "all repeated": two({"id": "a"}, {"id": "b"}, {"id": "a", "name": "f"}, {"id": "b", "name": "f"}),
        "no ids": two({"id": ""}, {"id": ""}, {}, {}),
        "one id": two({"id": "a", **zero}, {"id": "a", "index": 1}, zero, {"id": "a", "index": 1}),
        "objects": [piece({"x": 1}, "f"), piece({"x": 2}, "f"), piece(index=5)],
    }.items():
        provider.reply(Stream(*pieces, finish_reason="stop"))
        found = ask(on_delta=ignore).tool_calls
        assert [(call.name, call.arguments_text) for call in found] == [("f", '{"x":1}'), ("f", '{"x":2}')], (
            dialect
        )
        assert len({call.id for call in found} - {""}) == 2


def test_a_whole_reply_may_call_tools_without_ids_arguments_or_the_finish_reason(ask, model, provider):
    provider.reply(Completion("", "stop", {"tool_calls": [{"function": {"name": "now"}}] * 2}))
    first, second = ask().tool_calls
    assert (first.arguments_text, second.arguments_text, first.id != second.id) == ("{}", "{}", True)


def test_a_reply_that_reaches_the_token_limit_names_it_streamed_or_not(ask, model, provider):
    for reply in [Completion(None, "length"), Stream("cu"), Stream(piece('{"x', "f", id="a"))]:
        reply.finish_reason = "length"
        provider.reply(reply)
        error = failure(ask, max_tokens=9, on_delta=ignore)
        assert (error.code, "at 9 tokens" in error.message) == ("MODEL_REPLY_TRUNCATED", True)
    assert len(provider.requests) == 3


def test_extra_parameters_can_replace_the_stream_options_that_a_server_refuses(ask, model, provider):
    change(model, extra_body={"stream_options": None})
    provider.reply("ok")
    assert ask(on_delta=ignore).usage.source == "ESTIMATED"
    assert provider.chats[0]["stream_options"] is None
