"""Turns JSON values into text for people who don't read JSON. No part of a value is left out."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from tools.changes import Unknown

MAX_LINES = 200
"""A value with more parts than this stays JSON text."""

_PLACEHOLDER = re.compile(r"\{\{\s*(?:\$\.)?([^{}]{1,200})\}\}")
_BACKTICKED = re.compile(r"`([^`\n]+)`")


class Truncated(Unknown):
    """A value that was too large to store, so that only its start is known."""

    def __init__(self, marker: dict[str, Any]) -> None:
        super().__init__(marker["preview"] + "…")
        self.marker = marker

    def as_json(self) -> dict[str, Any]:
        return self.marker


class CardValue(NamedTuple):
    text: str = ""
    note: str = ""
    """The platform's own words, which are styled so that no text can pass for them."""
    unsettled: bool = False
    """The text is not the whole of what is written."""
    was: "CardValue | None" = None
    """The value that this one overwrites."""

    @property
    def is_kept(self) -> bool:
        return not self.unsettled and self.was == self._replace(was=None)


class Line(NamedTuple):
    label: str
    value: CardValue


class CardTable(NamedTuple):
    head: list[str]
    """Empty for labelled values."""
    rows: list[list[CardValue]]
    caption: str = ""
    compares: bool = False
    """Its last two columns are before and after."""


def from_stored(value: Any) -> Any:
    """Return a stored JSON value with Unknown and Truncated in place of the markers that stand for them."""
    match value:
        case {"$unknown": str(template)} if len(value) == 1:
            return Unknown(template)
        case {"$cut": True, "bytes": int(), "preview": str(), **others} if others.keys() <= {"sha256"}:
            return Truncated(value)
        case dict():
            return {key: from_stored(item) for key, item in value.items()}
        case list():
            return list(map(from_stored, value))
    return value


def value_of(value: Any) -> CardValue:
    """Return a value as one cell of the card."""
    match value:
        case CardValue():
            return value
        case Truncated():
            note = _("cut: this is the start of %(size)s") % {"size": filesizeformat(value.marker["bytes"])}
            return CardValue(str(value), note, unsettled=True)
        case Unknown():
            return CardValue(with_blanks(value.template), _("decided later"), unsettled=True)
        case None:
            return CardValue(note=_("no value"))
        case bool():
            return CardValue(_("Yes") if value else _("No"))
        case "" | [] | {} if not value:
            return CardValue(note=_("empty"))
        case str():
            return CardValue(value) if value.strip() else CardValue(note=_("only spaces"))
        case list() if _is_short_list(value):
            return CardValue(", ".join(map(str, value)))
    return CardValue(json.dumps(value, ensure_ascii=False, default=lambda unknown: unknown.as_json()))


def with_blanks(text: str) -> str:
    """Return a text with each placeholder, such as `{{$.price}}`, written as a blank to be filled in."""
    return _PLACEHOLDER.sub(lambda found: f"\u2039{found[1].strip()}\u203a", text)


def with_quotes(sentence: str) -> str:
    """Return a message with quotation marks round each name that it has in backticks."""
    return _BACKTICKED.sub(r"“\1”", sentence)


def lines(label: str, value: Any) -> list[Line]:
    """Return a line for each plain value within a value, labelled with its path."""
    return [Line(_label(label, path), each) for path, each in _parts(value).items()]


def compared(before: dict[str, Any], after: dict[str, Any]) -> list[Line]:
    """Return a line for each plain value on either side, with the old one as its `was`."""
    old, new, absent = _parts(before), _parts(after), CardValue(note=_("no value"))
    # An empty value whose other side has parts needs no line beside those of the parts.
    split = {path[:length] for path in old | new for length in range(len(path))}
    return [
        Line(_label("", path), new.get(path, absent)._replace(was=old.get(path, absent)))
        for path in old | new
        if path not in split or old.get(path, absent).text or new.get(path, absent).text
    ]


Path = tuple[str | int, ...]


def _parts(value: Any) -> dict[Path, CardValue]:
    parts = dict(islice(_leaves(value, ()), MAX_LINES + 1))
    if len(parts) <= MAX_LINES:
        return parts
    if isinstance(value, dict) and len(value) <= MAX_LINES:
        return {(key,): value_of(item) for key, item in value.items()}
    return {(): value_of(value)}


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, CardValue]]:
    if value and isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list) and not _is_short_list(value):
        for number, item in enumerate(value, 1):
            yield from _leaves(item, (*path, number))
    else:
        yield path, value_of(value)


def _label(label: str, path: Path) -> str:
    return " \u203a ".join([*filter(None, [label]), *map(str, path)])


def _is_short_list(items: list[Any]) -> bool:
    """Tell whether commas between a list's items leave no doubt where each ends."""
    return all(type(item) in (str, int, float) and re.fullmatch(r"[^,\n]{1,80}", str(item)) for item in items)
