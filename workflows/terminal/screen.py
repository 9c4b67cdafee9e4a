"""Writes all of the command's output, escaped so that nobody's text can control the terminal."""

import codecs
import json
import re
import shutil
from typing import Any

from django.core.management.base import OutputWrapper
from rich.console import Console, RenderableType

from agent_platform import escaping, surrogates
from agent_platform.guards import jsontext
from agent_platform.guards.moderation import moderate, moderate_json

PREVIEW_CHARACTERS = 100
NARROWEST, WIDEST = 40, 120

# Controls, line separators, what reorders text, and what UTF-8 cannot hold.
_UNSAFE = re.compile(f"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069{surrogates.RANGE}]")
# For a terminal that lacks the command's own marks.
_ASCII_MARKS = {"✓": "+", "✗": "x", "↩": "<", "→": "->", "·": "-", "…": "..."}


class Screen:
    """The command's output streams. With `--json`, stdout holds one document and messages go to stderr."""

    def __init__(self, stdout: OutputWrapper, stderr: OutputWrapper, *, as_json: bool, colour: bool) -> None:
        self.as_json = as_json
        self._stdout = stdout
        self._messages = stderr if as_json else stdout
        self._colour = colour and self._messages.isatty()
        self._encoding = getattr(self._messages, "encoding", None) or "utf-8"
        self._marks = {
            ord(mark): text
            for mark, text in _ASCII_MARKS.items()
            if not mark.encode(self._encoding, "ignore")
        }

    def say(self, line: str = "", ending: str = "\n") -> None:
        self._write(plain(line), ending)
        self._messages.flush()

    def quote(self, text: str, margin: str = "    ") -> None:
        """Print text behind a margin, so that none of its lines passes for one of the command's own."""
        for line in moderate(text).expandtabs().splitlines():
            self.say(margin + line)

    def draw(self, drawing: RenderableType) -> None:
        """Print a Rich renderable, wrapped to the terminal's width. Its texts must have been made `plain`."""
        columns, rows = shutil.get_terminal_size()
        console = Console(
            force_terminal=self._colour, width=min(max(columns, NARROWEST), WIDEST), height=rows
        )
        with console.capture() as drawn:
            console.print(drawing)
        for line in drawn.get().splitlines():
            self._write(line.rstrip())
        self._messages.flush()

    def document(self, value: Any) -> None:
        # JSON is read as UTF-8, of which ASCII is a part.
        is_utf8 = codecs.lookup(getattr(self._stdout, "encoding", None) or "utf-8").name == "utf-8"
        lines = json.dumps(value, ensure_ascii=not is_utf8, indent=2).split("\n")
        self._stdout.write("\n".join(map(plain, lines)))

    def result(self, value: Any) -> None:
        if self.as_json:
            self.document(value)

    def _write(self, line: str, ending: str = "\n") -> None:
        encoded = line.translate(self._marks).encode(self._encoding, escaping.ERRORS)
        self._messages.write(encoded.decode(self._encoding), style_func=str, ending=ending)


def plain(text: str) -> str:
    """Return the text as one line with unsafe characters escaped as in JSON, so JSON keeps its meaning."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def truncated_json(value: Any) -> str:
    text = jsontext.dumps(moderate_json(value))
    return text if len(text) <= PREVIEW_CHARACTERS else text[:PREVIEW_CHARACTERS] + "…"
