"""`/start/`, the published workflows, for members who may run them without seeing how they are built."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.utils.translation import gettext as _

from agent_platform.db.collation import Alphabetical
from agent_platform.navigation import Link, Section
from agent_platform.pages import app_page, member_page
from agent_platform.tenancy.identity import Identity
from workflows.definitions import operations as definitions
from workflows.definitions.operations import QUERY
from workflows.executions.operations import RUN
from workflows.pages.listing import searched_page


def sections(identity: Identity) -> list[Section]:
    """Link here only for those who lack the list of workflows, which has the same buttons."""
    link = Link(_("Start a workflow"), reverse("start"), "play_circle", hint=_("Choose one and run it"))
    return [Section("", [link])] if identity.can(RUN) and not identity.can(QUERY) else []


@member_page
def start(request: HttpRequest, identity: Identity) -> HttpResponse:
    identity.require(RUN)
    effective = definitions.all_effective(identity.tenant_id).order_by(Alphabetical("name"), "code")
    page, props = searched_page(request, effective.only("code", "version", "name", "description"))
    props["rows"] = [
        {
            "id": row.pk,
            "code": row.code,
            "version": row.version,
            "name": row.name,
            "description": row.description,
        }
        for row in page
    ]
    return app_page(request, "start", props, "wide")


urls = [path("start/", start, name="start")]
