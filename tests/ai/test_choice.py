import pytest

from tests.ai.conftest import TWICE
from tests.support.dsl import echo, node, workflow
from tests.support.provider import outage
from workflows.nodes.condition_llm import chosen


def triage(**keys):
    keys = {"choices": ["refund", "question"], "cases": {"refund": "pay", "question": "reply"}, **keys}
    sort = node("sort", "condition.llm", prompt="Sort {{mail}}", outputVar="kind", **keys)
    return workflow(sort, echo("pay", then="END"), echo("reply"), inputs="mail")


@pytest.mark.parametrize(
    ("choices", "reply", "choice"),
    [
        ("Yes|No", ' "YES"\n', "Yes"),
        ("Yes|No", "**no**.", "No"),
        ("Yes|No", "```\nyes\n```", "Yes"),
        ("Yes|No", "Yes?", None),
        ("Yes|No", "~~Yes~~", None),
        ("Yes|No", "Yes and no", None),
        ("refund|question", "I would not refund", None),
        ("refund|question", "Refund: no", None),
        ("approve|reject", "ａｐｐｒｏｖｅ", "approve"),
        ("spam|not spam", "Not\nspam!", "not spam"),
        ("C|C++|a.b", "C++.", "C++"),
        ("1|5", "-1", None),
        ("1|5", ".5", None),
        ("*|**|Go.", "**", "**"),
        ("*|**|Go.", "go", "Go."),
        ("go.|go!", "go", None),
        ("退款|咨询", "「退款」。", "退款"),
        ("退款|咨询", "不应该退款", None),
    ],
)
def test_only_a_reply_that_is_a_choice_takes_it(choices, reply, choice):
    assert chosen(reply, choices.split("|")) == choice


def test_the_model_is_told_the_choices_and_its_answer_is_the_route(runs, provider, model, settings):
    settings.AGENT_MAX_PROMPT_VALUE_CHARS = 5
    provider.reply("Refund.")
    run = runs.run(triage(temperature=0), mail="Money back!")

    assert (run.trace, run.state["kind"]) == ([("sort", "SUCCESS"), ("pay", "SUCCESS")], "refund")
    [chat], step = provider.chats, run.step("sort")
    assert chat["messages"][1]["content"] == (
        'Sort <data cut="first 5 of 11 characters">Money</data>\n\n'
        'Reply with exactly one of these choices, and nothing else: "refund", "question"'
    )
    assert (chat["temperature"], step["route"], step["totalTokens"]) == (0, "refund", provider.total_tokens)
    assert "$.mail has 11 characters" in step["warnings"][0]


def test_a_reply_that_is_no_choice_is_asked_for_once_more(runs, provider, model):
    provider.reply("I would not refund", "question")
    run = runs.run(triage(default="refund"), mail="Hm")

    assert (run.trace, run.state["kind"]) == ([("sort", "SUCCESS"), ("reply", "SUCCESS")], "question")
    *_opening, said, reminder = provider.chats[1]["messages"]
    assert said["content"] == "I would not refund" and '"refund", "question"' in reminder["content"]
    assert run.step("sort")["totalTokens"] == provider.total_tokens


def test_an_outage_at_the_second_asking_is_no_reason_to_take_the_default(runs, provider, model):
    provider.reply("I would not refund", *outage())
    run = runs.run(triage(default="refund"), mail="Hm")
    assert (run.errorCode, run.step("sort")["totalTokens"]) == ("MODEL_CALL_FAILED", provider.total_tokens)


def test_a_second_unclear_reply_takes_the_default_or_else_fails_the_attempt(runs, provider, model):
    provider.reply(lambda request: "Hard to say.")
    cause = 'The model replied "Hard to say.", which is not exactly one of: question, refund.'

    strict = runs.run(triage(retry=TWICE), mail="Hm")
    assert (strict.trace, strict.errorCode) == ([("sort", "FAILURE")] * 2, "WORKFLOW_CHOICE_UNCLEAR")
    assert cause in strict.errorMsg and strict.steps[0]["totalTokens"] > 0

    lenient = runs.run(triage(default="question"), mail="Hm")
    assert (lenient.trace[-1], lenient.state["kind"]) == (("reply", "SUCCESS"), "question")
    assert lenient.step("sort")["warnings"] == [f"{cause} The default was taken."]
    assert len(provider.chats) == 6


def test_each_choice_and_the_default_need_a_case_and_choices_must_differ(runs, found):
    assert found(triage(), "V33") == []
    assert found(triage(default="other"), "V33") == [("E", "sort")]
    assert found(triage(choices=["refund", "question", "spam"]), "V33") == [("E", "sort")]
    for choices in ["refund", "Refund"], ["refund", '""'], []:
        assert ("E", "sort") in found(triage(choices=choices), "V0")
