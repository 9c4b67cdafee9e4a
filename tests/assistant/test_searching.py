"""The knowledge base is searched for what a message means in its conversation."""

import pytest

from agent_platform.llm.models import UsageLog
from tests.support.knowledge import knowledge_base
from tests.support.servers import Answer

FILES = {
    "leave.md": "# Annual leave\nYou get 25 vacation days. Unused days move into the next year.",
    "pay.md": "# Pay\nSalary comes monthly.",
    "canteen.md": "# 食堂\n午餐从十二点开始供应。",
}
FOLLOW_UP = "Can I carry them over?"


@pytest.fixture
def hr(chat, agent, owner):
    """A conversation with an agent that has a handbook, after a question on leave."""
    knowledge_base(owner, FILES)
    chat.agent = agent("hr", knowledgeBaseId="Handbook")
    chat.say("How many vacation days do I get?", "CHAT", "25 [1].")
    return chat


def sources(heard):
    return [each["source"] for each in heard.references]


@pytest.mark.parametrize(
    "reply",
    [
        "CHAT\nSEARCH: unused days next year",
        "**CHAT**\n**Search:** “unused days”, next year\n\nThe salary is not meant.",
        '{"intent": "CHAT", "search": "unused days next year"}',
    ],
)
def test_the_call_that_sorts_a_message_also_words_its_search(hr, buyer, reply):
    heard = hr.say("Is a rollover possible?", reply, "Yes [1].")

    assert sources(heard) == ["leave.md"]
    instructions, asked = (each["content"] for each in hr.provider.chats[-2]["messages"])
    assert "How many vacation days" in asked and "午餐" in instructions and "Salary" in instructions
    log = UsageLog.rows.of(buyer.tenant_id).filter(agent_code="hr")
    assert sorted(log.values_list("scene", flat=True)) == ["assistant"] * 2 + ["assistant_classifier"] * 2


@pytest.mark.parametrize(
    "reply",
    [
        "CHAT",
        "I cannot help.",
        "CHAT\nSEARCH:",
        "CHAT\nSEARCH: zebra",
        f"CHAT\nSEARCH: {FOLLOW_UP}",
        Answer(status=400),
    ],
)
def test_without_a_useful_query_a_follow_up_is_searched_with_the_question_that_it_follows(hr, reply):
    assert sources(hr.say(FOLLOW_UP, reply, "Yes [1].")) == ["leave.md"]
    assert sources(hr.say("那什么时候过期呢", reply, "Never [1].")) == ["leave.md"]


def test_a_new_subject_is_found_whatever_the_query_and_does_not_bring_the_old_one(hr):
    assert sources(hr.say("When is the salary paid?", "CHAT", "Monthly.")) == ["pay.md"]
    assert "pay.md" in sources(hr.say("When is the salary paid?", "CHAT\nSEARCH: vacation", "Monthly."))


def test_a_chinese_question_finds_the_english_manual(chat):
    chat.agent = None

    heard = chat.say("怎么给业务表加一列", "CHAT\nSEARCH: add column business table", "见 [1]。")

    assert "tables.md" in sources(heard)
    assert "in English" in chat.provider.chats[0]["messages"][0]["content"]
    chat.id = None
    assert "triggers.md" in sources(
        chat.say("请教一下如何验证 webhook 发来的请求签名是否正确", "CHAT", "见 [1]。")
    )


def test_a_chinese_question_finds_the_manual_by_the_screens_terms_if_the_model_words_no_query(chat):
    chat.agent = None

    for question, page in [
        ("如何设置定时触发器", "triggers.md"),
        ("如何上传文档到知识库", "knowledge.md"),
        ("配额是什么", "quotas.md"),
        ("那它什么时候清零呢", "quotas.md"),
    ]:
        assert page in sources(chat.say(question, "CHAT", "见 [1]。")), question


def test_an_agent_without_documents_is_not_asked_for_a_query(chat):
    chat.say("Hello", "CHAT", "Hi.")

    assert "SEARCH" not in chat.provider.chats[0]["messages"][0]["content"]
