"""Count the progress of ingestion. A vector counts only if it is from the base's present model."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce

from tools.knowledge import bases
from tools.knowledge.models import Document, KnowledgeBase, Passage


@dataclass(frozen=True)
class IngestionProgress:
    documents: int
    in_progress: int
    incomplete: int
    unreadable: int
    passages: int
    embedded: int


def of_base(base: KnowledgeBase) -> IngestionProgress:
    by_status = dict(base.documents.values_list("status").annotate(Count("pk")))
    by_space = dict(base.passages.values_list("space").annotate(Count("pk")))
    return IngestionProgress(
        documents=sum(by_status.values()),
        in_progress=base.documents.exclude(due_at=None).count(),
        incomplete=by_status.get(Document.Status.INCOMPLETE, 0),
        unreadable=by_status.get(Document.Status.UNREADABLE, 0),
        passages=sum(by_space.values()),
        embedded=by_space.get(base.space, 0) if base.space else 0,
    )


def of_documents(tenant_id: int) -> QuerySet[Any]:
    """Return the tenant's documents, each annotated with `passage_count` and `embedded_count`."""
    spaces = [When(base=base.pk, then=Value(base.space)) for base in bases.of(tenant_id) if base.space]
    own = Passage.rows.of(tenant_id).filter(document=OuterRef("pk"))
    return (
        Document.rows.of(tenant_id)
        .annotate(space=Case(*spaces, default=Value("none")))
        .annotate(passage_count=_count(own), embedded_count=_count(own.filter(space=OuterRef("space"))))
    )


def _count(passages: QuerySet[Passage]) -> Coalesce:
    return Coalesce(Subquery(passages.values("document").annotate(count=Count("pk")).values("count")), 0)
