import re

from tests.support.docs import ROOT

CODE_BLOCK = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)")


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"\]\(.*?\)|[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def dead_links(page):
    for path, anchor in LINK.findall(prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page.name}: {path}#{anchor}"


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    assert [link for page in pages for link in dead_links(page)] == []


def test_a_dead_link_would_be_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `x`, again\n[1](#the-x-again) [2](a.md#gone) ![3](b.png) [4](https://example.com)")
    assert list(dead_links(page)) == ["a.md: a.md#gone", "a.md: b.png#"]
