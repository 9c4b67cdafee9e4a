import hmac
import json

from django.test import Client

from tests.support.clients import Answer
from tests.support.dsl import script, workflow
from tests.support.runs import DEFINITIONS, Run
from workflows.models import Definition, Execution

SECRET = "It's a Secret to Everybody"
TOKEN = {"X-Webhook-Token": SECRET}
FORM = "application/x-www-form-urlencoded"
ONE = script("one", "return 1")


def hook(*nodes, id="job", variables=(), **config):
    """A key that is given as None is left out."""
    config = {"path": "orders", "authType": "token", "secret": SECRET, **config}
    trigger = {"type": "webhook", "config": {key: it for key, it in config.items() if it is not None}}
    return workflow(*nodes or [ONE], id=id, variables=variables, trigger=trigger)


def scheduled(cron, *nodes, id="job", variables=(), **config):
    trigger = {"type": "trigger.schedule", "config": {"cron": cron, **config}}
    return workflow(*nodes or [ONE], id=id, variables=variables, trigger=trigger)


def deliver(body=b"", headers=TOKEN, *, path="orders", media_type="application/json", **meta):
    data = body if isinstance(body, bytes) else json.dumps(body)
    client = Client(enforce_csrf_checks=True)
    url = f"/agent/webhook/{path}"
    return Answer(client.generic("POST", url, headers=headers, CONTENT_TYPE=media_type, data=data, **meta))


def run_of(runs, reply):
    assert reply.status == 202, reply
    return Run(runs.client, reply.data["executionId"])


def started():
    return list(Execution.rows.across_tenants().order_by("pk"))


def row(definition_id):
    return Definition.rows.across_tenants().get(pk=definition_id)


def switch(runs, verb, definition_id):
    return runs.client.post(DEFINITIONS + verb, id=definition_id)


def set_active(user, active):
    user.is_active = active
    user.save()


def notices(runs):
    return runs.client.get("/agent/notice/page").ok()["list"]


def from_github(body, event="issues", secret=SECRET):
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Event": event}
