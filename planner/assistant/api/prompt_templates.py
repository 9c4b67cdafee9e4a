"""The routes under `/agent/prompt-template/` and `/agent/prompt-template-case/`."""

from typing import Annotated, Any, Literal, Self, TypeVar

from django.db import transaction
from pydantic import Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import ById, Id, Page, PageQuery, Reply
from agent_platform.db.collation import Alphabetical, contains, sort_key
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from planner.assistant.api.schemas import InCapitals, Text, Title
from planner.assistant.models import PromptCase, PromptTemplate
from planner.permissions import USE
from tools.api.schemas import TrimmedBody

templates, cases = Router("prompt-template"), Router("prompt-template-case")

AREA = "agent:prompt-template"

R = TypeVar("R", PromptTemplate, PromptCase)
Intent = Annotated[Literal["CHAT", "BUILD"], InCapitals]


class CaseView(Reply):
    id: int
    template_id: int
    title: str
    content: str
    expected_intent: Intent
    sort_order: int


class TemplateView(Reply):
    id: int
    name: str
    category: str
    content: str
    blanks: list[str]
    """The names in `{{…}}`, in their order."""
    sort_order: int
    cases: list[CaseView]

    @classmethod
    def of(cls, row: PromptTemplate) -> Self:
        cases = sorted(row.cases.all(), key=lambda case: (case.sort_order, sort_key(case.title)))
        return cls.model_validate(vars(row) | {"blanks": row.blanks, "cases": cases})


class SortOrderBody(TrimmedBody):
    sort_order: int | None = Field(None, ge=-(2**31), lt=2**31)


class CreateTemplateBody(SortOrderBody):
    name: Title
    content: Text
    category: str | None = Field(None, max_length=100)


class UpdateTemplateBody(SortOrderBody):
    id: Id
    name: Title | None = None
    content: Text | None = None
    category: str | None = Field(None, max_length=100)


class CreateCaseBody(SortOrderBody):
    template_id: Id
    title: Title
    content: Text
    expected_intent: Intent | None = None
    """Whether the message should get an answer (the default) or a draft."""


class UpdateCaseBody(SortOrderBody):
    id: Id
    template_id: Id | None = None
    title: Title | None = None
    content: Text | None = None
    expected_intent: Intent | None = None


def _find(identity: Identity, model: type[R], row_id: int, *, lock: bool = False) -> R:
    rows = model.rows.of(identity.tenant_id)
    code = f"{model._meta.db_table.upper()}_NOT_FOUND"
    return find(rows.select_for_update() if lock else rows, code, id=row_id)


@transaction.atomic
def _save(identity: Identity, model: type[R], body: SortOrderBody) -> R:
    """Create a row, or update the one with the body's `id`. A key that is left out stays as it is."""
    given: dict[str, Any] = body.model_dump(by_alias=False, exclude_none=True)
    if "template_id" in given:
        _find(identity, PromptTemplate, given["template_id"], lock=True)
    row = _find(identity, model, given["id"], lock=True) if "id" in given else model()
    for key, value in (given | {"tenant_id": identity.tenant_id}).items():
        setattr(row, key, value)
    row.save()
    return row


def _require_reader(identity: Identity) -> None:
    if not identity.can(f"{AREA}:query"):
        identity.require(USE)


@templates.post("create", f"{AREA}:create")
def create_template(identity: Identity, body: CreateTemplateBody) -> int:
    return _save(identity, PromptTemplate, body).pk


@templates.put("update", f"{AREA}:update")
def update_template(identity: Identity, body: UpdateTemplateBody) -> TemplateView:
    return TemplateView.of(_save(identity, PromptTemplate, body))


@templates.delete("delete", f"{AREA}:delete")
def delete_template(identity: Identity, query: ById) -> bool:
    """Deletes a template and its cases."""
    _find(identity, PromptTemplate, query.id).delete()
    return True


@templates.get("get", None)
def get_template(identity: Identity, query: ById) -> TemplateView:
    """Returns a template. It takes `agent:assistant:use` or `agent:prompt-template:query`."""
    _require_reader(identity)
    return TemplateView.of(_find(identity, PromptTemplate, query.id))


class TemplateQuery(PageQuery):
    keyword: str | None = None
    """Part of the name or the content."""
    category: str | None = None


@templates.get("page", None)
def template_page(identity: Identity, query: TemplateQuery) -> Page[TemplateView]:
    """Lists templates with their cases, by sort order and name. It takes the same permission as `get`."""
    _require_reader(identity)
    rows = PromptTemplate.rows.of(identity.tenant_id).prefetch_related("cases")
    if keyword := (query.keyword or "").strip():
        rows = rows.filter(contains(keyword, "name", "content"))
    if query.category:
        rows = rows.filter(category__iexact=query.category.strip())
    return Page[TemplateView].of(
        rows.order_by("sort_order", Alphabetical("name"), "pk"), query, TemplateView.of
    )


@cases.post("create", f"{AREA}:create")
def create_case(identity: Identity, body: CreateCaseBody) -> int:
    return _save(identity, PromptCase, body).pk


@cases.put("update", f"{AREA}:update")
def update_case(identity: Identity, body: UpdateCaseBody) -> CaseView:
    return CaseView.model_validate(_save(identity, PromptCase, body))


@cases.delete("delete", f"{AREA}:delete")
def delete_case(identity: Identity, query: ById) -> bool:
    _find(identity, PromptCase, query.id).delete()
    return True


@cases.get("get", None)
def get_case(identity: Identity, query: ById) -> CaseView:
    """Returns a case. It takes `agent:assistant:use` or `agent:prompt-template:query`."""
    _require_reader(identity)
    return CaseView.model_validate(_find(identity, PromptCase, query.id))


class CaseQuery(PageQuery):
    template_id: Id | None = None


@cases.get("page", None)
def case_page(identity: Identity, query: CaseQuery) -> Page[CaseView]:
    """Lists cases by sort order and title. It takes the same permission as `get`."""
    _require_reader(identity)
    rows = PromptCase.rows.of(identity.tenant_id).order_by("sort_order", Alphabetical("title"), "pk")
    return Page[CaseView].of(rows.filter(template=query.template_id) if query.template_id else rows, query)
