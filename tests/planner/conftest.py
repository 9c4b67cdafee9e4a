import pytest

from agent_platform.tenancy.models import User
from tests.interfaces.conftest import register
from tests.support.dsl import script, tool, workflow
from tests.support.mail import mailbox
from tests.support.records import column
from tests.support.runs import Run, work
from tests.tenancy.conftest import staff

__all__ = ["mailbox", "register", "staff"]

PLANNER = "/agent/planner/"
USE = "agent:assistant:use"
SIMPLE = workflow(script("one", "return 1"))
BROKEN = workflow(tool("call", "no_such_tool"))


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

    def run(self, draft, **given):
        run = Run(self.client, self.confirm(draft, input=given).ok()["id"])
        work()
        return run

    def prompt_for(self, question="Do the job", **more):
        """The messages that the model is sent for this request."""
        assert self.ask({"refusal": "No."}, question=question, **more).error == "WORKFLOW_PLAN_REFUSED"
        return [message["content"] for message in self.prompts[-1]]

    @property
    def prompts(self):
        return [chat["messages"] for chat in self.provider.chats]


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
