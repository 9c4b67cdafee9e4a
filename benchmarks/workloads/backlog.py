"""100,000 suspended executions and a million steps in one tenant, beside a database that is empty."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import median
from time import perf_counter
from typing import TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.test import Client

from agent_platform import celery
from agent_platform.tenancy.accounts import create_tenant, create_user
from agent_platform.tenancy.models import User
from benchmarks import bulk_executions, scratch, server, targets
from benchmarks.server import node
from workflows.engine.driver import drive
from workflows.engine.sweep import sweep
from workflows.executions import operations as executions
from workflows.models import Execution, Step

T = TypeVar("T")

ROUNDS = 15
WARM_UP_ROUNDS = 2
EXECUTIONS = 100_000
STEPS = 1_000_000
WAITS = {
    "claim": node("wait", "hitl.confirm", message="Pay the claim?", onReject="stop"),
    "order": node("wait", "hitl.confirm", message="Place the order?", onReject="stop", timeout="P30D"),
    "reminder": node("wait", "wait", waitType="duration", duration="P30D"),
    "delivery": node("wait", "wait", waitType="event", eventKey="delivered", timeout="P30D"),
}
RUNS = "/agent/workflow/execution/page"
MEMBERS_PAGES = [RUNS, f"{RUNS}?status=INTERRUPTED", "/agent/workflow/wait/todo", "/runs/", "/inbox/", "/"]
ADMINISTRATORS_PAGES = [
    *MEMBERS_PAGES,
    f"{RUNS}?status=FAILED",
    f"{RUNS}?workflowCode=claim&status=INTERRUPTED",
    f"{RUNS}?userId=1",
    f"{RUNS}?beginTimeFrom=2020-01-01",
    "/admin/",
    "/admin/workflows/definition/",
    "/admin/workflows/execution/",
    "/admin/workflows/wait/",
    "/admin/workflows/wait/?status=open",
]


@dataclass(frozen=True)
class Database:
    url: str
    connection: BaseDatabaseWrapper
    administrator: User
    member: User
    """May start runs, and sees only their own."""


def measure(rounds: int) -> None:
    with _database("empty") as empty, _database("full") as full:
        with _using(full.connection):
            _fill(full)
        _engine(empty, full, rounds)
        _pages(full, rounds)


@contextmanager
def _database(name: str) -> Iterator[Database]:
    """Yield a separate database, so that this workload and the others do not affect each other."""
    with ExitStack() as stack:
        connection = connections[DEFAULT_DB_ALIAS].copy()
        if settings.DATABASE_URL:
            url = stack.enter_context(scratch.server_database(settings.DATABASE_URL))
            connection.settings_dict["NAME"] = urlsplit(url).path[1:]
        else:
            connection.settings_dict["NAME"] = file = settings.AGENT_DATA_DIR / f"{name}.sqlite3"
            url = f"sqlite:///{file}"
        stack.enter_context(closing(connection))
        with _using(connection):
            call_command("migrate", verbosity=0)
            administrator = create_tenant("backlog", None)
            assert administrator.tenant
            member = create_user(administrator.tenant, "member", None, [executions.RUN])
            for code, wait in WAITS.items():
                before = [server.increment(f"step{number}") for number in range(6)]
                server.publish(administrator.identity(), code, [*before, wait, server.increment("last")])
        yield Database(url, connection, administrator, member)


@contextmanager
def _using(connection: BaseDatabaseWrapper) -> Iterator[None]:
    usual, connections[DEFAULT_DB_ALIAS] = connections[DEFAULT_DB_ALIAS], connection
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = usual


def _fill(database: Database) -> None:
    tenant_id = database.administrator.identity().tenant_id
    for user in database.administrator, database.member:
        for code in WAITS:
            drive(executions.run(user.identity(), code, {}).pk)
    bulk_executions.multiply(tenant_id, EXECUTIONS)
    assert Execution.rows.of(tenant_id).filter(status="INTERRUPTED").count() == EXECUTIONS
    assert Step.rows.of(tenant_id).count() == STEPS
    # Check that the copies are valid: one of the last must resume from its journal.
    wait = executions.todo(database.member.identity())[0]
    assert wait.execution_id > EXECUTIONS - 2 * len(WAITS)
    _resume(database.member, wait.execution_id, wait.pk)


def _engine(empty: Database, full: Database, rounds: int) -> None:
    times: dict[tuple[str, Database], list[float]] = defaultdict(list)
    for number in range(WARM_UP_ROUNDS + rounds):
        for database in (empty, full) if number % 2 else (full, empty):
            with _using(database.connection):
                _timed(times["sweep", database], sweep)
                run = _timed(times["start", database], partial(_start, database.member))
                wait_id = run.waits.get().pk
                _timed(times["resume", database], partial(_resume, database.member, run.pk, wait_id))
    targets.heading(rounds)
    for work in "sweep", "start", "resume":
        targets.ratio(
            f"{work}, full over empty", times[work, full][-rounds:], times[work, empty][-rounds:], 1.5
        )


def _start(user: User) -> Execution:
    run = executions.run(user.identity(), "claim", {})
    drive(run.pk)
    return run


def _resume(user: User, execution_id: int, wait_id: int) -> None:
    run = executions.resume(user.identity(), execution_id, wait_id, {"hitl_approved": True})
    drive(run.pk)
    run.refresh_from_db()
    assert run.status == "SUCCEEDED"


def _pages(database: Database, rounds: int) -> None:
    viewers = (database.administrator, ADMINISTRATORS_PAGES), (database.member, MEMBERS_PAGES)
    with server.running(DATABASE_URL=database.url) as serving:
        for user, paths in viewers:
            with _using(database.connection):
                (browser := Client()).force_login(user)
            cookie = {"Cookie": browser.cookies.output(attrs=[], header="", sep=";").strip()}
            print(f"\n  Pages, as {user.username}")
            for path in paths:
                times: list[float] = []
                for _round in range(WARM_UP_ROUNDS + rounds):
                    _timed(times, partial(serving.request, path, cookie))
                name = path.removeprefix("/agent/workflow/").removeprefix("execution/")
                targets.at_most(name, median(times[-rounds:]) * 1000, 100, " ms")


def _timed(times: list[float], action: Callable[[], T]) -> T:
    celery.flush()
    began = perf_counter()
    result = action()
    times.append(perf_counter() - began)
    return result
