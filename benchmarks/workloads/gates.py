"""The CPU of an answer and of the steps that follow it, with 250 gates open in its run and with 25."""

from collections import defaultdict

from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.tokens import issue_token
from benchmarks import ours, server, targets
from benchmarks.server import node

ROUNDS = 8
WARM_UP_ROUNDS = 1
FEW, MANY = 25, 250
# The operating system counts CPU time in ticks of 10 ms, so each sample has several answers.
ANSWERS = 10
EDITS = {"an answer": {}, "an answer with an edit": {"quantity": 2}}


def measure(rounds: int) -> None:
    user = create_tenant("gates", None)
    identity, token = user.identity(), issue_token(user)
    ours.publish_a_form(identity)
    row = {"sku": "{{$.batch}}-{{$.index}}", "quantity": "{{$.quantity}}"}
    body = [
        node("ask", "hitl.confirm", message="Order {{$.index}}?", editable=["quantity"], onReject="stop"),
        node("add", "tool", toolId="form_data_create", args={"code": "orders", "data": row}),
    ]
    size = "{{$.size}}"
    loop = node("loop", "iteration", times=size, concurrency=size, indexVar="index", body=["ask", "add"])
    variables = [{"key": "batch"}, {"key": "size"}, {"key": "quantity", "type": "number", "default": 1}]
    server.publish(identity, "gates", [loop], *body, variables=variables)

    times: dict[tuple[str, int], list[float]] = defaultdict(list)
    with server.running() as serving:
        for number in range(WARM_UP_ROUNDS + rounds):
            for gates in FEW, MANY:
                # On average, this many are open during the answers.
                given = {"batch": f"{number}-{gates}", "size": gates + ANSWERS}
                run = serving.api("workflow/run?wait=60", token, {"code": "gates", "input": given})
                for name, edits in EDITS.items():
                    began = serving.cpu_seconds()
                    for wait in run["waits"][:ANSWERS]:
                        feedback = {"hitl_approved": True, **edits}
                        answer = {"executionId": run["id"], "waitId": wait["id"], "feedback": feedback}
                        run = serving.api("workflow/resume?wait=60", token, answer)
                    times[name, gates].append((serving.cpu_seconds() - began) / ANSWERS)
                assert (run["status"], len(run["waits"])) == ("INTERRUPTED", gates - ANSWERS)
    targets.heading(rounds)
    for name in EDITS:
        targets.ratio(
            f"{name}, {MANY} over {FEW}", times[name, MANY][-rounds:], times[name, FEW][-rounds:], 1.5
        )
