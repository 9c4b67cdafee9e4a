"""Turns a Chinese question about the platform into English keywords, without a model.

The manual is English, and a question on it uses the words of the screens, whose catalog has both.
"""

import re
from functools import cache

from agent_platform.stored_text import catalog_entries

_CHINESE = "[\u4e00-\u9fff]"
_TERM = re.compile(_CHINESE + "{2,8}")
_LABEL = re.compile(r"\w+(?: \w+){0,2}")


def in_english(text: str) -> str:
    """Return the text with the screens' terms in English and no other Chinese; as it is, if none is known."""
    english, pattern = _glossary()
    if not pattern.search(text):
        return text
    return re.sub(_CHINESE + "+", " ", pattern.sub(lambda term: f" {english[term[0]]} ", text))


@cache
def _glossary() -> tuple[dict[str, str], re.Pattern[str]]:
    """Return each term's shortest English label, and a pattern that finds the longest term first."""
    english: dict[str, str] = {}
    for label, term in sorted(catalog_entries("zh-hans"), key=lambda entry: len(entry[0])):
        if _TERM.fullmatch(term) and _LABEL.fullmatch(label):
            english.setdefault(term, label)
    return english, re.compile("|".join(sorted(english, key=len, reverse=True)))
