import pytest

from agent_platform.tenancy.models import User
from tests.support.dsl import tool, workflow
from tests.support.records import column

PLANNER = "/agent/planner/"
USE = "agent:assistant:use"


def loans(widget="date"):
    columns = [column("equipment"), column("due", "DATE")]
    fields = [
        {"field": "equipment", "widget": "text", "title": "Equipment"},
        {"field": "due", "widget": widget, "title": "Due"},
    ]
    form = {"code": "loans", "name": "Loans", "mainTable": "biz_loans", "fields": fields}
    return workflow(
        tool("table", "datamodel_create", {"model": {"tableName": "biz_loans", "columns": columns}}),
        tool("form", "form_save_draft", form),
        tool("publish", "form_publish_bundle", {"code": "loans"}),
    ) | {"name": "Equipment loans", "description": "Creates a table and a form for equipment loans."}


class Planner:
    """One user at the planner's routes, with a model that gives the replies that each call names."""

    def __init__(self, client, provider):
        self.client = client
        self.provider = provider

    def ask(self, *replies, question="Do the job", base=None):
        self.provider.reply(*replies)
        body = {"question": question, "baseDefId": base}
        return self.client.post(PLANNER + "plan-workflow", body)

    def plan(self, *replies, **more):
        return self.ask(*replies, **more).ok()

    def view(self, def_id):
        return self.client.get(PLANNER + "workflow-draft", defId=def_id)

    def publish(self, draft):
        plan_hash = draft["manifest"]["planHash"]
        return self.client.post(PLANNER + "publish-workflow", code=draft["code"], planHash=plan_hash)

    def confirm(self, draft, **more):
        body = {"defId": draft["defId"], "planHash": draft["manifest"]["planHash"], **more}
        return self.client.post(PLANNER + "confirm", body)

    @property
    def prompts(self):
        return [request.json["messages"] for request in self.provider.requests]


@pytest.fixture
def planner_of(api, model, provider):
    return lambda user: Planner(api(user), provider)


@pytest.fixture
def planner(planner_of, owner):
    return planner_of(owner)


@pytest.fixture
def member(tenant, planner_of):
    """`member("buyer", "agent:http:get")` is the planner of a new member who may also use the assistant."""

    def make(name, *permissions):
        return planner_of(User.objects.create_user(name, tenant=tenant, permissions=[USE, *permissions]))

    return make
