"""The `Text` that every reader returns, and the readers of plain text and Markdown. They need no Django."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from agent_platform.errors import listing
from agent_platform.i18n import gettext as _

HEADING_CHARACTERS = 200

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n){0,100}?)---[ \t]*\n")
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)


class Unreadable(Exception):
    """The error for a file that cannot be read. Its message gives the cause and the fix."""


class Text(NamedTuple):
    title: str
    sections: list[tuple[list[str], str]]
    """Pairs of the headings above a section, outermost first, and its text."""
    warning: str = ""

    @property
    def length(self) -> int:
        return sum(len(body) for _headings, body in self.sections)


class Heading(NamedTuple):
    level: int
    text: str
    is_title: bool = True
    """True if it may become the document's title, which the first top-level heading does."""


def plain(content: bytes) -> Text:
    return Text("", [([], _decoded(content))])


def markdown(content: bytes) -> Text:
    source, title = _decoded(content), ""
    if front := _FRONT_MATTER.match(source):
        source = source[front.end() :]
        title = "".join(_TITLE.findall(front[1])[:1]).strip(" \"'")
    return outlined(_markdown_parts(source), title)


def left_out(kinds: set[str]) -> str:
    """Return the warning that names the kinds of things in a file that were not read, if there are any."""
    return _("These were left out: %(kinds)s.") % {"kinds": listing(kinds)} if kinds else ""


def _decoded(content: bytes) -> str:
    fix = _("Save it as UTF-8.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Unreadable(_("Line %(line)d is not UTF-8. %(fix)s") % {"line": line, "fix": fix}) from None
    if "\0" in text:
        raise Unreadable(_("It holds NUL bytes, so it is not plain text. %(fix)s") % {"fix": fix})
    return re.sub(r"\r\n?", "\n", text)


def _markdown_parts(source: str) -> Iterator[Heading | str]:
    lines, position = source.split("\n"), 0
    tokens = MarkdownIt("commonmark").disable("inline").parse(source)
    for number, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield "\n".join(lines[position : token.map[0]])
            yield Heading(int(token.tag[1]), tokens[number + 1].content)
            position = token.map[1]
    yield "\n".join(lines[position:])


def outlined(parts: Iterable[Heading | str], title: str = "") -> Text:
    """Group texts into sections by their headings. A heading without text is its own, so it can be found."""
    above: list[Heading] = []
    sections: list[tuple[list[str], list[str]]] = [([], [])]
    for part in parts:
        if isinstance(part, str):
            if part.strip():
                sections[-1][1].append(part)
        elif part.text.strip():
            if above and above[-1].level < part.level and not sections[-1][1]:
                sections.pop()
            above = [*(heading for heading in above if heading.level < part.level), part]
            sections.append(([heading.text for heading in above], []))
            # A heading is cut to this length, and a contract may have whole clauses as headings.
            if len(part.text) > HEADING_CHARACTERS:
                sections[-1][1].append(part.text)
            title = title or (part.text if part.is_title and part.level <= 1 else "")
    return Text(title, [(headings, "\n\n".join(texts or headings[-1:])) for headings, texts in sections])
