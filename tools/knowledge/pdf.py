"""Read a PDF: the text of each page, and what was filled in on it."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from typing import Any

from pypdf import PdfReader
from pypdf.constants import AnnotationFlag, FieldDictionaryAttributes
from pypdf.generic import DictionaryObject, NullObject, StreamObject, create_string_object, is_null_or_none

from agent_platform.errors import listing
from agent_platform.i18n import gettext as _
from agent_platform.text import normalize
from tools.knowledge import pdf_text
from tools.knowledge.formats import Text, Unreadable, left_out
from tools.knowledge.radicals import without_radicals

_MAX_GENERATIONS = 50
_LETTERS = r"[^\W\d_]{1,80}"
_HYPHEN = "[-\N{HYPHEN}\N{SOFT HYPHEN}]"
_BROKEN_WORD = re.compile(rf"\b({_LETTERS})({_HYPHEN}) *\n *(?=({_LETTERS}))")
# A page's number may stand between the halves of a word.
_FIRST_HALF = re.compile(rf"(?<=[^\W\d_]){_HYPHEN}(?=[\s\d]{{0,20}}\Z)")
_SECOND_HALF = re.compile(rf"[\s\d]{{0,20}}({_LETTERS})")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# TeX draws an accent, and then the letter under it.
_LOOSE_ACCENT = re.compile("([\N{DIAERESIS}\N{ACUTE ACCENT}]) ?([aeiouAEIOU])")


def read(content: bytes) -> Text:
    reader = PdfReader(BytesIO(content))
    # Many are encrypted only to forbid printing, and open with no password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable(_("It is protected by a password. Save a copy without one."))
    printed = _with_whole_words([_as_typed(pdf_text.extract(page)) for page in reader.pages])
    annotations = [_shown_annotations(page) for page in reader.pages]
    pages = {
        number: "\n".join([text, *dict.fromkeys(map(_as_typed, _filled_in(shown)))])
        for number, (text, shown) in enumerate(zip(printed, annotations, strict=True), 1)
    }
    blank = [number for number, text in pages.items() if not text.strip()]
    if len(blank) == len(pages):
        raise Unreadable(_("Its pages hold no text, as in a scan. Run it through OCR first."))
    warnings = [
        _("These pages hold no text, and were left out: %(pages)s.") % {"pages": listing(blank)}
        if blank
        else "",
        left_out(set(_omitted(reader, [each for shown in annotations for each in shown]))),
    ]
    sections = [([_("Page %(number)d") % {"number": number}], text) for number, text in pages.items()]
    return Text("", sections, " ".join(filter(None, warnings)))


def _as_typed(text: str) -> str:
    """Replace the characters that only a font uses by those that the author typed."""
    text = _LIGATURE.sub(lambda found: normalize("NFKC", found[0]), without_radicals(text))
    return _LOOSE_ACCENT.sub(
        lambda found: normalize("NFC", found[2] + normalize("NFKD", found[1])[1]),
        text,
    )


def _with_whole_words(pages: list[str]) -> list[str]:
    """Put each word that is broken at the end of a line on one line, so that no passage ends within it.

    Its hyphen stays, as that of `self-employed` must, unless it is a soft one or the document also has the
    word without it. The index holds a hyphenated word both whole and by its parts.
    """
    words = {word.casefold() for text in pages for word in re.findall(_LETTERS, text)}

    def join(found: re.Match[str]) -> str:
        first, hyphen, second = found.groups()
        return (
            first if hyphen == "\N{SOFT HYPHEN}" or (first + second).casefold() in words else first + hyphen
        )

    for number, (text, following) in enumerate(pairwise(list(pages))):
        first, second = _FIRST_HALF.search(text), _SECOND_HALF.match(following)
        if first and second and second[1].islower():
            pages[number] = f"{text[: first.end()]}\n{second[1]}{text[first.end() :]}"
    return [_BROKEN_WORD.sub(join, text) for text in pages]


def _entry(dictionary: Any, key: str, default: Any = "") -> Any:
    """Return an entry of a dictionary or, as a form's fields inherit theirs, of its parents.

    One that is null, or is not the list or number that `default` is, counts as absent.
    """
    kind = object if default == "" else type(default)
    for _generation in range(_MAX_GENERATIONS):
        if not isinstance(dictionary, DictionaryObject):
            break
        if key in dictionary and not is_null_or_none(found := dictionary[key]) and isinstance(found, kind):
            return found
        dictionary = dictionary.get("/Parent", NullObject()).get_object()
    return default


def _shown_annotations(page: Any) -> list[Any]:
    annotations = [each.get_object() for each in _entry(page, "/Annots", [])]
    hidden = AnnotationFlag.HIDDEN | AnnotationFlag.NO_VIEW
    return [each for each in annotations if isinstance(each, dict) and not _entry(each, "/F", 0) & hidden]


def _filled_in(annotations: list[Any]) -> Iterator[str]:
    for each in annotations:
        if (kind := each.get("/Subtype")) == "/FreeText":
            yield _text(_entry(each, "/Contents"))
        elif kind == "/Widget" and (value := _field_value(each)):
            yield f"{_text(_entry(each, '/TU') or _entry(each, '/T'))}: {value}"


def _field_value(widget: Any) -> str:
    value, options = _entry(widget, "/V"), [each.get_object() for each in _entry(widget, "/Opt", [])]
    match _entry(widget, "/FT"):
        case "/Tx" if not _entry(widget, "/Ff", 0) & FieldDictionaryAttributes.FfBits.Password:
            return _text(value)
        case "/Ch":
            # An option may be a pair of the value that is stored and the text that is shown.
            shown = {_text(pair[0]): _text(pair[-1]) for pair in options if isinstance(pair, list) and pair}
            chosen = map(_text, value if isinstance(value, list) else [value])
            return ", ".join(shown.get(each, each) for each in chosen)
        case "/Btn" if (state := str(value or _entry(widget, "/AS")).removeprefix("/")) != "Off":
            return _text(options[int(state)]) if state.isdecimal() and int(state) < len(options) else state
    return ""


def _text(value: Any) -> str:
    value = value.get_object() if hasattr(value, "get_object") else value
    if isinstance(value, StreamObject):
        value = create_string_object(value.get_data())
    return "\n".join(str(value).splitlines()).strip()


def _omitted(reader: PdfReader, annotations: list[Any]) -> Iterator[str]:
    read_or_unseen = "/FreeText", "/Widget", "/Link"
    if any(each.get("/Subtype") not in read_or_unseen and _entry(each, "/Contents") for each in annotations):
        yield _("comments")
    if _entry(_entry(reader.root_object, "/Names"), "/EmbeddedFiles") or any(
        "/FS" in each for each in annotations
    ):
        yield _("embedded files")
    has_fields = any(each.get("/Subtype") == "/Widget" for each in annotations)
    if _entry(_entry(reader.root_object, "/AcroForm"), "/XFA") and not has_fields:
        yield _("an XFA form")
