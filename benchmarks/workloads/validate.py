"""Definitions of 2,000 nodes in hostile shapes, each from its JSON text to the reply of `validate`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, pairwise
from typing import Any

from agent_platform.api.envelope import enveloped
from agent_platform.guards import jsontext
from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.identity import Identity
from benchmarks.ours import publish_a_form
from benchmarks.rounds import Contender
from workflows.api.validation import ValidateBody, validate

NODES = 2000
ROUNDS = 5

Json = dict[str, Any]
_fresh = count()


@contextmanager
def contenders() -> Iterator[list[Contender]]:
    identity = create_tenant("validate", None).identity()
    publish_a_form(identity)
    yield [_contender(identity, shape) for shape in SHAPES]


def _contender(identity: Identity, shape: Callable[[], Json]) -> Contender:
    def run() -> Any:
        verdict = validate(identity, ValidateBody(dsl=jsontext.dumps(shape())))
        enveloped(verdict)
        return verdict

    verdict, expected = run(), NODES if shape is unknown_tools else 0
    assert len(shape()["nodes"]) == NODES
    assert len(verdict.errors) == expected, verdict.errors[:3]
    assert verdict.manifest.degraded == bool(expected), verdict.manifest.unresolved[:3]
    changes = verdict.manifest.changes
    assert all(each.dry_run.outcome == "PASSED" for each in changes if each.kind == "DATA_WRITE")
    found = f"{len(verdict.errors)} errors, {len(verdict.warnings)} warnings, {len(changes)} changes"
    return Contender(shape.__name__.replace("_", " "), run, NODES, found)


def tool_chain() -> Json:
    return _chain([_add(f"n{n}", f"n{n - 1}" if n else "x") for n in range(NODES)])


def scripts() -> Json:
    """Build scripts that no cache has seen, whose comments hold words that look like code."""
    code = "// Step %d: no fetch, and little state.\nreturn state.rows.list.map((row) => row.id + state.x)"
    rows = _tool("rows", "form_data_page", code="orders")
    return _chain([rows, *(_node(f"n{n}", "script", code=code % next(_fresh)) for n in range(1, NODES))])


def diamonds() -> Json:
    """Build 600 conditions whose two legs both write a variable, so its readers may see 1,200 writes."""
    nodes, edges = [], [{"from": "START", "to": "if0"}]
    for n in range(600):
        after = f"if{n + 1}" if n < 599 else "read0"
        tests = [{"target": leg, "conditions": [{"var": "x", "op": "eq", "value": leg}]} for leg in "ab"]
        nodes.append(_node(f"if{n}", "condition.rule", branches=tests))
        cases = {leg: f"{leg}{n}" for leg in "ab"}
        edges.append({"from": f"if{n}", "type": "conditional", "cases": cases, "default": after})
        for name in cases.values():
            nodes.append(_node(name, "tool", toolId="http_get", args={"url": "{{x}}"}, outputVar="reply"))
            edges.append({"from": name, "to": after})
    readers = _chain([_add(f"read{n}", "reply.status?") for n in range(NODES - len(nodes))])
    return readers | {"nodes": nodes + readers["nodes"], "edges": edges + readers["edges"][1:]}


def error_edges() -> Json:
    dsl = _chain([_post(f"n{n}") for n in range(1, NODES)])
    dsl["edges"] += [{"from": node["id"], "type": "error", "to": "handler"} for node in dsl["nodes"]]
    dsl["edges"].append({"from": "handler", "to": "END"})
    dsl["nodes"].append(_node("handler", "script", code="return Object.keys(state)"))
    return dsl


def row_writes() -> Json:
    """Build row writes, each checked against the unique index among stored rows and earlier steps' rows."""
    rows = ({"sku": f"sku{n}", "quantity": n} for n in range(NODES))
    return _chain([_tool(row["sku"], "form_data_create", code="orders", data=row) for row in rows])


def unknown_tools() -> Json:
    return _chain([_tool(f"n{n}", f"form_data_make_{n}") for n in range(NODES)])


def wide_parallel() -> Json:
    members = [_post(f"n{n}") for n in range(1, NODES)]
    return _chain([_node("fan", "parallel", branches=[[each["id"]] for each in members])], members)


def deep_nesting() -> Json:
    """Build loops 8 deep, whose innermost steps all read and write one variable."""
    members = [
        _node(f"n{n}", "tool", toolId="increment", args={"value": "{{x}}"}, outputVar="x")
        for n in range(8, NODES)
    ]
    bodies = [*([f"loop{depth}"] for depth in range(1, 8)), [each["id"] for each in members]]
    loops = [_node(f"loop{depth}", "iteration", times=2, body=body) for depth, body in enumerate(bodies)]
    return _chain(loops[:1], loops[1:] + members)


def gates() -> Json:
    pairs = ((_node(f"ask{n}", "hitl.confirm", onReject="stop"), _post(f"n{n}")) for n in range(NODES // 2))
    return _chain([node for pair in pairs for node in pair])


SHAPES = (
    tool_chain,
    scripts,
    diamonds,
    error_edges,
    row_writes,
    unknown_tools,
    wide_parallel,
    deep_nesting,
    gates,
)


def _node(node_id: str, kind: str, **config: Any) -> Json:
    return {"id": node_id, "type": kind, "config": config}


def _tool(node_id: str, name: str, **args: Any) -> Json:
    return _node(node_id, "tool", toolId=name, args=args, outputVar=node_id)


def _add(node_id: str, path: str) -> Json:
    return _tool(node_id, "increment", value="{{" + path + "}}")


def _post(node_id: str) -> Json:
    return _tool(
        node_id, "http_request", method="POST", url="https://shop.example/{{x}}", json={"at": node_id}
    )


def _chain(top: list[Json], members: list[Json] | None = None) -> Json:
    edges = [{"from": a, "to": b} for a, b in pairwise(["START", *(node["id"] for node in top), "END"])]
    return {"variables": [{"key": "x", "required": True}], "nodes": top + (members or []), "edges": edges}
