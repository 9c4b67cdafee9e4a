"""200 executions at once, each with a model call of 1 s, on one worker process."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median

from django.db.models import Max

from agent_platform import clock
from agent_platform.llm.models import LanguageModel, UsageLog
from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.tokens import issue_token
from benchmarks import mock_server, server, targets
from workflows.models import Execution

ROUNDS = 3
RUNS = 200
CLIENTS = 8


def measure(rounds: int) -> None:
    user = create_tenant("crowd", None)
    identity, token = user.identity(), issue_token(user)
    server.publish(identity, "ask", [server.node("ask", "llm", prompt="Say that you are done.")])
    runs = Execution.rows.of(identity.tenant_id)

    def burst(count: int) -> float:
        began = clock.now()
        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(lambda _run: serving.api("workflow/run", token, {"code": "ask"}), range(count)))
        server.await_rest(runs)
        own = runs.filter(begin_time__gte=began)
        expected = ("SUCCEEDED", {"llm_output": mock_server.ANSWER}, 10)
        assert list(own.values_list("status", "variable_snapshot", "total_tokens")) == [expected] * count
        assert UsageLog.rows.of(identity.tenant_id).filter(create_time__gte=began).count() == count
        return (own.aggregate(last=Max("end_time"))["last"] - began).total_seconds()

    with mock_server.running() as provider, server.running() as serving:
        url = f"{provider}/1/v1"
        LanguageModel(tenant=user.tenant, name="slow", provider_model="slow", base_url=url).save()
        burst(1)  # The first call loads the code that calls models.
        idle = sum(serving.worker.cpu_times()[:2])
        with server.memory_of(serving.worker) as sizes:
            times = [burst(RUNS) for _round in range(rounds)]
        busy = (sum(serving.worker.cpu_times()[:2]) - idle) / rounds
    targets.heading(rounds)
    targets.at_most("first request to last end", median(times), 4, " s", f"{busy:.1f} s of the worker's CPU")
    targets.at_most("the worker's memory, at its highest", max(sizes) / 1e6, 400, " MB")
