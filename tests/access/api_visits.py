"""A request for each route under /agent/. Unless it says otherwise, a member gets 403 and an outsider 404."""

from functools import partial

from tests.access.visits import LOGIN, OK, listing, neutral, read, write
from tests.access.world import COLLEAGUE
from tests.support.dsl import call, script, workflow
from tests.triggers.support import TOKEN

put, delete = partial(write, method="PUT"), partial(write, method="DELETE")
DSL = workflow(script("one", "return 1"), id="new")
CALLER = workflow(call("sub", "ask"), id="caller")


def api_visits(w):
    for area in _settings, _records, _knowledge, _definitions, _runs, _planner, _assistant, _prompts:
        for visit in area(w):
            visit.path = f"/agent/{visit.path}"
            yield visit


def _resource(name, row_id, new, edit, *, outsider=OK, readers=None):
    """The five verbs of a plain resource. `outsider` is for `new`, which may name the tenant's things."""
    return [
        write(f"{name}/create", body=new, outsider=outsider),
        put(f"{name}/update", body={"id": row_id, **edit}),
        delete(f"{name}/delete", {"id": row_id}),
        read(f"{name}/get", {"id": row_id}, **readers or {}),
        listing(f"{name}/page", **readers or {}),
    ]


def _settings(w):
    wrapper = {"toolKey": "wrapped", "config": {"code": "stock"}}
    return [
        neutral("schema", member=OK),
        neutral("docs", member=OK),
        neutral("no-such-route", anonymous=404, member=404, outsider=404, owner=404),
        listing("usage/summary"),
        listing("usage/page", {"userId": w.owner.pk}),
        neutral("config/get"),
        put("config/update", body={"enabled": False}, outsider=OK),
        listing("config/tool-list"),
        write("config/tool-override", body={"tool": "echo", "enabled": False}, outsider=OK),
        write("config/tool-reset", body={"tool": "echo"}, outsider=OK),
        listing("config/tool-audit/page"),
        *_resource("tool-def", w.tool, wrapper, {"enabled": False}, outsider=404),
        read("gateway-diagnostic", {"tool": "echo", "userId": w.colleague}, proof=None),
    ]


def _records(w):
    form, row = {"code": "orders"}, {"code": "orders", "id": w.row}
    return [
        write("form-data/create", body={**form, "data": {"sku": "a"}}),
        put("form-data/update", body={**row, "data": {"sku": "a"}}),
        delete("form-data/delete", row),
        read("form-data/get", row),
        read("form-data/page", form),
        read("form-data/export", form),
        listing("approval/todo", member=OK),
        neutral("approval/done", member=OK),
        write("approval/decide", body={"id": w.task, "approved": True}),
        write("approval/reassign", body={"id": w.task, "assignees": [COLLEAGUE]}),
        listing("approval/instance/page", member=OK),
        read("approval/instance/get", {"id": w.approval}, member=404),
    ]


def _knowledge(w):
    return [
        *_resource("knowledge", w.base, {"name": "new"}, {"name": "renamed"}),
        read("knowledge/status", {"id": w.base}, proof=None),
        read("knowledge/search", body={"id": w.base, "query": "leave"}),
        write("knowledge/upload", {"id": w.base}, {"file": b"# Travel"}),
        read("knowledge/document/page", {"baseId": w.base}),
        write("knowledge/document/retry", {"id": w.document}),
        delete("knowledge/document/delete", {"id": w.document}),
    ]


def _definitions(w):
    draft, published = {"id": w.draft}, {"id": w.published}
    return [
        *_resource("workflow-def", w.draft, {"dsl": DSL}, {"name": "renamed"}),
        read("workflow-def/summary", draft),
        listing("workflow-def/version-list", {"code": "ask"}),
        write("workflow-def/publish", draft),
        write("workflow-def/set-primary", published),
        write("workflow-def/disable", published),
        write("workflow-def/rollback", published),
        write("workflow-def/copy", body={**published, "newCode": "copied"}),
        delete("workflow-def/delete-list", {"ids": w.draft}),
        write("workflow-def/force-delete", published),
        neutral("workflow-def/node-io-contract"),
        listing("workflow-def/name-catalog"),
        neutral("workflow-def/schedule-preview", {"cron": "@daily"}, member=OK),
        neutral("workflow-def/time-zones", member=OK),
        read("workflow-def/validate", body={"dsl": CALLER}, outsider=OK),
        read("workflow-def/manifest", body=published),
        neutral("workflow-def/audit-all"),
        read("workflow-def/sandbox-stream", body={"dsl": CALLER}, outsider=409),
        neutral("workflow-def/planner-adoption-stat"),
        neutral("workflow/card", body={"receipt": w.receipt}, member=OK),
    ]


def _runs(w):
    """A run that a member has no part in is not there for them."""
    run, of_run = {"id": w.run}, {"executionId": w.run}
    answer = {**of_run, "waitId": w.wait, "feedback": {"hitl_approved": True}}
    strangers = ["anonymous", "member", "outsider"]
    return [
        read("workflow/start-form", {"code": "ask"}),
        neutral("workflow/payload-form", body={"code": "ask", "trigger": {"type": "chat"}}, member=OK),
        write("workflow/run", body={"code": "ask"}),
        write("workflow/run-stream", body={"code": "ask"}),
        write("workflow/resume", body=answer),
        write("workflow/resume-stream", body=answer),
        write("workflow/retry", body={"executionId": w.failed}),
        write("workflow/retry-list", body={"ids": [w.failed]}, outsider=OK),
        write("workflow/cancel-list", body={"ids": [w.run]}, outsider=OK),
        read("workflow/execution/selection", {"action": "retry"}, outsider=OK, proof=None),
        write("workflow/cancel", of_run, body={"reason": "Ordered twice"}),
        write("workflow/reassign", body={**of_run, "waitId": w.wait, "assignees": [COLLEAGUE]}),
        write("workflow/event", body={"eventKey": "paid"}, outsider=OK),
        read("workflow/execution/get", run, member=404),
        read("workflow/execution/progress", run, member=404),
        read("workflow/execution/input", run, member=404),
        read("workflow/execution/stream", run, member=404),
        read("workflow/execution/receipt", run, member=404, proof=None),
        read("workflow/execution/manifest", {"id": w.failed}),
        listing("workflow/execution/page", member=OK),
        read("workflow/node-trace/list", of_run, member=404),
        read("workflow/node-trace/input", {**of_run, "id": w.step}, member=404, proof=None),
        listing("workflow/wait/todo", member=OK),
        listing("notice/page", member=OK),
        write("notice/dismiss", {"id": w.notice}, member=404),
        # Only its secret opens a webhook, and nobody's login does.
        write("webhook/orders", body={}, proof=None, **dict.fromkeys([*strangers, "owner"], LOGIN)),
        write("webhook/orders", body={}, headers=TOKEN, **dict.fromkeys(strangers)),
    ]


def _planner(w):
    plan_body = {"question": "Add a step", "baseDefId": w.draft}
    return [
        # The model declines, and its call is logged.
        write("planner/plan-workflow", body=plan_body, owner=422),
        write("planner/plan-workflow-stream", body=plan_body),
        read("planner/workflow-draft", {"defId": w.draft}),
        write("planner/publish-workflow", {"code": "draft", "planHash": w.plan_hash}),
        write("planner/confirm", body={"defId": w.draft, "planHash": w.plan_hash}),
    ]


def _assistant(w):
    chat, in_chat = {"id": w.conversation}, {"conversationId": w.conversation}
    agent = {"code": "new", "name": "New"}
    answer = {"executionId": w.run, "waitId": w.wait, "approved": True}
    return [
        *_resource("def", w.spare_agent, agent, {"name": "Renamed"}),
        write("def/create", body={**agent, "modelId": w.model}),
        write("def/create", body={**agent, "knowledgeBaseId": w.base}),
        write("def/publish", {"id": w.spare_agent}),
        write("def/disable", {"id": w.agent}),
        listing("def/list"),
        write("assistant/send-stream", body={"content": "Hello", **in_chat}),
        write("assistant/send-stream", body={"content": "Hello", "agentDefId": w.agent}),
        write("assistant/run-workflow-stream", body={"code": "ask", **in_chat}),
        write("assistant/run-workflow-stream", body={"defId": w.draft, "planHash": w.plan_hash}),
        write("assistant/resume-workflow-stream", body=answer),
        write("assistant/stop", body={"messageId": w.message}, proof=None),
        read(
            "assistant/message/find", body={"content": "Hello", "idempotencyKey": "k", **in_chat}, proof=None
        ),
        read("assistant/message/list", in_chat),
        listing("assistant/conversation/page"),
        read("assistant/conversation/get", chat),
        write("assistant/conversation/create", body={"agentDefId": w.agent}),
        put("assistant/conversation/update-title", body={**chat, "title": "Renamed"}),
        put("assistant/conversation/update-pinned", body={**chat, "pinned": True}),
        delete("assistant/conversation/delete", chat),
    ]


def _prompts(w):
    """Every member may read them."""
    template, case = {"name": "New", "content": "Hi"}, {"title": "New", "content": "Hi"}
    case["templateId"], members = w.template, {"member": None}
    return [
        *_resource("prompt-template", w.template, template, template, readers=members),
        *_resource("prompt-template-case", w.case, case, case, outsider=404, readers=members),
    ]
