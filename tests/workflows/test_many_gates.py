"""An answer does no work again for the gates that stay open, and its reply is none the less whole."""

import pytest

from tests.support.dsl import each, gate, note, workflow
from tests.support.runs import RUNS, notes
from workflows.engine import replays
from workflows.executions import wait_views
from workflows.interpreter.machine import Machine


@pytest.fixture
def run(runs):
    body = [gate("ask", message="Add {{item}}?", editable=["item"]), note("add", "{{item}}")]
    dsl = workflow(each("loop", body, itemsVar="items", concurrency=4), inputs="items")
    return runs.run(dsl, items=["a", 'b"\\', "中\u202e", "d"])


def calls_of(monkeypatch, holder, name):
    calls, real = [], getattr(holder, name)
    monkeypatch.setattr(holder, name, lambda *args: (calls.append(args), real(*args))[1])
    return calls


def test_a_reply_lists_the_open_gates_as_the_inbox_does_and_renders_each_once(run, monkeypatch):
    todo = run.client.get(RUNS + "wait/todo").ok()["list"][::-1]
    rendered = calls_of(monkeypatch, wait_views, "thawed")

    for answered in 1, 2, 3:
        assert (
            run.resume({"hitl_approved": True}, f"loop[{answered - 1}]/ask").ok()["waits"] == todo[answered:]
        )
    assert len(rendered) == 4


def test_each_language_has_its_own_rendering(run, client, owner):
    client.force_login(owner)

    def headline(language):
        reply = client.get(RUNS + "execution/get", {"id": run.id}, headers={"Accept-Language": language})
        return reply.json()["data"]["waits"][0]["manifest"]["headline"]

    assert [headline(language).isascii() for language in ("en", "zh-Hans", "en")] == [True, False, True]


def test_an_edit_is_checked_by_reading_only_the_new_entries(run, monkeypatch):
    monkeypatch.setattr(replays, "LONG_JOURNAL", 1)
    run.answer({"hitl_approved": True, "item": "first"}, "loop[0]/ask")
    applied = calls_of(monkeypatch, Machine, "apply")

    assert run.resume({"hitl_approved": True, "item": "second"}, "loop[1]/ask").status == 200
    assert applied and "start" not in [entry.kind for _machine, entry in applied]
    run.approve("loop[3]/ask")
    assert notes() == ["first", "second", "d"]
