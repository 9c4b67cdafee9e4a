"""A finding or an error names a tenant's things only to those who may know of them."""

import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import User
from planner.assistant.models import Agent
from tests.assistant.conftest import chat_workflow
from tests.planner.conftest import SIMPLE, USE
from tests.support.dsl import gate, node, tool, workflow
from tests.support.records import column
from tests.triggers.support import ONE, hook
from tools.knowledge.models import KnowledgeBase
from tools.models import ToolDef
from tools.records.forms import access
from workflows.definitions import validator

STEPS = [{"name": "A", "users": ["owner"]}]
FORM = {"code": "new", "name": "New", "fields": [{"field": "sku", "widget": "text", "title": "Sku"}]}


@pytest.fixture(autouse=True)
def things(tenant, make_form, register, use, runs):
    """The name of each has `hidden` in it."""
    make_form("hidden_form")
    schema = {"properties": {"hidden_key": {}}, "additionalProperties": False}
    register("hidden_crm", "GET /leads")
    register("crm", "GET /leads", params_schema=schema)
    use("process_create_and_deploy", key="hidden_process", name="Sign off", steps=STEPS)
    User.objects.create_user("hidden_member", tenant=tenant)
    KnowledgeBase(tenant=tenant, name="hidden_base").save()
    for code, status in ("hidden_agent", "DRAFT"), ("helper", "PUBLISHED"):
        Agent(tenant=tenant, code=code, name="Agent", status=status).save()
    for key in "hidden_tool", "lead":
        fields = {"interface_code": "crm", "params_schema": schema, "permissions": [f"tool:{key}"]}
        ToolDef(tenant=tenant, tool_key=key, **fields).save()
    runs.publish(hook(id="hidden_hook") | {"name": "hidden_hook"})
    runs.publish(chat_workflow(ONE, id="hidden_chat") | {"name": "hidden_chat"})


def clerk(tenant, *permissions):
    return User.objects.create_user("clerk", tenant=tenant, permissions=[USE, *permissions])


MISTAKES = {
    "member": workflow(gate("ask", assignees=["hiden_member"])),
    "tool": workflow(tool("call", "hiden_tool")),
    "process": workflow(node("ask", "hitl.bpm_approval", bpmProcessDefKey="hiden_process")),
    "form": SIMPLE
    | {"trigger": {"type": "form_event", "config": {"formCode": "hiden_form", "eventType": "CREATE"}}},
    "table": workflow(tool("save", "form_save_draft", FORM | {"mainTable": "biz_hiden_form"})),
    "interface": workflow(tool("call", "data_interface_query", {"code": "hiden_crm"})),
    "interface's key": workflow(tool("call", "data_interface_query", {"code": "crm", "params": {"a": 1}})),
    "tool's key": workflow(tool("call", "lead", {"a": 1})),
    "base": workflow(
        node("find", "knowledge_retrieval", knowledgeBaseId="hiden_base", query="a", outputVar="found")
    ),
    "agent": chat_workflow(ONE, agent="hiden_agent"),
    "agent's workflow": chat_workflow(ONE),
    "path's workflow": hook(),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_finding_names_only_what_the_author_may_know(tenant, owner, mistake):
    def findings(user):
        report = validator.validate(user.identity(), MISTAKES[mistake]).as_json()
        return [*report["errors"], *report["warnings"]]

    told, kept_from = findings(owner), findings(clerk(tenant, "agent:form:create"))

    assert "hidden" in str(told)
    assert "hidden" not in str(kept_from) and "(none)" not in str(kept_from)
    assert {each["rule"] for each in told} <= {each["rule"] for each in kept_from}


def test_neither_a_failed_plan_nor_its_model_is_told_more_than_the_prompt(member):
    buyer = member("buyer")

    answer = buyer.ask(*(MISTAKES[each] for each in ("tool", "process", "form", "member", "member")))

    assert answer.error == "WORKFLOW_PLAN_DSL_GENERATION_FAILED"
    assert "hiden_member" in str(answer.data)
    assert "hidden_" not in str([answer.data, buyer.prompts])


@pytest.mark.parametrize(
    ("name", "args", "permission"),
    [
        ("hiden_tool", {}, USE),
        ("form_data_page", {"code": "hiden_form"}, USE),
        (
            "datamodel_update",
            {"tableName": "biz_hiden_form", "addColumns": [column("a")]},
            "agent:datamodel:update",
        ),
    ],
)
def test_a_call_that_fails_names_only_what_the_caller_may_know(tenant, owner, use, name, args, permission):
    def refusal(user):
        with pytest.raises(PlatformError) as caught:
            use(name, user=user, **args)
        assert caught.value.status == 404
        return caught.value.message

    assert "hidden" in refusal(owner)
    assert "hidden" not in refusal(clerk(tenant, permission))


def test_a_form_that_one_may_use_is_suggested(tenant, make_form, use):
    make_form("hidden_form2")
    user = clerk(tenant, access.permission("hidden_form2", "query"))
    with pytest.raises(PlatformError, match=r"Did you mean hidden_form2\?"):
        use("form_data_page", user=user, code="hiden_form")
