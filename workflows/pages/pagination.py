"""Search and pagination for `/designer/` and `/start/`."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from agent_platform import surrogates
from agent_platform.api.schemas import TypedJson
from agent_platform.db.collation import contains
from workflows.models import Definition

PAGE_SIZE = 25


class ListingProps(TypedJson):
    search: str
    page: int
    pages: int


def searched_page(request: HttpRequest, rows: QuerySet[Definition]) -> tuple[list[Definition], ListingProps]:
    """Return the rows that the request asks for, and the props of the search box and the page links."""
    search = surrogates.escape(request.GET.get("q", "").strip()[:200])
    found = rows.filter(contains(search, "name", "code")) if search else rows
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    return list(page), {"search": search, "page": page.number, "pages": page.paginator.num_pages}
