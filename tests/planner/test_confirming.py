from django.db import connection

from tests.planner.conftest import PLANNER, SIMPLE, loans
from tests.support.dsl import call, script, workflow
from tests.support.runs import DEFINITIONS, at_once, meanwhile, work
from workflows.definitions import validator
from workflows.models import Execution

NEEDS_INPUT = workflow(
    script("one", "return 1"), variables=[{"key": "n", "type": "number", "required": True}]
)


def test_it_publishes_and_runs_or_does_neither(planner, tenant):
    draft = planner.plan(NEEDS_INPUT)

    assert planner.client.post(PLANNER + "confirm", {"defId": draft["defId"]}).status == 400
    assert planner.confirm(draft, planHash="").status == 428
    assert planner.confirm(draft, planHash="stale").error == "PLAN_CHANGED"
    assert planner.confirm(draft).error == "WORKFLOW_INPUT_INVALID"

    assert planner.view(draft["defId"]).ok()["status"] == "DRAFT"
    assert planner.client.get(DEFINITIONS + "planner-adoption-stat").ok()["adopted"] == 0
    assert not Execution.rows.of(tenant.pk).exists()
    assert planner.run(draft, n=1).status == "SUCCEEDED"


def test_a_second_confirmation_with_another_input_or_by_another_person_is_told_so(planner, member):
    draft = planner.plan(NEEDS_INPUT)
    first = planner.run(draft, n=1)
    colleague = member("colleague", "agent:workflow:query", "agent:workflow:run")

    for again in planner.confirm(draft, input={"n": 2}), colleague.confirm(draft, input={"n": 1}):
        assert (again.error, again.data) == ("WORKFLOW_PLAN_ALREADY_CONFIRMED", {"executionId": first.id})


def test_what_changed_since_the_manifest_was_read_is_not_run(planner, runs, make_table):
    runs.publish(SIMPLE)
    edited, calling = planner.plan(SIMPLE), planner.plan(workflow(call("child", "job")))
    overtaken = planner.plan(loans())

    runs.client.put(DEFINITIONS + "update", {"id": edited["defId"], "dsl": NEEDS_INPUT}).ok()
    runs.publish(NEEDS_INPUT | {"variables": []})
    make_table("biz_loans")

    assert planner.confirm(edited).error == planner.publish(edited).error == "PLAN_CHANGED"
    assert planner.confirm(calling).error == "PLAN_CHANGED"
    assert planner.confirm(overtaken).error == "WORKFLOW_VALIDATION_FAILED"
    assert "V5" in [each["rule"] for each in planner.view(overtaken["defId"]).ok()["errors"]]


def test_the_very_version_that_was_read_is_published_run_and_made_primary(planner, runs):
    first = planner.plan(SIMPLE)
    second, third = (
        planner.plan(workflow(script("one", f"return {n}")), base=first["defId"]) for n in (2, 3)
    )

    assert planner.publish(third).ok()["version"] == 3
    assert planner.publish(first).ok()["version"] == 1
    assert runs.run(first["code"]).state == {"one": 1}
    assert planner.run(third).state == {"one": 3}
    assert planner.run(second).state == runs.run(first["code"]).state == {"one": 2}


def test_many_clicks_at_once_give_one_execution(planner, tenant):
    draft = planner.plan(SIMPLE)

    ids = at_once(*[lambda: planner.confirm(draft).ok()["id"]] * 6)

    assert set(ids) == {Execution.rows.of(tenant.pk).get().pk}


def test_a_click_whose_dry_run_is_overtaken_by_the_whole_first_run_gets_that_run(planner, monkeypatch):
    draft, validate, first = planner.plan(loans()), validator.validate, []

    def overtaken(*arguments):
        monkeypatch.setattr(validator, "validate", validate)
        assert not connection.in_atomic_block
        # With a lock held for the dry run, the other click would never end.
        with meanwhile(lambda: first.append(planner.confirm(draft).ok()["id"]) or True):
            pass
        work()
        return validate(*arguments)

    monkeypatch.setattr(validator, "validate", overtaken)
    second = planner.confirm(draft).ok()

    assert (second["id"], second["status"]) == (first[0], "SUCCEEDED")
