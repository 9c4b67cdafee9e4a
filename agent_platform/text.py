"""Normalises and shortens text from outside in linear time.

Python sorts a run of combining marks in quadratic time, and holds the interpreter's lock meanwhile: a
megabyte of them would stop the process for minutes. Django's Truncator normalises all that it is given.
"""

import re
import unicodedata
from typing import Literal

from django.utils.text import Truncator

# A piece ends, where it can, before an ASCII or a Chinese character, which never joins what precedes it.
_PIECE = re.compile(r".{1,500}[^\0-\x7f\u4e00-\u9fff]{0,500}", re.DOTALL)
_MAX_MARKS_PER_CHARACTER = 4


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECE.findall(text))


def shorten(text: str, length: int) -> str:
    """Cut the text to this many characters, the last of which is then an ellipsis."""
    most = length * (1 + _MAX_MARKS_PER_CHARACTER)
    return Truncator(text if len(text) <= most else text[:most] + "…").chars(length)
