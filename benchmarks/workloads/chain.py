"""A chain of 50 read-only steps, each committed before the next begins, from the run's start to its end."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.metadata import version
from itertools import pairwise
from typing import Any, TypedDict
from uuid import uuid4

import pymysql
from django.conf import settings
from django.db import connection, transaction
from langgraph.checkpoint.mysql.pymysql import PyMySQLSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from agent_platform.tenancy.accounts import create_tenant
from benchmarks.rounds import Contender
from workflows import definitions, executions
from workflows.engine.driver import drive
from workflows.models import Execution

STEPS = 50
NODES = [f"step{number}" for number in range(STEPS)]


@contextmanager
def contenders() -> Iterator[list[Contender]]:
    with _saver() as saver, tracing_context(enabled=False):
        yield [_ours(), _langgraph(saver), _bare_commits()]


def _ours() -> Contender:
    identity = create_tenant("chain", None).identity()
    config = {"toolId": "increment", "args": {"value": "{{$.value}}"}, "outputVar": "value"}
    dsl = {
        "dslVersion": "1.0",
        "id": "chain",
        "variables": [{"key": "value", "type": "number", "required": True}],
        "nodes": [{"id": node, "type": "tool", "config": config} for node in NODES],
        "edges": [{"from": this, "to": following} for this, following in pairwise(["START", *NODES, "END"])],
    }
    definitions.publish(identity, definitions.create(identity, dsl).pk)

    def run() -> None:
        started = executions.run(identity, "chain", {"value": 0})
        drive(started.pk)
        ending = Execution.rows.of(identity.tenant_id).values_list("status", "variable_snapshot")
        assert ending.get(pk=started.pk) == ("SUCCEEDED", {"value": STEPS})

    commits = _commits_of(run)
    assert commits >= STEPS, f"Only {commits} commits were made for {STEPS} steps."
    return Contender("agent-platform", run, STEPS, f"{commits} commits, {_durability(connection.connection)}")


def _commits_of(run: Callable[[], None]) -> int:
    """Writes outside a transaction, and transactions that wrote."""
    commits: set[object] = set()

    def count(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        result = execute(sql, *rest)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            commit = connection.atomic_blocks[0] if connection.in_atomic_block else object()
            transaction.on_commit(lambda: commits.add(commit))
        return result

    with connection.execute_wrapper(count):
        run()
    return len(commits)


class State(TypedDict):
    value: int


def _langgraph(saver: SqliteSaver | PyMySQLSaver) -> Contender:
    builder = StateGraph(State)
    for node in NODES:
        builder.add_node(node, lambda state: {"value": state["value"] + 1})
    for this, following in pairwise([START, *NODES, END]):
        builder.add_edge(this, following)
    graph = builder.compile(checkpointer=saver)

    def run() -> Any:
        config: Any = {"configurable": {"thread_id": uuid4().hex}, "recursion_limit": STEPS + 1}
        assert graph.invoke({"value": 0}, config, durability="sync") == {"value": STEPS}
        return config

    checkpoints = len(list(saver.list(run())))
    assert checkpoints >= STEPS
    conditions = f"{checkpoints} checkpoints, {_durability(saver.conn)}"
    return Contender(f"LangGraph {version('langgraph')}", run, STEPS, conditions)


@contextmanager
def _saver() -> Iterator[SqliteSaver | PyMySQLSaver]:
    """In our database on a server, and with SQLite in a file beside ours."""
    saver: SqliteSaver | PyMySQLSaver
    if connection.vendor == "sqlite":
        with SqliteSaver.from_conn_string(str(settings.AGENT_DATA_DIR / "langgraph.sqlite3")) as saver:
            saver.setup()
            saver.conn.execute("PRAGMA synchronous=FULL")
            yield saver
    else:
        ours = connection.get_connection_params()
        address = {key: ours[key] for key in ours.keys() & {"host", "port", "user", "password", "database"}}
        with pymysql.connect(**address, autocommit=True) as theirs:
            saver = PyMySQLSaver(theirs)
            saver.setup()
            yield saver


def _bare_commits() -> Contender:
    """The floor: one small insert for each step, straight through the database's driver."""
    cursor = connection.connection.cursor()
    cursor.execute("CREATE TABLE bare (value INTEGER)")

    def run() -> None:
        for _step in range(STEPS):
            cursor.execute("INSERT INTO bare VALUES (1)")

    return Contender("bare commit", run, STEPS, f"{STEPS} commits, {_durability(connection.connection)}")


def _durability(database: Any) -> str:
    """The settings of this very connection, which must flush each commit to the disk."""
    if isinstance(database, sqlite3.Connection):
        query, required = "PRAGMA {}", {"journal_mode": "wal", "synchronous": 2}
    else:
        query, required = "SELECT @@{}", {"innodb_flush_log_at_trx_commit": 1}
    found = {}
    with closing(database.cursor()) as cursor:
        for name in required:
            cursor.execute(query.format(name))
            [found[name]] = cursor.fetchone()
    assert found == required, f"The comparison needs {required}, and the database has {found}."
    return ", ".join(f"{name}={value}" for name, value in found.items())
