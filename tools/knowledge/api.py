"""The routes under `/agent/knowledge/`: knowledge bases, their documents, and search."""

from datetime import datetime
from time import monotonic

from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, ById, Id, Page, PageQuery, Reply
from agent_platform.errors import PlatformError
from agent_platform.llm.calls import Purpose, find_model
from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.identity import Identity
from tools.knowledge import bases, documents, progress, retrieval
from tools.knowledge.bases import AREA
from tools.knowledge.models import Document, KnowledgeBase, lock
from tools.knowledge.retrieval import FoundPassage

SEARCH_SECONDS = 30

router = Router("knowledge")


class KnowledgeBaseView(Reply):
    id: int
    name: str
    description: str
    embedding_model_id: int | None
    base_url: str
    built_in: bool
    create_time: datetime


class KnowledgeBaseOptionsBody(Body):
    description: str | None = Field(None, max_length=2000)
    embedding_model_id: int | str | None = None
    """An embedding model's id or name. With null, passages are found by keywords alone."""
    base_url: str | None = None


class CreateKnowledgeBaseBody(KnowledgeBaseOptionsBody):
    name: str


class UpdateKnowledgeBaseBody(KnowledgeBaseOptionsBody):
    id: Id
    name: str | None = None


def _save(
    identity: Identity, base: KnowledgeBase, body: CreateKnowledgeBaseBody | UpdateKnowledgeBaseBody
) -> KnowledgeBase:
    for key in ("name", "description", "base_url"):
        if (value := getattr(body, key)) is not None:
            setattr(base, key, value)
    wanted = body.embedding_model_id
    if "embedding_model_id" in body.model_fields_set and wanted != base.embedding_model_id:
        kind = LanguageModel.Kind.EMBEDDING
        base.embedding_model = None if wanted is None else find_model(base.tenant_id, wanted, kind)
    return bases.save(base, identity)


@router.post("create", f"{AREA}:create")
def create(identity: Identity, body: CreateKnowledgeBaseBody) -> int:
    return _save(identity, KnowledgeBase(tenant_id=identity.tenant_id), body).pk


@router.put("update", f"{AREA}:update")
@transaction.atomic
def update(identity: Identity, body: UpdateKnowledgeBaseBody) -> KnowledgeBaseView:
    """Changes the fields that are given. With another model, every passage is embedded again."""
    return KnowledgeBaseView.model_validate(
        _save(identity, lock(bases.get(identity.tenant_id, body.id)), body)
    )


@router.delete("delete", f"{AREA}:delete")
def delete(identity: Identity, query: ById) -> bool:
    """Deletes a knowledge base with all its documents."""
    bases.delete(bases.get(identity.tenant_id, query.id), identity)
    return True


@router.get("get", f"{AREA}:query")
def get(identity: Identity, query: ById) -> KnowledgeBaseView:
    return KnowledgeBaseView.model_validate(bases.get(identity.tenant_id, query.id))


@router.get("page", f"{AREA}:query")
def page(identity: Identity, query: PageQuery) -> Page[KnowledgeBaseView]:
    return Page[KnowledgeBaseView].of(bases.of(identity.tenant_id), query)


class IngestionStatusView(Reply):
    documents: int
    in_progress: int
    """Documents that a worker has still to read or embed."""
    incomplete: int
    """Documents with passages still to embed, after a failure."""
    unreadable: int
    passages: int
    embedded: int
    """Passages with a vector from the base's present model."""


@router.get("status", f"{AREA}:query")
def status(identity: Identity, query: ById) -> IngestionStatusView:
    return IngestionStatusView.model_validate(progress.of_base(bases.get(identity.tenant_id, query.id)))


class RetrievalBody(Body):
    id: int | str
    """The base's id or name."""
    query: str
    top_k: int = Field(retrieval.TOP_K, ge=1, le=retrieval.MAX_TOP_K)
    similarity_threshold: float = Field(retrieval.THRESHOLD, ge=0, le=1)


class RetrievalView(Page[FoundPassage]):
    warnings: list[str]


@router.post("search", f"{AREA}:query")
def search(identity: Identity, body: RetrievalBody) -> RetrievalView:
    """Searches a knowledge base, and gives the best passages first."""
    found = retrieval.search(
        identity,
        bases.find(identity.tenant_id, body.id),
        body.query,
        top_k=body.top_k,
        threshold=body.similarity_threshold,
        purpose=Purpose("knowledge_search"),
        deadline=monotonic() + SEARCH_SECONDS,
    )
    return RetrievalView(list=found.results, total=len(found.results), warnings=found.warnings)


class DocumentView(Reply):
    id: int
    base_id: int
    source: str
    title: str
    size: int
    status: Document.Status
    error: str
    warning: str
    passage_count: int
    embedded_count: int
    update_time: datetime


@router.post("upload", f"{AREA}:update")
def upload(identity: Identity, query: ById, request: HttpRequest) -> list[DocumentView]:
    """Queues files for the base with this id. Each replaces the document of its name."""
    base = bases.get(identity.tenant_id, query.id)
    if not (files := [file for _field, some in request.FILES.lists() for file in some]):
        raise PlatformError(
            "KNOWLEDGE_FILE_MISSING",
            _("Send the files as multipart/form-data, as with: curl -F file=@leave.md"),
        )
    ids = [document.pk for document in documents.upload(identity, base, files)]
    stored = progress.of_documents(identity.tenant_id).filter(pk__in=ids).order_by("pk")
    return [DocumentView.model_validate(document) for document in stored]


class DocumentQuery(PageQuery):
    base_id: Id
    status: Document.Status | None = None


@router.get("document/page", f"{AREA}:query")
def document_page(identity: Identity, query: DocumentQuery) -> Page[DocumentView]:
    rows = progress.of_documents(identity.tenant_id).filter(base=bases.get(identity.tenant_id, query.base_id))
    return Page[DocumentView].of(
        (rows.filter(status=query.status) if query.status else rows).order_by("source"), query
    )


@router.post("document/retry", f"{AREA}:update")
def document_retry(identity: Identity, query: ById) -> bool:
    """Embeds the passages that a failure left out. Any other document is read and embedded anew."""
    documents.retry(identity, documents.get(identity.tenant_id, query.id))
    return True


@router.delete("document/delete", f"{AREA}:delete")
def document_delete(identity: Identity, query: ById) -> bool:
    documents.delete(documents.get(identity.tenant_id, query.id))
    return True
