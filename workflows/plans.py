"""All that decides what a run will do, and the hash by which a person confirms it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from tools.approvals import processes
from tools.catalog import Catalog
from tools.changes import ChangeKind, is_known
from tools.registry import TOOLS, Risk, Tool
from workflows.dsl import paths
from workflows.dsl.graph import Graph, Node
from workflows.nodes.agent_loop import AgentLoopNode
from workflows.nodes.approval import ApprovalNode
from workflows.nodes.tool import ToolNode
from workflows.outlining import Visit, survey


@dataclass(frozen=True)
class Plan:
    graph: Graph
    workflows: Mapping[str, Graph]
    """Its sub-workflows, at any depth."""
    bundle: str
    """The digest of their versions."""
    pinned: Mapping[str, str]
    """By name: the digests of what it writes through, and the versions of its approval processes."""

    @classmethod
    def current(cls, catalog: Catalog, graph: Graph, workflows: Mapping[str, Graph], bundle: str) -> Self:
        bindings = _bindings(catalog.tenant_id, _calls(catalog, graph, workflows))
        return cls(graph, workflows, bundle, dict(bindings) | dict(_processes(catalog, graph, workflows)))

    @cached_property
    def hash(self) -> str:
        head = self.graph.head.model_dump(warnings=False)
        head["nodes"] = [
            {key: value for key, value in node.items() if key != "position"}
            if isinstance(node, dict)
            else node
            for node in head["nodes"]
        ]
        head["trigger"] = _without_secret(head["trigger"])
        return sha256(json.dumps([head, self.bundle, self.pinned], sort_keys=True).encode()).hexdigest()

    def check(self, plan_hash: str | None) -> None:
        if plan_hash and plan_hash != self.hash:
            raise changed()

    def check_confirmed(self, catalog: Catalog, plan_hash: str | None) -> None:
        """Where no gate stands before an irreversible step, whoever starts the run is that gate."""
        self.check(plan_hash)
        calls = () if plan_hash else _calls(catalog, self.graph, self.workflows)
        if not any(tool.risk is Risk.IRREVERSIBLE for tool, _args in calls):
            return
        outline = survey(self.graph, self.workflows, catalog).outline
        if not outline.complete or outline.ungated(Risk.IRREVERSIBLE):
            message = _(
                "This workflow can make an irreversible change that no gate asks about. "
                "Read its manifest, and run it with that manifest's planHash."
            )
            raise PlatformError("PLAN_HASH_REQUIRED", message, status=428)


def changed() -> PlatformError:
    message = _(
        "The workflow, or a sub-workflow, approval process, interface or custom tool that it uses, "
        "has changed since its manifest was read. Read the manifest again."
    )
    return PlatformError("PLAN_CHANGED", message, status=409)


def _without_secret(trigger: Any) -> Any:
    """Saving puts a made-up name in place of a webhook's literal secret, and that is no change of plan."""
    match trigger:
        case {"config": {**config}}:
            if config.pop("secret", None) or str(config.get("secretName")).startswith("webhook."):
                config.pop("secretName", None)
            return {**trigger, "config": config}
    return trigger


def _nodes(graph: Graph, workflows: Mapping[str, Graph]) -> list[Node]:
    return [node for each in (graph, *workflows.values()) for node in each.nodes.values()]


def _calls(catalog: Catalog, graph: Graph, workflows: Mapping[str, Graph]) -> Iterator[tuple[Tool, Any]]:
    for node in _nodes(graph, workflows):
        calls = [(node.config.tool_id, node.config.args)] if isinstance(node.config, ToolNode) else []
        if isinstance(node.config, AgentLoopNode):
            calls += [(name, {}) for name in node.config.tools]
        if (undo := node.spec.compensation) and undo.compensate_ref:
            calls.append((undo.compensate_ref, undo.before_image))
        # No override reaches what is needed here, so a built-in tool costs no query.
        yield from ((tool, args) for name, args in calls if (tool := TOOLS.get(name) or catalog.get(name)))


def _bindings(tenant_id: int, calls: Iterator[tuple[Tool, Any]]) -> Iterator[tuple[str, str]]:
    distinct = {
        (tool.name, *(repr(paths.find(args, path)) for path in tool.fixed_args)): (tool, args)
        for tool, args in calls
        if isinstance(args, dict) or not tool.fixed_args
    }
    for tool, args in distinct.values():
        yield from ((binding.name, binding.digest) for binding in tool.bindings(tenant_id, args))


def _processes(catalog: Catalog, graph: Graph, workflows: Mapping[str, Graph]) -> Iterator[tuple[str, str]]:
    """A process that the run surely deploys first is part of its definition, and has no version yet.

    Where it only may, the hash covers the present version, and the gate takes whichever is the latest.
    """
    configs = (node.config for node in _nodes(graph, workflows))
    gates = {config.pin: config for config in configs if isinstance(config, ApprovalNode)}
    kinds = (tool.kind for tool, _args in _calls(catalog, graph, workflows))
    visits = survey(graph, workflows, catalog).visits if gates and ChangeKind.PROCESS_DEPLOY in kinds else []
    for pin, gate in gates.items():
        key = gate.bpm_process_def_key.strip().lower()
        surely, perhaps = _deployed_first(key, visits)
        if not surely and (process := processes.versions(catalog.tenant_id, key).only("version").first()):
            yield f"unpinned {pin}" if perhaps else pin, str(process.version)


def _deployed_first(key: str, visits: list[Visit]) -> tuple[bool, bool]:
    """Whether a step surely deploys this process before each of its gates, and whether one may before any."""
    named = possible = 0
    gates = []
    for visit in visits:
        if visit.call and visit.call.tool and visit.call.tool.kind is ChangeKind.PROCESS_DEPLOY:
            given = visit.call.args.get("key") if isinstance(visit.call.args, dict) else visit.call.args
            named |= visit.bit if str(given).strip().lower() == key else 0
            possible |= named if is_known(given) else visit.bit
        elif visit.approval and visit.approval.get("processKey", "").strip().lower() == key:
            gates.append(visit)
    surely = bool(gates) and all(gate.must_follow & named for gate in gates)
    return surely, any(gate.may_follow & possible for gate in gates)
