"""A burst of 200 runs of 10 GETs each, through the queue of a real server, beside DBOS and its queue."""

from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from statistics import median
from time import perf_counter, process_time, sleep
from typing import Any, NamedTuple

import httpx2
from dbos import DBOS
from django.db import connection
from django.db.models import Max

from agent_platform import clock
from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.tokens import issue_token
from benchmarks import mock_server, peers, server, targets
from workflows.models import Execution

ROUNDS = 5
RUNS = 200
WARM_UP_RUNS = 16
GETS = 10
CLIENTS = 8
# From 4 to 16 at once, DBOS is about equally quick. It is slower with fewer, or with no limit.
DBOS_WORKERS = 8


class Burst(NamedTuple):
    runs_per_second: float
    cpu_ms_per_run: float

    @classmethod
    def of(cls, runs: int, seconds: float, cpu_seconds: float) -> "Burst":
        return cls(runs / seconds, cpu_seconds * 1000 / runs)


def measure(rounds: int) -> None:
    user = create_tenant("burst", None)
    identity, token = user.identity(), issue_token(user)
    runs = Execution.rows.of(identity.tenant_id)

    def our_burst(count: int) -> Burst:
        began, cpu = clock.now(), serving.cpu_seconds()
        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(lambda _run: serving.api("workflow/run", token, {"code": "gets"}), range(count)))
        server.await_rest(runs)
        cpu, own = serving.cpu_seconds() - cpu, runs.filter(begin_time__gte=began)
        endings = [(run.status, run.variable_snapshot["reply"]["body"]) for run in own]
        assert endings == [("SUCCEEDED", mock_server.BODY)] * count
        return Burst.of(count, (own.aggregate(last=Max("end_time"))["last"] - began).total_seconds(), cpu)

    ours, theirs = [], []
    with mock_server.running() as partner, server.running() as serving:
        url = f"{partner}/0/"
        server.publish(identity, "gets", [server.get(f"get{number}", url) for number in range(GETS)])
        our_burst(WARM_UP_RUNS)
        for _round in range(rounds):
            ours.append(our_burst(RUNS))
            if connection.vendor == "sqlite":  # DBOS does not run on MySQL.
                theirs.append(_dbos_burst(url))
    targets.heading(rounds)
    _show("agent-platform", ours)
    if theirs:
        _show(f"DBOS {version('dbos')}", theirs)
        ratios = [our.runs_per_second / its.runs_per_second for our, its in zip(ours, theirs, strict=True)]
        targets.at_least("our rate over DBOS's", median(ratios), 2, "x")


def _dbos_burst(url: str) -> Burst:
    """Time a burst on a DBOS that is launched for it, so that its polls take nothing from our turn."""
    ends: list[float] = []

    @DBOS.step()
    def get() -> Any:
        reply = client.get(url).raise_for_status()
        return {"status": reply.status_code, "headers": dict(reply.headers), "body": reply.json()}

    @DBOS.workflow()
    def gets() -> Any:
        *_earlier, last = (get() for _get in range(GETS))
        ends.append(perf_counter())  # On SQLite its own rows have only whole seconds.
        return last

    def burst(count: int) -> Burst:
        began, cpu = perf_counter(), process_time()
        handles = [queue.enqueue(gets) for _run in range(count)]
        while DBOS.list_queued_workflows(limit=1, load_input=False):
            sleep(0.1)
        cpu = process_time() - cpu
        assert [handle.get_result()["body"] for handle in handles] == [mock_server.BODY] * count
        assert len(DBOS.list_workflow_steps(handles[0].workflow_id)) == GETS
        return Burst.of(count, max(ends) - began, cpu)

    with httpx2.Client(trust_env=False) as client, peers.dbos_launched():
        queue = DBOS.register_queue("burst", worker_concurrency=DBOS_WORKERS, polling_interval_sec=0.01)
        burst(WARM_UP_RUNS)
        return burst(RUNS)


def _show(name: str, bursts: list[Burst]) -> None:
    rate, cpu = map(median, zip(*bursts, strict=True))
    print(f"  {name:<18}{rate:>6.1f} runs/s, {cpu:.1f} ms of CPU each")
