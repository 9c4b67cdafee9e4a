"""16 parallel branches that each wait 200 ms on HTTP, beside one such branch, on a real server."""

from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.tokens import issue_token
from benchmarks import mock_server, server, targets
from benchmarks.server import node
from workflows.models import Execution

WARM_UP_ROUNDS = 3
ROUNDS = 15
BRANCHES = 16
SECONDS = 0.2


def measure(rounds: int) -> None:
    user = create_tenant("branches", None)
    identity, token = user.identity(), issue_token(user)
    times: dict[int, list[float]] = {1: [], BRANCHES: []}
    with mock_server.running() as partner, server.running() as serving:
        for width in times:
            calls = [
                node(name, "tool", toolId="http_get", args={"url": f"{partner}/{SECONDS}/"}, outputVar=name)
                for name in (f"call{number}" for number in range(width))
            ]
            fork = node("fork", "parallel", branches=[[call["id"]] for call in calls])
            server.publish(identity, f"fork{width}", [fork], *calls)
        for _round in range(WARM_UP_ROUNDS + rounds):
            for width, own in times.items():
                started = serving.api("workflow/run", token, {"code": f"fork{width}"})
                runs = Execution.rows.of(identity.tenant_id).filter(pk=started["id"])
                server.await_rest(runs)
                run = runs.get()
                assert run.end_time, run.status
                assert [reply["status"] for reply in run.variable_snapshot.values()] == [200] * width
                own.append((run.end_time - run.begin_time).total_seconds())
    targets.heading(rounds)
    targets.ratio(f"{BRANCHES} branches over one", times[BRANCHES][-rounds:], times[1][-rounds:], 1.3)
