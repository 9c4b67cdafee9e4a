"""Resolve the formatting of a paragraph or a run of text, which may come from a chain of styles."""

import re
from collections.abc import Iterator
from typing import Any

from docx.oxml.ns import nsmap, qn


def find(element: Any, path: str) -> Any:
    return None if element is None else element.find(path, nsmap)


def value(element: Any, path: str = ".", default: str = "") -> str:
    found = find(element, path)
    return default if found is None else found.get(qn("w:val"), default)


def is_on(switch: Any) -> bool:
    return switch is not None and value(switch) not in ("0", "false", "off")


class Styles:
    def __init__(self, root: Any) -> None:
        self._by_id = {style.get(qn("w:styleId")): style for style in root.iterfind("w:style", nsmap)}
        self._usual = find(root, "w:style[@w:type='paragraph'][@w:default='1']")

    def chain(self, style_id: str) -> Iterator[Any]:
        """Yield a style, then the one that it is based on, and so on."""
        seen = set()
        while style_id in self._by_id and style_id not in seen:
            seen.add(style_id)
            yield (style := self._by_id[style_id])
            style_id = value(style, "w:basedOn")

    def of_paragraph(self, paragraph: Any) -> list[Any]:
        return list(self.chain(value(paragraph, "w:pPr/w:pStyle"))) or [self._usual]

    def of_run(self, run: Any, paragraph_styles: list[Any]) -> dict[str, Any]:
        """Return the elements that format a run, by their names without a namespace."""
        holders = [run, *self.chain(value(run, "w:rPr/w:rStyle")), *paragraph_styles]
        return {
            str(setting.tag).rpartition("}")[2]: setting
            for holder in reversed(holders)
            if (settings := find(holder, "w:rPr")) is not None
            for setting in settings
        }


def inherited(holders: list[Any], path: str) -> str:
    """Return the value at this path in the first of a paragraph and its styles that has one."""
    return next(filter(None, (value(holder, path) for holder in holders)), "")


def heading_level(paragraph: Any, styles: list[Any]) -> int | None:
    """Return 0 for a title, 1 to 9 for a heading, and None for other text."""
    if named := re.fullmatch(r"title|heading (\d)", value(styles[0], "w:name").lower()):
        return int(named[1] or 0)
    level = int(inherited([paragraph, *styles], "w:pPr/w:outlineLvl") or 9)
    return level + 1 if 0 <= level < 9 else None
