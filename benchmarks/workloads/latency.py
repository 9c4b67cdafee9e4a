"""The time from a webhook to the first step, and from an answer to the next, on an idle server."""

import secrets
import time
from datetime import datetime
from random import Random
from statistics import median

from agent_platform import clock
from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.tokens import issue_token
from benchmarks import server, targets
from workflows.models import Execution, Step

WARM_UP_ROUNDS = 3


def measure(rounds: int) -> None:
    user = create_tenant("latency", None)
    identity, token, secret = user.identity(), issue_token(user), secrets.token_hex()
    trigger = {
        "type": "trigger.webhook",
        "config": {"path": "latency", "authType": "token", "secret": secret},
    }
    gate = server.node(
        "gate", "hitl.confirm", message="Go on?", assignees=[user.username], timeout="P1D", onReject="stop"
    )
    nodes = [server.increment("first"), gate, server.increment("next")]
    server.publish(identity, "latency", nodes, trigger=trigger)
    runs, chance = Execution.rows.of(identity.tenant_id), Random(0)

    def idle() -> datetime:
        # For an uneven time, so that the requests don't fall in step with anything that polls.
        time.sleep(chance.uniform(0, 0.1))
        return clock.now()

    def until(node_id: str, sent: datetime) -> float:
        server.await_rest(runs)
        step = Step.of(runs.latest("pk")).get(node_id=node_id, status="SUCCESS")
        assert step.end_time
        return (step.end_time - sent).total_seconds() * 1000

    hooks, answers = [], []
    with server.running() as serving:
        for _round in range(WARM_UP_ROUNDS + rounds):
            sent = idle()
            serving.request("/agent/webhook/latency", {"X-Webhook-Token": secret}, {})
            hooks.append(until("first", sent))
            wait = runs.latest("pk").waits.get()
            answer = {
                "executionId": wait.execution_id,
                "waitId": wait.pk,
                "feedback": {"hitl_approved": True},
            }
            sent = idle()
            serving.api("workflow/resume", token, answer)
            answers.append(until("next", sent))
    assert runs.filter(status="SUCCEEDED").count() == WARM_UP_ROUNDS + rounds
    targets.heading(rounds)
    targets.at_most("webhook to first step", median(hooks[-rounds:]), 50, " ms")
    targets.at_most("answer to next step", median(answers[-rounds:]), 50, " ms")
