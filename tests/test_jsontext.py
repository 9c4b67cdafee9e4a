import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


def refusal(call, *args, **limits):
    with pytest.raises(PlatformError) as raised:
        call(*args, "The input", **limits)
    assert raised.value.message.startswith("The input ")
    return raised.value


@given(values)
def test_any_value_survives_the_trip(value):
    assert repr(jsontext.loads(jsontext.dumps(value).encode(), "It", max_depth=64)) == repr(value)


def test_text_is_compact_readable_and_valid_utf8_even_with_a_lone_surrogate():
    value = {"名": "\\\ud800\x00", "big": 10**30}
    text = jsontext.dumps(value)
    assert text == r'{"名":"\\\ud800\u0000","big":1000000000000000000000000000000}'
    assert json.loads(text.encode()) == value


@pytest.mark.parametrize(
    "source", ['\ufeff{"a":\r\n1}', b'\xef\xbb\xbf{"a": 1}', '{"a": 1}'.encode("utf-16")]
)
def test_a_file_as_an_editor_saves_it_reads_like_a_clean_one(source):
    assert jsontext.loads(source, "It", max_depth=1) == {"a": 1}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('{\n"a": }', "line 2, column 6"),
        (b'{"NaN \\" NaN":\r\n [1, NaN]}', "line 2, column 6: NaN is not a JSON number"),
        ("[1e99,\n-1e999]", "line 2, column 1: the number -1e999 is too large"),
        ("9" * 5000, "digits"),
        ('"é"'.encode("latin-1"), "not UTF-8"),
    ],
    ids=["syntax", "nan", "huge float", "huge integer", "encoding"],
)
def test_what_is_not_json_is_refused_with_the_cause(source, words):
    error = refusal(jsontext.loads, source, max_depth=8)
    assert error.code == "JSON_INVALID"
    assert words in error.message


def test_depth_is_allowed_up_to_the_limit():
    assert jsontext.loads("[[[1]]]", "It", max_depth=3) == nested(3)
    assert jsontext.checked_dumps(nested(3), "It", max_bytes=7, max_depth=3) == "[[[1]]]"


def test_the_platform_s_own_levels_count_neither_in_the_limit_nor_in_its_message():
    limits = {"max_bytes": 100, "max_depth": 3, "wrapping": 1}
    assert jsontext.checked_dumps(nested(4), "It", **limits) == "[[[[1]]]]"
    assert "limit of 3 levels" in refusal(jsontext.checked_dumps, nested(5), **limits).message


@pytest.mark.parametrize("depth", [4, 100_000])
def test_depth_past_the_limit_is_refused_in_both_directions(depth):
    assert refusal(jsontext.loads, "[" * depth + "]" * depth, max_depth=3).code == "LIMIT_EXCEEDED"
    assert (
        refusal(jsontext.checked_dumps, nested(depth), max_bytes=10**6, max_depth=3).code == "LIMIT_EXCEEDED"
    )


def test_size_is_counted_in_bytes():
    assert refusal(jsontext.checked_dumps, "名名", max_bytes=7, max_depth=3).status == 413


@pytest.mark.parametrize("value", [{1, 2}, float("nan")])
def test_a_value_that_json_cannot_hold_is_not_stored(value):
    assert refusal(jsontext.checked_dumps, value, max_bytes=100, max_depth=3).code == "JSON_INVALID"
