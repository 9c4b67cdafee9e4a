"""Puts the platform's own stored sentences into the reader's language.

A worker words an error or a notice once, in the server's language, and the text is stored with its values
filled in. To translate it, the catalog's message that it was made from is found again by its fixed parts.
Text that fits no message, such as another system's reply, stays as it is.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from django.conf import settings
from django.utils.translation import get_language, get_supported_language_variant, trans_real

MAX_DEPTH = 8
"""The max number of sentences that follow or hold one another. The rest of a text stays as it is."""

_BLANK = re.compile(r"%\((\w+)\)[.\d]*[a-z]")
# The blanks that hold words of ours. Any other may hold a user's text.
_NESTED = frozenset({"cause", "reason"})
_CLAUSE_END = re.compile(r"[.:] |[。：]")  # noqa: RUF001
# How a failure is spelled: `path: message (CODE)`.
_FAILURE = re.compile(r"([\w\[\]#/-]+: )(.+?)( \([A-Z]+(?:_[A-Z]+)+\))(?= |$)", re.ASCII | re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Message:
    """A message of the catalog, split at its placeholders, with its translation."""

    parts: list[str]
    """The fixed text before, between and after its blanks."""
    blanks: list[str]
    longest_part: str
    translation: str

    def read(self, text: str) -> tuple[dict[str, str], str] | None:
        """Return the values of the blanks and the text that follows, if the text begins with this message."""
        if not text.startswith(self.parts[0]):
            return None
        values, at = {}, len(self.parts[0])
        for number, (name, part) in enumerate(zip(self.blanks, self.parts[1:], strict=True), 1):
            end = _end_of_value(text, at, part, is_last=number == len(self.blanks))
            # A message that opens with a blank must not swallow the sentence before it.
            if end < 0 or (at == 0 and name not in _NESTED and _CLAUSE_END.search(text, 0, end)):
                return None
            values[name], at = text[at:end], end + len(part)
        return (values, text[at:]) if at == len(text) or self.parts[-1].endswith((".", "。")) else None

    def fill(self, values: dict[str, str]) -> str:
        return _BLANK.sub(lambda blank: values[blank[1]], self.translation)


def translated(text: str, depth: int = MAX_DEPTH) -> str:
    """Return a stored text in the current language, as far as it is made of the catalog's sentences."""
    if not (text and depth):
        return text
    first, rest = _first_sentence(text, depth - 1)
    return f"{first} {translated(rest.lstrip(' '), depth - 1)}" if rest else first


def _first_sentence(text: str, depth: int) -> tuple[str, str]:
    """Return the translation of the start of a text, and the rest of that text."""
    if failure := _FAILURE.match(text):
        return failure[1] + translated(failure[2], depth) + failure[3], text[failure.end() :]
    for message in _messages(get_supported_language_variant(get_language() or settings.LANGUAGE_CODE)):
        if message.longest_part in text and (found := message.read(text)):
            values, rest = found
            nested = {name: translated(values[name], depth) for name in _NESTED.intersection(values)}
            return message.fill(values | nested), rest
    return text, ""


def _end_of_value(text: str, start: int, part: str, *, is_last: bool) -> int:
    if not is_last:
        return text.find(part, start)
    if not part:
        return len(text)
    # A value such as an address has full stops of its own, which no space follows.
    return f"{text} ".find(f"{part} " if part.endswith(".") else part, start)


@cache
def _messages(language: str) -> list[_Message]:
    """Return the other languages' messages, with their wording in this one. The most specific come first."""
    own = dict(_catalog(language))
    wordings = list(own.items())
    for other, _name in settings.LANGUAGES:
        if other != language:
            wordings += [(text, own.get(english, english)) for english, text in _catalog(other)]
    messages = []
    for text, translation in wordings:
        pieces = _BLANK.split(text.replace("%%", "%"))
        parts, blanks = pieces[::2], pieces[1::2]
        if set(blanks) == set(_BLANK.findall(translation)):
            messages.append(_Message(parts, blanks, max(parts, key=len), translation.replace("%%", "%")))
    return sorted(messages, key=lambda each: (not each.parts[0], -sum(map(len, each.parts))))


def _catalog(language: str) -> Iterator[tuple[str, str]]:
    """Yield the English sentences that a language translates, each with its translation."""
    return (entry for entry in catalog_entries(language) if _is_sentence(entry[0]))


def catalog_entries(language: str) -> Iterator[tuple[str, str]]:
    """Yield each English message that a language translates, with its translation. Plurals are left out."""
    if language != "en":
        # Django has no public way to list a catalog. A plural's key is a tuple.
        for english, text in trans_real.translation(language)._catalog.items():  # type: ignore[attr-defined]
            if isinstance(english, str) and english != text:
                yield english, text


def _is_sentence(english: str) -> bool:
    """Leave out labels, and patterns such as `%(first)s to %(last)s`, which anyone's text may fit."""
    if not _BLANK.search(english):
        return english.count(" ") >= 2
    has_words = re.search(r"[A-Za-z]{3}", _BLANK.sub("", english))
    return bool(has_words and re.search(r"\.$|[.:] %\(\w+\)s$", english))
