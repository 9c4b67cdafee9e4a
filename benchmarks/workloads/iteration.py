"""A script that doubles each of 1,000 numbers, or 10,000, whose results are collected in order."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.identity import Identity
from benchmarks import ours, peers, targets
from benchmarks.rounds import Contender, Result

FEW, MANY = 1000, 10_000
ROUNDS = 9
WARM_UP_ROUNDS = 0  # Each side has made one run, to be checked.


class State(TypedDict):
    items: list[int]
    doubled: Annotated[list[int], operator.add]


@contextmanager
def contenders() -> Iterator[list[Contender]]:
    identity = create_tenant("iteration", None).identity()
    with peers.saver() as saver:
        yield [_ours(identity, FEW), _ours(identity, MANY), _langgraph(saver, FEW)]


def judge(few: Result, many: Result, peer: Result) -> None:
    # LangGraph's time for an item doubles from FEW to MANY, so both of ours are held against its better one.
    for our, count in (few, FEW), (many, MANY):
        targets.at_least(f"LangGraph's item over ours of {count:,}", peer.over(our) * count / FEW, 2, "x")
    targets.at_most("ten times the items: time", many.over(few), 12, "x")
    note = f"{many.stored / 1000:,.0f} kB against {few.stored / 1000:,.0f}"
    targets.at_most("ten times the items: stored", many.stored / few.stored, 12, "x", note)


def _ours(identity: Identity, count: int) -> Contender:
    loop = {"itemsVar": "items", "body": ["double"], "collect": "{{twice}}", "outputVar": "doubled"}
    script = {"code": "return state.item * 2;", "outputVar": "twice"}
    dsl = {
        "dslVersion": "1.0",
        "id": f"items{count}",
        "settings": {"maxIterations": count},
        "variables": [{"key": "items", "type": "array", "required": True}],
        "nodes": [
            {"id": "each", "type": "iteration", "config": loop},
            {"id": "double", "type": "script", "config": script},
        ],
        "edges": [{"from": "START", "to": "each"}, {"from": "each", "to": "END"}],
    }
    return ours.contender(identity, dsl, *_work(count), name=f"ours, {count:,}", shares_commits=True)


def _langgraph(saver: peers.Saver, count: int) -> Contender:
    builder = StateGraph(State)
    builder.add_node("double", lambda item: {"doubled": [item * 2]})
    builder.add_conditional_edges(START, lambda state: [Send("double", item) for item in state["items"]])
    builder.add_edge("double", END)
    note = "and the script is a Python function, with no sandbox"
    return peers.langgraph(saver, builder, *_work(count), name=f"LangGraph, {count:,}", note=note)


def _work(count: int) -> tuple[Callable[[], ours.Json], ours.Json, int]:
    items = list(range(count))
    return (lambda: {"items": items}), {"doubled": [item * 2 for item in items]}, count
