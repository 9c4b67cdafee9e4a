import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_platform import surrogates

# Each half is followed by a letter, as two in a row could be read back as a pair.
texts = st.lists(st.text() | st.sampled_from(["\ud800x", "\udc80x", "\udfffx"])).map("".join)


@given(texts)
def test_escaped_json_can_be_encoded_and_keeps_its_meaning(text):
    assert json.loads(surrogates.escape(json.dumps(text, ensure_ascii=False)).encode()) == text


@given(texts)
def test_replacing_gives_the_bytes_that_stored_digests_were_made_from(text):
    assert surrogates.replace(text).encode() == text.encode(errors="replace")
    assert surrogates.found_in(text) == (surrogates.replace(text) != text)


@given(texts)
def test_the_lossless_encoding_comes_back_unchanged(text):
    assert surrogates.decode_losslessly(surrogates.encode_losslessly(text)) == text


def test_only_a_lone_half_is_refused():
    surrogates.refuse("中文 😀")
    with pytest.raises(ValueError, match="half of a surrogate pair"):
        surrogates.refuse("中文 \ud83d")
