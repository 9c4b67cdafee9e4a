import pytest
from django.core.management import call_command

from agent_platform.tenancy.models import Role, User
from tests.support.dsl import node
from tests.support.runs import work

APPROVAL = "/agent/approval/"


def approval(node_id="ask", **keys):
    return node(node_id, "hitl.bpm_approval", **{"bpmProcessDefKey": "purchase", "onReject": "stop", **keys})


def step(*users, name="Review", **keys):
    return {"name": name, **({"users": list(users)} if users else {}), **keys}


def as_first_released(between=lambda: None):
    """Keep only what the first release stored of approvals, call `between`, and upgrade."""
    try:
        call_command("migrate", "approvals", "0001", verbosity=0)
        between()
    finally:
        call_command("migrate", verbosity=0)


class Approver:
    """A member who is not staff and has no permissions."""

    def __init__(self, user, client):
        self.user, self.client = user, client

    @property
    def todo(self):
        return self.client.get(APPROVAL + "todo").ok()["list"]

    @property
    def done(self):
        return self.client.get(APPROVAL + "done").ok()["list"]

    @property
    def task(self):
        [task] = self.todo
        return task

    def decide(self, approved, task=None, **more):
        """The reply, before any worker has acted on it."""
        body = {"id": (task or self.task)["id"], "approved": approved, **more}
        return self.client.post(APPROVAL + "decide", body)

    def approve(self, task=None, **more):
        self.decide(True, task, **more).ok()
        work()

    def reject(self, task=None, **more):
        self.decide(False, task, **more).ok()
        work()

    def deactivate(self):
        self.user.is_active = False
        self.user.save()


@pytest.fixture
def finance(tenant):
    return Role.rows.of(tenant.pk).create(tenant=tenant, name="Finance")


@pytest.fixture
def approver(tenant, api):
    def create(name, *roles):
        user = User.objects.create_user(name, tenant=tenant)
        user.roles.set(roles)
        return Approver(user, api(user))

    return create


@pytest.fixture
def manager(approver):
    return approver("manager")


@pytest.fixture
def deputy(approver):
    return approver("deputy")


@pytest.fixture
def deploy(use):
    def call(*steps, **args):
        return use(
            "process_create_and_deploy", **{"key": "purchase", "name": "Purchase", **args}, steps=list(steps)
        )

    return call


@pytest.fixture
def approvals(api, owner):
    """The tenant's approvals, oldest first."""
    client = api(owner)
    return lambda **query: client.get(APPROVAL + "instance/page", **query).ok()["list"][::-1]
