"""`/start/`, the published workflows, for members who may run them without seeing how they are built."""

from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.utils.translation import gettext as _

from agent_platform.api.schemas import Reply, component
from agent_platform.db.collation import Alphabetical
from agent_platform.navigation import Link, Section
from agent_platform.pages import app_page, member_page
from agent_platform.tenancy.identity import Identity
from workflows.definitions import operations as definitions
from workflows.definitions.operations import QUERY
from workflows.executions.operations import RUN
from workflows.pages.pagination import ListingProps, searched_page


class RunnableVersion(Reply):
    id: int
    code: str
    version: int
    name: str
    description: str


@component
class StartPageProps(ListingProps):
    rows: list[RunnableVersion]


def sections(identity: Identity) -> list[Section]:
    """Link here only for those who lack the list of workflows, which has the same buttons."""
    link = Link(_("Start a workflow"), reverse("start"), "play_circle", hint=_("Choose one and run it"))
    return [Section("", [link])] if identity.can(RUN) and not identity.can(QUERY) else []


@member_page
def start(request: HttpRequest, identity: Identity) -> HttpResponse:
    identity.require(RUN)
    effective = definitions.all_effective(identity.tenant_id).order_by(Alphabetical("name"), "code")
    page, listing = searched_page(request, effective.only("code", "version", "name", "description"))
    props = StartPageProps(**listing, rows=list(map(RunnableVersion.model_validate, page)))
    return app_page(request, "start", props, "wide")


urls = [path("start/", start, name="start")]
