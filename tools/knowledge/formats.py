"""The text of each kind of file, under its headings. Nothing here needs Django."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import ZipFile

from markdown_it import MarkdownIt

from agent_platform.errors import listing
from agent_platform.i18n import gettext as _

UNPACKED_BYTES = 128 * 1024 * 1024

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:[\w-]+:.*\n)(?:.*\n){0,100}?)---[ \t]*\n")
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)
_EQUATIONS = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class Unreadable(Exception):
    """Its message gives the cause and the fix."""


class Text(NamedTuple):
    title: str
    sections: list[tuple[list[str], str]]
    """Each is the headings above it, the outermost first, and what stands under them."""
    warning: str = ""

    @property
    def length(self) -> int:
        return sum(len(body) for _headings, body in self.sections)


class _Heading(NamedTuple):
    level: int
    text: str


def plain(content: bytes) -> Text:
    return Text("", [([], _decoded(content))])


def markdown(content: bytes) -> Text:
    source, title = _decoded(content), ""
    if front := _FRONT_MATTER.match(source):
        source = source[front.end() :]
        title = "".join(_TITLE.findall(front[1])[:1]).strip(" \"'")
    return _outlined(_markdown_parts(source), title)


def pdf(content: bytes) -> Text:
    from pypdf import PdfReader

    reader = PdfReader(BytesIO(content))
    # Many are encrypted only to forbid printing, and open with no password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable(_("It is protected by a password. Save a copy without one."))
    pages = {number: page.extract_text() for number, page in enumerate(reader.pages, 1)}
    blank = [number for number, text in pages.items() if not text.strip()]
    if len(blank) == len(pages):
        raise Unreadable(_("Its pages hold no text, as in a scan. Run it through OCR first."))
    warning = _("These pages hold no text, and were left out: %(pages)s.") % {"pages": listing(blank)}
    sections = [([_("Page %(number)d") % {"number": number}], text) for number, text in pages.items()]
    return Text("", sections, warning if blank else "")


def word(content: bytes) -> Text:
    from docx import Document

    if content.startswith(_COMPOUND_FILE):
        raise Unreadable(
            _("It is protected by a password, or in the old .doc format. Save it as a plain .docx.")
        )
    # zipfile reads no more of a member than is declared here.
    if sum(member.file_size for member in ZipFile(BytesIO(content)).infolist()) > UNPACKED_BYTES:
        message = _("It unpacks to more than %(limit)d MiB. Split it, or remove its pictures.")
        raise Unreadable(message % {"limit": UNPACKED_BYTES >> 20})
    document = Document(BytesIO(content))
    levels = {style.style_id: _level(style.name or "") for style in document.styles}
    return _outlined(_word_parts(document.element.body, levels))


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


def _markdown_parts(source: str) -> Iterator[_Heading | str]:
    lines, position = source.split("\n"), 0
    tokens = MarkdownIt("commonmark").disable("inline").parse(source)
    for number, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield "\n".join(lines[position : token.map[0]])
            yield _Heading(int(token.tag[1]), tokens[number + 1].content)
            position = token.map[1]
    yield "\n".join(lines[position:])


def _level(style: str) -> int | None:
    if style.lower() == "title":
        return 0
    return int(match[1]) if (match := re.fullmatch(r"heading (\d)", style.lower())) else None


def _word_parts(parent: Any, levels: dict[str, int | None]) -> Iterator[_Heading | str]:
    """From the XML: python-docx's own paragraphs leave out tracked insertions and content controls."""
    for element in parent:
        if _is(element, "p"):
            level = levels.get(element.style)
            yield _words(element) if level is None else _Heading(level, _words(element))
        elif _is(element, "tbl"):
            yield "\n".join(" | ".join(map(_cell, _within(row, "tc"))) for row in _within(element, "tr"))
        else:
            yield from _word_parts(element, levels)


def _within(parent: Any, name: str) -> Iterator[Any]:
    """Its rows or cells, of which any may be wrapped in a content control."""
    for element in parent:
        yield from [element] if _is(element, name) else _within(element, name)


def _cell(cell: Any) -> str:
    return " ".join(map(str, _word_parts(cell, {})))


def _words(element: Any) -> str:
    in_equation = str(element.tag).startswith(_EQUATIONS)
    if _is(element, "t" if in_equation else "r"):
        return element.text or ""
    if _is(element, "del") or _is(element, "moveFrom"):
        return ""
    # With spaces, or a half would read as twelve.
    return (" " if in_equation else "").join(filter(None, map(_words, element)))


def _is(element: Any, name: str) -> bool:
    return str(element.tag).endswith("}" + name)


def _outlined(parts: Iterable[_Heading | str], title: str = "") -> Text:
    """A heading with nothing under it becomes its own text, so that it can still be found."""
    above: list[_Heading] = []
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
            title = title or (part.text if part.level <= 1 else "")
    return Text(title, [(headings, "\n\n".join(texts or headings[-1:])) for headings, texts in sections])
