"""What a page is told to ask for, to start a run or a trial in a trigger's place."""

import pytest

from agent_platform.tenancy.models import User
from tests.support.dsl import note, workflow
from tests.support.runs import RUNS
from tests.triggers.support import deliver, hook, run_of, scheduled, switch
from tests.triggers.test_form_events import add, make_orders, on
from tests.triggers.test_schedules import at
from workflows.triggers.due import start_due

__all__ = ["add", "at", "make_orders"]


@pytest.fixture
def starter(api, tenant):
    return api(User.objects.create_user("starter", tenant=tenant, permissions=["agent:workflow:run"]))


def form_for(client, dsl):
    return client.post(RUNS + "payload-form", {"code": dsl["id"], "trigger": dsl["trigger"]}).ok()


def test_the_last_delivery_is_offered_under_the_names_that_its_version_used(runs):
    runs.publish(hook(inputVar="order"))
    edited = hook(inputVar="body", headersVar="headers")
    assert form_for(runs.client, edited)["lastRun"] is None
    deliver({"id": 1})
    last = run_of(runs, deliver({"id": 2}))
    runs.start("job", order={"id": "by hand"})

    form = form_for(runs.client, edited)

    assert [(each["key"], each["variable"]) for each in form["fields"]] == [
        ("inputVar", "body"),
        ("headersVar", "headers"),
    ]
    assert (form["lastRun"]["id"], form["lastRun"]["variables"]) == (last.id, {"inputVar": "order"})
    assert form_for(runs.client, scheduled("0 9 * * *"))["lastRun"] is None
    assert form_for(runs.client, hook(id="other"))["lastRun"] is None


def test_a_run_is_offered_only_to_those_who_may_read_it(runs, starter, api, outsider):
    runs.publish(hook())
    deliver({"salary": 1})
    assert runs.client.get(RUNS + "start-form", code="job").ok()["payload"]["lastRun"]
    assert starter.get(RUNS + "start-form", code="job").ok()["payload"]["lastRun"] is None
    assert form_for(starter, hook())["lastRun"] is form_for(api(outsider), hook())["lastRun"] is None


def test_a_schedules_example_is_what_it_would_give_now(runs, at):
    dsl = scheduled("0 15 * * *", timezone="Asia/Kolkata")
    runs.publish(dsl)
    at("2027-01-01T09:30Z")
    start_due()
    form = form_for(runs.client, dsl)
    real = runs.client.get(RUNS + "execution/input", id=form["lastRun"]["id"]).ok()
    assert form["fields"][0]["example"] == real["input"]
    assert form_for(runs.client, scheduled("0 9 * * *", timezone="Nowhere"))["fields"]


def test_a_form_events_example_has_the_fields_that_the_member_may_know(runs, add, starter):
    dsl = on("create")
    runs.publish(dsl)
    add("A")
    form = form_for(runs.client, dsl)
    expected = {"formCode": "Orders", "eventType": "create", "dataId": None, "data": {"sku": None}}
    assert form["fields"][0]["example"] == expected
    assert form["lastRun"]
    assert form_for(runs.client, on("create", form="Invoices"))["lastRun"] is None
    assert form_for(starter, dsl)["fields"][0]["example"]["data"] == {}


def test_a_chat_message_is_text_and_an_unreadable_trigger_has_no_form(runs):
    [field] = form_for(runs.client, {"id": "job", "trigger": {"type": "chat"}})["fields"]
    assert (field["isText"], field["example"]) == (True, "")
    for trigger in {}, {"type": "cuckoo"}, {"type": "schedule", "config": 7}:
        assert form_for(runs.client, {"id": "job", "trigger": trigger}) is None


def test_the_permission_to_run_is_enough_to_read_a_published_versions_form(runs, starter):
    variables = [{"key": "who", "type": "string", "required": True}]
    draft = runs.draft(workflow(note("jot", "Hello {{who}}"), variables=variables))
    assert starter.get(RUNS + "start-form", code="job", version=1).error == "WORKFLOW_DEF_NOT_PUBLISHED"
    switch(runs, "publish", draft).ok()

    form = starter.get(RUNS + "start-form", code="job").ok()

    assert (form["variables"], form["payload"]) == (variables, None)
    start = {"code": "job", "input": {"who": "Ann"}, "planHash": form["manifest"]["planHash"]}
    assert starter.post(RUNS + "run", start).ok()["workflowVersion"] == form["version"] == 1
