from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.knowledge.conftest import pdf
from tools.knowledge import word
from tools.knowledge.formats import Unreadable
from tools.knowledge.reading import read

MARKDOWN = """\
Before any heading.

# Guide

## Install

```sh
# not a heading
```

### On Linux

Use apt.

Remove
------

Delete it.

## Left blank
"""


@pytest.mark.parametrize(
    "content", [MARKDOWN.encode(), MARKDOWN.encode("utf-8-sig"), MARKDOWN.replace("\n", "\r\n").encode()]
)
def test_passages_keep_the_headings_above_them(content):
    text = read("docs/README.MD", content)
    assert text.title == "Guide"
    assert text.sections == [
        ([], "Before any heading."),
        (["Guide", "Install"], "```sh\n# not a heading\n```"),
        (["Guide", "Install", "On Linux"], "Use apt."),
        (["Guide", "Remove"], "Delete it."),
        (["Guide", "Left blank"], "Left blank"),
    ]


def test_a_title_comes_from_front_matter_or_else_the_file_name():
    assert read("a.md", b'---\ntitle: "Leave"\ntags: [hr]\n---\nText')[:2] == ("Leave", [([], "Text")])
    assert read("a.md", b"--- \ntitle: Leave \n---\t\nText")[:2] == ("Leave", [([], "Text")])
    assert read("hr/Leave rules.txt", b"# Text")[:2] == ("Leave rules", [([], "# Text")])


def test_long_text_is_split_within_the_limit_and_loses_nothing(settings):
    settings.AGENT_MAX_PASSAGE_CHARS = 300
    sentences = [f"Sentence number {number} ends here." for number in range(200)]
    passages = [body for _headings, body in read("long.txt", " ".join(sentences).encode()).sections]
    assert max(map(len, passages)) <= 300
    assert all(any(sentence in passage for passage in passages) for sentence in sentences)


def test_a_pdf_gives_its_pages_and_names_those_without_text():
    assert read("Rules.pdf", pdf("First page", "", "Third page", password="")) == (
        "Rules",
        [(["Page 1"], "First page"), (["Page 3"], "Third page")],
        "These pages hold no text, and were left out: 2.",
    )


def bomb():
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(word.UNPACKED_BYTES + 1))
    return file.getvalue()


@pytest.mark.parametrize(
    ("source", "content", "cause"),
    [
        ("latin.txt", lambda: "one\ncafé".encode("cp1252"), "Line 2 is not UTF-8. Save it as UTF-8"),
        ("wide.md", lambda: "text".encode("utf-16-le"), "NUL bytes.*Save it as UTF-8"),
        ("blank.md", lambda: b" \n\n", "holds no text"),
        ("empty.pdf", bytes, "holds no text"),
        ("sheet.xlsx", lambda: b"PK", r"Save it as one of: \.docx"),
        ("long.txt", lambda: b"a" * 1001, "more than 1,000 characters"),
        ("long.pdf", lambda: pdf("a" * 1001), "more than 1,000 characters"),
        ("scan.pdf", lambda: pdf(""), "OCR"),
        ("locked.pdf", lambda: pdf("Secret", password="p"), "password"),
        ("cut.pdf", lambda: pdf("Text")[:200], "damaged"),
        ("locked.docx", lambda: b"\xd0\xcf\x11\xe0\xa1\xb1", "password"),
        ("bomb.docx", bomb, "unpacks to more than 128 MiB"),
    ],
)
def test_what_cannot_be_read_says_why(settings, source, content, cause):
    settings.AGENT_MAX_DOCUMENT_CHARS = 1000
    with pytest.raises(Unreadable, match=cause):
        read(source, content())
