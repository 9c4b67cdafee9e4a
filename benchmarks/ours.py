"""Our side of a comparison: a published workflow, started and then driven on the calling thread."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from time import monotonic
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from agent_platform.db.prepared import prepared
from agent_platform.tenancy.identity import Identity
from benchmarks import databases
from benchmarks.rounds import Contender
from tools.gateway import Gateway
from workflows.definitions import operations as definitions
from workflows.engine.driver import drive
from workflows.executions import operations as executions
from workflows.models import Execution, Step

Json = dict[str, Any]


def chain(code: str, configs: Sequence[Json], **types: str) -> Json:
    """Return a definition with a tool node for each config. `types` declares its input variables."""
    nodes = [{"id": f"step{n}", "type": "tool", "config": config} for n, config in enumerate(configs)]
    order = ["START", *(node["id"] for node in nodes), "END"]
    return {
        "dslVersion": "1.0",
        "id": code,
        "variables": [{"key": key, "type": kind, "required": True} for key, kind in types.items()],
        "nodes": nodes,
        "edges": [{"from": this, "to": following} for this, following in pairwise(order)],
    }


def contender(
    identity: Identity,
    dsl: Json,
    given: Callable[[], Json],
    expected: Json,
    steps: int,
    *,
    name: str = "agent-platform",
    shares_commits: bool = False,
) -> Contender:
    """Publish a definition and return its contender. Each run must end with the `expected` variables."""
    definitions.publish(identity, definitions.create(identity, dsl).pk)

    def run() -> int:
        pk = executions.run(identity, dsl["id"], given()).pk
        drive(pk)
        [(status, error, state)] = _ending(identity.tenant_id, pk)
        assert status == "SUCCEEDED", error
        assert expected.items() <= state.items()
        return pk

    pk, commits = _counting_commits(run)
    assert shares_commits or commits >= steps, f"Only {commits} commits were made for {steps} steps."
    database = connection.connection
    stored = databases.stored_bytes(database, Execution._meta.db_table, f"id = {pk}")
    stored += databases.stored_bytes(database, Step._meta.db_table, f"execution_id = {pk}")
    sharing = " (steps without effects share them)" if commits < steps else ""
    conditions = f"{commits} commits{sharing}, {databases.durability(database)}, no hop through Celery"
    return Contender(name, run, steps, conditions, stored)


@prepared
def _ending(tenant_id: int, pk: int) -> QuerySet[Execution, Any]:
    """Read a run's result. It is timed with the run, and building a query would cost as much as a step."""
    return Execution.rows.of(tenant_id).filter(pk=pk).values_list("status", "error_msg", "variable_snapshot")


def _counting_commits(run: Callable[[], int]) -> tuple[int, int]:
    """Make one run. Return its id and its commits: autocommitted writes, and transactions that wrote."""
    commits: set[object] = set()

    def count(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        result = execute(sql, *rest)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            commit = connection.atomic_blocks[0] if connection.in_atomic_block else object()
            transaction.on_commit(lambda: commits.add(commit))
        return result

    with connection.execute_wrapper(count):
        return run(), len(commits)


def publish_a_form(identity: Identity) -> None:
    def use(name: str, /, **args: Any) -> None:
        gateway = Gateway(identity.user_id, identity.tenant_id)
        gateway.call(name, args, idempotency_key=name, deadline=monotonic() + 60)

    columns = [{"columnName": "sku", "columnType": "STRING"}, {"columnName": "quantity", "columnType": "INT"}]
    indexes = [{"indexType": "UNIQUE", "columnNames": ["sku"]}]
    fields = [{"field": name, "widget": "text", "title": name} for name in ("sku", "quantity")]
    use("datamodel_create", model={"tableName": "biz_orders", "columns": columns, "indexes": indexes})
    use("form_save_draft", code="orders", name="Orders", mainTable="biz_orders", fields=fields)
    use("form_publish_bundle", code="orders")
    use("form_data_create", code="orders", data={"sku": "stored"})
