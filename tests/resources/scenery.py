"""A resource of each kind, and a step that needs it."""

from types import SimpleNamespace

import pytest

from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.models import Role, User
from agent_platform.tenancy.secrets import store_secret
from planner.assistant.models import Agent
from tests.approvals.conftest import approval, step
from tests.support.dsl import call, gate, node, note, tool, workflow
from tools.approvals.models import Process
from tools.interfaces.models import DataInterface
from tools.knowledge.models import KnowledgeBase
from tools.models import ToolDef
from tools.records.models import Form
from workflows.models import Definition

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
PARAMETERS = {"properties": {"email": TEXT, "limit": INTEGER}}

STEPS = {
    "secret": tool("use", "http_get", {"url": "https://crm.example.com/a", "auth": {"secretName": "crm"}}),
    "interface": tool("use", "data_interface_query", {"code": "leads", "params": {"email": "{{$.who}}"}}),
    "tool": tool("use", "lookup", {"email": "{{$.who}}"}),
    "model": node("use", "llm", prompt="Hello", modelId="writer"),
    "base": node("use", "knowledge_retrieval", knowledgeBaseId="Handbook", query="leave"),
    "form": tool("use", "form_data_create", {"code": "orders", "data": {"sku": "{{$.who}}"}}),
    "member": gate("use", assignees=["maria"]),
    "process": approval("use"),
    "child": call("use", "child"),
}


@pytest.fixture
def has(tenant, runs, use, make_form):
    """The tenant's resources. No workflow uses one until `has.job(name)` publishes `job` with that step."""

    def add(model, /, **fields):
        return model.rows.of(tenant.pk).create(tenant=tenant, **fields)

    def add_model(name, **fields):
        return add(
            LanguageModel, name=name, base_url="https://llm.example.com/v1", provider_model=name, **fields
        )

    has = SimpleNamespace(add=add, add_model=add_model)
    has.job = lambda name, **keys: runs.publish(workflow(STEPS[name], inputs="who", **keys))
    has.secret = store_secret(tenant.pk, "crm", "value", ["crm.example.com", "old.example.com"])
    has.interface = add(
        DataInterface,
        code="leads",
        url="https://crm.example.com/leads",
        headers={"Authorization": "Bearer {{secret:crm}}"},
        params_schema=PARAMETERS,
        read_only=True,
    )
    has.wrap = lambda: add(
        ToolDef, tool_key="lookup", interface_code="leads", risk_level="READ_ONLY", params_schema=PARAMETERS
    )
    has.model, has.embedder = add_model("writer"), add_model("embedder", kind="embedding")
    has.base = add(KnowledgeBase, name="Handbook", embedding_model=has.embedder)
    has.form = Form.rows.of(tenant.pk).get(code=make_form())
    has.table = has.form.table
    has.role = add(Role, name="Finance")
    has.member = User.objects.create_user("maria", tenant=tenant)
    User.objects.create_user("felix", tenant=tenant).roles.add(has.role)
    has.deploy = lambda *steps: use(
        "process_create_and_deploy", key="purchase", name="Purchase", steps=[*steps]
    )
    has.process = Process.rows.of(tenant.pk).get(pk=has.deploy(step(role="Finance"))["id"])
    has.agent = add(Agent, code="helper", name="Helper", status="PUBLISHED", model=add_model("chatty"))
    has.child = Definition.rows.of(tenant.pk).get(pk=runs.publish(workflow(note("a"), id="child")))
    return has
