"""Turn mammoth's HTML into headings and text. Only the marks that change a meaning are kept."""

import re
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from agent_platform.i18n import gettext as _
from tools.knowledge.formats import Heading
from tools.knowledge.superscripts import lowered, raised

REPEATED_CHARACTERS = 200
"""The max length of a merged cell's text that is repeated in each place it covers.

Longer gets a ditto mark.
"""

# A note's number, the end of an ordinal, and signs read the same on the line.
_SAME_ON_THE_LINE = re.compile(r"\[\d+\]|st|nd|rd|th|[^\w+-]*")


def parts(html: str) -> Iterator[Heading | str]:
    soup = BeautifulSoup(html, "html.parser")
    for link_back in soup.select("a[href*='note-ref-']"):
        link_back.decompose()
    notes = {f"#{note['id']}": note for note in soup.find_all("li")}
    blocks: list[Any] = [each for each in soup.find_all(recursive=False) if each.name != "ol"]
    margins = next(number for number, block in enumerate(blocks) if block.name == "hr")
    for block in blocks[:margins]:
        yield Heading(int(block["data-level"]), _text(block)) if block.name == "h1" else _text(block)
        # A note stands in the passage that cites it.
        for link in block.find_all("a", href=True):
            if link["href"] in notes:
                yield f"{link.text} {_text(notes[link['href']])}"
    # Those without a letter are page numbers.
    if texts := [text for text in map(_text, blocks[margins + 1 :]) if re.search(r"[^\W\d]", text)]:
        yield Heading(0, _("Headers and footers"), is_title=False)
        yield from dict.fromkeys(texts)


class _Converter(MarkdownConverter):
    def convert_sup(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return re.sub(
            r"\S+", lambda word: word[0] if _SAME_ON_THE_LINE.fullmatch(word[0]) else raised(word[0]), text
        )

    def convert_sub(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return re.sub(r"\S+", lambda word: lowered(word[0]), text)

    def convert_br(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return "\n"

    def convert_input(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return "☒" if el.has_attr("checked") else "☐"

    def convert_h1(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{text}\n\n"

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        el["text"] = " ".join(text.split()).replace("|", "\\|")
        return ""

    convert_th = convert_td

    def convert_table(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Write a line for each row, in which every value stands in its own column."""
        rows = el.select(":scope > tr, :scope > * > tr")
        grid: list[dict[int, str]] = [{} for _row in rows]
        for number, row in enumerate(rows):
            column = 0
            for cell in (cells := row.find_all(recursive=False)):
                while column in grid[number]:
                    column += 1
                is_whole_row = len(cells) == 1 and not grid[number] and not cell.has_attr("rowspan")
                columns = range(column, column + (1 if is_whole_row else int(cell.get("colspan", 1))))
                repeat = cell["text"] if len(cell["text"]) <= REPEATED_CHARACTERS else "〃"
                for covered in grid[number : number + int(cell.get("rowspan", 1))]:
                    covered.update(dict.fromkeys(columns, repeat))
                grid[number][column] = cell["text"]
        # A table within a cell must not add columns to the outer one.
        across, down = (", ", "; ") if "table" in parent_tags else (" | ", "\n")
        lines = (across.join(row[column] for column in sorted(row)) for row in grid if any(row.values()))
        return "\n\n" + down.join(lines) + "\n\n"


_CONVERTER = _Converter(
    convert=["br", "h1", "input", "p", "s", "sub", "sup", "table", "td", "th"],
    escape_asterisks=False,
    escape_underscores=False,
)


def _text(block: Any) -> str:
    return _CONVERTER.convert_soup(block).strip()
