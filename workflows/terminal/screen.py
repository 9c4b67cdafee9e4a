"""All that the command writes goes through here, so that nobody's text can steer the terminal."""

import json
import re
from typing import Any

from django.core.management.base import OutputWrapper

from agent_platform.guards import jsontext

PREVIEW_CHARACTERS = 100

# Controls, line separators, what reorders text, and what UTF-8 cannot hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Screen:
    """With `--json`, stdout holds the one document, and what is meant for people goes to stderr."""

    def __init__(self, stdout: OutputWrapper, stderr: OutputWrapper, *, as_json: bool) -> None:
        self.as_json = as_json
        self._stdout = stdout
        self._people = stderr if as_json else stdout

    def say(self, line: str = "", ending: str = "\n") -> None:
        self._people.write(plain(line), style_func=str, ending=ending)
        self._people.flush()

    def quote(self, text: str, margin: str = "    ") -> None:
        """The margin keeps a line of the text from passing for one of the command's own."""
        for line in text.expandtabs().splitlines():
            self.say(margin + line)

    def document(self, value: Any) -> None:
        lines = json.dumps(value, ensure_ascii=False, indent=2).split("\n")
        self._stdout.write("\n".join(map(plain, lines)))

    def result(self, value: Any) -> None:
        if self.as_json:
            self.document(value)


def plain(text: str) -> str:
    """One harmless line. The escapes are JSON's, so JSON text keeps its meaning."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def preview(value: Any) -> str:
    text = jsontext.dumps(value)
    return text if len(text) <= PREVIEW_CHARACTERS else text[:PREVIEW_CHARACTERS] + "…"
