"""One tenant's small run, timer and schedule, while another tenant overloads the server in four ways."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from statistics import median
from typing import Any

from agent_platform import clock
from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.tokens import issue_token
from benchmarks import flood, mock_server, server, targets
from benchmarks.server import Node, Server, increment, node
from workflows.definitions import operations as definitions
from workflows.models import Definition, Execution

ROUNDS = 10
DESCRIPTORS = 1024
FLOOD_CLIENTS = 64
# How long a load builds up before the other tenant is timed.
SETTLE_SECONDS = 3
TIMER = timedelta(seconds=1)
_numbers = count()


class Tenant:
    def __init__(self, serving: Server, partner: str) -> None:
        user = create_tenant(f"fairness{next(_numbers)}", None)
        self.identity, self.token = user.identity(), issue_token(user)
        self.serving, self.partner = serving, partner
        self.runs = Execution.rows.of(user.tenant_id)

    def publish(self, code: str, chain: list[Node], *members: Node, **more: Any) -> None:
        server.publish(self.identity, code, chain, *members, **more)

    def start(self, code: str) -> int:
        return int(self.serving.api("workflow/run", self.token, {"code": code})["id"])

    def get(self, seconds: int) -> Node:
        return node("get", "tool", toolId="http_get", args={"url": f"{self.partner}/{seconds}/"})

    def loop(self, step: Node, width: int) -> None:
        loop = node("loop", "iteration", times=width, concurrency=width, body=[step["id"]])
        self.publish("load", [loop], step, settings={"maxParallelism": width})


@contextmanager
def hanging_calls(tenant: Tenant) -> Iterator[None]:
    """300 runs, each with a hanging call"""
    tenant.publish("load", [tenant.get(3600)])
    for _run in range(300):
        tenant.start("load")
    yield


@contextmanager
def webhook_flood(tenant: Tenant) -> Iterator[None]:
    """a flood of webhooks from 64 clients"""
    config = {"path": "flood", "authType": "token", "secret": secrets.token_hex(), "rateLimit": 100_000}
    steps = [increment(f"step{number}") for number in range(10)]
    tenant.publish("load", steps, trigger={"type": "trigger.webhook", "config": config})
    with flood.sending(tenant.serving.port, "/agent/webhook/flood", str(config["secret"]), FLOOD_CLIENTS):
        yield


@contextmanager
def slow_scripts(tenant: Tenant) -> Iterator[None]:
    """a loop of 64 two-second scripts"""
    code = "const end = Date.now() + 2000; while (Date.now() < end); return 1;"
    tenant.loop(node("spin", "script", code=code, timeoutMs=5000), 64)
    tenant.start("load")
    yield


@contextmanager
def hanging_loops(tenant: Tenant) -> Iterator[None]:
    """five loops of 256 hanging calls"""
    tenant.loop(tenant.get(3600), 256)
    for _run in range(5):
        tenant.start("load")
    yield


def measure(rounds: int) -> None:
    targets.heading(rounds)
    for load in hanging_calls, webhook_flood, slow_scripts, hanging_loops:
        _measure(load, rounds)


def _measure(load: Callable[[Tenant], AbstractContextManager[None]], rounds: int) -> None:
    with mock_server.running() as partner, server.running(descriptors=DESCRIPTORS) as serving:
        big, small = Tenant(serving, partner), Tenant(serving, partner)
        _publish_small_jobs(small)
        _delays(small, 2)
        idle = _delays(small, rounds)
        with load(big):
            time.sleep(SETTLE_SECONDS)
            loaded = _delays(small, rounds)
            used = serving.worker.num_threads(), serving.worker.num_fds()
        assert big.runs.filter(end_time=None).exists(), "The load had ended."
        for definition in Definition.rows.of(small.identity.tenant_id):
            definitions.disable(small.identity, definition.pk)
    big.runs.update(wake_at=None)  # Or the next server would take them up.
    print(f"  {load.__doc__}: {big.runs.count()} runs, {used[0]} threads, {used[1]} descriptors")
    for what, times in vars(loaded).items():
        usual = median(getattr(idle, what))
        note = f"median {median(times):.2f} s; idle {usual:.2f} s"
        targets.at_most(f"  the slowest {what}", max(times), round(max(3 * usual, 1), 2), " s", note)


@dataclass
class Delays:
    """Seconds from when each thing was asked for, or was due, to the end of its run."""

    run: list[float]
    validation: list[float]
    timer: list[float]
    schedule: list[float]


def _publish_small_jobs(tenant: Tenant) -> None:
    tenant.publish("run", [node("one", "script", code="return 1;"), tenant.get(0), increment("add")])
    tenant.publish("timer", [node("nap", "wait", waitType="duration", duration=TIMER.seconds)])
    every_second = {"type": "trigger.schedule", "config": {"cron": "* * * * * *", "overlap": "allow"}}
    tenant.publish("schedule", [increment("add")], trigger=every_second)


def _delays(tenant: Tenant, rounds: int) -> Delays:
    began, validations = clock.now(), []
    due: dict[int, datetime] = {}
    for _round in range(rounds):
        for code, length in ("run", timedelta()), ("timer", TIMER):
            sent = clock.now()
            due[tenant.start(code)] = sent + length
        validations.append(_validation(tenant))
        time.sleep(0.93)  # So that the rounds don't fall in step with anything that polls.
    ended = clock.now()
    time.sleep(TIMER.seconds)
    runs = tenant.runs.filter(begin_time__gte=began)
    while runs.filter(pk__in=due, end_time=None).exists():
        assert clock.now() < ended + timedelta(minutes=2), "The other tenant's runs did not end."
        time.sleep(0.1)
    delays = Delays([], validations, [], [])
    for run in runs.exclude(end_time=None):
        assert run.status == "SUCCEEDED" and run.end_time, run.error_msg
        if run.pk not in due:
            [payload] = (value for name, value in run.variable_snapshot.items() if name != "add")
            due[run.pk] = datetime.fromisoformat(payload["scheduledFireTime"])
        getattr(delays, run.workflow_code).append((run.end_time - due[run.pk]).total_seconds())
    assert len(delays.schedule) >= (ended - began).seconds, "The schedule missed a firing."
    return delays


def _validation(tenant: Tenant) -> float:
    """Time the validation of a script that no cache has seen."""
    script = node("one", "script", code=f"return {next(_numbers)};")
    edges = [{"from": "START", "to": "one"}, {"from": "one", "to": "END"}]
    dsl = {"dslVersion": "1.0", "id": "draft", "nodes": [script], "edges": edges}
    sent = time.monotonic()
    tenant.serving.api("workflow-def/validate", tenant.token, {"dsl": dsl})
    return time.monotonic() - sent
