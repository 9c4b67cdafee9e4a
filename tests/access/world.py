"""A tenant with one of everything. All of its free text holds MARK, and none of its codes do."""

from types import SimpleNamespace

import pytest
from django.apps import apps
from django.contrib.admin.models import CHANGE, LogEntry

from agent_platform import clock
from agent_platform.llm.models import LanguageModel, ModelPrice, Quota, UsageLog
from agent_platform.tenancy.models import Role, Secret, Token, User
from agent_platform.tenancy.secrets import store_secret
from planner.assistant.models import Conversation, Message, PromptCase, PromptTemplate
from planner.models import Adoption
from tests.plugin.models import Rack, Shelf
from tests.support.dsl import boom, event, gate, node, script, workflow
from tests.support.knowledge import knowledge_base
from tests.support.records import column
from tests.support.runs import DEFINITIONS
from tests.triggers.support import hook
from tools.approvals.models import Task
from tools.interfaces.models import DataInterface
from tools.records.models import Form, Menu
from workflows.inbox.models import Notice
from workflows.models import Definition, Step

MARK = "xyzzy"
COLLEAGUE = f"{MARK}-colleague"
PASSWORD = "a long password"


def add(model, user, /, **fields):
    return model.rows.of(user.tenant_id).create(tenant_id=user.tenant_id, **fields)


def marked(*nodes, **keys):
    return workflow(*nodes, **keys) | {"name": MARK, "description": MARK}


@pytest.fixture
def world(owner, outsider, runs, use, make_table, make_form, provider, partner, settings):
    """The ids of its things. `rows` has one of each model, which may be deleted if any may."""
    settings.AGENT_ASSISTANT_SUGGESTIONS = settings.AGENT_WEBHOOK_RATE_LIMIT = False
    provider.reply(lambda request: {"refusal": "No."})
    partner.on("GET", "/stock", {"left": 1})
    owner.first_name = MARK
    owner.set_password(PASSWORD)
    owner.save()
    # So that the outsider is refused for what they name, and not for want of a model.
    add(LanguageModel, outsider, name="theirs", base_url=provider.url, provider_model="theirs")

    w = SimpleNamespace(owner=owner, provider=provider.url, partner=partner.url)
    _settings(w, runs.client)
    _records(w, runs.client, use, make_table, make_form)
    _workflows(w, runs, use)
    _assistant(w, runs.client)
    scoped = (model for model in apps.get_models() if hasattr(model, "rows"))
    w.rows = {model: model.rows.of(owner.tenant_id).order_by("pk").last() for model in scoped}
    w.rows[Definition] = Definition.rows.of(owner.tenant_id).get(pk=w.draft)
    w.rows[Secret] = Secret.rows.of(owner.tenant_id).get(name=MARK)
    w.rows[Step] = Step.rows.of(owner.tenant_id).get(pk=w.step)
    for row in filter(None, w.rows.values()):
        LogEntry.objects.log_actions(owner.pk, [row], CHANGE, MARK)
    return w


def _settings(w, client):
    owner = w.owner
    w.role = add(Role, owner, name=MARK).pk
    w.colleague = User.objects.create_user(COLLEAGUE, tenant=owner.tenant).pk
    Token(user=owner, name=MARK, prefix="agt_", digest="0").save()
    store_secret(owner.tenant_id, MARK, MARK)
    w.model = add(LanguageModel, owner, name=MARK, base_url=w.provider, provider_model=MARK).pk
    add(LanguageModel, owner, name=f"{MARK} spare", base_url=w.provider, provider_model=MARK)
    add(Shelf, owner, code=MARK, rack=add(Rack, owner))
    add(ModelPrice, owner, model_id=w.model, input_price=1, output_price=1)
    add(Quota, owner, dimension="WORKFLOW", target=MARK, token_limit=1000)
    texts = dict.fromkeys(["username", "scene", "model_name", "input_text"], MARK)
    add(UsageLog, owner, user_id=owner.pk, latency_ms=1, outcome="SUCCESS", **texts)
    for code in "stock", "spare":
        fields = {"name": MARK, "description": MARK, "method": "GET", "read_only": True}
        add(DataInterface, owner, code=code, url=f"{w.partner}/stock", **fields)
    wrapper = {"toolKey": "in_stock", "displayName": MARK, "description": MARK, "config": {"code": "stock"}}
    w.tool = client.post("/agent/tool-def/create", wrapper).ok()
    client.post("/agent/config/tool-override", {"tool": "echo", "displayName": MARK}).ok()
    base = knowledge_base(owner, {f"{MARK}.md": f"# Leave\n\nAsk {MARK} for leave."}, name=MARK)
    w.base, w.document = base.pk, base.documents.get().pk


def _records(w, client, use, make_table, make_form):
    table = make_table("biz_orders", column("sku", columnComment=MARK))
    make_form("orders", table, sku={"title": MARK})
    w.row = use("form_data_create", code="orders", data={"sku": MARK})["id"]
    fields = [{"field": "sku", "title": MARK, "widget": "text"}]
    use("form_save_draft", code="unpublished", name=MARK, mainTable=table.name, fields=fields)
    w.menu = add(Menu, w.owner, name=MARK).pk
    Form.rows.of(w.owner.tenant_id).update(name=MARK, published_name=MARK)
    w.table = table.pk
    w.spare_table = make_table("biz_spare", column("sku", columnComment=MARK)).pk


def _workflows(w, runs, use):
    one, tenant_id = script("one", f"return '{MARK}'", name=MARK), w.owner.tenant_id
    use("process_create_and_deploy", key="purchase", name=MARK, steps=[{"name": MARK, "users": ["owner"]}])
    runs.run(marked(node("ask", "hitl.bpm_approval", bpmProcessDefKey="purchase", onReject="stop"), id="buy"))
    task = Task.rows.of(tenant_id).get()
    w.task, w.approval = task.pk, task.instance_id
    runs.run(marked(event("hold", "paid"), id="listen"))
    w.failed = runs.run(marked(one, boom("fail"), id="fail")).id
    notice = {"workflow_code": "fail", "kind": "RUN_FAILED", "execution_id": w.failed, "message": MARK}
    w.notice = add(Notice, w.owner, user=w.owner, count=1, update_time=clock.now(), **notice).pk
    runs.publish(hook())
    run = runs.run(marked(one, gate("ask", message=MARK, name=MARK), id="ask", inputs="note"), note=MARK)
    w.run, w.wait, w.step, w.published = run.id, run.wait_at()["id"], run.step("one")["id"], run.workflowDefId
    w.receipt = runs.client.get("/agent/workflow/execution/receipt", id=w.run).ok()
    w.draft = runs.draft(marked(one, id="draft"))
    w.plan_hash, w.published_hash = (runs.manifest(id=each)["planHash"] for each in (w.draft, w.published))
    dsl = runs.client.get(DEFINITIONS + "get", id=w.draft).ok()["dsl"]
    add(Adoption, w.owner, definition_id=w.draft, user=w.owner, baseline=dsl, rounds=1)


def _assistant(w, client):
    owner = w.owner
    # The first look makes the built-in agent.
    client.get("/agent/def/list").ok()
    w.agent, w.spare_agent = (
        client.post("/agent/def/create", {"code": code, "name": MARK, "persona": MARK}).ok()
        for code in ("helper", "spare")
    )
    client.post("/agent/def/publish", id=w.agent).ok()
    w.conversation = add(Conversation, owner, user=owner, agent_id=w.agent, title=MARK).pk
    w.message = add(Message, owner, conversation_id=w.conversation, role="USER", content=MARK).pk
    w.template = add(PromptTemplate, owner, name=MARK, content=MARK).pk
    w.case = add(PromptCase, owner, template_id=w.template, title=MARK, content=MARK).pk
