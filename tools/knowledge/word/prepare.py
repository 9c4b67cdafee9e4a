"""Rewrite a Word file so that what mammoth reads in it is what Word would show."""

import re
from copy import deepcopy
from io import BytesIO
from itertools import groupby
from typing import Any
from zipfile import ZipFile

from docx import Document
from docx.opc.oxml import serialize_part_xml
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsmap, qn
from lxml import etree

from agent_platform.i18n import gettext as _
from tools.knowledge.word import equations
from tools.knowledge.word.numbering import Numbering
from tools.knowledge.word.styles import Styles, find, heading_level, is_on, value

_MARGINS = "StartOfHeadersAndFooters"
STYLE_MAP = "\n".join(
    [
        *(f"p.Level{level} => h1[data-level='{level}']:fresh" for level in range(10)),
        f"p.{_MARGINS} => hr:fresh",
        "br[type='page'] => br",
        "br[type='column'] => br",
    ]
)
_NAMESPACES = nsmap | {
    "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
    "v": "urn:schemas-microsoft-com:vml",
}
# mammoth drops these with their content, which is ordinary text.
_WRAPPERS = "w:bdo w:dir w:fldSimple w:hyperlink"
# These show no text. They would cost mammoth memory, and between a table's rows stop it from merging cells.
_MARKS = """w:bookmarkStart w:bookmarkEnd w:permStart w:permEnd w:customXmlPr w:smartTagPr w:tblPrEx w:fldData
w:proofErr w:softHyphen w:tcW w:tcBorders w:tcMar
w:customXmlInsRangeStart w:customXmlInsRangeEnd w:customXmlDelRangeStart w:customXmlDelRangeEnd"""
_SYMBOL_FONTS = "Symbol", "Webdings", "Wingdings", "Wingdings 2", "Wingdings 3"
_MAX_COLUMNS = 63
_MIN_SHIFT_HALF_POINTS = 4
_EXPONENT = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]{1,3}")


def prepare(content: bytes) -> tuple[BytesIO, set[str]]:
    """Return the new file, and the names of the kinds of things that were taken out of it."""
    document = Document(BytesIO(content))
    related = {
        relation.reltype.rpartition("/")[2]: relation.target_part
        for relation in document.part.rels.values()
        if not relation.is_external
    }
    styles = Styles(document.styles.element)
    numbering = Numbering(parse_xml(related["numbering"].blob) if "numbering" in related else None, styles)
    _append_margins(document)
    notes = [related[kind] for kind in ("footnotes", "endnotes") if kind in related]
    roots = [document.element, *(parse_xml(part.blob) for part in notes)]
    has_backdrop = bool(_select(document.element, "boolean(//w:background | //wp:anchor | //w:pict)"))
    omitted: set[str] = set()
    for root in roots:
        _simplify(root)
        _accept_changes(root)
        omitted |= _write_out_paragraphs(root, styles, numbering, has_backdrop) | _keep_only_text(root)
        etree.strip_elements(root, qn("w:shd"))
        _write_out_equations(root)
        _fill_rows(root)
        _merge_runs(root)
    omitted |= {_("the number format %(name)s") % {"name": name} for name in numbering.unknown_formats}
    with ZipFile(prepared := BytesIO(), "w") as archive:
        for root in roots:
            # With no relationships, mammoth looks for the parts under their usual names.
            archive.writestr(f"word/{etree.QName(root).localname}.xml", serialize_part_xml(root))
    return prepared, omitted


def _select(element: Any, path: str) -> list[Any]:
    return etree.XPath(path, namespaces=_NAMESPACES)(element)


def _new(name: str, *children: Any, **attributes: str) -> Any:
    element = OxmlElement(name, {qn(f"w:{key}"): text for key, text in attributes.items()})
    element.extend(children)
    return element


def _text_run(text: str) -> Any:
    (element := _new("w:t")).text = text
    return _new("w:r", element)


def _replace(element: Any, *others: Any) -> None:
    for other in others:
        element.addprevious(other)
    element.getparent().remove(element)


def _append_margins(document: Any) -> None:
    """Add the headers and footers that are shown to the end of the body, after a rule."""
    shown = "@w:type='default' or (@w:type='first' and ../w:titlePg)"
    if document.settings.odd_and_even_pages_header_footer:
        shown += " or @w:type='even'"
    body = document.element.body
    ids = _select(body, f".//w:sectPr/*[self::w:headerReference or self::w:footerReference][{shown}]/@r:id")
    rule = _new("w:p", _new("w:pPr", _new("w:pStyle", val=_MARGINS)), _text_run("-"))
    body.extend([_new("w:p"), rule])  # The body's last paragraph may run on into the next.
    for each in dict.fromkeys(ids):
        body.extend(deepcopy(document.part.related_parts[each].element))


def _simplify(root: Any) -> None:
    for alternatives in _select(root, "//mc:AlternateContent"):
        # The last is the fallback, which needs no extension of the format.
        _replace(alternatives, *_select(alternatives, "*[last()]/*"))
    etree.strip_elements(root, *map(qn, _MARKS.split()))
    etree.strip_tags(root, *map(qn, _WRAPPERS.split()))
    for element in list(root.iter(qn("w:cr"), qn("w:ptab"))):
        _replace(element, _new("w:br"))
    for choices in _select(root, "//w:r/w:fldChar/w:ffData/w:ddList"):
        chosen = int(value(choices, "w:result") or value(choices, "w:default", "0")) + 1
        run = choices.getparent().getparent().getparent()
        run.extend(_text_run(value(choices, f"w:listEntry[{chosen}]")))


def _accept_changes(root: Any) -> None:
    for row in _select(root, "//w:tr[w:trPr/w:del]"):
        _replace(row)
    # A paragraph whose end was deleted runs on into the next.
    for paragraph in _select(root, "//w:p[w:pPr/w:rPr[w:del or w:moveFrom]]"):
        for following in _select(paragraph, "following-sibling::*[1][self::w:p]"):
            following.get_or_add_pPr()
            following[1:1] = _select(paragraph, "*[not(self::w:pPr or self::w:del or self::w:moveFrom)]")
            _replace(paragraph)
    etree.strip_elements(root, qn("w:del"), qn("w:moveFrom"))


def _write_out_paragraphs(root: Any, styles: Styles, numbering: Numbering, has_backdrop: bool) -> set[str]:
    """Leave each paragraph its label and its level, and each run only the formatting that has a meaning."""
    omitted = set()
    for paragraph in list(root.iter(qn("w:p"))):
        if value(paragraph, "w:pPr/w:pStyle") == _MARGINS:
            continue
        own_styles = styles.of_paragraph(paragraph)
        label, level = numbering.count(paragraph, own_styles), heading_level(paragraph, own_styles)
        mark = styles.of_run(find(paragraph, "w:pPr"), own_styles)
        for run in list(paragraph.iter(qn("w:r"), qn("m:r"))):
            if next(run.iterancestors(qn("w:p")), None) is not paragraph:  # It is in a text box.
                continue
            formatting = styles.of_run(run, own_styles)
            is_blank = not has_backdrop and _is_white_on_white(formatting, [paragraph, *own_styles])
            if is_blank or is_on(formatting.get("vanish")):
                if _select(run, ".//w:t[normalize-space()] | m:t"):
                    omitted.add(_("hidden text"))
                run[:] = run.findall("w:fldChar", nsmap)
            elif run.tag == qn("w:r"):
                _reformat(run, formatting)
        paragraph.attrib.clear()
        paragraph[:] = [each for each in paragraph if each.tag != qn("w:pPr")]
        if label and (not is_on(mark.get("vanish")) or find(paragraph, ".//w:t") is not None):
            paragraph.insert(0, run := _text_run(f"{label} "))
            _reformat(run, {name: mark[name] for name in ("strike", "dstrike") if name in mark})
        if level is not None:
            paragraph.insert(0, _new("w:pPr", _new("w:pStyle", val=f"Level{level}")))
    return omitted


def _is_white_on_white(formatting: dict[str, Any], paragraph_and_styles: list[Any]) -> bool:
    """Tell whether a run is white with nothing behind it. A table or a text box may have any colour."""
    if value(formatting.get("color")).upper() != "FFFFFF" or formatting.keys() & {"shd", "highlight"}:
        return False
    is_shaded = any(find(each, "w:pPr/w:shd") is not None for each in paragraph_and_styles)
    return not is_shaded and not _select(paragraph_and_styles[0], "ancestor::w:tc | ancestor::w:txbxContent")


def _position(run: Any, formatting: dict[str, Any]) -> str:
    """Return how a run is aligned. Digits that were moved up or down by hand count as raised or lowered."""
    aligned, shift = value(formatting.get("vertAlign")), value(formatting.get("position"))
    is_moved = shift.removeprefix("-").isdecimal() and abs(int(shift)) >= _MIN_SHIFT_HALF_POINTS
    if is_moved and not aligned and _EXPONENT.fullmatch(run.findtext("w:t", "", nsmap).strip()):
        return "superscript" if int(shift) > 0 else "subscript"
    return aligned


def _reformat(run: Any, formatting: dict[str, Any]) -> None:
    kept = []
    if is_on(formatting.get("strike")) or is_on(formatting.get("dstrike")):
        kept.append(_new("w:strike"))
    # mammoth raises a note's number by itself.
    if (position := _position(run, formatting)) and find(run, "w:t") is not None:
        kept.append(_new("w:vertAlign", val=position))
    if "rFonts" in formatting and (font := formatting["rFonts"].get(qn("w:ascii"))) in _SYMBOL_FONTS:
        # In Symbol, the letter m is a µ.
        for text in run.findall("w:t", nsmap):
            _replace(text, *(_symbol(font, letter) for letter in text.text or ""))
    run.attrib.clear()
    run[:] = [*([_new("w:rPr", *kept)] if kept else []), *(each for each in run if each.tag != qn("w:rPr"))]


def _symbol(font: str, letter: str) -> Any:
    if letter < "\x7f" or "\uf000" <= letter <= "\uf0ff":
        return _new("w:sym", font=font, char=f"{ord(letter):04X}")
    return _text_run(letter)[0]


def _keep_only_text(root: Any) -> set[str]:
    kinds = {
        "//w:commentReference": _("comments"),
        "//pic:pic | //w:pict//v:imagedata | //v:textpath[@string]": _("pictures"),
        "//a:graphicData[contains(@uri, 'chart') or contains(@uri, 'diagram')]": _("charts and diagrams"),
        "//w:object | //w:altChunk | //w:subDoc": _("embedded files"),
        "//w:rt": _("phonetic guides"),
    }
    omitted = {name for path, name in kinds.items() if _select(root, f"boolean({path})")}
    for drawing in reversed(list(root.iter(qn("w:drawing"), qn("w:pict"), qn("w:object")))):
        # mammoth puts what a `pict` holds after the paragraph.
        _replace(drawing, _new("w:pict", *_select(drawing, ".//w:txbxContent")))
    etree.strip_elements(root, *map(qn, ["w:commentReference", "w:altChunk", "w:subDoc", "w:rt", "w:rubyPr"]))
    etree.strip_tags(root, qn("w:ruby"), qn("w:rubyBase"))
    return omitted


def _write_out_equations(root: Any) -> None:
    for equation in _select(root, "//m:oMathPara | //m:oMath[not(ancestor::m:*)]"):
        _replace(equation, _text_run(equations.linear(equation)))


def _fill_rows(root: Any) -> None:
    """Give a row that starts after the first column an empty cell for each that it skips."""
    for skipped in _select(root, "//w:trPr/w:gridBefore"):
        for _column in range(min(int(value(skipped, default="0")), _MAX_COLUMNS)):
            skipped.getparent().addnext(_new("w:tc"))


def _merge_runs(root: Any) -> None:
    """Join neighbouring runs of plain text. Word splits them at every edit, and each costs mammoth 3 kB."""
    plain = [qn("w:t")]
    for paragraph in list(root.iter(qn("w:p"))):
        for is_plain, group in groupby(list(paragraph), lambda run: [each.tag for each in run] == plain):
            if is_plain and len(runs := list(group)) > 1:
                runs[0][0].text = "".join(run[0].text or "" for run in runs)
                for run in runs[1:]:
                    paragraph.remove(run)
