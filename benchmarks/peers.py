"""LangGraph and DBOS, each with a database that is as durable as ours. Neither sends anything anywhere."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from typing import Any
from uuid import uuid4

import sqlalchemy
from dbos import DBOS, SetWorkflowID
from django.conf import settings
from django.db import connection
from langgraph.checkpoint.mysql import BaseSyncMySQLSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from benchmarks import databases
from benchmarks.rounds import Contender

Json = dict[str, Any]
Saver = SqliteSaver | BaseSyncMySQLSaver


class _MySQLSaver(BaseSyncMySQLSaver):
    """LangGraph's checkpointer on our driver, which is faster than the pure-Python one that it comes with."""

    @staticmethod
    def _get_cursor_from_connection(conn: Any) -> Any:
        return conn.cursor(connection.Database.cursors.DictCursor)


@contextmanager
def saver() -> Iterator[Saver]:
    with databases.connected(settings.AGENT_DATA_DIR / "langgraph.sqlite3") as database:
        if connection.vendor == "sqlite":
            database.isolation_level = "DEFERRED"  # As it opens a file itself: a batch is one transaction.
        made = SqliteSaver(database) if connection.vendor == "sqlite" else _MySQLSaver(database)
        made.setup()
        with tracing_context(enabled=False):
            yield made


def chain(state: type, node: Callable[[Any], Json | None], steps: int) -> StateGraph:
    builder = StateGraph(state)
    names = [f"step{number}" for number in range(steps)]
    for name in names:
        builder.add_node(name, node)
    for this, following in pairwise([START, *names, END]):
        builder.add_edge(this, following)
    return builder


def langgraph(
    saver: Saver,
    builder: StateGraph,
    given: Callable[[], Json],
    expected: Json,
    steps: int,
    *,
    name: str = f"LangGraph {version('langgraph')}",
    note: str = "",
) -> Contender:
    """Compile a graph and return its contender. Each run must end with the `expected` variables."""
    graph = builder.compile(checkpointer=saver)

    def run() -> str:
        thread = uuid4().hex
        config: Any = {"configurable": {"thread_id": thread}, "recursion_limit": steps + 1}
        assert expected.items() <= graph.invoke(given(), config, durability="sync").items()
        return thread

    where = f"thread_id = '{run()}'"
    is_sqlite = isinstance(saver, SqliteSaver)
    tables = (
        ["writes", "checkpoints"] if is_sqlite else ["checkpoint_writes", "checkpoints", "checkpoint_blobs"]
    )
    [[tasks]] = databases.select(saver.conn, f"SELECT COUNT(DISTINCT task_id) FROM {tables[0]} WHERE {where}")
    [[checkpoints]] = databases.select(saver.conn, f"SELECT COUNT(*) FROM checkpoints WHERE {where}")
    assert tasks >= steps, f"Only {tasks} results were saved for {steps} steps."
    saved = f"{tasks} results and {checkpoints} checkpoints, a commit each"
    stored = sum(databases.stored_bytes(saver.conn, table, where) for table in tables)
    return Contender(
        name, run, steps, ", ".join(filter(None, [saved, databases.durability(saver.conn), note])), stored
    )


@contextmanager
def dbos_launched() -> Iterator[str]:
    """Launch DBOS with the workflows declared so far, and yield its durability settings.

    It gets SQLite with WAL, which is faster than its default journal.
    """
    if os.environ.get("DBOS__CLOUD") == "true":
        raise SystemExit("Unset DBOS__CLOUD, with which DBOS would connect to its makers' service.")
    path = settings.AGENT_DATA_DIR / f"dbos-{uuid4().hex}.sqlite3"
    url = f"sqlite:///{path}"
    # The transactions and the timeout are those of an engine that DBOS makes itself.
    connect = partial(databases.sqlite_connection, path, isolation_level="IMMEDIATE", timeout=30)
    engine = sqlalchemy.create_engine(url, creator=connect, pool_size=20)
    DBOS(
        config={
            "name": "benchmark",
            "system_database_url": url,
            "system_database_engine": engine,
            "enable_otlp": False,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    try:
        with engine.connect() as theirs:
            durability = databases.durability(theirs.connection.driver_connection)
        yield durability
    finally:
        DBOS.destroy(destroy_registry=True)
        engine.dispose()


@contextmanager
def dbos_chain(function: Callable[[int], int], steps: int, expected: int) -> Iterator[Contender]:
    """Yield a DBOS chain as a contender."""
    step = DBOS.step(name="step")(function)

    @DBOS.workflow()
    def workflow(value: int) -> int:
        for _step in range(steps):
            value = step(value)
        return value

    def run() -> None:
        assert workflow(0) == expected

    with dbos_launched() as durability:
        with SetWorkflowID("checked"):
            run()
        assert len(DBOS.list_workflow_steps("checked")) == steps
        yield Contender(
            f"DBOS {version('dbos')}", run, steps, f"{steps} results, a commit each, {durability}"
        )
