from tests.support.dsl import tool
from tests.support.records import column

NIGHTLY = {"type": "schedule", "config": {"cron": "0 3 * * *"}}


def summary(report):
    """Each finding in a few characters, as in "V4 E save"."""
    findings = report["errors"] + report["warnings"]
    return [f"{each['rule']} {each['severity'][0]} {each['nodeId']}" for each in findings]


def page(node_id, out=None, **args):
    return tool(node_id, "form_data_page", {"code": "orders", **args}, out)


def new_table(name="biz_loans", *columns, **model):
    model = {"tableName": name, "columns": [column(each) for each in columns or ["item"]], **model}
    return tool("table", "datamodel_create", {"model": model})


def field(name, widget="text", **more):
    return {"field": name, "widget": widget, "title": "Title", **more}


def draft(table, *fields, **args):
    args = {"code": "loans", "name": "Loans", "mainTable": table, "fields": list(fields), **args}
    return tool("form", "form_save_draft", args)
