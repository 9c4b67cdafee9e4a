import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_platform.guards import jsontext
from agent_platform.llm.calls import ModelError, ToolSpec, json_in
from tests.llm.support import change, failure, logged
from tests.support.provider import calls

ORDER = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "lines": {"items": {"$ref": "#/$defs/sku"}}},
    "required": ["id"],
    "$defs": {"sku": {"type": "string", "pattern": r"^A\d$"}},
}
WRAPPINGS = [
    "\ufeff%s\n",
    "```json\r\n%s\r\n```",
    'For {{name}} [1], not {"a": "this long example"}:\n```\n%s\n```\nDone :-[',
    '```js\nlet a = {"b": 1}\n```\n  ```JSON\n%s\n  ```',
    '<think>Perhaps {"a": "a much longer one"}</think>\n%s',
    "Sure (see [the long manual] {and this): %s. It's done.",
    "```json %s```",
    "```json\n%s",
]
VALUES = st.recursive(
    st.none() | st.integers() | st.text('{}[]"\\`\n a名'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('}"a'), inner, max_size=3),
)


@given(st.sampled_from(WRAPPINGS), VALUES)
def test_json_is_found_however_it_is_wrapped(wrapping, inner):
    assert json_in(wrapping % jsontext.dumps({"v": inner})) == {"v": inner}


def test_lists_and_plain_values_are_json_too():
    found = [json_in(text) for text in ["So: [1, 2].", "null", "```\n7\n```", '{"a": "</think>"}']]
    assert found == [[1, 2], None, 7, {"a": "</think>"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I cannot do that.", "holds no JSON. It began: I cannot"),
        ('Here: {"a": {"b": 1}, "c": [', "line 1, column 23"),
        ('```json\n{"a": {"b": 1},\n}\n```', "line 2, column 1"),
        ("{a: [1, 2]}", "double quotes"),
        ('{"a": NaN}', "NaN"),
        pytest.param("[" * 100_000, "nested deeper", id="deep"),
        pytest.param("{ " * 100_000, "holds no JSON", id="stray brackets"),
    ],
)
def test_broken_json_says_where_and_never_yields_a_piece_of_itself(text, cause):
    with pytest.raises(ModelError, match=cause) as caught:
        json_in(text)
    assert (caught.value.code, caught.value.text) == ("MODEL_OUTPUT_INVALID", text)


def test_the_schema_is_asked_for_in_the_models_own_way(ask, model, provider):
    provider.reply(lambda request: '{"id": 12345678901234567890123}')
    for mode in ["prompt", "json_object", "json_schema"]:
        change(model, json_mode=mode)
        assert ask(output_schema=ORDER).value == {"id": 12345678901234567890123}
    assert [chat.get("response_format") for chat in provider.chats] == [
        None,
        {"type": "json_object"},
        {"type": "json_schema", "json_schema": {"name": "output", "schema": ORDER}},
    ]
    assert all(jsontext.dumps(ORDER) in chat["messages"][0]["content"] for chat in provider.chats)


def test_lists_and_tools_go_without_the_servers_json_mode(ask, model, provider):
    change(model, json_mode="json_object")
    provider.reply([1], calls(("f", {})))
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Count."}]
    assert ask(messages, output_schema={"type": "array"}).value == [1]
    assert ask(output_schema=ORDER, tools=[ToolSpec("f", "", {})]).tool_calls[0].name == "f"
    assert ["response_format" in chat for chat in provider.chats] == [False, False]
    assert [message["role"] for message in provider.chats[0]["messages"]] == ["system", "user"]
    assert messages[0]["content"] == "Be brief."


def test_a_schema_that_the_server_did_not_enforce_fails_with_the_place(ask, model, provider):
    change(model, json_mode="json_schema")
    provider.reply(text := '{"lines": ["A1", "Ax"]}')
    error = failure(ask, output_schema=ORDER)
    assert (error.code, error.retryable, error.text) == ("MODEL_OUTPUT_INVALID", True, text)
    assert ("lines[1]" in error.message, "id: This is required" in error.message) == (True, True)
    assert logged(model, "error_code", "total_tokens") == [("MODEL_OUTPUT_INVALID", provider.total_tokens)]
    assert error.usage.total_tokens == provider.total_tokens


def test_an_unusable_schema_costs_no_request_and_nothing_is_fetched(ask, model, provider, partner):
    for schema in [{"$ref": f"{partner.url}/schema"}, {"type": "thing"}, {"pattern": "(?=a)"}]:
        assert failure(ask, output_schema=schema).code == "SCHEMA_INVALID"
    assert provider.requests == partner.requests == []


def closed(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def test_a_schema_is_sent_as_strict_only_where_strict_mode_would_take_it(ask, model, provider):
    change(model, json_mode="json_schema")
    provider.reply(lambda request: "No.")
    text = deep = {"type": "string"}
    for _level in range(11):
        deep = closed(a=deep)
    for schema, strict in [
        (closed(a={"type": ["integer", "null"], "minimum": 0}, b={**text, "enum": ["x"]}), True),
        (closed(a={"type": "array", "items": closed(allOf={"anyOf": [text, {"type": "null"}]})}), True),
        ({**closed(a={"$ref": "#/$defs/a"}), "$defs": {"a": closed(b=text)}}, True),
        ({**closed(a={"$ref": "#/$defs/a"}), "$defs": {"a": {"type": "object"}}}, None),
        ({**closed(a=text), "required": []}, None),
        ({**closed(a=text), "anyOf": [closed(a=text)]}, None),
        (closed(a={"type": "array", "items": {"type": "object"}}), None),
        (closed(a={"type": "array"}), None),
        (closed(a={"oneOf": [text]}), None),
        (closed(a={**text, "format": "uri"}), None),
        (closed(a=True), None),
        (deep, None),
    ]:
        failure(ask, output_schema=schema)
        sent = provider.chats[-1]["response_format"]["json_schema"]
        assert (sent["schema"], sent.get("strict")) == (schema, strict)


def test_a_reply_with_two_values_that_both_fit_is_not_guessed_at(ask, model, provider):
    provider.reply('It is not {"id": 100} but {"id": 7}.', 'By [1] it is {"id": 7}, so: {"id": 7}')
    assert failure(ask, output_schema=ORDER).code == "MODEL_OUTPUT_INVALID"
    assert ask(output_schema=ORDER).value == {"id": 7}
