"""A run's plan: all that decides what it will do, and the hash by which a person confirms it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.resources import PINNED_KINDS, Inventory, Reference, references_in
from manifest.outline import Certainty, PlannedCall
from tools.approvals import processes
from tools.bindings import Binding, expected, tool_binding, whole_of
from tools.catalog import Catalog
from tools.changes import Unknown, is_known
from tools.references import bindings_of, pinned_references
from tools.registry import Risk, Tool
from workflows.analysis.needs import pinned_in_config, references_of_step
from workflows.analysis.outline import Visit, build_outline
from workflows.dsl import templates
from workflows.dsl.graph import Graph, Node
from workflows.dsl.triggers import without_secret
from workflows.nodes.base import StepNode
from workflows.nodes.gate import Gate


@dataclass(frozen=True)
class Plan:
    """The definitions that a run executes, and the settings that it pins at its start."""

    graph: Graph
    workflows: Mapping[str, Graph]
    """Its sub-workflows, at any depth."""
    bundle: str
    """The digest of their versions."""
    pinned: Mapping[str, str]
    """By name: the digests of its writes' bindings, and the versions of its approval processes."""

    @classmethod
    def current(cls, catalog: Catalog, graph: Graph, workflows: Mapping[str, Graph], bundle: str) -> Self:
        """Make the plan of a run that would start now."""
        pinned = _bindings(catalog, graph, workflows) | dict(_processes(catalog, graph, workflows))
        return cls(graph, workflows, bundle, pinned)

    def agrees_with(self, pinned: Mapping[str, str]) -> bool:
        """Return whether nothing that both this plan and `pinned` know of differs between them."""
        return all(
            expected(theirs, name) in (None, digest)
            for ours, theirs in ((self.pinned, pinned), (pinned, self.pinned))
            for name, digest in ours.items()
        )

    @cached_property
    def hash(self) -> str:
        head = self.graph.head.model_dump(warnings=False)
        head["nodes"] = [
            {key: value for key, value in node.items() if key != "position"}
            if isinstance(node, dict)
            else node
            for node in head["nodes"]
        ]
        # Saving puts a made-up name in place of a literal secret, and that is no change of plan.
        head["trigger"] = without_secret(head["trigger"])
        return sha256(json.dumps([head, self.bundle, self.pinned], sort_keys=True).encode()).hexdigest()

    def check(self, plan_hash: str | None) -> None:
        """Raise PLAN_CHANGED if a hash is given and is not this plan's."""
        if plan_hash and plan_hash != self.hash:
            raise changed()

    def check_confirmed(self, catalog: Catalog, plan_hash: str | None) -> None:
        """Check the hash, and demand one if an irreversible step has no gate: the starter then is one."""
        self.check(plan_hash)
        tools = () if plan_hash else _tools(catalog, self.graph, self.workflows)
        if not any(tool and tool.risk is Risk.IRREVERSIBLE for tool in tools):
            return
        outline = build_outline(self.graph, self.workflows, catalog).outline
        if not outline.complete or outline.ungated(Risk.IRREVERSIBLE):
            message = _(
                "This workflow can make an irreversible change that no gate asks about. "
                "Read its manifest, and run it with that manifest's planHash."
            )
            raise PlatformError("PLAN_HASH_REQUIRED", message, status=428)


def changed() -> PlatformError:
    message = _(
        "The workflow, or a sub-workflow, approval process, form, table, interface or custom tool that it "
        "uses, has changed since its manifest was read. Read the manifest again."
    )
    return PlatformError("PLAN_CHANGED", message, status=409)


def _nodes(graph: Graph, workflows: Mapping[str, Graph]) -> list[Node]:
    return [node for each in (graph, *workflows.values()) for node in each.nodes.values()]


def _tools(catalog: Catalog, graph: Graph, workflows: Mapping[str, Graph]) -> list[Tool | None]:
    """Return the tools that the definitions name, with None for one that doesn't exist."""
    return [catalog.declared(name) for each in (graph, *workflows.values()) for name in each.tool_names]


def _calls(catalog: Catalog, graph: Graph, workflows: Mapping[str, Graph]) -> Iterator[PlannedCall]:
    """Yield each call that the definitions name, with its arguments' templates."""
    for node in _nodes(graph, workflows):
        # No override reaches what is needed here, so a built-in tool costs no query.
        yield from (PlannedCall(use.tool, catalog.declared(use.tool), use.args) for use in node.tool_uses)


def digests_of(tenant_id: int, calls: Iterable[PlannedCall]) -> dict[str, str]:
    """Return the present digests of these calls' bindings, by name."""
    found: list[Binding] = []
    seen, inventory = set(), Inventory(tenant_id)
    for call in calls:
        if PINNED_KINDS and call.risk is not Risk.READ_ONLY:
            found += bindings_of(
                inventory, (each for each in references_of_step(call) if each.kind in PINNED_KINDS)
            )
        if call.tool is None:
            found.append(tool_binding(call.name))
        elif call.is_bound and (key := (call.name, repr(args := _deciding(call)))) not in seen:
            seen.add(key)
            found += call.tool.bindings(tenant_id, args)
    return {binding.name: binding.digest for binding in found}


def _deciding(call: PlannedCall) -> dict[str, Any]:
    """Return the arguments that say which bindings the call has."""
    args = call.args if isinstance(call.args, dict) else {}
    names = call.tool.bound_by if call.tool else None
    return args if names is None else {name: args[name] for name in names if name in args}


def _bindings(catalog: Catalog, graph: Graph, workflows: Mapping[str, Graph]) -> dict[str, str]:
    """Return the digests that a run pins, leaving out what the run surely creates itself."""
    tools = _tools(catalog, graph, workflows)
    if not PINNED_KINDS and all(tool and not (tool.is_bound or tool.settles) for tool in tools):
        return {}
    named = list(_calls(catalog, graph, workflows))
    bound = (call for call in named if call.is_bound or call.tool is None)
    calls = [replace(call, args=_templates_as_unknown(_deciding(call))) for call in bound]
    creates = any(call.tool and call.tool.settles for call in named)
    resources = list(_pinned_resources(named, _nodes(graph, workflows)))
    # What a sub-workflow's template stands for may be a constant of its caller's.
    passed_on = workflows and (
        any(each.templated for each in resources) or not all(is_known(call.args) for call in calls)
    )
    visits = build_outline(graph, workflows, catalog).visits if creates or passed_on else []
    digests = digests_of(catalog.tenant_id, [*calls, *(visit.call for visit in visits if visit.call)])
    digests |= {each.name: each.digest for each in bindings_of(Inventory(catalog.tenant_id), resources)}
    settled = _settled_by(
        visit.call for visit in visits if visit.call and visit.certainty is Certainty.ALWAYS
    )
    return {name: digest for name, digest in digests.items() if whole_of(name) not in settled}


def _settled_by(certain: Iterable[PlannedCall]) -> set[str]:
    """Return the names of the bindings that these calls, which every run makes, settle by themselves."""
    args_by_tool, hooks = defaultdict(list), {}
    for call in certain:
        if call.tool and isinstance(call.args, dict):
            args_by_tool[call.name].append(call.args)
            hooks[call.name] = call.tool.settles
    return {name for settles in hooks.values() if settles for name in settles(args_by_tool)}


def _pinned_resources(calls: list[PlannedCall], nodes: list[Node]) -> Iterator[Reference]:
    """Yield the references to pinned kinds in these calls, and in the nodes that write by themselves."""
    if PINNED_KINDS:
        yield from (each for call in calls if call.tool for each in pinned_references(call.tool, call.args))
        writers = (node for node in nodes if isinstance(node.config, StepNode) and node.config.effect.writes)
        yield from (each for node in writers for each in pinned_in_config(node))


def _templates_as_unknown(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _templates_as_unknown(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_templates_as_unknown, value))
    return Unknown(value) if any(templates.placeholders(value)) else value


def _processes(catalog: Catalog, graph: Graph, workflows: Mapping[str, Graph]) -> Iterator[tuple[str, str]]:
    """Yield the name and the present version of each approval process that a gate starts.

    One that the run surely deploys first is part of its definition, and has no version yet. Where the run
    only may deploy it, the hash covers the present version, and the gate takes whichever is the latest.
    """
    gates = (node for node in _nodes(graph, workflows) if isinstance(node.config, Gate))
    named = (each for node in gates for each in references_in(type(node.config), node.spec.config))
    keys = dict.fromkeys(_key(each) for each in named if each.kind == "processes" and not each.templated)
    deploys = keys and any(any(_deployed_by(call)) for call in _calls(catalog, graph, workflows))
    visits = build_outline(graph, workflows, catalog).visits if deploys else []
    for key in keys:
        surely, perhaps = _deployed_first(key, visits)
        if not surely and (process := processes.versions(catalog.tenant_id, key).only("version").first()):
            yield f"unpinned process:{key}" if perhaps else f"process:{key}", str(process.version)


def _deployed_first(key: str, visits: list[Visit]) -> tuple[bool, bool]:
    """Return whether a step surely deploys the process before each of its gates, and whether one may."""
    named = possible = 0
    gates = []
    for visit in visits:
        for reference in _deployed_by(visit.call) if visit.call else ():
            named |= visit.bit if _key(reference) == key else 0
            possible |= visit.bit if reference.templated else named
        if visit.approval and visit.approval.get("processKey", "").strip().lower() == key:
            gates.append(visit)
    surely = bool(gates) and all(gate.must_follow & named for gate in gates)
    return surely, any(gate.may_follow & possible for gate in gates)


def _deployed_by(call: PlannedCall) -> Iterator[Reference]:
    references = references_of_step(call) if call.risk is not Risk.READ_ONLY else ()
    return (each for each in references if each.kind == "processes" and each.makes)


def _key(process: Reference) -> str:
    return str(process.name).strip().lower()
