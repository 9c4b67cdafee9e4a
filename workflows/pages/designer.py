"""`/designer/`, the list of workflows, and `/designer/ID`, one version on the canvas."""

from collections.abc import Callable

from django.db.models import Exists, F, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.translation import gettext as _

from agent_platform.api.schemas import TypedJson, component
from agent_platform.db.collation import Alphabetical
from agent_platform.navigation import Link, Section
from agent_platform.pages import app_page, member_page
from agent_platform.tenancy.identity import Identity
from workflows.api.definitions import DefinitionDetail, DefinitionSummary
from workflows.definitions import operations as definitions
from workflows.definitions.operations import QUERY
from workflows.designer import node_schemas
from workflows.designer.reply_types import Contract
from workflows.dsl.triggers import TRIGGERS
from workflows.executions.operations import RUN
from workflows.models import Definition
from workflows.pages.pagination import ListingProps, searched_page

ORDERS = {
    "name": Alphabetical("name").asc(),
    "-name": Alphabetical("name").desc(),
    "updated": F("update_time").asc(),
    "-updated": F("update_time").desc(),
}
VERBS = {
    **{verb: f"agent:workflow:{verb}" for verb in ("query", "create", "update", "delete", "publish", "run")},
    "plan": "agent:assistant:use",
}

readers: dict[str, Callable[[Identity, int], Definition]] = {}
"""Functions that load a version without `:query`, by permission. Each refuses what may not be read."""


class WorkflowRow(TypedJson):
    newest: DefinitionSummary
    effective: DefinitionSummary | None
    trigger: str | None
    """The title of the effective version's trigger, or else of the newest version's."""


@component
class WorkflowsPageProps(ListingProps):
    rows: list[WorkflowRow]
    sort: str
    """A column's name, with `-` before it for descending order."""
    may: list[str]


@component
class DesignerPageProps(TypedJson):
    definition: DefinitionDetail
    contract: Contract
    may: list[str]
    """The member's `agent:workflow:` verbs, and `plan` if they may use the planner."""


def sections(identity: Identity) -> list[Section]:
    link = Link(_("Workflows"), reverse("workflows"), "account_tree", hint=_("Draw, try and publish"))
    return [Section("", [link])] if identity.can(QUERY) else []


@member_page
def workflows(request: HttpRequest, identity: Identity) -> HttpResponse:
    """List a row for each code, with its newest version and its effective one."""
    if identity.can(RUN) and not identity.can(QUERY):
        return redirect("start")
    identity.require(QUERY)
    sort = asked if (asked := request.GET.get("sort", "")) in ORDERS else "-updated"
    rows = Definition.rows.of(identity.tenant_id).defer("dsl", "trigger_spec")
    newest = rows.filter(~Exists(rows.filter(code=OuterRef("code"), version__gt=OuterRef("version"))))
    page, listing = searched_page(request, newest.order_by(ORDERS[sort], "-pk"))
    effective_ids = definitions.effective_ids(identity.tenant_id, [row.code for row in page])
    effective = {row.code: row for row in rows.filter(pk__in=effective_ids)}
    props: WorkflowsPageProps = {
        **listing,
        "rows": [_row(row, effective.get(row.code)) for row in page],
        "sort": sort,
        "may": _may(identity),
    }
    return app_page(request, "workflows", props, "wide")


@member_page
def designer(request: HttpRequest, identity: Identity, definition_id: int) -> HttpResponse:
    definition = _readable(identity, definition_id)
    effective = definition.pk in definitions.effective_ids(identity.tenant_id, [definition.code])
    props: DesignerPageProps = {
        "definition": DefinitionDetail.of(definition, effective),
        "contract": node_schemas.describe(),
        "may": _may(identity),
    }
    return app_page(request, "designer", props)


def _readable(identity: Identity, definition_id: int) -> Definition:
    for permission, read in readers.items():
        if identity.can(permission):
            return read(identity, definition_id)
    identity.require(QUERY)
    return definitions.get(identity, definition_id)


def _row(newest: Definition, effective: Definition | None) -> WorkflowRow:
    type_name = (effective or newest).trigger_type
    trigger = TRIGGERS.get(type_name)
    return {
        "newest": DefinitionSummary.of(newest, newest == effective),
        "effective": DefinitionSummary.of(effective, True) if effective else None,
        "trigger": node_schemas.entry(trigger, _)["title"] if trigger else type_name or None,
    }


def _may(identity: Identity) -> list[str]:
    """Return the member's allowed verbs. Editing also takes `:query`, which validating an edit needs."""
    verbs = VERBS if identity.can(QUERY) else ("run", "plan")
    return [verb for verb in verbs if identity.can(VERBS[verb])]


urls = [
    path("designer/", workflows, name="workflows"),
    path("designer/<int:definition_id>", designer, name="designer"),
]
