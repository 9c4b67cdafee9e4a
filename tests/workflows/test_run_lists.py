"""Finding runs by time, and retrying or cancelling many, through the API and the admin."""

from datetime import UTC, datetime

import pytest
from bs4 import BeautifulSoup
from django.db import OperationalError

from agent_platform.tenancy.models import User
from tests.support.admin import notices_of
from tests.support.dsl import boom, gate, note, tool, workflow
from tests.support.locks import locked, on_mysql
from tests.support.runs import RUNS, Runs, notes, work
from workflows.engine import lifecycle
from workflows.executions import bulk
from workflows.models import Execution

LIST = "/admin/workflows/execution/"
WAITING = workflow(note("a", compensation={"builtin": True}), gate("ask"), id="waiting")
BAD = workflow(boom("bad"))


@pytest.fixture
def timed(runs, tenant):
    """The ids of runs that began at 00:00 and 16:00 on 1 March, and at 00:00 on the 2nd, in UTC."""
    runs.publish(BAD)
    ids = [runs.start("job").id for _run in range(3)]
    for pk, (day, hour) in zip(ids, [(1, 0), (1, 16), (2, 0)], strict=True):
        Execution.rows.of(tenant.pk).filter(pk=pk).update(begin_time=datetime(2020, 3, day, hour, tzinfo=UTC))
    return ids


@pytest.fixture
def admin(client, owner):
    client.force_login(owner)
    return client


def refusals(outcome):
    return {each["id"]: each["error"] for each in outcome["refused"]}


def selected(client, action, **query):
    return client.get(RUNS + "execution/selection", action=action, **query).ok()


def confirm(admin, page, **typed):
    form = BeautifulSoup(page.text, "html.parser").select_one("form.workflow-action")
    values = {field["name"]: field["value"] for field in form.select("input[type=hidden]")}
    return admin.post(page.wsgi_request.get_full_path(), values | typed, follow=True)


def test_the_api_lists_the_runs_that_began_in_a_period(runs, timed):
    def found(**query):
        page = runs.client.get(RUNS + "execution/page", **query).ok()
        assert page["total"] == len(page["list"])
        return [timed.index(run["id"]) for run in page["list"]]

    assert found(beginTimeFrom="2020-03-01T16:00:00Z") == [2, 1]
    assert found(beginTimeTo="2020-03-01T16:00") == [0]
    assert found(beginTimeFrom="2020-03-01", beginTimeTo="2020-03-01") == [1, 0]
    assert found(beginTimeFrom="2020-03-02T00:00+08:00", beginTimeTo="2020-03-02T08:00+08:00") == [1]


def test_a_bad_time_is_refused_with_its_place_and_its_fix(runs):
    for text in "soon", "1700000000", "2020-02-30", "2020-03-01T09:00 08:00", "9999-12-31", "\0":
        reply = runs.client.get(RUNS + "execution/page", beginTimeTo=text)
        assert reply.status == 400 and "beginTimeTo" in reply.msg and "2030-01-31" in reply.msg
    reply = runs.client.get(RUNS + "execution/page", beginTimeFrom="2020-03-03", beginTimeTo="2020-03-01")
    assert reply.status == 400 and "must end later" in reply.msg


def test_the_admin_reads_a_period_in_the_members_zone(admin, owner, timed):
    owner.time_zone = "Asia/Shanghai"
    owner.save()

    page = admin.get(LIST, {"began_from": "2020-03-02T00:00", "began_to": "2020-03-02T08:00"})
    assert [run.pk for run in page.context["cl"].result_list] == [timed[1]]
    page = admin.get(LIST, {"began_from": "soon"})
    assert not page.context["cl"].result_list and notices_of(page).count("Give a date") == 1


def test_each_run_is_retried_or_refused_as_it_would_be_alone(runs, api, outsider, hooks, make_form, use):
    make_form("orders")
    write = tool("add", "form_data_create", {"code": "orders", "data": {"sku": "a"}})
    replanned = runs.run(workflow(boom("bad"), write, id="replanned"))
    use("datamodel_update", tableName="biz_orders", addColumns=[{"columnName": "more", "columnType": "INT"}])
    use(
        "form_update",
        code="orders",
        patch={"formFields": [{"field": "more", "widget": "number", "title": "M"}]},
    )
    use("form_publish_bundle", code="orders")
    hooks["b"] = lambda: 1 / 0
    failed, waiting = runs.run(workflow(note("b"))), runs.run(WAITING)
    foreign = Runs(api(outsider)).run(BAD)
    hooks.clear()

    ids = [replanned.id, failed.id, failed.id, waiting.id, foreign.id]
    outcome = runs.client.post(RUNS + "retry-list", {"ids": ids}).ok()
    work()

    assert (outcome["done"], failed.status, replanned.status) == ([failed.id], "SUCCEEDED", "FAILED")
    assert refusals(outcome) == {
        replanned.id: "PLAN_CHANGED",
        waiting.id: "WORKFLOW_EXECUTION_STATE_INVALID",
        foreign.id: "WORKFLOW_EXECUTION_NOT_FOUND",
    }


def test_many_are_cancelled_newest_first_with_their_undos_and_a_reason(runs):
    first, second, ended = runs.run(WAITING), runs.run("waiting"), runs.run("waiting").approve()

    body = {"ids": [first.id, second.id, ended.id], "compensate": True, "reason": "Wrong list"}
    outcome = runs.client.post(RUNS + "cancel-list", body).ok()
    work()

    assert (outcome["done"], list(refusals(outcome))) == ([second.id, first.id], [ended.id])
    assert (first.status, second.stop["comment"], notes()) == ("COMPENSATED", "Wrong list", ["a"])
    assert runs.client.post(RUNS + "cancel-list", {"ids": list(range(1, 1002))}).status == 400


@on_mysql
def test_a_run_whose_row_is_locked_is_refused_and_the_others_go_on(runs, monkeypatch):
    monkeypatch.setattr(bulk, "LOCK_SECONDS", 0)
    first, stuck, last = runs.run(BAD).id, runs.run("job").id, runs.run("job").id
    with locked(Execution, stuck):
        outcome = runs.client.post(RUNS + "retry-list", {"ids": [first, stuck, last]}).ok()

    assert (outcome["done"], refusals(outcome)) == ([first, last], {stuck: "DATABASE_UNAVAILABLE"})


def test_an_outage_midway_still_reports_what_was_done(runs, monkeypatch):
    first, second, third = runs.run(BAD).id, runs.run("job").id, runs.run("job").id
    retry = lifecycle.retry

    def fail_at_the_second(identity, execution, plan_hash):
        if execution.pk == second:
            raise OperationalError(2013, "Lost connection")
        return retry(identity, execution, plan_hash)

    monkeypatch.setattr(lifecycle, "retry", fail_at_the_second)
    outcome = runs.client.post(RUNS + "retry-list", {"ids": [first, second, third]}).ok()

    assert outcome["done"] == [first]
    assert refusals(outcome) == dict.fromkeys([second, third], "DATABASE_UNAVAILABLE")


def test_a_selection_has_the_matching_runs_that_suit_the_action_up_to_the_limit(runs, monkeypatch):
    failed = [runs.run(BAD).id, runs.run("job").id]
    waiting = runs.run(WAITING)
    runs.run("waiting").approve()

    assert selected(runs.client, "retry") == {"ids": failed, "total": 2}
    assert selected(runs.client, "cancel", workflowCode="waiting")["ids"] == [waiting.id]
    monkeypatch.setattr(bulk, "MAX_RUNS", 2)
    assert selected(runs.client, "cancel") == {"ids": [waiting.id, failed[1]], "total": 3}


def test_a_member_retries_only_runs_that_they_may_read_and_cancels_none(runs, api, tenant):
    member = api(User.objects.create_user("member", tenant=tenant, permissions=["agent:workflow:run"]))
    asked = runs.run(workflow(gate("ask", assignees=["member"]), boom("bad"))).approve(client=member)
    runs.publish(BAD | {"id": "own"})
    own = Runs(member).run("own")

    assert selected(member, "retry")["ids"] == [own.id]
    outcome = member.post(RUNS + "retry-list", {"ids": [asked.id, own.id]}).ok()
    assert (outcome["done"], refusals(outcome)) == ([own.id], {asked.id: "AGENT_PERMISSION_DENIED"})
    assert member.get(RUNS + "execution/selection", action="cancel").status == 403


def test_the_admin_cancels_only_those_of_all_that_match_that_it_counted(runs, admin):
    counted, other = runs.run(WAITING), runs.run(BAD)
    chosen = {"action": "cancel_selected", "select_across": 1, "_selected_action": counted.id}
    question = admin.post(LIST + "?workflow_code=waiting", chosen)
    assert (list(question.context["counts"]), counted.status) == ([("waiting", 1)], "INTERRUPTED")
    newer = runs.run("waiting")

    assert notices_of(confirm(admin, question, compensate="on")) == "1 run was cancelled."
    work()
    assert [run.status for run in (counted, other, newer)] == ["COMPENSATED", "FAILED", "INTERRUPTED"]


def test_the_admin_says_which_of_the_ticked_runs_were_refused_and_why(runs, admin):
    failed, waiting = runs.run(BAD), runs.run(WAITING)
    question = admin.post(LIST, {"action": "retry_selected", "_selected_action": [failed.id, waiting.id]})
    assert "1 other run is in no state for this" in question.text

    report = confirm(admin, question)
    [refused] = BeautifulSoup(report.text, "html.parser").select("#refused tr")
    assert f"#{waiting.id}" in refused.text and "Only a failed run" in refused.text
    assert "1 run was retried." in report.text and failed.status == "RUNNING"
