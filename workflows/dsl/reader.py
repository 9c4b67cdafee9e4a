"""Reads a definition's JSON into its graph. Whatever the JSON, that gives findings and never raises."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from agent_platform.i18n import gettext as _
from agent_platform.validation import Problem, format_path, problems
from workflows.dsl.document import Edge, Head, NodeSpec, Settings, Variable
from workflows.dsl.fields import Model, Writes
from workflows.dsl.findings import Finding, Suggester, key_name, quoted
from workflows.dsl.graph import Broken, Graph, Node
from workflows.dsl.linker import link
from workflows.dsl.nodetypes import NODE_TYPES, NodeType
from workflows.dsl.paths import Path
from workflows.dsl.triggers import BrokenTrigger, TriggerSpec, TriggerType, advice_on_type, kind_of

M = TypeVar("M", bound=Model)

_ARGUMENTS = ("config", "args"), ("compensation", "before_image")
# Stored versions may hold anything here, from when these keys were unknown. An invalid value is an error that
# prevents publishing, and a published version runs as if it had none.
_ONCE_UNKNOWN = ("settings", "concurrency"), ("trigger", "config", "overlap")


def read(dsl: Any) -> tuple[Graph, list[Finding]]:
    """Return the graph and the findings. The graph is fit to run only if none of them `stops_runs`."""
    reader = _Reader()
    return reader.graph(dsl), reader.findings


def stops_runs(finding: Finding) -> bool:
    """Return whether a published version with this finding cannot run."""
    return finding.severity == "ERROR" and all(finding.path[: len(each)] != each for each in _ONCE_UNKNOWN)


def read_trigger(raw: Any) -> tuple[TriggerType | None, list[Finding]]:
    """Return what `read` makes of a definition's `trigger` alone, and the findings about it."""
    reader = _Reader()
    return reader.trigger(raw), reader.findings


class _Reader:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.suggest = Suggester()
        self.node_names: dict[str | None, str] = {}
        """By id: what a message calls each node, including one that cannot be read."""

    def graph(self, dsl: Any) -> Graph:
        graph = Graph(self.model(Head, dsl, ()) or Head.model_construct(nodes=[], edges=[]))
        if not isinstance(dsl, dict):
            return graph
        if dsl.get("settings") is not None:
            graph.settings = self.model(Settings, dsl["settings"], ("settings",)) or graph.settings
        graph.trigger = self.trigger(dsl.get("trigger"))
        for place, raw in _items(dsl, "variables"):
            self.variable(graph, raw, place)
        for place, raw in _items(dsl, "nodes"):
            self.node(graph, raw, place)
        edges = [(place, self.model(Edge, raw, place)) for place, raw in _items(dsl, "edges")]
        self.findings += link(graph, [(place, edge) for place, edge in edges if edge])
        return graph

    def trigger(self, raw: Any) -> TriggerType | None:
        if raw is None:
            return None
        trigger = None
        if spec := self.model(TriggerSpec, raw, ("trigger",)):
            if kind := kind_of(raw):
                trigger = self.model(kind, spec.config, ("trigger", "config"))
            else:
                message = _("There is no trigger of type %(type)s.") % {"type": spec.type[:100]}
                self.findings.append(Finding("V0", ("trigger", "type"), message, advice_on_type(spec.type)))
        return trigger or BrokenTrigger.of(raw)

    def variable(self, graph: Graph, raw: Any, place: Path) -> None:
        variable = self.model(Variable, raw, place)
        if variable is None:
            if key := _text(raw, "key"):
                graph.variables.setdefault(key, Variable.model_construct(key=key))
        elif graph.variables.setdefault(variable.key, variable) is not variable:
            message = _("The variable %(key)s is declared twice.") % {"key": variable.key}
            self.findings.append(Finding("V0", (*place, "key"), message, _("Remove or rename one of them.")))

    def node(self, graph: Graph, raw: Any, place: Path) -> None:
        node_id, type_name = _text(raw, "id"), _text(raw, "type")
        name = (_text(raw, "name") or "")[:200]
        if node_id:
            self.node_names[node_id] = quoted(name) if name else node_id
        spec = self.model(NodeSpec, raw, place, node_id)
        if node_id is None:
            return
        if node_id in graph.nodes:
            message = _("Two nodes have the id %(id)s.") % {"id": node_id}
            self.findings.append(
                Finding("V0", (*place, "id"), message, _("Give each node its own id."), node_id)
            )
            return
        raw_config, config = raw.get("config", {}), None
        if type_name is not None and type_name not in NODE_TYPES:
            message = _("%(id)s has the unknown type %(type)s.")
            message %= {"id": self.node_names.get(node_id), "type": type_name[:100]}
            self.findings.append(
                Finding("V0", (*place, "type"), message, self.suggest(type_name, NODE_TYPES), node_id)
            )
        elif type_name is not None and isinstance(raw_config, dict):
            config = self.model(NODE_TYPES[type_name], raw_config, (*place, "config"), node_id)
        graph.nodes[node_id] = Node(
            spec or NodeSpec.model_construct(id=node_id, type=type_name or "", name=name),
            config or _broken(NODE_TYPES.get(type_name or "", NodeType), raw_config),
            place,
        )

    def model(self, kind: type[M], raw: Any, place: Path, node_id: str | None = None) -> M | None:
        try:
            model = kind.model_validate(raw)
        except ValidationError as error:
            for problem in problems(error):
                inner, given = _within(raw, problem.path, missing=problem.kind == "missing")
                path = (*place, *inner)
                rule = "V21" if problem.kind == "dict_type" and path[2:] in _ARGUMENTS else "V0"
                message, fix = _worded(problem, given, path, self.node_names.get(node_id))
                self.findings.append(Finding(rule, path, message, fix, node_id))
            if isinstance(raw, dict):
                self.unknown_keys(kind, [key for key in raw if key not in kind.known_keys()], place, node_id)
                rest = {key: value for key, value in raw.items() if (*place, key) not in _ONCE_UNKNOWN}
                if len(rest) < len(raw):
                    with suppress(ValidationError):
                        return kind.model_validate(rest)
            return None
        self.extras(model, place, node_id)
        return model

    def extras(self, model: Model, place: Path, node_id: str | None) -> None:
        if model.model_extra:
            self.unknown_keys(type(model), list(model.model_extra), place, node_id)
        for key, part in model.parts():
            self.extras(part, (*place, *key), node_id)

    def unknown_keys(self, kind: type[Model], keys: list[str], place: Path, node_id: str | None) -> None:
        for key in keys:
            path = (*place, key[:100])
            message = _("%(path)s is an unknown key, and has no effect.") % {"path": key_name(path)}
            self.findings.append(
                Finding("V40", path, message, self.suggest(key, kind.known_keys()), node_id, "WARNING")
            )


def _worded(problem: Problem, given: Any, path: Path, node_name: str | None) -> tuple[str, str]:
    """Return the message and the fix for a problem. A value that is only not filled in yet says so."""
    if path == ("nodes",) and problem.kind == "too_short":
        return _("The workflow has no nodes yet."), _("Add its first step.")
    if node_name and path[2:] == ("config",):
        return _("%(id)s is not set up correctly.") % {"id": node_name}, problem.message
    if not path:
        return _("The definition is not valid."), problem.message
    if problem.kind == "missing":
        message, fix = _("%(key)s is missing."), _("Fill it in.")
    elif given == "" and problem.kind in ("string_too_short", "value_error"):
        message, fix = _("%(key)s is empty."), _("Fill it in.")
    elif given == [] and problem.message == _("Must not be empty."):
        message, fix = _("%(key)s is empty."), _("Add at least one.")
    else:
        message, fix = _("%(key)s is not valid."), problem.message
    message %= {"key": key_name(path) if node_name else f"`{format_path(path)}`"}
    return f"{node_name}: {message}" if node_name else message, fix


def _items(dsl: dict[str, Any], key: str) -> Iterator[tuple[Path, Any]]:
    items = dsl.get(key)
    return (((key, index), item) for index, item in enumerate(items if isinstance(items, list) else ()))


def _text(raw: Any, key: str) -> str | None:
    value = raw.get(key) if isinstance(raw, dict) else None
    return value if isinstance(value, str) else None


def _within(raw: Any, location: Path, *, missing: bool) -> tuple[Path, Any]:
    """Return pydantic's location without the names of union members, and the value that stands there."""
    path = []
    for part in location[:-1] if missing else location:
        if (isinstance(raw, dict) and part in raw) or (isinstance(raw, list) and isinstance(part, int)):
            raw = raw[part]  # type: ignore[index]
            path.append(part)
    return ((*path, *location[-1:]), None) if missing else (tuple(path), raw)


def _broken(kind: type[NodeType], raw_config: Any) -> Broken:
    """Return the stand-in for a config that could not be read."""
    defaults = [
        info.default
        for info in kind.model_fields.values()
        if any(isinstance(m, Writes) for m in info.metadata)
    ]
    return Broken(mentions=frozenset(_strings([raw_config, defaults])))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(item)
