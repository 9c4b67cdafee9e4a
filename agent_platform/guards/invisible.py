"""Reveals characters that a reader cannot see, and that hide or reorder text."""

import re
from collections.abc import Callable

from agent_platform import surrogates

# The controls but for tab and line feed, lone surrogates, and what Unicode calls default ignorable.
_INVISIBLE = (
    r"\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    rf"\u2028-\u202e\u2060-\u206f\u3164{surrogates.RANGE}\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_EMOJI = (
    r"[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    r"\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_ARABIC = r"[\u0620-\u06ff]"
_VIRAMA = r"[\u094d\u09cd\u0a4d\u0acd\u0b4d\u0bcd\u0c4d\u0ccd\u0d4d\u0dca]"
_JOINER = r"[\u200c\u200d]"
TAGS = 0xE0000
"""Adding this to an ASCII code gives its invisible twin."""

# Each is one character, or a fixed sequence, beside visible text that needs it: too little to hide a word.
_ORDINARY = (
    r"\r\n",
    rf"(?<={_EMOJI})[\ufe0e\ufe0f]",
    r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
    rf"(?:(?<={_EMOJI})|(?<={_EMOJI}\ufe0f))\u200d(?={_EMOJI})",
    rf"(?<={_ARABIC}){_JOINER}(?={_ARABIC})",
    rf"(?<={_VIRAMA}){_JOINER}",
    rf"{_JOINER}(?={_VIRAMA})",
    *(
        r"(?<=\U0001f3f4)" + "".join(chr(TAGS + ord(letter)) for letter in f"{flag}\x7f")
        for flag in ("gbeng", "gbsct", "gbwls")
    ),
)
_FOUND = re.compile(rf"(?=[{_INVISIBLE}])(?:{'|'.join(_ORDINARY)}|(?P<hidden>.))")


def reveal(text: str, spell: Callable[[str], str]) -> str:
    """Return the text with each invisible character spelled out, unless an emoji or a script needs it."""
    return _FOUND.sub(lambda found: spell(found[0]) if found["hidden"] else found[0], text)
