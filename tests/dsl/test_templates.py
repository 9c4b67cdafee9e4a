import pytest

from agent_platform.errors import PlatformError
from workflows.dsl.templates import check, resolve, url

STATE = {
    "order": {
        "id": 7,
        "lines": [{"sku": "a"}, {"sku": "b"}],
        "odd key": "x",
        "content-type": "text",
        "note": None,
    },
    "名字": "张三",
    "mixed": {"名": "张三", "n": None, "b": True},
    "trap": "{{$.order.id}}",
}


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{$.order.id}}", 7),
        ("{{ order.id }}", 7),
        ("{{$.order.lines[0].sku}}", "a"),
        ("{{$.order.lines[-1]}}", {"sku": "b"}),
        ('{{$.order["odd key"]}}', "x"),
        ("{{$.order['odd key']}}", "x"),
        ('{{$["名字"]}}', "张三"),
        ("{{order.content-type}}", "text"),
        ("{{名字}}", "张三"),
        ("#{{order.id}}", "#7"),
        (" {{order.id}}", " 7"),
        ("Say {{mixed}}", 'Say {"名":"张三","n":null,"b":true}'),
        ("is {{order.note}}", "is null"),
        ("{{$.order.missing?}}", None),
        ("[{{$.order.missing.deeper ?}}]", "[]"),
        ("{{trap}} and {{order.id}}", "{{$.order.id}} and 7"),
        ('{"a":{"b":{{order.id}}}}', '{"a":{"b":7}}'),
        ({"ids": ["{{order.id}}", {"k{{order.id}}": "{{order.lines[1].sku}}"}]}, {"ids": [7, {"k7": "b"}]}),
    ],
)
def test_placeholders_are_filled_in_once(template, value):
    assert resolve(template, STATE) == value


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (
            "{{$.order.lines[0].price}}",
            "$.order.lines[0].price does not exist. $.order.lines[0] has these keys: sku.",
        ),
        ("{{$.order.lines[2].sku}}", "$.order.lines[2].sku does not exist. $.order.lines is a list of 2."),
        ("{{$.order.id.x}}", "$.order.id.x does not exist. $.order.id is 7."),
        (
            "{{nothing}}",
            "$.nothing does not exist. $ has these keys: mixed, order, trap, 名字. "
            "If nothing is an input, give it a value or a default.",
        ),
    ],
)
def test_a_missing_path_says_what_there_is(template, message):
    with pytest.raises(PlatformError) as caught:
        resolve(template, STATE)
    assert caught.value.message == message


def test_a_value_in_a_url_is_encoded_unless_it_is_the_start():
    state = {"base": "https://x.example/v1", "id": "a/b?c=1&d#é"}

    assert url("{{base}}/{{id}}?q={{id}}", state) == "https://x.example/v1/{0}?q={0}".format(
        "a%2Fb%3Fc%3D1%26d%23%C3%A9"
    )


def test_a_value_cannot_lead_a_url_up_a_folder():
    with pytest.raises(PlatformError, match="another folder"):
        url("https://x.example/orders/{{id}}/pay", {"id": ".."})


@pytest.mark.parametrize("text", ["{{$.a + 1}}", "{{ $.a | upper }}", "{{$.a[x]}}", "{{$.a}"])
def test_what_only_looks_like_a_placeholder_is_refused(text):
    with pytest.raises(ValueError, match="is not a placeholder"):
        check({"deep": [text]})
