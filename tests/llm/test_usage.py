"""Costs, the stored input, and what the API and the admin show of them."""

from decimal import Decimal

import pytest

from agent_platform.celery import app
from agent_platform.llm import tasks, usage_log
from agent_platform.llm.calls import Purpose
from tests.llm.support import add, failure, logged, price
from tests.support.servers import Answer

SUMMARY, PAGE = "/agent/usage/summary", "/agent/usage/page"


@pytest.fixture(autouse=True)
def five_tokens_a_call(provider, model):
    provider.reply(lambda request: "two words")


def test_a_call_costs_the_price_of_its_time(ask, model, provider, at):
    price(model, "0.0375", "0.1", since="2030-01-02")
    price(model, 2, 10, since="2030-01-03")
    for day in [1, 2, 3]:
        at(f"2030-01-0{day}")
        ask()
    hidden_reasoning = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 101}
    provider.reply(Answer({"choices": [{"message": {"content": "a"}}], "usage": hidden_reasoning}))
    ask()
    assert logged(model, "cost") == [None, Decimal("0.0000003125"), Decimal("0.000026"), Decimal("0.001002")]


def test_the_summary_adds_up_by_day_model_user_and_workflow(ask, api, model, owner, teammate, outsider, at):
    price(model, 20_000, 20_000)
    add(model, "unpriced")
    add(model, "theirs", tenant=outsider.tenant)
    at("2030-01-01 23:59:59")
    ask()
    ask()
    ask(user=outsider)
    at("2030-01-02")
    ask(user=teammate, purpose=Purpose("planner"))
    ask("one", model="unpriced")
    failure(ask, model="missing")

    summary = api(owner).get(SUMMARY).ok()
    figures = ["calls", "failures", "totalTokens", "cost", "unpricedCalls", "unpricedTokens"]
    assert [summary[name] for name in figures] == [5, 1, 18, 0.3, 1, 3]

    def by(group, key):
        return [
            (line[key], line["totalTokens"], line["cost"], line["unpricedCalls"]) for line in summary[group]
        ]

    assert by("byDay", "day") == [("2030-01-01", 10, 0.2, 0), ("2030-01-02", 8, 0.1, 1)]
    assert by("byModel", "modelName") == [("scripted", 15, 0.3, 0), ("unpriced", 3, 0, 1), ("", 0, 0, 0)]
    assert by("byUser", "username") == [("owner", 13, 0.2, 1), ("teammate", 5, 0.1, 0)]
    assert by("byWorkflow", "workflowCode") == [("triage", 13, 0.2, 1), ("", 5, 0.1, 0)]

    for query, tokens, rows in [
        ({"endDate": "2030-01-01"}, 10, 2),
        ({"beginDate": "2030-01-02", "workflowCode": " Triage"}, 3, 2),
        ({"userId": teammate.pk, "endDate": "9999-12-31"}, 5, 1),
        ({"executionId": 8}, 0, 0),
    ]:
        assert api(owner).get(SUMMARY, **query).ok()["totalTokens"] == tokens
        assert api(owner).get(PAGE, **query).ok()["total"] == rows
    assert [row["cost"] for row in api(owner).get(PAGE, pageSize=3).ok()["list"]] == [0, None, 0.1]
    assert "Swap them" in api(owner).get(SUMMARY, beginDate="2030-02-01", endDate="2030-01-01").msg
    assert [api(teammate).get(path).status for path in (SUMMARY, PAGE)] == [403, 403]


def test_the_input_is_kept_within_bounds_until_it_is_old(ask, model, settings, at, monkeypatch):
    monkeypatch.setattr(usage_log, "ERASE_BATCH", 1)
    at("2030-01-01")
    ask("名\ud800")
    ask("a" * 10_000 + " the question")
    at("2030-01-03")
    ask("newer")
    short, long, _newer = logged(model, "input_text")
    assert short == "user: 名\\ud800"
    assert (len(long) < 4100, "6,019 characters left out" in long, long[-12:]) == (True, True, "the question")

    at("2030-07-01")
    assert tasks.clear_old.name in app.conf.beat_schedule
    tasks.clear_old()
    assert logged(model, "input_text", "total_tokens") == [("", 3), ("", 5), ("user: newer", 3)]

    settings.AGENT_USAGE_TEXT_DAYS = 0
    ask("never stored")
    assert logged(model, "input_text")[-1] == ""
    tasks.clear_old()
    assert set(logged(model, "input_text")) == {""}


def test_the_admin_shows_an_input_as_text_and_never_filters_by_it(ask, browser, model):
    ask("<b>my order</b>")
    assert "&lt;b&gt;my order" in browser.get(f"/admin/llm/usagelog/{logged(model, 'pk')[0]}/change/").text
    assert browser.get("/admin/llm/usagelog/", {"input_text__contains": "order"}).status_code == 400


def test_a_price_is_entered_in_the_admin_for_an_own_model(browser, ask, model, outsider):
    def save(**fields):
        form = {"model": model.pk, "input_price": 1, "output_price": 2}
        when = {"effective_time_0": "2020-01-01", "effective_time_1": "00:00"}
        return browser.post("/admin/llm/modelprice/add/", form | when | fields).status_code

    theirs = add(model, "theirs", tenant=outsider.tenant)
    ask()
    assert [save(model=theirs.pk), save(input_price=-1), save(), save()] == [200, 200, 302, 200]
    ask()
    page = browser.get("/admin/llm/usagelog/").text
    assert ("No price" in page, "0.000007" in page) == (True, True)
