import pytest

from tests.ai.conftest import TWICE
from tests.support.dsl import echo, node, workflow
from workflows.nodes.choice import chosen


def triage(**keys):
    keys = {"choices": ["refund", "question"], "cases": {"refund": "pay", "question": "reply"}, **keys}
    sort = node("sort", "condition.llm", prompt="Sort {{mail}}", outputVar="kind", **keys)
    return workflow(sort, echo("pay", then="END"), echo("reply"), inputs="mail")


@pytest.mark.parametrize(
    ("choices", "reply", "choice"),
    [
        ("Yes|No", ' "YES"\n', "Yes"),
        ("Yes|No", "**no**.", "No"),
        ("Yes|No", "Yes, yes.", "Yes"),
        ("Yes|No", "I know nothing of yesterday", None),
        ("Yes|No", "Yes and no", None),
        ("approve|reject", "I disapprove", None),
        ("approve|reject", "我的决定是approve了", "approve"),
        ("approve|reject", "ａｐｐｒｏｖｅ", "approve"),
        ("refund|no_refund", "It is no_refund.", "no_refund"),
        ("spam|not spam", "This is not\nspam.", "not spam"),
        ("spam|not spam", "Spam, or not spam?", None),
        ("C|C++|a.b", "Use C++ and not axb.", "C++"),
        ("café|tea", "Cafés", None),
        ("退款|咨询", "「退款」", "退款"),
        ("退款|咨询", "这是一个退款请求。", "退款"),
        ("退款|咨询", "退款或咨询", None),
        ("批准|不批准", "我决定不批准这笔费用", "不批准"),
        ("合格|待定", "该产品不合格", None),
        ("是|否", "答案是。否。", "否"),
        ("是|否", "但是我不清楚", None),
    ],
)
def test_a_reply_names_a_choice_by_equalling_it_or_holding_it_alone_as_a_whole_word(choices, reply, choice):
    assert chosen(reply, choices.split("|")) == choice


def test_the_model_is_told_the_choices_and_its_answer_is_the_route(runs, provider, model, settings):
    settings.AGENT_MAX_PROMPT_VALUE_CHARS = 5
    provider.reply("That is a Refund.")
    run = runs.run(triage(temperature=0), mail="Money back!")

    assert (run.trace, run.state["kind"]) == ([("sort", "SUCCESS"), ("pay", "SUCCESS")], "refund")
    [chat], step = provider.chats, run.step("sort")
    assert chat["messages"][1]["content"] == (
        'Sort <data cut="first 5 of 11 characters">Money</data>\n\n'
        'Reply with exactly one of these choices, and nothing else: "refund", "question"'
    )
    assert (chat["temperature"], step["route"], step["totalTokens"]) == (0, "refund", provider.total_tokens)
    assert "$.mail has 11 characters" in step["warnings"][0]


def test_an_unclear_reply_takes_the_default_or_else_fails_the_attempt(runs, provider, model):
    provider.reply(lambda request: "Hard to say.")
    cause = 'The model replied "Hard to say.", which is not exactly one of: question, refund.'

    strict = runs.run(triage(retry=TWICE), mail="Hm")
    assert (strict.trace, strict.errorCode) == ([("sort", "FAILURE")] * 2, "WORKFLOW_CHOICE_UNCLEAR")
    assert cause in strict.errorMsg and strict.steps[0]["totalTokens"] > 0

    lenient = runs.run(triage(default="question"), mail="Hm")
    assert (lenient.trace[-1], lenient.state["kind"]) == (("reply", "SUCCESS"), "question")
    assert lenient.step("sort")["warnings"] == [f"{cause} The default was taken."]


def test_each_choice_and_the_default_need_a_case_and_choices_must_differ(runs, found):
    assert found(triage(), "V33") == []
    assert found(triage(default="other"), "V33") == [("E", "sort")]
    assert found(triage(choices=["refund", "question", "spam"]), "V33") == [("E", "sort")]
    for choices in ["refund", "Refund"], ["refund", '""'], []:
        assert ("E", "sort") in found(triage(choices=choices), "V0")
