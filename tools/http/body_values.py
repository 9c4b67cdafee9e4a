"""Encodes the values that a template puts into a request's body, so that none can add to its structure."""

import html
import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.guards import jsontext
from tools.http import bodies
from tools.http.bodies import ContentType


class UnfitValueError(ValueError):
    """Raised for a value that cannot be encoded safely where its placeholder stands. The message says why."""


class Encoder:
    """Tracks the position in one template, and encodes values for it. This base class is for plain text."""

    def __init__(self, content_type: ContentType, literals: Sequence[str]) -> None:
        self.content_type = content_type

    def read(self, literal: str) -> None:
        """Move past a piece of the template's own text."""

    def encode(self, value: Any, following: str | None) -> str:
        """Return the value as it is written here. `following` is the next literal, or None at the end."""
        return jsontext.as_text(value)

    def absent(self) -> str:
        """Return what stands here for an optional value that is missing."""
        return ""


def encoder_for(content_type: ContentType, literals: Sequence[str]) -> Encoder:
    kind = Encoder
    if content_type.name == bodies.FORM:
        kind = _Form
    elif content_type.name.endswith("json"):
        kind = _Json
    elif content_type.name.endswith(("xml", "html")):
        kind = _Markup
    elif content_type.name.endswith(("/csv", "/tab-separated-values")):
        kind = _Csv
    elif content_type.name.startswith("multipart/"):
        kind = _Multipart
    return kind(content_type, literals)


class _Form(Encoder):
    def encode(self, value: Any, following: str | None) -> str:
        return bodies.form_encoded(jsontext.as_text(value), self.content_type.charset)


class _Json(Encoder):
    quoted = False

    def read(self, literal: str) -> None:
        self.quoted ^= re.findall(r'\\.|"', literal).count('"') % 2 == 1

    def encode(self, value: Any, following: str | None) -> str:
        return jsontext.dumps(jsontext.as_text(value))[1:-1] if self.quoted else jsontext.dumps(value)

    def absent(self) -> str:
        return "" if self.quoted else "null"


class _Markup(Encoder):
    # For each kind of place: the marks that end it, and the place that each leads to.
    _MOVES = {
        "text": {"<![CDATA[": "cdata", "<!--": "comment", "<": "tag"},
        "tag": {">": "text", '"': "double quotes", "'": "single quotes"},
        "cdata": {"]]>": "text"},
        "comment": {"-->": "text"},
        "double quotes": {'"': "tag"},
        "single quotes": {"'": "tag"},
    }
    _MARKS = {place: re.compile("|".join(map(re.escape, moves))) for place, moves in _MOVES.items()}
    place = "text"

    def read(self, literal: str) -> None:
        position = 0
        while mark := self._MARKS[self.place].search(literal, position):
            self.place, position = self._MOVES[self.place][mark[0]], mark.end()

    def encode(self, value: Any, following: str | None) -> str:
        text = jsontext.as_text(value)
        if control := re.search(r"[\0-\b\v\f\x0e-\x1f\ufffe\uffff]", text):
            raise UnfitValueError(_("XML and HTML cannot hold the character %r. Remove it.") % control[0])
        if self.place == "tag" and not re.fullmatch(r"[\w.:-]*", text):
            raise UnfitValueError(_("It stands in a tag. Put quotes around the placeholder."))
        # A parser changes these, unless they are references.
        blanks = "\r\n\t" if self.place.endswith("quotes") else "\r"
        escaped = html.escape(text).translate({ord(each): f"&#{ord(each)};" for each in blanks})
        if self.place != "cdata":
            return escaped
        # CDATA has no escapes, so text that could end it, alone or with its neighbours, goes outside.
        return f"]]>{escaped}<![CDATA[" if re.search(r"\]\]>|\A\]?>|\]\Z|\r", text) else text


class _Csv(Encoder):
    quoted, at_start = False, True

    def __init__(self, content_type: ContentType, literals: Sequence[str]) -> None:
        super().__init__(content_type, literals)
        unquoted = "".join("".join(literals).split('"')[::2])
        usual = "," if content_type.name.endswith("/csv") else "\t"
        self.separators = "\r\n" + next((each for each in (usual, ";", "\t") if each in unquoted), usual)

    def read(self, literal: str) -> None:
        self.quoted ^= literal.count('"') % 2 == 1
        self.at_start = literal[-1] in self.separators

    def encode(self, value: Any, following: str | None) -> str:
        text = jsontext.as_text(value)
        ends_cell = following is None or following.startswith(tuple(self.separators))
        is_cell, self.at_start = self.at_start and ends_cell, False
        if self.quoted or not any(each in text for each in self.separators + '"'):
            return text.replace('"', '""')
        if not is_cell:
            raise UnfitValueError(_("It has a separator or a quote, and is part of a cell. Quote that cell."))
        return '"' + text.replace('"', '""') + '"'


class _Multipart(Encoder):
    in_headers = False

    def read(self, literal: str) -> None:
        _before, boundary, rest = literal.rpartition(f"--{self.content_type.boundary}")
        self.in_headers = (self.in_headers or bool(boundary)) and not re.search(r"\n\r?\n", rest)

    def encode(self, value: Any, following: str | None) -> str:
        text = jsontext.as_text(value)
        if self.in_headers:
            return text.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")  # As browsers do.
        if self.content_type.boundary and f"--{self.content_type.boundary}" in text:
            raise UnfitValueError(_("It holds the body's boundary. Choose a longer boundary."))
        return text
