"""Runs workflows through the API, with the test's own thread as the worker and a clock that it can move."""

import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial

import pytest
from django.db import connection

from agent_platform import clock
from tests.plugin.models import Note
from tests.plugin.toolset import HOOKS
from workflows.engine.driver import drive
from workflows.engine.sweep import sweep
from workflows.models import Execution

DEFINITIONS, RUNS = "/agent/workflow-def/", "/agent/workflow/"


class Crash(BaseException):
    """Ends a driver as SIGKILL would: nothing handles it, and nothing more is committed."""


def crash():
    raise Crash


def once(action):
    """Return a hook that runs the action only the first time that it is called."""
    actions = [action]
    return lambda: actions.pop()() if actions else None


def work():
    """Do all that a worker and beat would do by now."""
    sweep()
    waiting = Execution.rows.across_tenants().filter(wake_at__isnull=False).order_by("pk")
    seen = None
    while (now := list(waiting.values_list("pk", "wake_at"))) != seen:
        seen = now
        for execution_id, _wake_at in now:
            drive(execution_id)


@contextmanager
def meanwhile(action):
    """Run the action on another thread until the block ends, as another process would."""
    outcome = []

    def run():
        try:
            outcome.append(action())
        except BaseException as error:
            outcome.append(error)
        finally:
            connection.close()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    yield outcome
    thread.join(60)
    assert outcome, "The other thread never ended."
    if isinstance(outcome[0], BaseException):
        raise outcome[0]


def at_once(*actions):
    """Start the actions at the same moment, each on its own thread, and return their results."""
    barrier = threading.Barrier(len(actions))

    def together(action):
        barrier.wait()
        return action()

    with ExitStack() as stack:
        outcomes = [stack.enter_context(meanwhile(partial(together, action))) for action in actions]
    return [outcome[0] for outcome in outcomes]


class Run:
    """An execution. Its attributes, such as `status`, `state` and `waits`, are read afresh from the API."""

    def __init__(self, client, execution_id):
        self.client = client
        self.id = execution_id

    def __getattr__(self, key):
        return self.client.get(RUNS + "execution/get", id=self.id).ok()[key]

    def __repr__(self):
        return repr(self.client.get(RUNS + "execution/get", id=self.id))

    @property
    def steps(self):
        return self.client.get(RUNS + "node-trace/list", executionId=self.id, pageSize=1000).ok()["list"]

    @property
    def trace(self):
        return [(step["path"], step["status"]) for step in self.steps]

    def step(self, path):
        return [step for step in self.steps if step["path"] == path][-1]

    def wait_at(self, path=None):
        [wait] = [wait for wait in self.waits if path in (None, wait["path"])]
        return wait

    def resume(self, feedback, path=None, *, client=None, **more):
        """Answer a wait and return the API's reply, without letting a worker act on it."""
        body = {"executionId": self.id, "waitId": self.wait_at(path)["id"], "feedback": feedback, **more}
        return (client or self.client).post(RUNS + "resume", body)

    def answer(self, feedback, path=None, **more):
        return self._then_work(self.resume(feedback, path, **more))

    def approve(self, path=None, **more):
        return self.answer({"hitl_approved": True}, path, **more)

    def reject(self, path=None, **more):
        return self.answer({"hitl_approved": False}, path, **more)

    def retry(self, **more):
        return self._then_work(self.client.post(RUNS + "retry", {"executionId": self.id, **more}))

    def cancel(self, **query):
        return self._then_work(self.client.post(RUNS + "cancel", executionId=self.id, **query))

    def _then_work(self, reply):
        reply.ok()
        work()
        return self


class Runs:
    def __init__(self, client):
        self.client = client

    def draft(self, dsl):
        return self.client.post(DEFINITIONS + "create", {"dsl": dsl}).ok()

    def publish(self, dsl):
        definition_id = self.draft(dsl)
        self.client.post(DEFINITIONS + "publish", id=definition_id).ok()
        return definition_id

    def start(self, dsl, **given):
        """Publish a definition, unless this is the code of one, and start it. No worker has it yet."""
        if not isinstance(dsl, str):
            self.publish(dsl)
        body = {"code": dsl if isinstance(dsl, str) else dsl["id"], "input": given}
        reply = self.client.post(RUNS + "run", body)
        if reply.status == 428:
            newest = self.client.get(DEFINITIONS + "version-list", code=body["code"]).ok()[0]["id"]
            reply = self.client.post(RUNS + "run", {**body, "planHash": self.manifest(id=newest)["planHash"]})
        return Run(self.client, reply.ok()["id"])

    def run(self, dsl, **given):
        """Start a run as `start` does, and work until it has ended or can only wait."""
        run = self.start(dsl, **given)
        work()
        return run

    def send(self, key, payload=None):
        woken = self.client.post(RUNS + "event", {"eventKey": key, "payload": payload}).ok()
        work()
        return woken

    def manifest(self, dsl=None, **body):
        return self.client.post(DEFINITIONS + "manifest", {"dsl": dsl, **body}).ok()

    def validate(self, dsl):
        return self.client.post(DEFINITIONS + "validate", {"dsl": dsl}).ok()


@pytest.fixture
def runs(api, owner):
    return Runs(api(owner))


@pytest.fixture
def later(monkeypatch):
    """`later(seconds=31)` moves the clock on, and does the work that has come due."""
    real, skipped = clock.now, [timedelta()]
    monkeypatch.setattr(clock, "now", lambda: real() + skipped[0])

    def move(*, and_work=True, **duration):
        skipped[0] += timedelta(**duration)
        if and_work:
            work()

    return move


@pytest.fixture
def hooks():
    """`hooks["a"] = action` acts inside the plug-in's tool call whose text is "a"."""
    yield HOOKS
    HOOKS.clear()


def notes():
    return list(Note.rows.across_tenants().order_by("pk").values_list("text", flat=True))
