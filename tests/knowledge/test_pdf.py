from io import BytesIO

import pytest
from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    NullObject,
    NumberObject,
    TextStringObject,
)

from tests.knowledge.conftest import sources
from tests.support.knowledge import knowledge_base
from tools.knowledge import pdf


def as_pdf(value):
    match value:
        case None:
            return NullObject()
        case dict():
            return DictionaryObject({NameObject(f"/{key}"): as_pdf(each) for key, each in value.items()})
        case list():
            return ArrayObject(map(as_pdf, value))
        case int():
            return NumberObject(value)
        case str():
            return NameObject(value) if value.startswith("/") else TextStringObject(value)
    return value


def stream(text):
    (content := DecodedStreamObject()).set_data(text.encode())
    return content


def file(*pages, annotations=()):
    """Its font names each glyph by the text's own character. The last page has the annotations."""
    writer, letters = PdfWriter(), sorted(set("".join(pages)) - {"\n"})
    codes = {letter: f"{code:02X}" for code, letter in enumerate(letters, 33)}
    names = "\n".join(f"<{code}> <{ord(letter):04X}>" for letter, code in codes.items())
    to_unicode = writer._add_object(stream(f"{len(codes)} beginbfchar\n{names}\nendbfchar"))
    font = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica", "ToUnicode": to_unicode}
    for text in pages:
        page = writer.add_blank_page(300, 300)
        lines = (f"<{''.join(map(codes.get, line))}> Tj 0 -14 Td" for line in text.splitlines())
        page.replace_contents(stream(f"BT /F1 12 Tf 20 200 Td {' '.join(lines)} ET"))
        page.update(as_pdf({"Resources": {"Font": {"F1": font}}}))
    page.update(as_pdf({"Annots": [writer._add_object(as_pdf(each)) for each in annotations]}))
    writer.write(content := BytesIO())
    return content.getvalue()


def field(name, kind, value, **more):
    return {"Subtype": "/Widget", "T": name, "FT": kind, "V": value, **more}


@pytest.mark.parametrize(
    ("printed", "text"),
    [
        ("Ask for reim-\nbursement of a reimbursement", "Ask for reimbursement of a reimbursement"),
        ("Ask for reim\xad\nbursement", "Ask for reimbursement"),
        ("The self-\nemployed pay 10-\n20", "The self-employed pay 10-\n20"),
        ("部⻔ ⼈员 客⼾ ⻣⻧", "部门 人员 客户 骨卤"),
        ("Oﬃce caf´e", "Office café"),
    ],
)
def test_a_page_has_the_words_that_were_typed(printed, text):
    assert pdf.read(file(printed)).sections[0][1].strip() == text


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        ("(10) Tj /F1 8 Tf 4 Ts (3) Tj 0 Ts /F1 12 Tf ( kg) Tj", "10³ kg"),
        ("(10) Tj /F1 8 Tf 13 4 Td (-) Tj /F1 8 Tf (6) Tj", "10⁻⁶"),
        ("(CO) Tj ET BT /F1 1 Tf 8 0 0 8 38 198 Tm (2) Tj", "CO₂"),
        ("(10) Tj /F1 8 Tf (3) Tj", "103"),
        ("(10) Tj /F1 8 Tf 0 -14 Td (3) Tj", "10\n3"),
    ],
)
def test_a_raised_digit_does_not_join_the_number_before_it(drawn, text):
    page = (writer := PdfWriter()).add_blank_page(300, 300)
    page.replace_contents(stream(f"BT /F1 12 Tf 20 200 Td {drawn} ET"))
    font = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica"}
    page.update(as_pdf({"Resources": {"Font": {"F1": font}}}))
    writer.write(content := BytesIO())
    assert pdf.read(content.getvalue()).sections[0][1].strip() == text


def test_what_was_filled_in_stands_on_its_page_under_its_label():
    radio = {
        "Subtype": "/Widget",
        "Parent": {"T": "Class", "FT": "/Btn", "V": "/1", "Opt": ["First", "Second"]},
    }
    annotations = [
        field("f1", "/Tx", "报销 4711\rby rail", TU="Purpose"),
        field("Country", "/Ch", "de", Opt=[["fr", "France"], ["de", "Germany"]]),
        *(field("Paid", "/Btn", "/Yes"), field("Urgent", "/Btn", "/Off"), radio, radio),
        *(field("Empty", "/Tx", ""), field("Hidden", "/Tx", "x", F=2), field("PIN", "/Tx", "1", Ff=1 << 13)),
        *(field("Faulty", "/Ch", None, Parent=None, Opt=3, F="/None"), None),
        {"Subtype": "/FreeText", "Contents": "Typed on it"},
        {"Subtype": "/Text", "Contents": "A sticky note"},
    ]
    text = pdf.read(file("Claim", "", "", annotations=annotations))
    assert text.sections[2] == (
        ["Page 3"],
        "\nPurpose: 报销 4711\nby rail\nCountry: Germany\nPaid: Yes\nClass: Second\nTyped on it",
    )
    assert text.warning == "These pages hold no text, and were left out: 2. These were left out: comments."


def test_the_words_of_a_pdf_are_found_however_they_were_printed(owner):
    files = {
        "broken.pdf": file("Claim your reim-\nbursement if self-\nemployed, for accom-\n1", "modation"),
        "chinese.pdf": file("各部⻔的客⼾可以报\n销"),
        "form.pdf": file("", annotations=[field("Name", "/Tx", "Zanzibar")]),
        "pasted.txt": "⻋辆 10³ 1½ CO₂ policy¹ sub\xad\nsidy",
    }
    base = knowledge_base(owner, files)
    for source, queries in {
        "broken.pdf": ["reimbursement", "reim-bursement", "self-employed", "employed", "accommodation"],
        "chinese.pdf": ["部门", "部⻔", "客户", "客戶", "报销"],
        "form.pdf": ["zanzibar"],
        "pasted.txt": ["车辆", "10³", "CO2", "policy", "subsidy"],
    }.items():
        assert {query: sources(owner, base, query) for query in queries} == {
            each: [source] for each in queries
        }
    assert sources(owner, base, "103 11") == []
