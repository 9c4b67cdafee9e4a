"""JSON values as someone who doesn't read JSON is shown them. Nothing in them is left out."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

MAX_LINES = 200
"""A value with more parts than this stays JSON text."""

_PLACEHOLDER = re.compile(r"\{\{\s*(?:\$\.)?([^{}]{1,200})\}\}")
_BACKTICKED = re.compile(r"`([^`\n]+)`")


class CardValue(NamedTuple):
    text: str = ""
    note: str = ""
    """The platform's own words, which are styled so that no text can pass for them."""
    unsettled: bool = False
    """The text is not the whole of what is written."""
    was: "CardValue | None" = None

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


def value_of(value: Any) -> CardValue:
    match value:
        case {"$unknown": str(template)} if len(value) == 1:
            return CardValue(with_blanks(template), _("decided later"), unsettled=True)
        case {"bytes": int(size), "preview": str(preview)} if is_cut(value):
            note = _("cut: this is the start of %(size)s") % {"size": filesizeformat(size)}
            return CardValue(preview + "…", note, unsettled=True)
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
    return CardValue(json.dumps(value, ensure_ascii=False))


def is_cut(value: Any) -> bool:
    match value:
        case {"$cut": True, "bytes": int(), "preview": str(), **others}:
            return others.keys() <= {"sha256"}
    return False


def is_object(value: Any) -> bool:
    """As opposed to a marker that stands for some other value."""
    return isinstance(value, dict) and value.keys() != {"$unknown"} and not is_cut(value)


def with_blanks(text: str) -> str:
    """Each `{{$.price}}` as a blank to be filled in."""
    return _PLACEHOLDER.sub(lambda found: f"\u2039{found[1].strip()}\u203a", text)


def with_quotes(sentence: str) -> str:
    """Return a message with quotation marks round each name that it has in backticks."""
    return _BACKTICKED.sub(r"“\1”", sentence)


def lines(label: str, value: Any) -> list[Line]:
    """One for each plain value inside it."""
    return [Line(_label(label, path), each) for path, each in _parts(value).items()]


def compared(before: dict[str, Any], after: dict[str, Any]) -> list[Line]:
    old, new, absent = _parts(before), _parts(after), CardValue(note=_("no value"))
    # Where one side is a whole and the other has parts, the parts say it all.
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
    if is_object(value) and len(value) <= MAX_LINES:
        return {(key,): value_of(item) for key, item in value.items()}
    return {(): value_of(value)}


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, CardValue]]:
    if value and is_object(value):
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
    """Whether commas between its items leave no doubt where each ends."""
    return all(type(item) in (str, int, float) and re.fullmatch(r"[^,\n]{1,80}", str(item)) for item in items)
