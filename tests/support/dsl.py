"""Short ways to write definitions. Blocks take their members, and top-level nodes run in the order given.

workflow(script("a", "return 1"), each("loop", [gate("ask")], times=2), inputs="order")
"""

NODE_KEYS = {"name", "retry", "timeoutSeconds", "compensation", "acknowledge", "position"}


def node(node_id, node_type, /, *, members=(), **keys):
    """Return a node. `then` overrides the next node, `cases` gives its routes, `on_error` its error edge."""
    links = {key: keys.pop(key) for key in ("then", "cases", "on_error") if key in keys}
    config = {key: value for key, value in keys.items() if key not in NODE_KEYS}
    own = {key: value for key, value in keys.items() if key in NODE_KEYS}
    return {"id": node_id, "type": node_type, "config": config, **own, "_members": members, "_links": links}


def script(node_id, code, out=None, **keys):
    return node(node_id, "script", code=code, outputVar=out or node_id, **keys)


def tool(node_id, tool_id, args=None, out=None, **keys):
    return node(node_id, "tool", toolId=tool_id, args=args or {}, outputVar=out or node_id, **keys)


def echo(node_id, text=None, out=None, **keys):
    return tool(node_id, "echo", {"text": node_id if text is None else text}, out, **keys)


def note(node_id, text=None, **keys):
    return tool(node_id, "note_add", {"text": node_id if text is None else text}, **keys)


def post(node_id, url, json=None, **keys):
    return tool(node_id, "http_request", {"method": "POST", "url": url, "json": json or {}}, **keys)


def bell(node_id, text=None, **keys):
    """Return a node that calls an IRREVERSIBLE tool."""
    return tool(node_id, "ring_bell", {"text": node_id if text is None else text}, **keys)


def boom(node_id, **keys):
    return script(node_id, "throw new Error('boom')", **keys)


def gate(node_id, **keys):
    return node(node_id, "hitl.confirm", **{"onReject": "stop", **keys})


def pause(node_id, duration, **keys):
    return node(node_id, "wait", waitType="duration", duration=duration, **keys)


def event(node_id, key, **keys):
    return node(node_id, "wait", waitType="event", eventKey=key, **{"outputVar": node_id, **keys})


def when(node_id, var, op="is_true", *value, yes, no):
    condition = {"var": var, "op": op, **({"value": value[0]} if value else {})}
    branches = [{"target": "yes", "conditions": [condition]}]
    return node(node_id, "condition.rule", branches=branches, default="no", cases={"yes": yes, "no": no})


def each(node_id, body, **keys):
    return node(node_id, "iteration", members=body, body=_ids(body), **keys)


def parallel(node_id, *branches, **keys):
    members = [member for branch in branches for member in branch]
    return node(node_id, "parallel", members=members, branches=list(map(_ids, branches)), **keys)


def call(node_id, code, **keys):
    return node(node_id, "sub_workflow", workflowId=code, **keys)


def workflow(*top, id="job", inputs="", variables=(), trigger=None, **settings):
    """Return a definition. `inputs` names plain variables, and keyword arguments are settings."""
    edges = [{"from": "START", "to": top[0]["id"]}]
    for this, following in zip(top, [*_ids(top[1:]), "END"], strict=True):
        if not {"then", "cases"} & this["_links"].keys():
            edges.append({"from": this["id"], "to": following})
    nodes = list(_flat(top))
    for this in nodes:
        links = this["_links"]
        if "then" in links:
            edges.append({"from": this["id"], "to": links["then"]})
        if "cases" in links:
            edges.append({"from": this["id"], "type": "conditional", "cases": links["cases"]})
        if "on_error" in links:
            edges.append({"from": this["id"], "type": "error", "to": links["on_error"]})
    return {
        "dslVersion": "1.0",
        "id": id,
        **({"trigger": trigger} if trigger else {}),
        "variables": [*({"key": key} for key in inputs.split()), *variables],
        "nodes": [{key: value for key, value in this.items() if key[0] != "_"} for this in nodes],
        "edges": edges,
        "settings": settings,
    }


def _ids(nodes):
    return [this["id"] for this in nodes]


def _flat(nodes):
    for this in nodes:
        yield this
        yield from _flat(this["_members"])
