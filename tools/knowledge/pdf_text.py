"""Extract a PDF page's text, with its exponents, indices and note marks kept apart from the line's digits.

A PDF doesn't say that a digit is raised: it draws a smaller one higher up.
"""

import re
from typing import Any, NamedTuple

from pypdf import PageObject, mult

from tools.knowledge.superscripts import lowered, raised

_DIGITS = re.compile(r" ?([-+\N{MINUS SIGN}]?[0-9]{0,4})\s*")
_SHOWS_TEXT = b"Tj", b"TJ", b"'", b'"'
# As shares of the height of the text before it.
_MAX_HEIGHT, _MIN_SHIFT, _MAX_SHIFT = 0.9, 0.08, 0.7


class _Piece(NamedTuple):
    text: str
    baseline: float
    height: float


def extract(page: PageObject) -> str:
    recorder = _Recorder()
    text = page.extract_text(visitor_operand_after=recorder.operator, visitor_text=recorder.text)
    parts, done = [], 0
    before: _Piece | None = None
    for piece in recorder.pieces:
        if (start := text.find(piece.text, done)) < 0:
            continue
        parts.append(text[done:start])
        done = start + len(piece.text)
        written = _raised_or_lowered(before, piece) if before else None
        parts.append(written or piece.text)
        before = None if piece.text.endswith("\n") else before if written else piece
    return "".join(parts) + text[done:]


def _raised_or_lowered(before: _Piece, piece: _Piece) -> str | None:
    """Return the piece in raised or lowered digits, or None if it stands on the line."""
    digits, shift = _DIGITS.fullmatch(piece.text), piece.baseline - before.baseline
    is_smaller = 0 < piece.height < _MAX_HEIGHT * before.height
    if digits and is_smaller and _MIN_SHIFT < abs(shift) / before.height < _MAX_SHIFT:
        return piece.text.replace(digits[1], (raised if shift > 0 else lowered)(digits[1]))
    return None


class _Recorder:
    """Callbacks for pypdf that record each piece of text with its position, which pypdf does not give."""

    def __init__(self) -> None:
        self.pieces: list[_Piece] = []
        self._rise = self._baseline = self._scale = 0.0

    def operator(self, name: bytes, operands: list[Any], page_matrix: Any, text_matrix: Any) -> None:
        if name == b"Ts" and operands and isinstance(operands[0], int | float):
            self._rise = operands[0]
        elif name in _SHOWS_TEXT:
            *_across, scale, _x, y = mult(text_matrix, page_matrix)
            self._baseline, self._scale = y + self._rise * scale, scale

    def text(self, text: str, _page_matrix: Any, _text_matrix: Any, _font: Any, size: float) -> None:
        if text.strip(" "):
            self.pieces.append(_Piece(text, self._baseline, size * self._scale))
