"""A webhook that makes 6 calls, tests a condition, runs a script and replies, with 1 client and with 16."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from statistics import median
from time import perf_counter
from typing import NamedTuple

from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.identity import Identity
from benchmarks import mock_server, server, targets
from workflows.definitions import operations as definitions
from workflows.models import Execution

ROUNDS = 5
DELIVERIES = 160
WARM_UP_DELIVERIES = 32
CALLS = 6
CLIENTS = 16
MAX_CPU_MS = 19


class Round(NamedTuple):
    runs_per_second: float
    cpu_ms_per_run: float


def measure(rounds: int) -> None:
    identity, secret = create_tenant("webhook", None).identity(), secrets.token_hex()

    def deliver(amount: int) -> None:
        reply = serving.request("/agent/webhook/order", {"X-Webhook-Token": secret}, {"amount": amount})
        assert json.loads(reply) == {"total": 2 * amount, "note": mock_server.ANSWER}

    def one_round(clients: int, deliveries: int = DELIVERIES) -> Round:
        cpu, began = serving.cpu_seconds(), perf_counter()
        with ThreadPoolExecutor(clients) as senders:
            list(senders.map(deliver, range(deliveries)))
        seconds = perf_counter() - began
        return Round(deliveries / seconds, (serving.cpu_seconds() - cpu) * 1000 / deliveries)

    with mock_server.running() as partner, server.running() as serving:
        _publish(identity, secret, f"{partner}/0/")
        one_round(CLIENTS, WARM_UP_DELIVERIES)
        alone, together = zip(*((one_round(1), one_round(CLIENTS)) for _round in range(rounds)), strict=True)
    succeeded = Execution.rows.of(identity.tenant_id).filter(status="SUCCEEDED").count()
    assert succeeded == WARM_UP_DELIVERIES + 2 * rounds * DELIVERIES
    targets.heading(rounds)
    for name, results in ("1 client", alone), (f"{CLIENTS} clients", together):
        rate, cpu = map(median, zip(*results, strict=True))
        targets.at_most(
            f"the server's CPU for a run, with {name}", cpu, MAX_CPU_MS, " ms", f"{rate:.1f} runs/s"
        )
    gains = [many.runs_per_second / one.runs_per_second for one, many in zip(alone, together, strict=True)]
    targets.at_least(f"the rate of {CLIENTS} clients over that of 1", median(gains), 1, "x")


def _publish(identity: Identity, secret: str, url: str) -> None:
    calls = [server.get(f"get{number}", url) for number in range(CALLS)]
    code = "return {total: 2 * state.input.amount, note: state.reply.body.choices[0].message.content}"
    script = server.node("total", "script", code=code, outputVar="answer")
    is_ok = {"target": "ok", "conditions": [{"var": "reply.status", "op": "eq", "value": 200}]}
    check = server.node("check", "condition.rule", branches=[is_ok], default="failed")
    names = ["START", *(call["id"] for call in calls), "check"]
    hook = {"path": "order", "authType": "token", "secret": secret, "respondVar": "answer"}
    dsl = {
        "dslVersion": "1.0",
        "id": "order",
        "trigger": {"type": "trigger.webhook", "config": {**hook, "rateLimit": 1_000_000}},
        "nodes": [*calls, check, script],
        "edges": [
            *({"from": this, "to": following} for this, following in pairwise(names)),
            {"from": "check", "type": "conditional", "cases": {"ok": "total", "failed": "END"}},
            {"from": "total", "to": "END"},
        ],
    }
    definitions.publish(identity, definitions.create(identity, dsl).pk)
