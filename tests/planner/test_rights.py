import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import User
from planner import drafts
from tests.planner.conftest import PLANNER, SIMPLE, USE, loans
from tests.support.dsl import call, gate, script, tool, workflow
from tests.support.runs import DEFINITIONS, RUNS
from tests.triggers.support import scheduled
from workflows.definitions import operations as definitions
from workflows.definitions import validator
from workflows.models import Execution

QUERY, UPDATE, PUBLISH, RUN = (f"agent:workflow:{verb}" for verb in ("query", "update", "publish", "run"))
GIVES_UP = {"refusal": "No."}


def lacking(answer):
    assert answer.status == 403, answer
    return answer.data["permission"]


def grant(name, *permissions):
    User.objects.filter(username=name).update(permissions=[USE, *permissions])


def test_the_one_permission_is_enough_for_ones_own_workflows_and_opens_nothing_else(member, runs):
    buyer = member("buyer")
    child = buyer.plan(workflow(gate("ask")))
    buyer.publish(child).ok()
    parent = buyer.plan(SIMPLE)
    revised = buyer.plan(workflow(call("child", child["code"])), base=parent["defId"])

    assert buyer.run(revised).approve().status == "SUCCEEDED"

    runs.publish(SIMPLE)
    assert lacking(buyer.client.get(DEFINITIONS + "page")) == QUERY
    assert lacking(buyer.client.get(DEFINITIONS + "planner-adoption-stat")) == QUERY
    assert lacking(buyer.client.post(RUNS + "run", {"code": "job"})) == RUN
    identity = User.objects.get(username="buyer").identity()
    assert drafts.run(identity, child["code"], {}).workflow_code == child["code"]
    with pytest.raises(PlatformError, match=RUN):
        drafts.run(identity, "job", {})


def test_the_routes_need_the_permission_and_another_tenants_draft_is_not_there(
    planner, planner_of, teammate, outsider
):
    draft = planner.plan(SIMPLE)

    for user, status in (teammate, 403), (outsider, 404):
        other, base = planner_of(user), draft["defId"]
        stream = other.client.post(PLANNER + "plan-workflow-stream", {"question": "More", "baseDefId": base})
        answers = other.ask(base=base), stream, other.view(base), other.publish(draft), other.confirm(draft)
        assert [answer.status for answer in answers] == [status] * 5
    assert len(planner.prompts) == 1


def test_anothers_workflow_takes_the_usual_permission_at_each_step(member, planner, tenant):
    theirs, buyer = planner.plan(SIMPLE), member("buyer")
    base = theirs["defId"]

    for answer in buyer.view(base), buyer.ask(base=base), buyer.publish(theirs), buyer.confirm(theirs):
        assert lacking(answer) == QUERY
    grant("buyer", QUERY)
    assert lacking(buyer.ask(base=base)) == UPDATE
    grant("buyer", QUERY, UPDATE)
    revised = buyer.plan(workflow(script("two", "return 2")), base=base)
    for answer in buyer.publish(revised), buyer.confirm(revised), buyer.confirm(theirs):
        assert lacking(answer) == PUBLISH
    grant("buyer", QUERY, PUBLISH)
    assert lacking(buyer.confirm(theirs)) == RUN
    assert buyer.view(base).ok()["status"] == "DRAFT" and not Execution.rows.of(tenant.pk).exists()
    assert buyer.run(revised).status == "SUCCEEDED"


def test_what_one_wrote_by_hand_is_not_covered(member):
    buyer = member("buyer", "agent:workflow:create", QUERY)
    by_hand = buyer.view(buyer.client.post(DEFINITIONS + "create", {"dsl": SIMPLE}).ok()).ok()

    assert lacking(buyer.confirm(by_hand)) == PUBLISH
    assert lacking(buyer.ask(base=by_hand["defId"])) == UPDATE


def test_publishing_takes_its_permission_wherever_it_reaches_past_ones_own_runs(member, planner, runs):
    buyer = member("buyer")
    triggered, disabled, called = buyer.plan(scheduled("@daily")), buyer.plan(SIMPLE), buyer.plan(SIMPLE)
    assert lacking(buyer.publish(triggered)) == lacking(buyer.confirm(triggered)) == PUBLISH

    planner.publish(triggered).ok()
    for draft in disabled, called:
        buyer.publish(draft).ok()
    runs.client.post(DEFINITIONS + "disable", id=disabled["defId"]).ok()
    runs.publish(workflow(call("child", called["code"])))

    without_trigger, replacement = (buyer.plan(SIMPLE, base=each["defId"]) for each in (triggered, called))
    for draft in without_trigger, disabled, replacement:
        assert lacking(buyer.publish(draft)) == lacking(buyer.confirm(draft)) == PUBLISH


def test_a_sub_workflow_is_no_way_into_anothers_workflow(member, runs, tenant):
    buyer = member("buyer")
    runs.publish(workflow(script("one", "return 1"), variables=[{"key": "salary", "required": True}]))

    buyer.ask(workflow(call("child", "job")), GIVES_UP)
    feedback = buyer.prompts[-1][-1]["content"]
    assert "may not use" in feedback and "salary" not in feedback

    child = buyer.plan(SIMPLE)
    buyer.publish(child).ok()
    middle = buyer.plan(workflow(call("child", child["code"])))
    buyer.publish(middle).ok()
    parent = buyer.plan(workflow(call("middle", middle["code"])))
    taken_over = runs.publish(SIMPLE | {"id": child["code"]})
    runs.client.post(DEFINITIONS + "set-primary", id=taken_over).ok()

    assert lacking(buyer.view(parent["defId"])) == lacking(buyer.confirm(parent)) == QUERY
    with pytest.raises(PlatformError, match=RUN):
        drafts.run(User.objects.get(username="buyer").identity(), middle["code"], {})
    grant("buyer", QUERY)
    parent = buyer.view(parent["defId"]).ok()
    assert lacking(buyer.confirm(parent)) == RUN
    assert not Execution.rows.of(tenant.pk).exists()
    grant("buyer", QUERY, RUN)
    assert buyer.run(parent).status == "SUCCEEDED"


def test_no_draft_calls_a_tool_that_its_owner_may_not(member, partner):
    buyer = member("buyer")
    reading = workflow(tool("read", "http_get", {"url": partner.url}))

    for dsl, permission in (loans(), "agent:datamodel:create"), (reading, "agent:http:get"):
        assert permission in buyer.ask(dsl, dsl).msg


@pytest.mark.parametrize("action", ["publish", "confirm"])
def test_a_version_that_is_disabled_during_a_click_stays_disabled(member, owner, monkeypatch, action):
    buyer, preview_saved = member("buyer"), validator.preview_saved
    draft = buyer.plan(SIMPLE)
    buyer.publish(draft).ok()

    def overtaken(*arguments):
        definitions.disable(owner.identity(), draft["defId"])
        return preview_saved(*arguments)

    monkeypatch.setattr(validator, "preview_saved", overtaken)
    identity = User.objects.get(username="buyer").identity()
    with pytest.raises(PlatformError, match="not published"):
        getattr(drafts, action)(identity, draft["defId"], draft["manifest"]["planHash"])

    assert buyer.view(draft["defId"]).ok()["status"] == "DISABLED"
    assert not Execution.rows.of(owner.tenant_id).exists()
