"""A plan that fails for want of a permission says so, and blames no model."""

from tests.planner.conftest import BROKEN, SIMPLE, loans
from tests.support.dsl import call, tool, workflow
from tools.models import ToolOverride

CREATE = "agent:datamodel:create"


def test_the_second_draft_that_meets_a_denial_is_the_last_and_the_permissions_are_named(member):
    buyer = member("buyer")

    failed = buyer.ask(loans(), loans() | {"name": "Another try"}, SIMPLE)

    assert (failed.error, failed.data["rounds"]) == ("WORKFLOW_PLAN_DSL_GENERATION_FAILED", 2)
    assert failed.msg.startswith("No draft was made, because it needs more than you are allowed.")
    assert (
        failed.msg.count(CREATE) == failed.msg.count("An administrator") == 1 and "agent:form" in failed.msg
    )
    assert "Reword" not in failed.msg and "stronger model" not in failed.msg


def test_a_switched_off_tool_and_a_hidden_workflow_are_denials_too(member, runs, tenant, partner):
    buyer = member("buyer", "agent:http:get")
    ToolOverride(tenant=tenant, tool_name="http_get", changes={"enabled": False}).save()
    runs.publish(SIMPLE)
    reading, calling = workflow(tool("read", "http_get", {"url": partner.url})), workflow(call("sub", "job"))

    for dsl, remedy in (reading, "enable it under Tools"), (calling, "permission agent:workflow:query"):
        message = buyer.ask(dsl, dsl).msg
        assert remedy in message and "Reword" not in message


def test_a_model_may_get_round_a_denial_and_is_blamed_for_its_own_errors(member):
    buyer = member("buyer")

    assert buyer.plan(loans(), SIMPLE)["rounds"] == 2
    assert "allowed" not in buyer.ask(loans(), BROKEN, BROKEN).msg


def test_a_refusal_after_a_denial_names_the_permission_that_the_model_left_out(member):
    refused = member("buyer").ask(loans(), {"refusal": "It cannot be done."})

    assert refused.msg.startswith("It cannot be done. You lack") and CREATE in refused.msg


def test_the_model_is_told_which_tools_lack_which_permission(member, planner):
    assert f"{CREATE} for datamodel_create" in member("buyer").prompt_for()[1]
    assert "They lack" not in planner.prompt_for()[1]


def test_the_model_is_told_where_in_its_json_each_error_is(planner):
    planner.plan(BROKEN, SIMPLE)

    assert "- nodes[0].config.toolId: " in planner.prompts[-1][-1]["content"]
