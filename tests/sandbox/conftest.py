import json

import pytest
from asgiref.sync import async_to_sync
from django.apps import apps
from django.db import connection
from pydantic import TypeAdapter

from tests.approvals.conftest import approver, deploy, manager
from tests.interfaces.conftest import register
from tests.support.mail import mailbox
from tests.support.runs import DEFINITIONS
from workflows.sandbox.events import TrialEvent

__all__ = ["approver", "deploy", "mailbox", "manager", "register"]

SANDBOX = DEFINITIONS + "sandbox-stream"
TRIAL_EVENT = TypeAdapter(TrialEvent)
YES, NO = {"hitl_approved": True}, {"hitl_approved": False}


def events_in(chunk):
    lines = chunk.decode().split("\n")
    return [json.loads(line.removeprefix("data: "))["data"] for line in lines if line.startswith("data: ")]


def events_of(answer):
    assert answer.status == 200, answer

    async def read():
        return b"".join([chunk async for chunk in answer.response])

    return events_in(async_to_sync(read)())


def as_documented(events, described):
    """Return the events, having checked each against the type that the OpenAPI document gives it."""
    for each in events:
        described.validate_json(json.dumps(each))
    return events


class Tried:
    """A whole stream. Its attributes, such as `status`, `state` and `changes`, are its last event's."""

    def __init__(self, events):
        self.meta, *self.nodes, self.last = as_documented(events, TRIAL_EVENT)

    def __getattr__(self, key):
        return self.last[key]

    def __repr__(self):
        return repr(self.last)

    @property
    def trace(self):
        return [(each["path"], each["status"]) for each in self.nodes if each["status"] != "RUNNING"]

    def step(self, path):
        return [each for each in self.nodes if each["path"] == path][-1]


@pytest.fixture
def post(api, owner):
    return lambda dsl, user=owner, **body: api(user).post(SANDBOX, {"dsl": dsl, **body})


@pytest.fixture
def trial(post):
    return lambda dsl, **body: Tried(events_of(post(dsl, **body)))


def stored():
    """How many rows each model has, but for the clients' tokens; and which tables there are."""
    models = [model for model in apps.get_models() if "token" not in model._meta.model_name]
    counts = {model._meta.label: model._base_manager.count() for model in models}
    return counts, connection.introspection.table_names()
