from io import BytesIO, StringIO

import docx
import pytest
from django.core.management import call_command
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.knowledge.conftest import sources
from tools.knowledge import bases, word
from tools.knowledge.reading import read

NAMESPACES = (
    nsdecls("w", "m", "r", "a", "wp", "pic")
    + ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    + ' xmlns:v="urn:schemas-microsoft-com:vml"'
)
WHITE = '<w:color w:val="FFFFFF"/>'


def elements(xml):
    return list(parse_xml(f"<w:body {NAMESPACES}>{xml}</w:body>"))


def file(*body, styles="", numbering="", notes="", footer=""):
    document = docx.Document()
    document.element.body[:0] = elements("".join(body))
    document.styles.element.extend(elements(styles))
    document.part.numbering_part.element[:] = elements(numbering)
    if footer:
        document.sections[0].footer.paragraphs[0].text = footer
        document.sections[0].first_page_footer.paragraphs[0].text = "Not shown"
    if notes:
        xml = f"<w:footnotes {NAMESPACES}>{notes}</w:footnotes>".encode()
        part = Part(PackURI("/word/notes.xml"), "application/xml", xml, document.part.package)
        document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    document.save(content := BytesIO())
    return content.getvalue()


def setting(name, value):
    return f'<w:{name} w:val="{value}"/>'


def r(text, formatting=""):
    return f'<w:r><w:rPr>{formatting}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*runs, style="", settings=""):
    content = "".join(each if each.startswith("<") else r(each) for each in runs)
    return f"<w:p><w:pPr>{style and setting('pStyle', style)}{settings}</w:pPr>{content}</w:p>"


def style(name, content, kind="character"):
    return f'<w:style w:type="{kind}" w:styleId="{name}">{setting("name", name)}{content}</w:style>'


def cell(text="", settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{p(text)}</w:tc>"


def row(*cells, settings=""):
    return f"<w:tr><w:trPr>{settings}</w:trPr>{''.join(cells)}</w:tr>"


def table(*rows):
    return f"<w:tbl>{''.join(rows)}</w:tbl>"


def controlled(xml):
    return f"<w:sdt><w:sdtContent>{xml}</w:sdtContent></w:sdt>"


def math(name, **parts):
    return f"<m:{name}>{''.join(f'<m:{key}>{xml}</m:{key}>' for key, xml in parts.items())}</m:{name}>"


def m(text):
    return math("r", t=text)


def level(depth, form, label, start=1, more=""):
    content = setting("start", start) + setting("numFmt", form) + setting("lvlText", label) + more
    return f'<w:lvl w:ilvl="{depth}">{content}</w:lvl>'


def lists(*levels):
    """List 2 is list 1, begun anew."""
    restart = f'<w:lvlOverride w:ilvl="0">{setting("startOverride", 1)}</w:lvlOverride>'
    return f'<w:abstractNum w:abstractNumId="7">{"".join(levels)}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{number}">{setting("abstractNumId", 7)}{more}</w:num>'
        for number, more in [(1, ""), (2, restart)]
    )


def item(text, depth=0, number=1, settings=""):
    return p(
        text, settings=f"<w:numPr>{setting('ilvl', depth)}{setting('numId', number)}</w:numPr>{settings}"
    )


def lines(*body, **parts):
    text = word.read(file(*body, **parts))
    assert text.warning == ""
    return [line for _headings, body in text.sections for line in body.splitlines() if line]


RAISED, LOWERED = setting("vertAlign", "superscript"), setting("vertAlign", "subscript")
DELETED_END = "<w:rPr><w:del/></w:rPr>"


def test_a_word_file_gives_its_headings_tables_and_tracked_changes_in_order():
    content = file(
        p("Expenses", style="Title"),
        p("Limits", style="Heading1"),
        p("Per ", f"<w:del>{r('week')}</w:del><w:moveFrom>{r('day')}</w:moveFrom>", settings=DELETED_END),
        p(f"<w:ins>{r('night')}</w:ins>"),
        table(
            row(cell("City"), cell("Limit")),
            row(cell("Gone"), cell("1"), settings="<w:del/>"),
            row(cell("北京"), cell("600")),
        ),
    )
    assert read("x.docx", content) == (
        "Expenses",
        [(["Expenses", "Limits"], "Per night\n\nCity | Limit\n北京 | 600")],
        "",
    )


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["10", r("3", RAISED), " and CO", r("2", LOWERED)], "10³ and CO₂"),
        (["10", r("-", RAISED), r("6 ", RAISED + "<w:b/>"), "2", r("n", RAISED)], "10⁻⁶ 2^(n)"),
        (["1", r("st", RAISED), " of Acme", r("®", RAISED)], "1st of Acme®"),
        (["10", r("3", setting("position", 8)), " in ", r("2027", setting("position", 2))], "10³ in 2027"),
        ([r("40", "<w:strike/>"), "55"], "~~40~~55"),
        ([r("40", "<w:dstrike/>"), r("55", setting("strike", 0))], "~~40~~55"),
        ([r("40", setting("rStyle", "Older")), "55"], "~~40~~55"),
        (["re", r("imburse", "<w:b/><w:i/>"), "ment of a_b * 2 &lt;b&gt;"], "reimbursement of a_b * 2 <b>"),
        (["5 ", r("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "5 μg"),
        (["See ", f'<w:fldSimple w:instr="REF a">{r("4.2")}</w:fldSimple>'], "See 4.2"),
        (["See ", f'<w:hyperlink r:id="rId99">{r("this")}</w:hyperlink>'], "See this"),
        (["1", '<w:r><w:br w:type="page"/></w:r>', "2", "<w:r><w:tab/></w:r>", "3"], "1\n2 3"),
        (["Rate: ", f"<m:oMath>{math('f', num=m('a+1'), den=m(2))}</m:oMath>"], "Rate: (a+1)/2"),
        (
            [f"<m:oMath>{math('rad', e=math('sSup', e=math('d', e=m('x-1')), sup=m(2)))}</m:oMath>"],
            "√((x-1)²)",
        ),
        (
            [
                '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList>',
                setting("result", 1) + setting("listEntry", "Rail") + setting("listEntry", "Air"),
                '</w:ddList></w:ffData></w:fldChar></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>',
            ],
            "Air",
        ),
    ],
)
def test_a_paragraph_reads_as_it_looks(runs, text):
    styles = style("Old", "<w:rPr><w:strike/></w:rPr>") + style("Older", setting("basedOn", "Old"))
    assert lines(p(*runs), styles=styles) == text.splitlines()


def test_clauses_have_the_numbers_that_word_shows():
    numbering = lists(
        level(0, "decimal", "%1.", 3), level(1, "decimal", "%1.%2"), level(2, "lowerRoman", "(%3)")
    )
    body = [
        *(item("A"), item("B", 1), item("C", 2), p("Between"), item("D", 2)),
        item(f"<w:del>{r('Gone')}</w:del>", 1, settings=DELETED_END),
        *(item("E", 1), table(row(f"<w:tc>{item('F', 2)}</w:tc>")), item("G"), item("H", 1)),
        *(item("I", number=2), item("J", number=2), item("K", number=0)),
    ]
    assert "|".join(lines(*body, numbering=numbering)) == (
        "3. A|3.1 B|(i) C|Between|(ii) D|3.2 E|(i) F|4. G|4.1 H|1. I|2. J|K"
    )


@pytest.mark.parametrize(
    ("form", "label", "text"),
    [
        ("chineseCountingThousand", "第%1条", "第二十八条"),
        ("upperLetter", "%1)", "BB)"),
        ("upperRoman", "Article %1", "Article XXVIII"),
        ("ordinalText", "%1:", "Twenty-eighth:"),
        ("bullet", "\uf0b7", "-"),
    ],
)
def test_a_number_has_its_format(form, label, text):
    assert lines(item("A"), numbering=lists(level(0, form, label, 28))) == [f"{text} A"]


def test_a_style_can_make_numbered_headings_and_a_long_one_loses_nothing():
    clause = f"<w:pPr><w:numPr>{setting('numId', 1)}</w:numPr>{setting('outlineLvl', 0)}</w:pPr>"
    content = file(
        *(p("Scope", style="Clause"), p("All"), p("word " * 50, "end", style="Clause"), p("Some")),
        styles=style("Clause", clause, "paragraph"),
        numbering=lists(level(0, "decimal", "§ %1")),
    )
    first, second = word.read(content).sections[1:]
    assert first == (["§ 1 Scope"], "All")
    assert second[1].endswith("word end\n\nSome")


def test_each_value_of_a_table_stays_in_its_column():
    assert lines(
        table(
            row(cell("Limits", setting("gridSpan", 3))),
            row(cell("City"), cell("Per night", setting("gridSpan", 2))),
            '<w:bookmarkStart w:name="a"/>',
            row(cell("Paris", setting("vMerge", "restart")), cell("Staff"), controlled(cell("120"))),
            controlled(row(cell("", "<w:vMerge/>"), cell(), cell("180"))),
            row(
                cell("Total"),
                f"<w:tc>{table(row(cell('3'), cell('0')), row(cell('4')))}</w:tc>",
                settings=setting("gridBefore", 1),
            ),
            row(cell("Rail | air"), cell("Staff"), cell("90")),
        )
    ) == [
        "Limits",
        "City | Per night | Per night",
        "Paris | Staff | 120",
        "Paris |  | 180",
        " | Total | 3, 0; 4",
        r"Rail \| air | Staff | 90",
    ]


def test_notes_text_boxes_and_footers_are_read_once():
    box = f"<w:txbxContent>{p('In a box')}</w:txbxContent>"
    boxes = f"""<w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>
        <mc:Fallback><w:pict><v:shape>{box}</v:shape></w:pict></mc:Fallback></mc:AlternateContent></w:r>"""
    reference = f'<w:r><w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id="5"/></w:r>'
    notes = f'<w:footnote w:id="5">{p("Before tax")}</w:footnote>'
    assert word.read(file(p("Pay 40", reference), p("Next", boxes), notes=notes, footer="Form HR-7")) == (
        "",
        [([], "Pay 40[1]\n\n[1] Before tax\n\nNext\n\nIn a box"), (["Headers and footers"], "Form HR-7")],
        "",
    )


@pytest.mark.parametrize(
    ("xml", "name"),
    [
        (r("secret", "<w:vanish/>"), "hidden text"),
        (r("secret", setting("rStyle", "Hidden")), "hidden text"),
        (r("secret", WHITE), "hidden text"),
        ('<w:r><w:commentReference w:id="1"/></w:r>', "comments"),
        ("<w:r><w:drawing><pic:pic/></w:drawing></w:r>", "pictures"),
        ('<w:r><w:drawing><a:graphicData uri="/chart"/></w:drawing></w:r>', "charts and diagrams"),
        ("<w:r><w:object/></w:r>", "embedded files"),
        ("<w:r><w:contentPart/></w:r>", "w:contentPart"),
    ],
)
def test_what_is_left_out_is_named_in_a_warning(xml, name):
    text = word.read(file(p("Shown", xml), styles=style("Hidden", "<w:rPr><w:vanish/></w:rPr>")))
    assert text[1:] == ([([], "Shown")], f"These were left out: {name}.")


def test_white_text_is_read_where_something_may_be_behind_it():
    white, shaded = r("Shown", WHITE), '<w:shd w:fill="000080"/>'
    for body in (
        p(r("Shown", WHITE + shaded)),
        p(white, settings=shaded),
        table(row(f"<w:tc>{p(white)}</w:tc>")),
        p(white, "<w:r><w:drawing><wp:anchor/></w:drawing></w:r>"),
    ):
        assert lines(body) == ["Shown"]


def test_the_warning_is_seen_in_a_sync_the_api_and_the_admin(owner, api, client, tmp_path):
    (tmp_path / "pay.docx").write_bytes(file(p("Bonus ", r("secret", "<w:vanish/>"), "10", r("3", RAISED))))
    call_command("sync_docs", str(tmp_path), "--base", "hr", stdout=(output := StringIO()))
    base, warning = bases.find(owner.tenant_id, "hr"), "These were left out: hidden text."
    assert f"pay.docx: {warning}" in output.getvalue()
    assert (
        api(owner).get("/agent/knowledge/document/page", baseId=base.pk).ok()["list"][0]["warning"] == warning
    )
    client.force_login(owner)
    assert warning in client.get("/admin/knowledge/document/").text
    assert [sources(owner, base, query) for query in ("10³", "103", "secret")] == [["pay.docx"], [], []]
