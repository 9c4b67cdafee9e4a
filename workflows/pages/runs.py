"""`/runs/`, the runs that a member may see, and `/runs/ID`, one of them on the canvas."""

from typing import Any, Literal

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.utils.translation import gettext as _

from agent_platform.api.schemas import TypedJson, component
from agent_platform.db.collation import Alphabetical
from agent_platform.guards import credentials
from agent_platform.navigation import Link, Section
from agent_platform.pages import app_page, member_page
from agent_platform.tenancy.identity import Identity
from workflows.definitions.operations import QUERY
from workflows.designer import node_schemas
from workflows.designer.reply_types import Contract, NodeTypeEntry
from workflows.executions import visibility
from workflows.executions.operations import CANCEL, RUN
from workflows.models import Definition

Verb = Literal["query", "run", "cancel"]
VERBS: dict[Verb, str] = {"query": QUERY, "run": RUN, "cancel": CANCEL}


class WorkflowChoice(TypedJson):
    code: str
    name: str


@component
class RunsPageProps(TypedJson):
    workflows: list[WorkflowChoice]
    may: list[Verb]


@component
class RunPageProps(TypedJson):
    id: int
    definitions: dict[str, dict[str, Any]]
    """The DSL of each pinned sub-workflow by its reference, and the run's own under the empty key."""
    contract: Contract
    may: list[Verb]


def sections(identity: Identity) -> list[Section]:
    return [Section("", [Link(_("Runs"), reverse("runs"), "history", hint=_("Watch, inspect and retry"))])]


@member_page
def runs(request: HttpRequest, identity: Identity) -> HttpResponse:
    saved, ran = Definition.rows.of(identity.tenant_id), visibility.definitions_run(identity)
    newest = saved.filter(pk__in=ran.order_by().values("code").annotate(last=Max("pk")).values("last"))
    props: RunsPageProps = {
        "workflows": list(newest.order_by(Alphabetical("name"), "code").values("code", "name")),
        "may": _may(identity),
    }
    return app_page(request, "runs", props, "wide")


@member_page
def run(request: HttpRequest, identity: Identity, execution_id: int) -> HttpResponse:
    execution, described = visibility.get(identity, execution_id), node_schemas.describe()
    pinned = execution.bundle.workflows if execution.bundle else {}
    dsls = {"": execution.definition.dsl} | {reference: each["dsl"] for reference, each in pinned.items()}
    dsls = {
        reference: _masked(dsl) if identity.can(QUERY) else _structure_only(dsl, described["nodes"])
        for reference, dsl in dsls.items()
    }
    props = RunPageProps(id=execution.pk, definitions=dsls, contract=described, may=_may(identity))
    return app_page(request, "run", props)


def _masked(dsl: dict[str, Any]) -> dict[str, Any]:
    return {**dsl, "nodes": credentials.masked(dsl["nodes"])}


def _structure_only(dsl: dict[str, Any], types: list[NodeTypeEntry]) -> dict[str, Any]:
    """Return a definition's structure without its scripts, prompts and arguments, which take `:query`."""
    by_name = {each["type"]: each for each in types}

    def drawn(node: dict[str, Any]) -> dict[str, Any]:
        places = [["toolId"], ["workflowId"], ["version"]]
        if kind := by_name.get(node["type"]):
            places += [*([[kind["block"]["key"]]] if kind["block"] else []), *kind["routes"]]
        return _only(
            node, [["id"], ["type"], ["name"], ["position"], *(["config", *each] for each in places)]
        )

    edges = [{key: value for key, value in edge.items() if key != "message"} for edge in dsl["edges"]]
    head = _only(dsl, [["id"], ["name"], ["trigger", "type"]])
    return {**head, "nodes": list(map(drawn, dsl["nodes"])), "edges": edges}


def _only(value: Any, places: list[list[str]]) -> Any:
    """Return only the parts of a value at these paths. `*` stands for each item of a list."""
    if not all(places):
        return value
    if isinstance(value, list):
        return [_only(item, [place[1:] for place in places]) for item in value]
    if not isinstance(value, dict):
        return None
    below = {key: [place[1:] for place in places if place[0] == key] for key in value}
    return {key: _only(value[key], rest) for key, rest in below.items() if rest}


def _may(identity: Identity) -> list[Verb]:
    return [verb for verb, permission in VERBS.items() if identity.can(permission)]


urls = [path("runs/", runs, name="runs"), path("runs/<int:execution_id>", run, name="run")]
