"""A chain of 50 steps that each add a row to a table with a unique index."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, TypedDict
from uuid import uuid4

from django.db import connection

from agent_platform import clock
from agent_platform.tenancy.accounts import create_tenant
from benchmarks import databases, ours, peers, targets
from benchmarks.rounds import Contender, Result
from tools.records.tables.naming import physical_name

STEPS = 50
ROUNDS = 30


class State(TypedDict):
    batch: str
    added: int
    row: dict[str, int]


@contextmanager
def contenders() -> Iterator[list[Contender]]:
    identity = create_tenant("rows", None).identity()
    ours.publish_a_form(identity)
    table = physical_name(identity.tenant_id, "biz_orders")
    rows = ({"sku": f"{{{{batch}}}}-{number}", "quantity": number} for number in range(STEPS))
    configs = [
        {"toolId": "form_data_create", "args": {"code": "orders", "data": row}, "outputVar": "row"}
        for row in rows
    ]
    dsl = ours.chain("rows", configs, batch="string")
    batches: list[str] = []

    def given() -> ours.Json:
        batches.append(uuid4().hex)
        return {"batch": batches[-1]}

    with peers.saver() as saver, databases.connected(connection.settings_dict["NAME"]) as theirs:
        graph = peers.chain(State, _Adder(theirs, table, identity.user_id).add, STEPS)
        note = f"and each row is a bare INSERT with a commit of its own, {databases.durability(theirs)}"
        yield [
            ours.contender(identity, dsl, given, {}, STEPS),
            peers.langgraph(saver, graph, given, {}, STEPS, note=note),
        ]
        [[added]] = databases.select(theirs, f"SELECT COUNT(*) FROM {table} WHERE quantity IS NOT NULL")
        assert added == len(batches) * STEPS


def judge(our: Result, peer: Result) -> None:
    targets.at_least(f"{peer.name}'s time over ours", peer.over(our), 1.5, "x")


class _Adder:
    """Inserts the same rows into the same table, with none of a form's checks, triggers or receipts."""

    def __init__(self, database: Any, table: str, creator: int) -> None:
        marks = ", ".join(["?" if connection.vendor == "sqlite" else "%s"] * 5)
        columns = "creator, create_time, update_time, sku, quantity, deleted"
        self._sql = f"INSERT INTO {table} ({columns}) VALUES ({marks}, 0)"
        self._database, self._creator = database, creator

    def add(self, state: State) -> ours.Json:
        now, number = str(clock.now().replace(tzinfo=None)), state.get("added", 0)
        with closing(self._database.cursor()) as cursor:
            cursor.execute(self._sql, [self._creator, now, now, f"{state['batch']}-{number}", number])
            return {"added": number + 1, "row": {"id": cursor.lastrowid}}
