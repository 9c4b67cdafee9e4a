"""Compute the labels of numbered paragraphs, such as "3.2" or "(b)", which a Word file doesn't store."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import icu
from docx.oxml.ns import nsmap, qn

from tools.knowledge.word.styles import Styles, find, inherited, is_on, value

_LEVELS = range(9)
# Word's formats that are numbering systems of ICU.
_SYSTEMS = {
    "upperRoman": "roman",
    "lowerRoman": "romanlow",
    "chineseCounting": "hans",
    "chineseCountingThousand": "hans",
    "chineseLegalSimplified": "hansfin",
    "taiwaneseCounting": "hant",
    "taiwaneseCountingThousand": "hant",
    "ideographLegalTraditional": "hantfin",
    "japaneseCounting": "jpan",
    "ideographDigital": "hanidec",
    "decimalFullWidth": "fullwide",
}
# Its formats that are sets of rules in ICU's English.
_RULES = {
    "ordinal": (icu.URBNFRuleSetTag.ORDINAL, "%digits-ordinal"),
    "cardinalText": (icu.URBNFRuleSetTag.SPELLOUT, "%spellout-cardinal"),
    "ordinalText": (icu.URBNFRuleSetTag.SPELLOUT, "%spellout-ordinal"),
}
# After z comes aa, then bb.
_ALPHABETS = {"lowerLetter": ascii_lowercase, "upperLetter": ascii_uppercase}
# After the last of these come plain digits.
_SIGNS = {
    "decimalZero": [f"0{digit}" for digit in range(1, 10)],
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "decimal": "",
}


class Numbering:
    def __init__(self, root: Any, styles: Styles) -> None:
        def by_id(name: str) -> dict[str, Any]:
            found = () if root is None else root.iterfind(f"w:{name}", nsmap)
            return {each.get(qn(f"w:{name}Id")): each for each in found}

        self._lists, self._definitions, self._styles = by_id("num"), by_id("abstractNum"), styles
        # Lists of one definition count on from each other, unless one says where it starts.
        self._counts: dict[Any, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()
        self._list = cache(self._read_list)
        self.unknown_formats: set[str] = set()

    def count(self, paragraph: Any, styles: list[Any]) -> str:
        """Count the next paragraph of the document, and return its label. It is empty if it has none."""
        list_id = inherited([paragraph, *styles], "w:pPr/w:numPr/w:numId")
        if list_id not in self._lists:
            return ""
        definition, levels, restarts = self._list(list_id)
        depth = _depth(paragraph, styles, levels)
        if depth not in _LEVELS or (level := levels[depth]) is None:
            return ""
        counts = self._counts[definition]
        starts = [restarts.get(each, int(value(levels[each], "w:start", "0"))) for each in _LEVELS]
        if depth in restarts and (list_id, depth) not in self._begun:
            counts.pop(depth, None)
        self._begun.add((list_id, depth))
        counts[depth] = counts[depth] + 1 if depth in counts else starts[depth]
        for each in _LEVELS:
            if each < depth:
                counts.setdefault(each, starts[each])
            elif each > depth and depth < int(value(levels[each], "w:lvlRestart", "9")):
                counts.pop(each, None)
        if _format_of(level) == "bullet":
            return "-"

        def spell(placeholder: re.Match[str]) -> str:
            each = int(placeholder[1]) - 1
            form = _format_of(levels[each])
            if is_on(find(level, "w:isLgl")) and form != "decimalZero":
                form = "decimal"
            return self._spell(counts.get(each, starts[each]), form)

        return re.sub(r"%([1-9])", spell, value(level, "w:lvlText"))

    def _read_list(self, list_id: str) -> tuple[Any, list[Any], dict[int, int]]:
        """Return a list's definition, the element of each level, and the numbers at which it starts anew."""
        own = self._lists[list_id]
        definition = self._definitions.get(value(own, "w:abstractNumId"))
        if link := value(definition, "w:numStyleLink"):
            linked = self._lists.get(inherited(list(self._styles.chain(link)), "w:pPr/w:numPr/w:numId"))
            definition = self._definitions.get(value(linked, "w:abstractNumId"))
        levels, restarts = [], {}
        for depth in _LEVELS:
            override = find(own, f"w:lvlOverride[@w:ilvl='{depth}']")
            level = find(override, "w:lvl")
            levels.append(find(definition, f"w:lvl[@w:ilvl='{depth}']") if level is None else level)
            if start := value(override, "w:startOverride"):
                restarts[depth] = int(start)
        return definition, levels, restarts

    def _spell(self, number: int, form: str) -> str:
        if form in ("none", "bullet"):
            return ""
        if form in _SYSTEMS or form in _RULES:
            words = _speller(form)(number)
            return words.capitalize() if form in _RULES else words
        if form in _ALPHABETS and number > 0:
            repeats, letter = divmod(number - 1, 26)
            return _ALPHABETS[form][letter] * (repeats + 1)
        if form not in _SIGNS and form not in _ALPHABETS:
            self.unknown_formats.add(form)
        signs = _SIGNS.get(form, "")
        return signs[number - 1] if 0 < number <= len(signs) else str(number)


def _depth(paragraph: Any, styles: list[Any], levels: list[Any]) -> int:
    if given := value(paragraph, "w:pPr/w:numPr/w:ilvl"):
        return int(given)
    depths = {value(level, "w:pStyle"): depth for depth, level in enumerate(levels)}
    for style in styles:
        if style is not None and style.get(qn("w:styleId")) in depths:
            return depths[style.get(qn("w:styleId"))]
        if given := value(style, "w:pPr/w:numPr/w:ilvl"):
            return int(given)
    return 0


def _format_of(level: Any) -> str:
    return value(level, ".//w:numFmt", "decimal")


@cache
def _speller(form: str) -> Callable[[int], str]:
    if form in _SYSTEMS:
        speller = icu.NumberFormat.createInstance(icu.Locale(f"en@numbers={_SYSTEMS[form]}"))
        speller.setGroupingUsed(False)
    else:
        speller = icu.RuleBasedNumberFormat(_RULES[form][0], icu.Locale("en"))
        speller.setDefaultRuleSet(_RULES[form][1])
    return speller.format
