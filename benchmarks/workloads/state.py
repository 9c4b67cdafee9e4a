"""100 kB of state, which each step of a chain of 50 reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from secrets import token_hex
from typing import TypedDict

from agent_platform.tenancy.accounts import create_tenant
from benchmarks import ours, peers, targets
from benchmarks.rounds import Contender, Result

STEPS = 50
ROUNDS = 5
LINES = [token_hex(500) for _line in range(100)]


class State(TypedDict):
    lines: list[str]
    size: int


@contextmanager
def contenders() -> Iterator[list[Contender]]:
    identity = create_tenant("state", None).identity()
    config = {"toolId": "count_characters", "args": {"lines": "{{$.lines}}"}, "outputVar": "size"}
    dsl = ours.chain("state", [config] * STEPS, lines="array")
    graph = peers.chain(State, lambda state: {"size": sum(map(len, state["lines"]))}, STEPS)
    work = (lambda: {"lines": LINES}), {"size": 100_000}, STEPS
    with peers.saver() as saver:
        yield [ours.contender(identity, dsl, *work), peers.langgraph(saver, graph, *work)]


def judge(our: Result, peer: Result) -> None:
    note = f"{peer.name} stores {peer.stored / 1000:,.0f} kB"
    targets.at_most("stored for a run", our.stored / 1000, 400, " kB", note)
