"""`/designer/`, the list of workflows, and `/designer/ID`, one version on the canvas."""

from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.utils.translation import gettext as _

from agent_platform.guards import jsontext
from agent_platform.navigation import Link, Section
from agent_platform.pages import app_page, member_page
from agent_platform.tenancy.identity import Identity
from workflows import contract, definitions
from workflows.api.definitions import DefinitionSummary, DefinitionView
from workflows.definitions import QUERY
from workflows.dsl.triggers import TRIGGERS
from workflows.models import Definition

PAGE_SIZE = 25
VERBS = {
    **{verb: f"agent:workflow:{verb}" for verb in ("query", "create", "update", "delete", "publish", "run")},
    "plan": "agent:assistant:use",
}

readers: dict[str, Callable[[Identity, int], Definition]] = {}
"""By permission: how its holders read a version without `:query`. Each refuses what they may not read."""


def sections(identity: Identity) -> list[Section]:
    link = Link(_("Workflows"), reverse("workflows"), "account_tree", hint=_("Draw, try and publish"))
    return [Section("", [link])] if identity.can(QUERY) else []


@member_page
def workflows(request: HttpRequest, identity: Identity) -> HttpResponse:
    """A row for each code: its newest version, and the one that runs."""
    identity.require(QUERY)
    search = jsontext.storable(request.GET.get("q", "").strip()[:200])
    rows = Definition.rows.of(identity.tenant_id).defer("dsl", "trigger_spec")
    newest = rows.filter(~Exists(rows.filter(code=OuterRef("code"), version__gt=OuterRef("version"))))
    found = newest.filter(Q(name__icontains=search) | Q(code__icontains=search))
    page = Paginator(found.order_by("-update_time", "-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    effective_ids = definitions.effective_ids(identity.tenant_id, [row.code for row in page])
    effective = {row.code: row for row in rows.filter(pk__in=effective_ids)}
    props = {
        "rows": [_row(row, effective.get(row.code)) for row in page],
        "search": search,
        "page": page.number,
        "pages": page.paginator.num_pages,
        "may": _may(identity),
    }
    return app_page(request, "workflows", props, "wide")


@member_page
def designer(request: HttpRequest, identity: Identity, definition_id: int) -> HttpResponse:
    definition = _readable(identity, definition_id)
    effective = definition.pk in definitions.effective_ids(identity.tenant_id, [definition.code])
    props = {
        "definition": DefinitionView.of(definition, effective).model_dump(mode="json", by_alias=True),
        "contract": contract.describe(),
        "may": _may(identity),
    }
    return app_page(request, "designer", props)


def _readable(identity: Identity, definition_id: int) -> Definition:
    for permission, read in readers.items():
        if identity.can(permission):
            return read(identity, definition_id)
    identity.require(QUERY)
    return definitions.get(identity, definition_id)


def _row(newest: Definition, effective: Definition | None) -> dict[str, Any]:
    trigger = TRIGGERS.get((effective or newest).trigger_type)
    return {
        "newest": _summary(newest, newest == effective),
        "effective": effective and _summary(effective, True),
        "trigger": trigger and contract.entry(trigger, _)["title"],
    }


def _summary(definition: Definition, effective: bool) -> dict[str, Any]:
    return DefinitionSummary.of(definition, effective).model_dump(mode="json", by_alias=True)


def _may(identity: Identity) -> list[str]:
    """Editing takes `:query` too, as checking an edit does."""
    verbs = VERBS if identity.can(QUERY) else ("run", "plan")
    return [verb for verb in verbs if identity.can(VERBS[verb])]


urls = [
    path("designer/", workflows, name="workflows"),
    path("designer/<int:definition_id>", designer, name="designer"),
]
