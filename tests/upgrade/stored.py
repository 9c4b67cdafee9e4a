"""The work that a release is given to store, and the facts that are compared after the upgrade."""

from tests.support.dsl import boom, call, each, event, gate, node, script, tool, workflow

# An interface's URL is pinned by the runs that use it, so the partner must come back at the same one.
PARTNER_PORT = 18496
SETTINGS = {"SECRET_KEY": "the key of the recorded databases", "AGENT_RETENTION_DAYS": "0"}
SECRET = "bank-token-4711"
WEBHOOK_TOKEN = "webhook-token-0815-webhook-token"
ROWS = [
    {"item": "Crème brûlée 🍮", "price": "1234567890.12"},
    {"item": "打印纸", "price": 0, "status": "review"},
]
DOCUMENT = "# Leave\n\nEveryone has 28 days of holiday a year."


def add_row(node_id, item, **keys):
    return tool(
        node_id, "form_data_create", {"code": "purchases", "data": {"item": item, "price": 5}}, **keys
    )


def pay(node_id, item):
    return tool(node_id, "data_interface_invoke", {"code": "pay", "params": {"item": item}})


def set_status(node_id, pk, status):
    return tool(node_id, "form_data_update", {"code": "purchases", "pk": pk, "data": {"status": status}})


AT_A_GATE_IN_A_LOOP = workflow(
    script("items", "return ['first', 'second', 'third']"),
    each(
        "loop",
        [gate("ask", message="Pay {{$.item}}?"), add_row("row", "{{$.item}}"), pay("pay", "{{$.item}}")],
        itemsVar="items",
        itemVar="item",
    ),
    id="loop",
)
ON_AN_EVENT = workflow(
    add_row("row", "awaited"),
    event("news", "delivered"),
    set_status("mark", "{{$.row.id}}", "{{$.news.status}}"),
    id="event",
)
WITH_AN_UNDO_OWED = workflow(
    add_row("row", "undone", compensation={"builtin": True}),
    gate("ask"),
    boom("fail"),
    id="undo",
    recovery="compensate",
)
APPROVAL = workflow(
    node("approve", "hitl.bpm_approval", bpmProcessDefKey="purchase", onReject="stop"),
    add_row("row", "approved in a sub-workflow"),
    id="approval",
)
IN_A_SUB_WORKFLOW = workflow(call("child", "approval"), id="parent")
FAILED = workflow(add_row("row", "retried"), pay("pay", "retried"), id="failed")
IN_DOUBT = workflow(pay("pay", "doubted"), add_row("row", "doubted"), id="in_doubt")
WEBHOOK = workflow(
    add_row("row", "{{$.input.item}}"),
    id="hook",
    trigger={"type": "webhook", "config": {"path": "orders", "authType": "token", "secret": WEBHOOK_TOKEN}},
)

PUBLISHED = [APPROVAL, WEBHOOK]
RUNS = [AT_A_GATE_IN_A_LOOP, ON_AN_EVENT, WITH_AN_UNDO_OWED, IN_A_SUB_WORKFLOW, FAILED, IN_DOUBT]


def run_facts(run):
    return {
        "id": run.id,
        "status": run.status,
        "state": run.state,
        "steps": [[step["path"], step["status"]] for step in run.steps],
        "waits": [[wait["id"], wait["kind"], wait["path"]] for wait in run.waits],
    }


def rows(client):
    return client.get("/agent/form-data/page", code="purchases", pageSize=100).ok()["list"]
