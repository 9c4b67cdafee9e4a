"""A workflow with a change of every kind that an empty tenant allows."""

from tests.support.dsl import gate, pause, tool, workflow
from tests.support.records import column, unique

COLUMNS = [
    column("item", length=40, nullable=False, columnComment="What is lent"),
    column("fee", "DECIMAL", defaultValue="0"),
    column("state"),
]
STATES = [{"label": "Lent out", "value": "out"}, {"label": "Returned", "value": "back"}]
FIELDS = [
    {"field": "item", "widget": "text", "title": "Item", "required": True},
    {"field": "fee", "widget": "number", "title": "Fee"},
    {"field": "state", "widget": "select", "title": "State", "options": STATES},
]
MODEL = {"tableName": "biz_loans", "columns": COLUMNS, "indexes": [unique("item")]}
REQUEST = {
    "method": "POST",
    "url": "https://stores.example/loans",
    "headers": {"Authorization": "Bearer abc"},
    "json": {"loan": {"item": "drill", "to": "{{$.who}}"}, "tags": ["new", "tool"]},
}


def lending(approver="owner"):
    return workflow(
        gate("ask", name="Go ahead", message="Set up lending?", timeout="P2D"),
        tool("table", "datamodel_create", {"model": MODEL}, name="Make the table"),
        tool("alter", "datamodel_update", {"tableName": "biz_loans", "addColumns": [column("due", "DATE")]}),
        tool(
            "form",
            "form_save_draft",
            {"code": "loans", "name": "Loans", "mainTable": "biz_loans", "fields": FIELDS},
        ),
        tool(
            "retitle",
            "form_update",
            {"code": "loans", "patch": {"formFields": [{"field": "fee", "title": "Daily fee"}]}},
        ),
        tool("publish", "form_publish_bundle", {"code": "loans"}),
        tool(
            "row",
            "form_data_create",
            {"code": "loans", "data": {"item": "drill", "fee": 5}},
            compensation={"builtin": True},
        ),
        tool(
            "process",
            "process_create_and_deploy",
            {"key": "lend", "name": "Lending", "steps": [{"name": "Review", "users": [approver]}]},
        ),
        pause("rest", 90),
        tool("send", "http_request", REQUEST),
        id="lending",
        inputs="who",
    )
