"""Sets everything up, lets the faults loose, and gathers what came of it."""

import shutil
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from random import Random

from tests.chaos import limited, services, verdict
from tests.chaos.faults import EMBEDDED_KINDS, KINDS, LEASE_SECONDS, Faults, Stuck
from tests.chaos.workload import Partner, People
from tests.support.installation import Installation
from tools.records.tables.naming import physical_name

SETTINGS = {
    "AGENT_LEASE_SECONDS": str(LEASE_SECONDS),
    "AGENT_WORKER_THREADS": "16",
    "AGENT_SHUTDOWN_SECONDS": "0.5",
}
ORDERS = "FROM chaos.agent_workflow_execution WHERE workflow_code = 'orders'"
# With no fault left, runs that stand still for this long are stuck.
STILL_SECONDS = 60


def run(*, seed, runs, rounds, seconds, embedded=False):
    began, random, kinds = time.monotonic(), Random(seed), list(EMBEDDED_KINDS if embedded else KINDS)
    plan = [kind for _round in range(rounds) for kind in random.sample(kinds, len(kinds))]
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    evidence = verdict.Evidence(seed, runs, folder)
    with Partner() as partner, (_embedded if embedded else _distributed)(folder) as parts:
        installation, database, redis = parts
        installation.set_up()
        installation.start()
        faults = Faults(installation, database, redis, partner, random, began + seconds)
        with People(installation, partner) as people:
            try:
                for index, kind in enumerate(plan):
                    share = range(index * runs // len(plan), (index + 1) * runs // len(plan))
                    faults.strike(kind, partial(people.order, share))
                    evidence.faults[kind] += 1
                    # Or a slow machine would meet every fault before most runs have begun.
                    most = share.start - len(share)
                    faults.wait_for("runs to end", lambda most=most: _ended(database) >= most)
                for which, kind in ("the last runs", ORDERS), ("the last queued runs", limited.RUNS):
                    count = partial(_ended, database, kind)
                    while (ended := count()) < runs:
                        faults.wait_for(which, lambda n=ended, count=count: count() > n, STILL_SECONDS)
            except Stuck as stuck:
                evidence.stuck.append(str(stuck))
        _gather(evidence, database, partner, people)
    evidence.seconds = time.monotonic() - began
    if not verdict.problems(evidence):
        shutil.rmtree(folder)
    return evidence


@contextmanager
def _distributed(folder):
    assert not services.missing(), f"Install {', '.join(services.missing())}."
    database, redis = services.MariaDB(folder / "mariadb"), services.Redis(folder / "redis")
    installation = Installation(folder, database.url, redis.url, **SETTINGS)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, database.folder / "data", ignore_errors=True)
        for each in database, redis, installation:
            stack.callback(each.kill)
        database.set_up()
        redis.start()
        yield installation, database, redis


@contextmanager
def _embedded(folder):
    installation = Installation(folder, "", "", AGENT_PLUGINS="tests.plugin,tests.chaos.tripwire", **SETTINGS)
    try:
        yield installation, services.SQLite(folder / "data"), None
    finally:
        installation.kill()


def _ended(database, runs=ORDERS):
    return database.query(f"SELECT COUNT(end_time) {runs}")[0][0]


def _gather(evidence, database, partner, people):
    """From the tables themselves, so that nothing rests on the product's own account."""
    executions = database.query(f"SELECT id, status, error_code {ORDERS}")
    evidence.outcomes = {pk: f"{status} {error}".strip() for pk, status, error in executions}
    rows = database.query(f"SELECT entry FROM chaos.{physical_name(1, 'biz_ledger')} WHERE id > 1")
    evidence.rows = Counter(entry for (entry,) in rows)
    journal = "SELECT execution_id, kind, path, status FROM chaos.agent_node_execution ORDER BY 1, seq"
    driven = set()
    for pk, kind, path, status in database.query(journal):
        if (kind, status) == ("step", "SUCCESS"):
            evidence.steps[pk, path] += 1
        elif kind == "claim":
            evidence.takeovers += pk in driven
            driven.add(pk)
        elif kind == "rest":
            driven.discard(pk)
    evidence.limited, evidence.have_queued = people.limited, people.have_queued
    evidence.limited_outcomes = dict(database.query(f"SELECT id, status {limited.RUNS}"))
    in_time = database.query("SELECT execution_id, kind, status FROM chaos.agent_node_execution ORDER BY id")
    evidence.most_at_once = limited.most_at_once(in_time, people.limited)
    evidence.accepted, evidence.refusals = people.accepted, people.refusals
    evidence.doubts = list(people.doubts.values())
    evidence.sent, evidence.booked, evidence.keys = partner.sent, partner.booked, dict(partner.keys)
