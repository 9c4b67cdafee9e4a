"""A chain of 50 read-only steps, each committed before the next begins, from the run's start to its end."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TypedDict

from django.db import connection

from agent_platform.tenancy.accounts import create_tenant
from benchmarks import databases, ours, peers, targets
from benchmarks.rounds import Contender, Result

STEPS = 50
ROUNDS = 30


class State(TypedDict):
    value: int


@contextmanager
def contenders() -> Iterator[list[Contender]]:
    identity = create_tenant("chain", None).identity()
    config = {"toolId": "increment", "args": {"value": "{{$.value}}"}, "outputVar": "value"}
    dsl = ours.chain("chain", [config] * STEPS, value="number")
    graph = peers.chain(State, lambda state: {"value": state["value"] + 1}, STEPS)
    work = (lambda: {"value": 0}), {"value": STEPS}, STEPS
    with peers.saver() as saver, ExitStack() as stack:
        sides = [ours.contender(identity, dsl, *work), _bare_commits(), peers.langgraph(saver, graph, *work)]
        if connection.vendor == "sqlite":  # DBOS does not run on MySQL.
            sides.append(stack.enter_context(peers.dbos_chain(lambda value: value + 1, STEPS, STEPS)))
        yield sides


def judge(our: Result, bare: Result, *others: Result) -> None:
    for peer in others:
        targets.at_least(f"{peer.name}'s time over ours", peer.over(our), 2, "x")
    targets.at_most("a step of ours, in bare commits", our.over(bare), 2.5, "x")


def _bare_commits() -> Contender:
    """Return the lower bound: one small insert for each step, straight through the database's driver."""
    cursor = connection.connection.cursor()
    cursor.execute("CREATE TABLE bare (value INTEGER)")

    def run() -> None:
        for _step in range(STEPS):
            cursor.execute("INSERT INTO bare VALUES (1)")

    return Contender(
        "bare commit", run, STEPS, f"{STEPS} commits, {databases.durability(connection.connection)}"
    )
