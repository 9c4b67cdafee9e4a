"""A trial that adds rows under a unique index. A row should cost the same however many there are."""

from collections.abc import Iterator
from contextlib import contextmanager

from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.identity import Identity
from benchmarks.ours import publish_a_form
from benchmarks.rounds import Contender
from workflows import sandbox

ROUNDS = 5


@contextmanager
def contenders() -> Iterator[list[Contender]]:
    identity = create_tenant("trial", None).identity()
    publish_a_form(identity)
    yield [_contender(identity, rows) for rows in (100, 1000)]


def _contender(identity: Identity, rows: int) -> Contender:
    add = {"toolId": "form_data_create", "args": {"code": "orders", "data": {"sku": "sku{{n}}"}}}
    dsl = {
        "nodes": [
            {"id": "each", "type": "iteration", "config": {"times": rows, "indexVar": "n", "body": ["add"]}},
            {"id": "add", "type": "tool", "config": add},
        ],
        "edges": [{"from": "START", "to": "each"}, {"from": "each", "to": "END"}],
    }

    def run() -> None:
        *_steps, last = sandbox.start(identity, dsl, {}, {}, {}).events()
        assert (last["status"], last["changeCount"]) == ("SUCCEEDED", rows), last["errorMsg"]

    return Contender(f"{rows} rows", run, rows, "every row is simulated")
