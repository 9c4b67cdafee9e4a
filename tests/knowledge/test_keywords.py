import pytest

from agent_platform.errors import PlatformError
from tests.knowledge.conftest import HANDBOOK, search, sources
from tests.support.knowledge import add_documents, knowledge_base
from tools.knowledge import documents, index, terms

CHINESE = {
    "年假.md": "# 休假制度\n\n员工每年享有十五天带薪年假。申请年假须提前三天在系统中提交。",
    "报销.md": "# 差旅费用\n\n出差住宿每晚最多报销六百元，发票须在一个月内交给财务部。",
    "电脑.txt": "笔记本电脑每四年更换一次。使用VPN前请联系IT部门。猫不得进入机房。",
}


def test_a_question_finds_its_passage_however_it_is_typed(owner):
    base = knowledge_base(owner, HANDBOOK | {"hr/café rules.md": "The café opens at eight."})
    [best, *_rest] = search(owner, base, "How many vacation days do I get?").results
    assert (best.title, best.source, best.heading, best.url) == (
        "Leave",
        "leave.md",
        "Leave > Holidays",
        None,
    )
    assert best.text == "Employees get 25 days of paid vacation each year."
    assert 0.2 < best.score < 1
    for query in "hotel reimbursement", "  HOTELS   Reimbursed?! ", "ｈｏｔｅｌ", "'; hotel -- %":
        assert sources(owner, base, query) == ["travel.md"]
    assert sources(owner, base, "sickness") == ["leave.md"]
    for query in "What is the capital of Peru?", "???", "\ud800", "the best year for growing French wine":
        assert sources(owner, base, query) == []
    assert sources(owner, base, "the best year for growing French wine", threshold=0) != []
    assert len(sources(owner, base, "year hotel", threshold=0, top_k=2)) == 2

    base.base_url = "https://wiki/docs"
    base.save()
    assert search(owner, base, "cafe").results[0].url == "https://wiki/docs/hr/caf%C3%A9%20rules.md"


def test_chinese_documents_are_found_by_chinese_queries(owner):
    base = knowledge_base(owner, CHINESE | HANDBOOK)
    expected = {
        "如何申请年假？": ["年假.md"],
        "我一年有几天年假": ["年假.md"],
        "年假有几天？": ["年假.md"],
        "请问出差住酒店可以报销多少钱": ["报销.md"],
        "电脑多久换一次": ["电脑.txt"],
        "vpn怎么用": ["电脑.txt"],
        "猫": ["电脑.txt"],
        "今天天气怎么样": [],
    }
    assert {query: sources(owner, base, query)[:1] for query in expected} == expected
    assert terms.of_query("年假有几天？") == ["年假", "天"]


def test_an_identifier_is_found_whole_before_its_parts(owner):
    files = {"a.md": "Send planHash to form_data_create.", "b.md": "Plan a hash. Create data in a form."}
    base = knowledge_base(owner, files | HANDBOOK)
    for query in "planHash", "plan_hash", "form_data_create", "formDataCreate":
        assert sources(owner, base, query) == ["a.md", "b.md"]
    assert sources(owner, base, "PLANHASH") == ["a.md"]
    assert set(sources(owner, base, "plan hash")) == {"a.md", "b.md"}


def test_an_index_that_was_edited_scores_as_a_new_one_does(owner, monkeypatch):
    monkeypatch.setattr(index, "BLOCK_SLOTS", 3)
    parts = "".join(f"# Part {number}\nhotel {'year ' * number}\n" for number in range(8))
    edited = knowledge_base(owner, {"leave.md": parts, "gone.md": parts, "travel.md": "Old hotel"})
    add_documents(owner, edited, HANDBOOK | {"parts.md": parts})
    documents.delete(edited.documents.get(source="gone.md"))
    new = knowledge_base(owner, HANDBOOK | {"parts.md": parts}, name="new")

    def scores(base):
        results = search(owner, base, "hotel year old", threshold=0, top_k=50).results
        return [(result.source, result.text, result.score) for result in results]

    assert scores(edited) == scores(new)
    assert len(scores(new)) == 11


def test_a_query_that_is_empty_or_cut_or_has_nothing_to_search_says_so(owner):
    base = knowledge_base(owner, {})
    with pytest.raises(PlatformError, match="query is empty"):
        search(owner, base, " \n")
    assert "has no passages yet" in search(owner, base, "hotel").warnings[0]
    add_documents(owner, base, HANDBOOK)
    found = search(owner, base, "hotel " * 5000)
    assert (len(found.results), found.warnings[0][:30]) == (1, "Only the query's beginning was")
