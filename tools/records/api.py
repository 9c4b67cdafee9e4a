"""The routes under `/agent/form-data/`. Each needs the form's own permission, which `rows` checks."""

from typing import Annotated, Any

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import AliasChoices, Field, ValidationError

from agent_platform.api.errors import invalid_request
from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, Id, PageQuery, Query, Reply
from agent_platform.guards import jsontext
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import problems
from tools.changes import Rehearsal
from tools.records import rows
from tools.records.export import Export
from tools.records.forms import published

router = Router("form-data")

# The tools call it pk.
RowId = Annotated[Id, Field(validation_alias=AliasChoices("id", "pk"))]


class NewRowBody(Body):
    code: str
    data: dict[str, Any]
    """Values by field."""
    match_on: list[str] = []
    """The fields of a unique index. The row that has their values, if any, is changed instead."""


class RowChangesBody(Body):
    code: str
    id: RowId
    data: dict[str, Any] = {}
    """Fields that are left out stay as they are."""
    increment: dict[str, Any] = {}
    """Amounts by field, added to what the row holds at that moment."""
    expect: dict[str, Any] = {}
    """Values by field. If the row differs, the reply is 409 ROW_CHANGED."""


class RowQuery(Query):
    code: str
    id: RowId


class RowSearchQuery(Query):
    code: str
    keyword: str = ""
    """Looked for in each searchable field."""
    conditions: str = "[]"
    """JSON text: a list of `{field, operator, value, value2}`, all of which must hold."""
    sort_field: str | None = None
    sort_order: str = "ASC"

    def search(self) -> rows.Search:
        given = self.model_dump(include={"keyword", "sort_field", "sort_order"})
        given["conditions"] = jsontext.loads(
            self.conditions, _("The parameter conditions"), max_depth=settings.AGENT_MAX_JSON_DEPTH
        )
        try:
            return rows.Search.model_validate(given)
        except ValidationError as error:
            raise invalid_request(problems(error)) from None


class RowPageQuery(RowSearchQuery, PageQuery):
    pass


class WrittenRowView(Reply):
    id: int


class AddedRowView(WrittenRowView):
    created: bool


def _form(identity: Identity, code: str) -> published.PublishedForm:
    return published.find(Rehearsal(identity), code)


@router.post("create", None)
def create(identity: Identity, body: NewRowBody) -> AddedRowView:
    """Adds a row. Needs `form:CODE:create`, and with `matchOn` also `:update`."""
    form = _form(identity, body.code)
    if body.match_on:
        return AddedRowView.model_validate(rows.upsert(identity, form, body.data, body.match_on))
    return AddedRowView.model_validate(rows.create(identity, form, body.data))


@router.put("update", None)
def update(identity: Identity, body: RowChangesBody) -> WrittenRowView:
    """Changes some fields of a row. Needs `form:CODE:update`, and with `expect` also `:query`."""
    form = _form(identity, body.code)
    return WrittenRowView(id=rows.update(identity, form, body.id, body.data, body.increment, body.expect).id)


@router.delete("delete", None)
def delete(identity: Identity, query: RowQuery) -> WrittenRowView:
    """Deletes a row. Needs `form:CODE:delete`."""
    return WrittenRowView(id=rows.delete(identity, _form(identity, query.code), query.id).id)


@router.get("get", None)
def get(identity: Identity, query: RowQuery) -> dict[str, Any]:
    """A row: its id, its values by field, and who added it and when. Needs `form:CODE:query`."""
    return rows.get(identity, _form(identity, query.code), query.id)


@router.get("page", None)
def page(identity: Identity, query: RowPageQuery) -> rows.RowPage:
    """A page of the rows that match. Needs `form:CODE:query`."""
    return rows.page(identity, _form(identity, query.code), query.search(), query.page_no, query.page_size)


@router.get("export", None)
def export(identity: Identity, query: RowSearchQuery) -> Export:
    """All rows that match, as CSV. Needs `form:CODE:export`."""
    return Export(identity, _form(identity, query.code), query.search())
