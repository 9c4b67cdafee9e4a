"""Text that would take the standard library minutes. A test that hangs on it fails by its time limit."""

import re
import unicodedata

from django.template import Context, Template
from django.utils import translation

from agent_platform.errors import listing
from agent_platform.text import normalize, shorten
from tests.support.docs import ROOT
from tests.test_dependencies import PACKAGES

MARKS = "a" + "\u0301\u0316" * 500_000
QUADRATIC = re.compile(r"\bTruncator\b|unicodedata\.normalize|from unicodedata import .*normalize")
# These pass it a few characters at a time.
BOUNDED = {"agent_platform/text.py", "agent_platform/errors.py", "agent_platform/guards/moderation.py"}


def test_a_page_shortens_a_run_of_combining_marks():
    shown = Template("{{ text|truncatechars:20 }}").render(Context({"text": "<" + MARKS}))
    assert shown.startswith("&lt;á") and shown.endswith("…") and len(shown) < 110
    assert [shorten(text, 4) for text in ("abcd", "abcde", "abc" * 99)] == ["abcd", "abc…", "abc…"]


def test_normalising_in_pieces_changes_no_ordinary_text():
    text = "Cafe\u0301 ｆｕｌｌ 漢字か\u3099\n" * 1000
    assert normalize("NFKC", text) == unicodedata.normalize("NFKC", text)
    assert len(normalize("NFD", MARKS)) == len(MARKS)


def test_the_source_goes_through_these_functions():
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    found = {path.relative_to(ROOT).as_posix() for path in files if QUADRATIC.search(path.read_text())}
    assert found == BOUNDED


def test_a_list_has_the_commas_of_its_language_and_its_items_stay_text():
    page, items = Template("{{ items|joined }}"), Context({"items": ["b", "<a>", 1]})
    assert page.render(items) == "b, &lt;a&gt;, 1"
    with translation.override("zh-hans"):
        assert (page.render(items), listing("ba")) == ("b、&lt;a&gt;、1", "a、b")
